"""Histograms of binary Moore-neighbourhood configurations, merged under flips and quarter turns."""

import numpy as np
from numba import njit

from weka_ca.deepca.texture.grid import ROW_PADDING, allocate_padded, pad_edges
from weka_ca.schema import Array


def _find_canonical_code(code: int) -> int:
    """Return the smallest code to which a symmetry of the square maps ``code``. Bit 0 is a corner."""
    bits = [code >> index & 1 for index in range(8)]
    rings = (ring[shift:] + ring[:shift] for ring in (bits, bits[:1] + bits[:0:-1]) for shift in (0, 2, 4, 6))
    return min(sum(bit << index for index, bit in enumerate(ring)) for ring in rings)


CANONICAL_CODES, _CLASS_BY_CODE = np.unique(
    [_find_canonical_code(code) for code in range(256)], return_inverse=True
)
# The neighbours that exceed the cell, and those that differ from it by more than the map's mean difference.
CODE_NAMES = ("order", "contrast")
# Whether the cell is above the map's mean.
LEVEL_NAMES = ("low", "high")

_N_CLASSES = len(CANONICAL_CODES)
# Values that differ by less are equal. Otherwise rounding, which depends on the orientation, would decide.
_TOLERANCE = np.float32(1e-4)


@njit(cache=True, nogil=True, fastmath=True)
def compute_code_histograms(plane: Array) -> Array:
    """Return square roots of the fractions of cells, by ``CODE_NAMES``, ``LEVEL_NAMES`` and code class."""
    height, width = plane.shape
    stride = width + ROW_PADDING
    padded = allocate_padded(height, width)
    pad_edges(plane, padded)
    mean, mean_difference = _compute_means(padded, height, width)
    level, threshold = np.float32(mean) + _TOLERANCE, np.float32(1.15 * mean_difference) + _TOLERANCE

    above, middle, below = padded, padded[stride:], padded[2 * stride :]
    # The low half of an element is the order code, and the high half is the contrast code.
    codes = np.empty(height * stride, np.uint32)
    for index in range(len(codes)):
        centre = middle[index + 1]
        code = np.uint32(0x1000100 if centre > level else 0)
        code = np.uint32(code | _compare(above[index] - centre, threshold, 1))
        code = np.uint32(code | _compare(above[index + 1] - centre, threshold, 2))
        code = np.uint32(code | _compare(above[index + 2] - centre, threshold, 4))
        code = np.uint32(code | _compare(middle[index + 2] - centre, threshold, 8))
        code = np.uint32(code | _compare(below[index + 2] - centre, threshold, 16))
        code = np.uint32(code | _compare(below[index + 1] - centre, threshold, 32))
        code = np.uint32(code | _compare(below[index] - centre, threshold, 64))
        codes[index] = code | _compare(middle[index] - centre, threshold, 128)

    counts = np.zeros((2, 512), np.int32)
    for row in range(height):
        for pair in codes[row * stride : row * stride + width]:
            counts[0, np.uint32(pair & 511)] += 1
            counts[1, np.uint32(pair >> 16)] += 1
    histograms = np.zeros((2, 2, _N_CLASSES), np.float32)
    for kind in range(2):
        for index in range(512):
            histograms[kind, index >> 8, _CLASS_BY_CODE[index & 255]] += counts[kind, index]
    roots: Array = np.sqrt(histograms.ravel() / np.float32(height * width))
    return roots


@njit(inline="always")
def _compare(difference: np.float32, threshold: np.float32, bit: int) -> np.uint32:
    order_bit = np.uint32(bit if difference > _TOLERANCE else 0)
    return np.uint32(order_bit | np.uint32(bit << 16 if abs(difference) > threshold else 0))


@njit(inline="always")
def _compute_means(padded: Array, height: int, width: int) -> tuple[float, float]:
    """Return the mean of the cells, and the mean absolute difference between adjacent ones."""
    stride = width + ROW_PADDING
    total = total_difference = 0.0
    for row in range(1, height + 1):
        middle, below = padded[row * stride + 1 :], padded[(row + 1) * stride + 1 :]
        row_total = row_difference = np.float32(0)
        for column in range(width):
            row_total += middle[column]
            row_difference += abs(middle[column + 1] - middle[column]) + abs(below[column] - middle[column])
        total += float(row_total)
        total_difference += float(row_difference)
    return total / (height * width), total_difference / (2 * height * width)
