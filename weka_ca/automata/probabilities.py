"""Class probabilities for the automata, whose cells hold only a label."""

from typing import NamedTuple, Self

import numpy as np

from weka_ca.automata.histogram import CellHistogram, build_grouped_histogram, build_histogram
from weka_ca.automata.nearest_neighbours import NO_ENTRY, sum_nearest_weights
from weka_ca.schema import Array

DISTANCE_DECAY_GRID = np.array([0.01, 0.03, 0.1, 0.3, 1.0])
PRIOR_WEIGHT_GRID = np.array([0.03, 0.1, 0.3, 1.0, 3.0, 10.0])
GROUPED_PRIOR_WEIGHT_GRID = np.r_[PRIOR_WEIGHT_GRID, 30.0, 100.0, 300.0, 1000.0]
"""The rows of a group can be near-copies, which together are no more evidence than one row."""
MAX_TUNING_ROWS = 400


class ProbabilityEstimator(NamedTuple):
    """A nearest-neighbour estimate of the class probabilities in a cell, smoothed towards the prior."""

    histogram: CellHistogram
    """The training rows, whose weights average 1."""
    class_prior: Array
    distance_decay: float
    """The weight factor of the rows that are one step further away than the nearest."""
    prior_weight: float
    """The pseudo-count of the prior, in rows."""

    @classmethod
    def from_histogram(
        cls, histogram: CellHistogram, class_count: int, distance_decay: float, prior_weight: float
    ) -> Self:
        return cls(histogram, _compute_class_prior(histogram, class_count), distance_decay, prior_weight)

    def estimate_probabilities(self, max_distances: Array, cells: Array) -> Array:
        """Return an array of shape (n_cells, n_classes)."""
        shells = sum_nearest_weights(self.histogram, max_distances, cells, len(self.class_prior), 2)
        probabilities: Array = (
            shells[:, 0] + self.distance_decay * shells[:, 1] + self.prior_weight * self.class_prior
        )
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities


def fit_probability_estimator(
    cells: Array,
    labels: Array,
    weights: Array,
    max_distances: Array,
    class_count: int,
    rng: np.random.Generator,
    groups: Array | None = None,
) -> ProbabilityEstimator:
    """Select the smoothing parameters with the highest leave-one-out likelihood on a sample of the rows.

    With ``groups``, a row's whole group is left out.
    """
    histogram, entry_indices = build_histogram(cells, labels, weights, class_count)
    class_prior = _compute_class_prior(histogram, class_count)
    sample = rng.choice(len(cells), min(len(cells), MAX_TUNING_ROWS), replace=False)
    rows = np.arange(len(sample))
    if groups is None:
        # To leave a row out, exclude its entry if no other row contributes to it, else subtract its weight.
        is_singleton = histogram.weights[entry_indices[sample]] <= weights[sample]
        excluded = np.where(is_singleton, entry_indices[sample], NO_ENTRY)
        shells = sum_nearest_weights(histogram, max_distances, cells[sample], class_count, 2, excluded)
        shells[rows, 0, labels[sample]] -= np.where(is_singleton, 0, weights[sample])
    else:
        entries, entry_groups = build_grouped_histogram(cells, labels, weights, class_count, groups)
        shells = sum_nearest_weights(
            entries, max_distances, cells[sample], class_count, 2, groups[sample], entry_groups
        )

    labels, weights = labels[sample], weights[sample]
    true_class, all_classes = shells[rows, :, labels], shells.sum(axis=2)
    prior_weight_grid = PRIOR_WEIGHT_GRID if groups is None else GROUPED_PRIOR_WEIGHT_GRID
    decays, prior_weights = (
        grid.reshape(-1, 1) for grid in np.meshgrid(DISTANCE_DECAY_GRID, prior_weight_grid)
    )
    likelihoods = (true_class[:, 0] + decays * true_class[:, 1] + prior_weights * class_prior[labels]) / (
        all_classes[:, 0] + decays * all_classes[:, 1] + prior_weights
    )
    scores = np.log(likelihoods) * weights
    best = scores.sum(axis=1).argmax()
    if groups is not None:
        best = _apply_standard_error_rule(scores - scores[best], groups[sample], prior_weights[:, 0])
    return ProbabilityEstimator(histogram, class_prior, float(decays[best, 0]), float(prior_weights[best, 0]))


def _apply_standard_error_rule(score_differences: Array, groups: Array, prior_weights: Array) -> Array:
    """Return the best candidate of the strongest smoothing that is within one standard error of the best.

    The lattice was selected on the same groups, so with few of them the best score is optimistic.
    """
    group_indices = np.unique(groups, return_inverse=True)[1]
    group_sums = np.array([np.bincount(group_indices, differences) for differences in score_differences])
    totals = group_sums.sum(axis=1)
    is_near_best = -totals <= group_sums.std(axis=1) * np.sqrt(group_sums.shape[1])
    best: Array = np.lexsort((totals, prior_weights, is_near_best))[-1]
    return best


def _compute_class_prior(histogram: CellHistogram, class_count: int) -> Array:
    # The offset keeps the probability of a class without training rows positive.
    class_weights = np.bincount(histogram.labels, histogram.weights, class_count) + 1e-3
    class_prior: Array = class_weights / class_weights.sum()
    return class_prior


def enforce_argmax(probabilities: Array, labels: Array) -> Array:
    """Adjust ``probabilities`` in place so that each row's largest one is that of its label."""
    rows = np.arange(len(probabilities))
    label_probabilities = probabilities[rows, labels]
    probabilities[rows, labels] = 0
    max_other = probabilities.max(axis=1)
    # The margin grows with the label's own probability, which preserves the ranking of adjusted rows.
    adjusted = max_other * 1.001 + label_probabilities * 0.01
    probabilities[rows, labels] = np.maximum(label_probabilities, adjusted)
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities
