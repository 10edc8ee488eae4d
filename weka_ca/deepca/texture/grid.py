"""Padding and downsampling. Both commute with flips and quarter turns of the image."""

import numpy as np
from numba import njit

from weka_ca.schema import Array

# Rules run over the flattened padded map in one long loop, which vectorizes well even if the rows are short.
# So each row of their output ends with this many meaningless cells.
ROW_PADDING = 2


@njit(nogil=True)
def pad_edges(plane: Array, padded: Array) -> None:
    """Copy ``plane`` with one cell of edge padding into a buffer from ``allocate_padded``."""
    height, width = plane.shape
    stride = width + ROW_PADDING
    for row in range(height + 2):
        source, target = plane[min(max(row - 1, 0), height - 1)], padded[row * stride + 1 :]
        for column in range(width):
            target[column] = source[column]
        padded[row * stride], target[width] = source[0], source[width - 1]
    padded[-ROW_PADDING:] = 0


@njit(nogil=True)
def allocate_padded(height: int, width: int) -> Array:
    return np.empty((height + 2) * (width + ROW_PADDING) + ROW_PADDING, np.float32)


@njit(nogil=True)
def downsample(plane: Array, width: int, output: Array) -> None:
    """Halve the first ``width`` columns of ``plane`` with a binomial filter, rounding odd sizes up."""
    height = len(plane)
    top, upper, lower, bottom = _get_binomial_weights(height)
    left, first, second, right = _get_binomial_weights(width)
    line = np.empty(width + 3, np.float32)
    interior = line[1:]
    for row in range(len(output)):
        row0, row1 = plane[max(2 * row - 1, 0)], plane[2 * row]
        row2, row3 = plane[min(2 * row + 1, height - 1)], plane[min(2 * row + 2, height - 1)]
        for column in range(width):
            interior[column] = (
                top * row0[column] + upper * row1[column] + lower * row2[column] + bottom * row3[column]
            )
        line[0], line[width + 1], line[width + 2] = line[1], line[width], line[width]
        target = output[row]
        for column in range(len(target)):
            index = np.uint64(2 * column)
            target[column] = (left * line[index] + first * line[index + np.uint64(1)]) + (
                second * line[index + np.uint64(2)] + right * line[index + np.uint64(3)]
            )


@njit(inline="always")
def _get_binomial_weights(size: int) -> tuple[np.float32, np.float32, np.float32, np.float32]:
    # A symmetric grid of samples lies on the cells of an odd size, and between those of an even size.
    if size % 2:
        return np.float32(0.25), np.float32(0.5), np.float32(0.25), np.float32(0)
    return np.float32(0.125), np.float32(0.375), np.float32(0.375), np.float32(0.125)
