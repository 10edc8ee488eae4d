"""One booster: Newton boosting with a lattice as the base learner. ``run_iterations`` is the boosting loop.

It differs from scikit-learn's histogram gradient boosting in these ways:

- The base learner is a *lattice*: an oblivious tree, whose leaves are called *cells*. All outputs share its
  splits, and each has its own cell values. ``lattice`` defines how cells are indexed and which are adjacent.
- Splits are chosen among random thresholds of a few random features, on a sample of the rows. Cell values are
  then fitted on all training rows.
- The cells' gradient and hessian sums are smoothed by *diffusion* between adjacent cells before the Newton
  step. It is strong at first, so early lattices are nearly additive in their features; see ``histogram``.
- The learning rate, the diffusion and the L2 regularization follow a schedule.

There are three kinds of lattice:

- An *ordinary lattice* has ``n_splits`` greedy splits.
- A *univariate lattice*, from 2,000 rows, has one cell per bin of one feature, and a fixed regularization.
- A *refined lattice*, from 20,000 rows, has 4 to 7 greedy splits, then random thresholds on their features.

A numeric constant in this package is empirical unless its comment derives it.

``bagging`` runs several boosters, stops them early, and averages them.
"""

from typing import NamedTuple

import numpy as np

from weka_ca.heatboost import stages
from weka_ca.heatboost.hyperparameters import Hyperparameters
from weka_ca.heatboost.jit import compile_inline, compile_kernel
from weka_ca.heatboost.lattice import Lattices, assign_strides, store_cell_values
from weka_ca.heatboost.loss import Loss
from weka_ca.heatboost.monotonic import assign_dimension_signs, enforce_monotonicity
from weka_ca.heatboost.rng import draw_index, draw_uniform
from weka_ca.heatboost.sampling import (
    FeaturePool,
    compute_probability_coefficients,
    concatenate_block_rows,
    gather_statistics,
    sample_candidate_features,
)
from weka_ca.heatboost.simd import WIDTH, allocate_aligned_zeros
from weka_ca.heatboost.splitting import add_random_thresholds, find_splits, gather_candidate_bins
from weka_ca.heatboost.task_queue import share_tasks
from weka_ca.heatboost.training_data import TrainingData
from weka_ca.heatboost.univariate import (
    UNIVARIATE_L2_REGULARIZATION,
    draw_univariate_candidates,
    score_univariate_candidate,
    select_univariate_candidate,
)
from weka_ca.heatboost.workspace import Workspace
from weka_ca.schema import Array

# The schedule moves from the initial values towards these multiples of them. A fit that stops early, as on
# noisy data, thus has only strongly regularized lattices, and a long fit adds weakly regularized ones.
_FINAL_LEARNING_RATE_FACTOR = 4.5
_FINAL_DIFFUSION_FACTOR = 0.1
_FINAL_L2_FACTOR = 0.02
_SCHEDULE_MIDPOINT = 50

_SPLIT_SEARCH_L2_REGULARIZATION = 15.0
_REFINED_GREEDY_SPLIT_COUNTS = 4, 5, 6, 7


class Regularization(NamedTuple):
    """How one iteration's cell values are regularized."""

    learning_rate: float
    diffusion: float
    l2_regularization: float


_UNIVARIATE_REGULARIZATION = Regularization(
    learning_rate=0.5, diffusion=0.0, l2_regularization=UNIVARIATE_L2_REGULARIZATION
)


class Booster(NamedTuple):
    """The state that persists between iterations. Its arrays are updated in place."""

    row_weights: Array
    """Float32, shape (n_rows,). Padding has weight 0, and so do validation rows while they are held out."""
    raw_predictions: Array
    """Float32, shape (n_outputs, n_rows): the baseline plus all lattices so far, for validation rows too."""
    rng_state: Array
    feature_pool: FeaturePool
    lattices: Lattices
    """Preallocated, with all splits unused. Iteration i writes lattice i."""
    split_importances: Array
    """Float32, shape (max_iterations, max_splits); see ``splitting``."""


