"""Monotonic constraints: isotonic regression of a lattice's cell values along its constrained dimensions.

Quantization and positive factors preserve the order of cell values, so a sum of such lattices is monotone.
"""

from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.jit import compile_helper, compile_kernel
from weka_ca.heatboost.lattice import FEATURE, SPAN, STRIDE
from weka_ca.schema import Array

_MAX_PROJECTION_SWEEPS = 6


class IsotonicBuffers(NamedTuple):
    """Scratch space, with one entry per value. A *pool* is a run of values that share their mean."""

    pool_means: Array
    pool_weights: Array
    pool_lengths: Array


def allocate_isotonic_buffers(length: int) -> IsotonicBuffers:
    return IsotonicBuffers(np.empty(length), np.empty(length), np.empty(length, np.int64))


def fit_isotonic_regression(values: Array, weights: Array, sign: int = 1) -> Array:
    """Return the float32 monotone sequence nearest to ``values`` in squared error with positive ``weights``.

    >>> fit_isotonic_regression(np.array([1, 5, 1, 7]), np.array([1, 3, 1, 1])).tolist()
    [1.0, 4.0, 4.0, 7.0]
    """
    result, buffers = values.astype(np.float32), allocate_isotonic_buffers(len(values))
    _pool_adjacent_violators(result, weights.astype(np.float32), len(values), 1, sign, buffers)
    return result


@compile_kernel
def _pool_adjacent_violators(
    values: Array, weights: Array, length: int, stride: int, sign: int, buffers: IsotonicBuffers
) -> bool:
    """Replace ``values[: length * stride : stride]`` by its isotonic regression. Returns if it changed."""
    pool_means, pool_weights, pool_lengths = buffers
    n_pools = 0
    for index in range(0, length * stride, stride):
        mean, weight, pool_length = np.float64(values[index]), np.float64(weights[index]), 1
        while n_pools and sign * (pool_means[n_pools - 1] - mean) > 0:
            n_pools -= 1
            weight += pool_weights[n_pools]
            mean += (pool_means[n_pools] - mean) * pool_weights[n_pools] / weight
            pool_length += pool_lengths[n_pools]
        pool_means[n_pools], pool_weights[n_pools], pool_lengths[n_pools] = mean, weight, pool_length
        n_pools += 1
    index = 0
    for pool in range(n_pools):
        for _ in range(pool_lengths[pool]):
            values[index] = pool_means[pool]
            index += stride
    return n_pools < length


@compile_helper
def assign_dimension_signs(splits: Array, monotonic_signs: Array, dimension_signs: Array) -> int:
    """Fill in the sign of each dimension that ``assign_strides`` found. Returns how many are not 0."""
    n_dimensions = n_constrained = last_stride = 0
    for split in range(len(splits)):
        if splits[split, SPAN] and splits[split, STRIDE] > last_stride:
            dimension_signs[n_dimensions] = sign = monotonic_signs[splits[split, FEATURE]]
            n_dimensions, last_stride = n_dimensions + 1, splits[split, STRIDE]
            n_constrained += sign != 0
    return n_constrained


@compile_helper
def enforce_monotonicity(
    cell_values: Array, weights: Array, shape: Array, dimension_signs: Array, buffers: IsotonicBuffers
) -> None:
    """Make ``cell_values`` monotone along each dimension whose sign is not 0, within their current range.

    Weighted isotonic regression along one dimension is a projection onto a convex set, so cycling through the
    dimensions approaches their intersection. If that has not converged after a few sweeps, the result is the
    mean of the monotone upper and lower envelopes, which is exactly monotone.
    """
    n_cells = len(cell_values)
    for _ in range(_MAX_PROJECTION_SWEEPS):
        stride, has_changed = 1, False
        for dimension, length in enumerate(shape):
            sign = dimension_signs[dimension]
            if sign:
                for slab in range(0, n_cells, stride * length):
                    for first in range(slab, slab + stride):
                        has_changed |= _pool_adjacent_violators(
                            cell_values[first:], weights[first:], length, stride, sign, buffers
                        )
            stride *= length
        if not has_changed:
            return
    _average_envelopes(cell_values, shape, dimension_signs, buffers.pool_means, buffers.pool_weights)


@compile_helper
def _average_envelopes(
    cell_values: Array, shape: Array, dimension_signs: Array, upper: Array, lower: Array
) -> None:
    # A running maximum or minimum along one dimension preserves monotonicity along the others.
    n_cells, stride = len(cell_values), 1
    for cell in range(n_cells):
        upper[cell] = lower[cell] = cell_values[cell]
    for dimension, length in enumerate(shape):
        sign = dimension_signs[dimension]
        if sign:
            for slab in range(0, n_cells, stride * length):
                for offset in range(stride, stride * length):
                    forward, backward = slab + offset, slab + stride * length - 1 - offset
                    rising, falling = (forward, backward) if sign > 0 else (backward, forward)
                    upper[rising] = max(upper[rising], upper[rising - sign * stride])
                    lower[falling] = min(lower[falling], lower[falling + sign * stride])
        stride *= length
    for cell in range(n_cells):
        cell_values[cell] = (upper[cell] + lower[cell]) / 2
