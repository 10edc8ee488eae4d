"""The stages of a boosting iteration that threads can share, each as a function that runs one task.

The tasks of a stage write to disjoint memory. ``booster`` publishes them in a ``task_queue``, and runs those
that no assistant has claimed. The split search between the stages is serial.
"""

from weka_ca.heatboost.histogram import (
    add_cell_values,
    build_block_histogram,
    compute_cell_values,
    diffuse_histogram,
    merge_block_histograms,
)
from weka_ca.heatboost.jit import compile_inline, compile_kernel
from weka_ca.heatboost.lattice import compute_cell_indices
from weka_ca.heatboost.loss import Loss
from weka_ca.heatboost.sampling import (
    compute_probability_coefficients,
    sample_block_rows,
    sum_block_magnitudes,
)
from weka_ca.heatboost.task_queue import NO_TASK, finish_task, wait_for_task
from weka_ca.heatboost.training_data import TrainingData
from weka_ca.heatboost.univariate import score_univariate_candidate
from weka_ca.heatboost.workspace import Workspace
from weka_ca.schema import Array

GRADIENTS, UNIVARIATE_TEST, SAMPLING, HISTOGRAMS, CELL_VALUES, UPDATE = range(6)


@compile_kernel
def assist_booster(
    queue: Array,
    position: float,
    data: TrainingData,
    loss: Loss,
    row_weights: Array,
    raw_predictions: Array,
    all_splits: Array,
    workspace: Workspace,
) -> int:
    """Run tasks of the booster that owns ``queue``, until it is closed or idle. Returns how many."""
    n_tasks = 0
    while True:
        stage, task = wait_for_task(queue, position)
        if task == NO_TASK:
            return n_tasks
        if stage == GRADIENTS:
            run_gradient_task(task, data, loss, row_weights, raw_predictions, workspace)
        elif stage == UNIVARIATE_TEST:
            score_univariate_candidate(task, data, workspace.gradient_buffers, workspace.univariate_test)
        elif stage == SAMPLING:
            run_sampling_task(task, data, row_weights, workspace)
        elif stage == HISTOGRAMS:
            run_histogram_task(task, data, all_splits, workspace)
        elif stage == CELL_VALUES:
            run_cell_value_task(task, workspace)
        else:
            run_update_task(task, raw_predictions, workspace)
        finish_task(queue)
        n_tasks += 1


@compile_inline
def run_gradient_task(
    block: int,
    data: TrainingData,
    loss: Loss,
    row_weights: Array,
    raw_predictions: Array,
    workspace: Workspace,
) -> None:
    start, stop = workspace.block_starts[block], workspace.block_starts[block + 1]
    buffers = workspace.gradient_buffers
    loss.compute_gradients(data.targets, row_weights, raw_predictions, buffers, start, stop)
    sum_block_magnitudes(
        buffers.magnitudes[start:stop], row_weights[start:stop], workspace.sample.block_totals[block]
    )


@compile_inline
def run_sampling_task(block: int, data: TrainingData, row_weights: Array, workspace: Workspace) -> None:
    arguments, sample = workspace.stage_arguments[0], workspace.sample
    sample.block_counts[block] = sample_block_rows(
        workspace.gradient_buffers.magnitudes,
        row_weights,
        compute_probability_coefficients(sample.block_totals, arguments["sample_size"]),
        data.uniform_samples[arguments["uniform_offset"] :],
        workspace.block_starts[block],
        workspace.block_starts[block + 1],
        sample.rows,
    )


@compile_inline
def run_histogram_task(block: int, data: TrainingData, all_splits: Array, workspace: Workspace) -> None:
    """Assign the block's rows to their cells, and sum their gradients and hessians by cell."""
    start, stop = workspace.block_starts[block], workspace.block_starts[block + 1]
    arguments, cell_indices = workspace.stage_arguments[0], workspace.cell_indices[start:stop]
    gradients, hessians, _ = workspace.gradient_buffers
    compute_cell_indices(all_splits[arguments["iteration"]], data.binned, cell_indices, start)
    for output in range(len(gradients)):
        build_block_histogram(
            cell_indices,
            gradients[output][start:stop],
            hessians[output][start:stop],
            arguments["n_cells"],
            workspace.block_histograms[output, block],
        )


@compile_inline
def run_cell_value_task(group: int, workspace: Workspace) -> None:
    """For each output of the group, merge and diffuse the histograms, and take a Newton step in each cell."""
    arguments, histogram = workspace.stage_arguments[0], workspace.histograms[group]
    n_cells, shape = arguments["n_cells"], workspace.lattice_shape[: arguments["n_dimensions"]]
    for output in range(group, len(workspace.cell_values), len(workspace.histograms)):
        merge_block_histograms(workspace.block_histograms[output], n_cells, histogram)
        if arguments["diffusion"]:
            diffuse_histogram(
                histogram, n_cells, shape, arguments["diffusion"], workspace.diffusion_scratch[group]
            )
        workspace.max_abs_values[output] = compute_cell_values(
            histogram,
            n_cells,
            arguments["l2_regularization"],
            arguments["learning_rate"],
            workspace.cell_values[output],
        )


@compile_inline
def run_update_task(block: int, raw_predictions: Array, workspace: Workspace) -> None:
    start, stop = workspace.block_starts[block], workspace.block_starts[block + 1]
    for output in range(len(raw_predictions)):
        add_cell_values(
            workspace.cell_values[output],
            workspace.cell_indices[start:stop],
            raw_predictions[output][start:stop],
        )