@compile_kernel
def run_iterations(
    booster: Booster,
    data: TrainingData,
    loss: Loss,
    hyperparameters: Hyperparameters,
    workspace: Workspace,
    queue: Array,
    start: int,
    stop: int,
) -> int:
    """Run iterations ``start`` to ``stop``, and return the booster's number of lattices.

    That is less than ``stop`` if the booster reaches ``hyperparameters.max_model_bytes``. Other threads may
    take tasks from ``queue``; see ``stages``.
    """
    lattices, raw_predictions, cell_values = booster.lattices, booster.raw_predictions, workspace.cell_values
    arguments, n_blocks = workspace.stage_arguments[0], len(workspace.block_starts) - 1
    for iteration in range(start, stop):
        if lattices.value_offsets[iteration] >= hyperparameters.max_model_bytes:  # One byte per value.
            return iteration
        splits = lattices.splits[iteration]

        # 1. Compute each row's gradients and hessians at the current raw predictions.
        for block in share_tasks(queue, stages.GRADIENTS, n_blocks):
            stages.run_gradient_task(block, data, loss, booster.row_weights, raw_predictions, workspace)

        # 2. Choose the splits. Some iterations first try a univariate lattice.
        if _should_try_univariate_lattice(hyperparameters, iteration) and _propose_univariate_lattice(
            booster, data, workspace, queue, iteration
        ):
            regularization = _UNIVARIATE_REGULARIZATION
        else:
            _choose_splits(booster, data, hyperparameters, workspace, queue, iteration)
            regularization = _anneal_regularization(hyperparameters, iteration)

        # 3. Assign every row to its cell, and sum the gradients and hessians by cell.
        n_dimensions, n_cells = assign_strides(splits, workspace.lattice_shape)
        arguments["iteration"], arguments["n_dimensions"], arguments["n_cells"] = (
            iteration,
            n_dimensions,
            n_cells,
        )
        for block in share_tasks(queue, stages.HISTOGRAMS, n_blocks):
            stages.run_histogram_task(block, data, lattices.splits, workspace)

        # 4. Fit the cell values: diffuse the sums, and take a Newton step in each cell.
        arguments["learning_rate"], arguments["diffusion"], arguments["l2_regularization"] = regularization
        for group in share_tasks(queue, stages.CELL_VALUES, len(workspace.histograms)):
            stages.run_cell_value_task(group, workspace)
        if len(cell_values) == 1 and assign_dimension_signs(
            splits, data.monotonic_signs, workspace.dimension_signs
        ):
            _constrain_cell_values(workspace, n_dimensions, n_cells, regularization.l2_regularization)

        # 5. Add the cell values to the raw predictions.
        for block in share_tasks(queue, stages.UPDATE, n_blocks):
            stages.run_update_task(block, raw_predictions, workspace)

        # 6. Store the cell values as int8. Step 5 used the exact values, so only prediction sees rounding.
        store_cell_values(cell_values, n_cells, workspace.max_abs_values, lattices, iteration)
    return stop


@compile_inline
def _propose_univariate_lattice(
    booster: Booster, data: TrainingData, workspace: Workspace, queue: Array, iteration: int
) -> bool:
    """Test a few features for a univariate lattice. Returns whether that became lattice ``iteration``."""
    features, test = booster.feature_pool.univariate_features, workspace.univariate_test
    n_candidates = draw_univariate_candidates(features, len(booster.raw_predictions), booster.rng_state, test)
    for candidate in share_tasks(queue, stages.UNIVARIATE_TEST, n_candidates):
        score_univariate_candidate(candidate, data, workspace.gradient_buffers, test)
    splits, importances = booster.lattices.splits[iteration], booster.split_importances[iteration]
    return select_univariate_candidate(test, n_candidates, data.last_bins, splits, importances)


@compile_inline
def _choose_splits(
    booster: Booster,
    data: TrainingData,
    hyperparameters: Hyperparameters,
    workspace: Workspace,
    queue: Array,
    iteration: int,
) -> None:
    """Fill the splits of lattice ``iteration`` and their importances. An empty sample gives one cell."""
    arguments, sample, search = workspace.stage_arguments[0], workspace.sample, workspace.search
    rng_state, n_splits = booster.rng_state, hyperparameters.n_splits
    splits, importances = booster.lattices.splits[iteration], booster.split_importances[iteration]

    # Decide whether this is a refined lattice.
    refinement_probability = hyperparameters.max_refinement_probability * _compute_schedule_progress(
        iteration
    )
    is_refined = (
        hyperparameters.max_refinement_probability > 0 and draw_uniform(rng_state) < refinement_probability
    )

    # Sample rows, with a preference for large gradients.
    arguments["sample_size"] = sample_size = hyperparameters.sample_size
    arguments["uniform_offset"] = draw_index(rng_state, len(data.uniform_samples) - len(data.targets))
    for block in share_tasks(queue, stages.SAMPLING, len(sample.block_counts)):
        stages.run_sampling_task(block, data, booster.row_weights, workspace)
    n_sampled = concatenate_block_rows(sample, workspace.block_starts, sample_size)
    if n_sampled == 0:
        return
    coefficients = compute_probability_coefficients(sample.block_totals, sample_size)
    gather_statistics(
        workspace.gradient_buffers, booster.row_weights, coefficients, n_sampled, rng_state, sample
    )

    # Sample the candidate features, which all splits of this lattice share.
    earlier_splits = booster.lattices.splits[:iteration]
    candidates = search.features[: hyperparameters.n_candidate_features]
    sample_candidate_features(booster.feature_pool, earlier_splits, n_splits, rng_state, candidates)
    gather_candidate_bins(data, candidates, sample.rows, n_sampled, search)

    # Select the splits greedily.
    n_greedy_splits = n_splits
    if is_refined:
        choice = draw_index(rng_state, len(_REFINED_GREEDY_SPLIT_COUNTS))
        n_greedy_splits = min(n_splits, _REFINED_GREEDY_SPLIT_COUNTS[choice])
    search_l2 = _compute_search_l2(coefficients.total_magnitude, n_sampled)
    find_splits(
        candidates,
        sample.statistics,
        n_sampled,
        search_l2,
        data.uniform_samples,
        rng_state,
        search,
        splits[:n_greedy_splits],
        importances,
    )
    if is_refined:
        add_random_thresholds(
            data,
            sample.rows[:n_sampled],
            n_greedy_splits,
            1 << n_splits,
            rng_state,
            splits,
            workspace.lattice_shape,
        )


