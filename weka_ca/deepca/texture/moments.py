"""Pooling of cells by the mean and the logarithm of the covariance matrix of their channels."""

import numpy as np
from numba import njit

from weka_ca.schema import Array

# Sums of s / (x + s) over these s approximate -log(x) from the noise level to the largest variances. Unlike
# the exact logarithm they are bounded, and they need no eigendecomposition, which costs ten times as much.
LOG_NODES = (3e-4, 3e-3, 3e-2)
# Rows of whole SIMD vectors need no scalar remainder loop.
_ROW_ALIGNMENT = 8


@njit(cache=True, nogil=True, fastmath=True)
def centre_channels(cells: Array, top: int, left: int, height: int, width: int) -> tuple[Array, Array]:
    """Return each channel's mean in a rectangle, and the deviations of shape (n_channels, height * width)."""
    means = np.empty(len(cells), np.float32)
    deviations = np.empty((len(cells), height * width), np.float32)
    for channel in range(len(cells)):
        flat = deviations[channel]
        for row in range(height):
            source, target = cells[channel, top + row, left:], flat[row * width :]
            for column in range(width):
                target[column] = source[column]
        # Relative to one cell, a constant channel has exactly no deviation.
        origin, total = flat[0], np.float32(0)
        for index in range(len(flat)):
            total += flat[index] - origin
        mean = means[channel] = origin + total / np.float32(len(flat))
        for index in range(len(flat)):
            flat[index] -= mean
    return means, deviations


@njit(cache=True, nogil=True)
def compute_log_covariances(deviations: Array, n_texture_channels: int) -> tuple[Array, Array]:
    """Return the lower triangle of the approximate logarithm of two covariance matrices, row by row.

    The first is that of the leading ``n_texture_channels`` channels, so the others cannot affect it. The
    second is that of all channels, without the rows of the leading ones.
    """
    products = deviations @ deviations.T
    n_channels, n_cells = deviations.shape
    shape = (n_channels, -(-n_channels // _ROW_ALIGNMENT) * _ROW_ALIGNMENT)
    texture, joint, matrix = (
        np.zeros(shape, np.float32),
        np.zeros(shape, np.float32),
        np.zeros(shape, np.float32),
    )
    for node in LOG_NODES:
        scale = np.float32(1 / (n_cells * node))
        for row in range(n_channels):
            for column in range(n_channels):
                matrix[row, column] = scale * products[row, column]
            matrix[row, row] += 1
        _sweep_pivots(matrix, 0, n_texture_channels, texture)
        _sweep_pivots(matrix, n_texture_channels, n_channels, joint)
    return _flatten_rows(texture, 0, n_texture_channels), _flatten_rows(joint, n_texture_channels, n_channels)


@njit(nogil=True, error_model="numpy")
def _sweep_pivots(matrix: Array, start: int, stop: int, total: Array) -> None:
    """Apply the sweep operator in place, and add the result to ``total``.

    The block of all pivots that have been swept becomes minus its inverse.
    """
    size, stride = matrix.shape
    flat, flat_total = matrix.ravel(), total.ravel()
    pivot_row = np.empty(stride, np.float32)
    for pivot in range(start, stop):
        inverse = np.float32(1) / matrix[pivot, pivot]
        for column in range(stride):
            pivot_row[column] = matrix[pivot, column]
        for row in range(size):
            _subtract_scaled(flat, row * stride, pivot_row, pivot_row[row] * inverse)
        for index in range(size):
            matrix[pivot, index] = matrix[index, pivot] = pivot_row[index] * inverse
        matrix[pivot, pivot] = -inverse
    for index in range(len(flat)):
        flat_total[index] += flat[index]


@njit(inline="always")
def _subtract_scaled(flat: Array, start: int, values: Array, factor: np.float32) -> None:
    offset = np.uint64(start)
    for index in range(np.uint64(len(values))):
        flat[offset + index] -= factor * values[index]


@njit(nogil=True)
def _flatten_rows(matrix: Array, start: int, stop: int) -> Array:
    values = np.empty((stop * (stop + 1) - start * (start + 1)) // 2, np.float32)
    index = 0
    for row in range(start, stop):
        for column in range(row + 1):
            values[index] = matrix[row, column]
            index += 1
    return values
