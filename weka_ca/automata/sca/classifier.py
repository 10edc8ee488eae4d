"""The SCA estimator, which runs the paper's Algorithm 3 on a ``HeatLattice``."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from weka_ca.automata.base import LatticeClassifier
from weka_ca.automata.binning.strategy import BinningStrategy, fit_binning
from weka_ca.automata.histogram import build_histogram, build_unit_histogram, find_majority_labels
from weka_ca.automata.probabilities import fit_probability_estimator
from weka_ca.automata.sca.holdout import sample_validation_mask
from weka_ca.automata.sca.kernels import SOURCE_TEMPERATURE, UNLABELLED
from weka_ca.automata.sca.lattice import HeatLattice
from weka_ca.estimators.groups import ungroup_dominant_groups
from weka_ca.estimators.parameters import BOOLEAN, Constraint, require_integer, require_real
from weka_ca.estimators.state import validate_array
from weka_ca.estimators.validation import make_rng, normalize_weights
from weka_ca.schema import Array

COVERAGE_CHECK_INTERVAL = 1000
"""In steps, as in the paper."""

# A model file stores the index of its stop reason, so the order is fixed.
STOP_REASONS = {
    "coverage": "the validation coverage reached its target",
    "max_steps": "the step budget (max_steps) was exhausted",
    "max_cells": "the cell budget (max_cells) was exhausted",
}

DEFAULT_MIN_STEPS_2D = 250_000
"""Lattices with more axes have fewer bins on each, so diffusion crosses them in fewer steps."""

# The default step budget counts neighbour visits, so that its run time is independent of the axis count.
BASE_VISIT_BUDGET = 20_000_000
VISIT_BUDGET_PER_ROW = 4000


class SCAClassifier(LatticeClassifier):
    """A stochastic cellular automaton in which labels propagate by heat diffusion.

    Cells that contain training rows are heat sources. In each step, a random cell averages its temperature
    with its neighbours, and a random cell above ``threshold`` passes its label to the connected unlabelled
    cells above it. The run stops when enough validation rows lie in labelled cells. A dense class heats a
    larger region than a sparse one, and so labels more of the lattice.

    Parameters
    ----------
    cells : "auto", "fitted", int or sequence of int, default="auto"
        The bin count of each attribute, from 1 to 256. "auto" selects each count from the training rows.
        "fitted" uses one count for all, by a rule fitted to the paper's Table 2. Counts may be text, as in
        "8,4,16". A nominal attribute has one bin per category, unless its count is 1.
    threshold : float, default=30
        The temperature above which a cell passes on or accepts a label. Sources are at 100.
    coverage : float, default=0.95
        The fraction of the validation rows that must lie in labelled cells for the diffusion to stop.
    validation_fraction : float, default=0.25
        The fraction of the rows, or of the ``groups``, held out for the stopping criterion.
    discard_validation : bool, default=False
        Exclude the validation rows from the model, as the paper does. Otherwise the automaton is refitted
        on all rows, for as many steps as the first run took.
    min_steps : int, default=-1
        The minimum number of steps, so that diffusion also labels regions without validation rows. -1 means
        250,000 for two axes and fewer for more. The paper has no minimum, which is 0.
    max_steps : int, default=0
        The step budget. 0 scales it with the data.
    max_cells : int, default=2_000_000
        The cell budget: the maximum number of cells that the lattice may create.
    random_state : int, RandomState or None, default=None
        Seeds the validation split, the tuning samples and the diffusion.
    n_jobs : int or None, default=None
        The number of threads for prediction; -1 means all cores. Results do not depend on it.

    Attributes
    ----------
    stop_reason_ : {"coverage", "max_steps", "max_cells"}
    coverage_ : float
        The fraction of the validation rows in labelled cells when the first run stopped.
    source_coverage_ : float
        The fraction of the validation rows in source cells. Diffusion accounts for the rest of ``coverage_``.
    n_steps_, n_cells_, n_sources_ : int
        The numbers of steps, created cells and source cells in the final run.
    n_validation_ : int
        The number of validation rows.
    cell_counts_ : ndarray of shape (n_features_in_,)
        The bin count of each attribute.

    References
    ----------
    T. Usta, E. B. Dündar and E. E. Korkmaz, "A Cellular Automata based Classification Algorithm",
    ICPRAM 2019, pp. 155-162, doi:10.5220/0007373001550162.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = SCAClassifier(random_state=1).fit(X, y)
    >>> model.stop_reason_, model.predict(X[[0, 60, 120]]).tolist()
    ('coverage', [0, 1, 2])
    """

    parameter_constraints: ClassVar[Mapping[str, Constraint]] = {
        **LatticeClassifier.parameter_constraints,
        "threshold": require_real(0, SOURCE_TEMPERATURE, include_maximum=False),
        "coverage": require_real(0, 1),
        "validation_fraction": require_real(0, 1, include_maximum=False),
        "discard_validation": BOOLEAN,
        "min_steps": require_integer(-1),
        "max_steps": require_integer(0),
        "max_cells": require_integer(1),
    }

    def __init__(
        self,
        cells: BinningStrategy = "auto",
        *,
        threshold: float = 30.0,
        coverage: float = 0.95,
        validation_fraction: float = 0.25,
        discard_validation: bool = False,
        min_steps: int = -1,
        max_steps: int = 0,
        max_cells: int = 2_000_000,
        random_state: Any = None,
        n_jobs: int | None = None,
    ):
        self.cells = cells
        self.threshold = threshold
        self.coverage = coverage
        self.validation_fraction = validation_fraction
        self.discard_validation = discard_validation
        self.min_steps = min_steps
        self.max_steps = max_steps
        self.max_cells = max_cells
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, values: Array, labels: Array, weights: Array, groups: Array | None) -> None:
        rng = make_rng(self.random_state)
        weights, class_count = normalize_weights(weights), len(self.classes_)
        groups = ungroup_dominant_groups(groups, labels)
        is_validation = sample_validation_mask(labels, self.validation_fraction, rng, groups)
        model_rows = ~is_validation if self.discard_validation else slice(None)
        model_labels, model_weights = labels[model_rows], weights[model_rows]
        model_groups = None if groups is None else groups[model_rows]
        self.binning_ = fit_binning(
            self.cells, values[model_rows], model_labels, model_weights, self.attributes_, rng, model_groups
        )
        cells, max_distances = self.binning_.bin_rows(values), self.binning_.max_distances
        self.probability_estimator_ = fit_probability_estimator(
            cells[model_rows], model_labels, model_weights, max_distances, class_count, rng, model_groups
        )
        self._diffusion_seed = rng.integers(2**63)

        lattice = self._build_validation_lattice(cells, labels, weights, is_validation)
        should_refit = lattice.validation_row_count > 0 and not self.discard_validation
        self._run_until_covered(lattice, len(values), should_refit)
        if should_refit:
            del lattice  # Frees its buffers before the second lattice is allocated.
            *_, lattice = self.replay_diffusion(step_interval=10 * COVERAGE_CHECK_INTERVAL)

        self.n_steps_, self.n_cells_ = lattice.step_count, lattice.cell_count
        self.n_sources_ = lattice.source_count
        has_label = lattice.labels != UNLABELLED
        self.labelled_cells_ = build_unit_histogram(lattice.coordinates[has_label], lattice.labels[has_label])

    def _build_validation_lattice(
        self, cells: Array, labels: Array, weights: Array, is_validation: Array
    ) -> HeatLattice:
        """Build the lattice whose sources are the training rows, and which tracks the validation rows."""
        rows = np.flatnonzero(~is_validation)
        histogram, _ = build_histogram(
            cells.take(rows, axis=0), labels[rows], weights[rows], len(self.classes_)
        )
        validation_cells = cells.compress(is_validation, axis=0)
        return HeatLattice(self.binning_, *find_majority_labels(histogram), validation_cells, self.max_cells)

    def _run_until_covered(self, lattice: HeatLattice, row_count: int, should_refit: bool) -> None:
        """Run until ``coverage`` or a budget is reached, and set the fitted attributes that record it.

        If a refit follows, ``min_steps`` is deferred to it through ``n_steps_``.
        """
        self.n_validation_, self.source_coverage_ = lattice.validation_row_count, lattice.coverage
        min_steps, max_steps = self._resolve_step_limits(lattice.max_degree, row_count)
        for _ in self._run_diffusion(lattice, max_steps, COVERAGE_CHECK_INTERVAL):
            if lattice.coverage >= self.coverage and (should_refit or lattice.step_count >= min_steps):
                break
        self.coverage_, self.n_steps_ = lattice.coverage, max(lattice.step_count, min_steps)
        exhausted_budget = "max_cells" if lattice.is_full else "max_steps"
        self.stop_reason_ = "coverage" if self.coverage_ >= self.coverage else exhausted_budget

    def _resolve_step_limits(self, max_degree: int, row_count: int) -> tuple[int, int]:
        """Return ``min_steps`` and ``max_steps`` with their automatic values filled in."""
        min_steps = int(self.min_steps)
        if min_steps < 0:
            min_steps = DEFAULT_MIN_STEPS_2D // max(len(self.binning_.bin_counts) - 1, 1) ** 2
        visit_budget = BASE_VISIT_BUDGET + VISIT_BUDGET_PER_ROW * row_count
        max_steps = int(self.max_steps) or max(visit_budget // (max_degree + 1), min_steps)
        return min(min_steps, max_steps), max_steps

    def replay_diffusion(self, step_interval: int = COVERAGE_CHECK_INTERVAL) -> Iterator[HeatLattice]:
        """Repeat the final run. Yield one mutable lattice, at step 0 and every ``step_interval`` steps."""
        source_cells, source_labels = find_majority_labels(self.probability_estimator_.histogram)
        lattice = HeatLattice(self.binning_, source_cells, source_labels, source_cells[:0], self.max_cells)
        return self._run_diffusion(lattice, self.n_steps_, step_interval)

    def _run_diffusion(
        self, lattice: HeatLattice, max_steps: int, step_interval: int
    ) -> Iterator[HeatLattice]:
        rng = np.random.default_rng(self._diffusion_seed)
        yield lattice
        while lattice.step_count < max_steps and not (lattice.is_full or lattice.is_fully_labelled):
            step_count = min(step_interval, max_steps - lattice.step_count)
            lattice.run_steps(rng.random((step_count, 2)), self.threshold)
            yield lattice

    def describe(self) -> str:
        coverage = "undefined (no validation rows)"
        if self.n_validation_:
            coverage = (
                f"{self.coverage_:.1%} of {self.n_validation_:,} rows"
                f" ({self.source_coverage_:.1%} in source cells)"
            )
        return "\n".join(
            [
                f"SCA: stochastic cellular automaton with heat transfer, threshold {self.threshold:g}",
                "",
                f"Stopped after {self.n_steps_:,} steps: {STOP_REASONS[self.stop_reason_]}.",
                f"Validation coverage: {coverage}.",
                f"Cells: {self.n_cells_:,} created, {self.n_sources_:,} sources,"
                f" {len(self.labelled_cells_.labels):,} labelled.",
                "",
                *self._describe_lattice(),
            ]
        )

    def export_state(self) -> dict[str, Array]:
        integers = [self.n_steps_, self.n_cells_, self.n_sources_, self.n_validation_, self._diffusion_seed]
        return {
            **super().export_state(),
            "stop_reason": np.array([list(STOP_REASONS).index(self.stop_reason_)]),
            "coverages": np.array([self.coverage_, self.source_coverage_]),
            "counts": np.array(integers, np.int64),
        }

    def restore_state(self, state: Mapping[str, Array]) -> None:
        super().restore_state(state)
        (reason_index,) = validate_array(state, "stop_reason", np.int64, (1,), 0, len(STOP_REASONS) - 1)
        self.stop_reason_ = list(STOP_REASONS)[reason_index]
        coverages = validate_array(state, "coverages", np.float64, (2,), 0, 1).tolist()
        self.coverage_, self.source_coverage_ = coverages
        integers = validate_array(state, "counts", np.int64, (5,), 0, 2**63 - 1).tolist()
        self.n_steps_, self.n_cells_, self.n_sources_, self.n_validation_, self._diffusion_seed = integers
