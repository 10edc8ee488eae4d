"""Fawcett's majority-vote automaton."""

from typing import Any

from weka_ca.automata.base import LatticeClassifier
from weka_ca.automata.binning.strategy import BinningStrategy, fit_binning
from weka_ca.automata.histogram import build_unit_histogram, find_majority_labels
from weka_ca.automata.probabilities import fit_probability_estimator
from weka_ca.estimators.groups import ungroup_dominant_groups
from weka_ca.estimators.validation import make_rng, normalize_weights
from weka_ca.schema import Array


class VotingCAClassifier(LatticeClassifier):
    """A cellular automaton in which each empty cell takes the majority label of its neighbours.

    A cell that contains training rows has their majority label. Except for ties, iterated voting gives every
    other cell the label of the nearest such cell by Manhattan distance. Prediction therefore runs a
    nearest-neighbour search, and the lattice is never materialized.

    Parameters
    ----------
    cells : "auto", "fitted", int or sequence of int, default="auto"
        The bin count of each attribute, as in ``SCAClassifier``.
    random_state : int, RandomState or None, default=None
        Seeds the samples on which the bin counts and the probability smoothing are tuned.
    n_jobs : int or None, default=None
        The number of threads for prediction; -1 means all cores. Results do not depend on it.

    References
    ----------
    T. Fawcett, "Data mining with cellular automata", SIGKDD Explorations 10(1), 2008, pp. 32-39, as
    the SCA paper describes it.

    Examples
    --------
    >>> model = VotingCAClassifier(cells=10).fit([[0], [1], [9], [10]], ["low", "low", "high", "high"])
    >>> model.predict([[3], [8]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self, cells: BinningStrategy = "auto", *, random_state: Any = None, n_jobs: int | None = None
    ):
        self.cells = cells
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, values: Array, labels: Array, weights: Array, groups: Array | None) -> None:
        rng = make_rng(self.random_state)
        weights, groups = normalize_weights(weights), ungroup_dominant_groups(groups, labels)
        self.binning_ = fit_binning(self.cells, values, labels, weights, self.attributes_, rng, groups)
        cells = self.binning_.bin_rows(values)
        self.probability_estimator_ = fit_probability_estimator(
            cells, labels, weights, self.binning_.max_distances, len(self.classes_), rng, groups
        )
        histogram = self.probability_estimator_.histogram
        self.labelled_cells_ = build_unit_histogram(*find_majority_labels(histogram))

    def describe(self) -> str:
        return "\n".join(
            [
                "VotingCA: Fawcett's majority-vote cellular automaton",
                "",
                *self._describe_lattice(),
                "Unlabelled cells take the majority class of the nearest labelled cells.",
            ]
        )