@compile_inline
def _compute_search_l2(total_magnitude: float, n_sampled: int) -> float:
    """Return the L2 regularization of the split search, which is separate from that of the cell values.

    It grows with the gradient magnitude that one sampled row represents, because the sampled sums are then
    noisier. The unit is 0.5, the log-loss gradient of a row at even odds.
    """
    return _SPLIT_SEARCH_L2_REGULARIZATION * max(1.0, 2 * total_magnitude / n_sampled)


@compile_inline
def _constrain_cell_values(
    workspace: Workspace, n_dimensions: int, n_cells: int, l2_regularization: float
) -> None:
    """Enforce the monotonic constraints. A cell's weight is the curvature of the loss in its value."""
    weights = workspace.histograms[0][n_cells:]
    for cell in range(n_cells):
        weights[cell] = max(weights[cell], 0) + l2_regularization
    enforce_monotonicity(
        workspace.cell_values[0][:n_cells],
        weights,
        workspace.lattice_shape[:n_dimensions],
        workspace.dimension_signs,
        workspace.isotonic_buffers,
    )


@compile_inline
def _should_try_univariate_lattice(hyperparameters: Hyperparameters, iteration: int) -> bool:
    # Early tries are more frequent, so that univariate effects are removed before lattices overfit them.
    period = 2 if iteration < 30 else 10
    return hyperparameters.has_univariate_lattices and (iteration + 1) % period == 0


@compile_inline
def _compute_schedule_progress(iteration: int) -> float:
    """Return 0 at the first iteration, 0.5 at ``_SCHEDULE_MIDPOINT``, and 1 in the limit."""
    return iteration / (iteration + _SCHEDULE_MIDPOINT)


@compile_inline
def _anneal_regularization(hyperparameters: Hyperparameters, iteration: int) -> Regularization:
    progress = _compute_schedule_progress(iteration)
    return Regularization(
        hyperparameters.learning_rate * (1 + (_FINAL_LEARNING_RATE_FACTOR - 1) * progress),
        hyperparameters.diffusion * (1 + (_FINAL_DIFFUSION_FACTOR - 1) * progress),
        hyperparameters.l2_regularization * _FINAL_L2_FACTOR**progress,
    )


def create_booster(
    weights: Array,
    baseline: Array,
    rng_state: Array,
    feature_pool: FeaturePool,
    hyperparameters: Hyperparameters,
) -> Booster:
    """Return a booster with no lattices, whose raw predictions equal ``baseline``, of shape (n_outputs,)."""
    max_iterations, max_splits = hyperparameters.max_iterations, hyperparameters.max_splits
    lattices = Lattices(
        splits=np.zeros((max_iterations, max_splits, 4), np.int32),
        scales=np.zeros(max_iterations, np.float32),
        value_offsets=np.zeros(max_iterations + 1, np.int64),
        # The last lattice starts below the byte limit, and may end above it.
        quantized_values=np.empty(
            hyperparameters.max_model_bytes + hyperparameters.max_cells * len(baseline) + WIDTH, np.int8
        ),
    )
    raw_predictions = allocate_aligned_zeros(len(baseline), len(weights))
    raw_predictions[:] = baseline[:, np.newaxis]
    split_importances = np.zeros((max_iterations, max_splits), np.float32)
    return Booster(weights, raw_predictions, rng_state, feature_pool, lattices, split_importances)
