"""The histogram of one lattice and one output: building it, smoothing it, and deriving the cell values.

The histogram is over the lattice's cells, not over one feature's bins. It is a flat float32 buffer:
``histogram[:n_cells]`` holds the gradient sums, and ``histogram[n_cells : 2 * n_cells]`` the hessian sums.
"""

from weka_ca.heatboost.jit import compile_helper, compile_inline
from weka_ca.heatboost.simd import (
    WIDTH,
    add_to_items,
    allocate_aligned_zeros,
    broadcast,
    compute_abs,
    compute_floor,
    compute_maximum,
    compute_minimum,
    gather_vector,
    get_lane_indices,
    load_vector,
    mask_if_greater,
    reduce_max,
    store_vector,
)
from weka_ca.schema import Array

# Bounds a cell's value before shrinkage, like XGBoost's max_delta_step.
_MAX_NEWTON_STEP = 4


def allocate_histograms(n_histograms: int, max_cells: int) -> Array:
    """Return histogram buffers, with margin for the shifted vector accesses of ``diffuse_histogram``."""
    return allocate_aligned_zeros(n_histograms, 4 * max_cells + 2 * WIDTH)


@compile_helper
def build_block_histogram(
    cell_indices: Array, gradients: Array, hessians: Array, n_cells: int, block_histogram: Array
) -> None:
    """Sum ``gradients`` and ``hessians`` by cell. A cell's sums are adjacent, so a row costs one store.

    The row count must be even. ``block_histogram`` must have space for a second copy of the sums.
    """
    size = -(-2 * n_cells // WIDTH) * WIDTH
    # Consecutive rows of one cell would wait for each other's stores, so odd rows use a replica of the sums.
    replica_offset = size if size <= len(cell_indices) else 0
    replica = block_histogram[replica_offset:]
    for index in range(0, replica_offset + size, WIDTH):
        store_vector(0, block_histogram, index)
    for pair in range(len(cell_indices) // 2):
        even, odd = 2 * pair, 2 * pair + 1
        add_to_items(block_histogram, 2 * cell_indices[even], gradients[even], hessians[even])
        add_to_items(replica, 2 * cell_indices[odd], gradients[odd], hessians[odd])
    add_vectors(replica, block_histogram, replica_offset)


@compile_inline
def add_vectors(addends: Array, sums: Array, length: int) -> None:
    """Add ``addends[:length]`` to ``sums``. Both are padded to a multiple of ``WIDTH``."""
    for index in range(0, length, WIDTH):
        store_vector(load_vector(sums, index) + load_vector(addends, index), sums, index)


@compile_helper
def merge_block_histograms(block_histograms: Array, n_cells: int, histogram: Array) -> None:
    """Set ``histogram`` to the sum of ``block_histograms``, in their order. Overwrites the first of them."""
    sums, hessian_sums = block_histograms[0], histogram[n_cells:]
    for block in range(1, len(block_histograms)):
        add_vectors(block_histograms[block], sums, 2 * n_cells)
    for cell in range(n_cells):
        histogram[cell], hessian_sums[cell] = sums[2 * cell], sums[2 * cell + 1]
    store_vector(0, histogram, 2 * n_cells)


@compile_helper
def diffuse_histogram(histogram: Array, n_cells: int, shape: Array, diffusion: float, flux: Array) -> None:
    """Smooth the gradient sums and the hessian sums by one diffusion step along each dimension in turn.

    In a step, each cell gains ``rate * (neighbour - cell)`` from each neighbour along the dimension, where
    ``rate`` is ``diffusion``, or two thirds of it on a dimension longer than 2. Nothing crosses the lattice's
    boundary, so both totals are conserved. ``flux`` is a scratch histogram buffer.

    On a dimension of length 2, a step multiplies the difference between two cells by ``1 - 2 * diffusion``.
    The steps compound, so an interaction of k features shrinks by that factor to the power k: at the default
    0.4, a main effect keeps 20% and a pairwise interaction 4%.
    """
    stride = 1
    for length in shape:
        # The lower rate keeps a cell with two neighbours from losing all of its own sum.
        rate = broadcast(diffusion if length == 2 else diffusion * 2 / 3)
        # flux[index + stride] is the flow into the cell at index from its upper neighbour.
        for index in range(0, stride, WIDTH):
            store_vector(0, flux, index)
        # SIMD has no integer modulo. The fractional part of (index + 0.5) / (stride * length) exceeds
        # 1 - 1 / length exactly for the last cell along the dimension, which has no upper neighbour.
        inverse_period, boundary = broadcast(1 / (stride * length)), broadcast(1 - 1 / length)
        midpoints = get_lane_indices() + 0.5
        for index in range(0, 2 * n_cells, WIDTH):
            phase = midpoints * inverse_period
            inflow = (load_vector(histogram, index + stride) - load_vector(histogram, index)) * rate
            inflow = mask_if_greater(boundary, phase - compute_floor(phase), inflow)
            store_vector(inflow, flux, index + stride)
            midpoints += WIDTH
        for index in range(0, 2 * n_cells, WIDTH):
            inflow, outflow = load_vector(flux, index + stride), load_vector(flux, index)
            store_vector(load_vector(histogram, index) + inflow - outflow, histogram, index)
        stride *= length


@compile_helper
def compute_cell_values(
    histogram: Array, n_cells: int, l2_regularization: float, learning_rate: float, cell_values: Array
) -> float:
    """Set each cell's value to ``learning_rate`` times its clipped Newton step, ``-G / (H + l2)``.

    Returns the largest absolute value. The padding up to a multiple of ``WIDTH`` is set to 0.
    """
    max_abs_values = broadcast(0)
    for cell in range(0, n_cells, WIDTH):
        gradient_sum = load_vector(histogram, cell)
        hessian_sum = compute_maximum(load_vector(histogram, n_cells + cell), 0)
        newton_step = (0 - gradient_sum) / (hessian_sum + l2_regularization)
        value = (
            compute_minimum(compute_maximum(newton_step, -_MAX_NEWTON_STEP), _MAX_NEWTON_STEP) * learning_rate
        )
        value = mask_if_greater(broadcast(n_cells - cell), get_lane_indices(), value)
        store_vector(value, cell_values, cell)
        max_abs_values = compute_maximum(max_abs_values, compute_abs(value))
    return reduce_max(max_abs_values)


@compile_helper
def add_cell_values(cell_values: Array, cell_indices: Array, raw_predictions: Array) -> None:
    for row in range(0, len(cell_indices), WIDTH):
        increments = gather_vector(cell_values, cell_indices, row)
        store_vector(load_vector(raw_predictions, row) + increments, raw_predictions, row)
