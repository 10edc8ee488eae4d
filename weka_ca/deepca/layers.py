"""An automaton layer: one of the 512 linear Moore rules, followed by 3×3 max-pooling.

A rule number is a bit mask of the neighbours that the rule averages::

    64 128 256
    32   1   2
    16   8   4
"""

from math import prod

import numpy as np
from numba import njit

from weka_ca.schema import Array

IDENTITY_RULE = 1
# All nine bits are set, so this rule averages the whole neighbourhood.
MAX_RULE = 511
# The (row, column) offset of the neighbour that each bit selects, from the lowest bit.
NEIGHBOUR_OFFSETS = ((0, 0), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
# Row r holds the nine bits of rule r.
RULE_MASKS = (np.arange(MAX_RULE + 1)[:, None] >> np.arange(9) & 1).astype(np.float32)


def apply_layer(planes: Array, rules: Array | int, *, as_published: bool = False, stride: int = 1) -> Array:
    """Apply a rule and max-pooling to each plane.

    Parameters
    ----------
    planes : ndarray of shape (..., height, width)
    rules : int or ndarray of shape (..., n_channels)
        One rule for all planes, or one for each channel. Leading axes that ``planes`` lacks hold
        alternative rules, which are all applied to the same planes.
    as_published : bool
        If false, a cell becomes the mean of the selected neighbours, with edge padding. If true, it becomes
        their sum divided by 9, with two cells of zero padding, as in the paper.
    stride : {1, 2}
        The stride of the pooling.

    Returns
    -------
    float32 ndarray of shape (..., ceil(height / stride), ceil(width / stride))
    """
    height, width = planes.shape[-2:]
    batch_shape = max(planes.shape[:-2], np.shape(rules), key=len)
    flat_planes = np.require(planes, np.float32, ["C", "W"]).reshape(-1, height, width)
    output = np.empty((prod(batch_shape), -(-height // stride), -(-width // stride)), np.float32)
    _convolve_and_pool(flat_planes, RULE_MASKS[np.ravel(rules)], as_published, stride, output)
    return output.reshape(*batch_shape, *output.shape[1:])


@njit(cache=True, nogil=True)
def _convolve_and_pool(planes: Array, masks: Array, as_published: bool, stride: int, output: Array) -> None:
    n_planes, height, width = planes.shape
    # Ring buffers of three rows, indexed modulo 3, keep the working set in the L1 cache.
    padded = np.zeros((3, width + 4), np.float32)
    convolved = np.zeros((3, width + 2), np.float32)
    column_maxima = np.zeros(width + 2, np.float32)
    for plane_index in range(len(output)):
        mask = masks[plane_index % len(masks)]
        scale = np.float32(1 / (9 if as_published else max(mask.sum(), 1)))
        for row in range(-2, height + 2):
            _pad_row(planes[plane_index % n_planes], row, as_published, padded[row % 3])
            centre = row - 1
            if centre < -1:
                continue
            new_row = convolved[centre % 3]
            _convolve_row(padded[(row - 2) % 3], padded[centre % 3], padded[row % 3], mask, scale, new_row)
            if not as_published:
                new_row[0], new_row[width + 1] = new_row[1], new_row[width]
            top, middle, bottom = centre - 2, centre - 1, centre
            if middle >= 0 and middle % stride == 0:
                if not as_published:
                    top, bottom = max(top, 0), min(bottom, height - 1)
                _store_maxima(convolved[top % 3], convolved[middle % 3], convolved[bottom % 3], column_maxima)
                output_row = output[plane_index, middle // stride]
                if stride == 1:
                    _store_maxima(column_maxima, column_maxima[1:], column_maxima[2:], output_row)
                else:
                    for column in range(len(output_row)):
                        output_row[column] = max(
                            column_maxima[2 * column],
                            column_maxima[2 * column + 1],
                            column_maxima[2 * column + 2],
                        )


@njit(inline="always")
def _pad_row(plane: Array, row: int, zero_padding: bool, output: Array) -> None:
    """Copy a row with two cells of padding on each side. ``row`` may lie outside the plane."""
    height, width = plane.shape
    cells = plane[min(max(row, 0), height - 1)]
    factor = np.float32(not zero_padding or 0 <= row < height)
    for column in range(width):
        output[column + 2] = cells[column] * factor
    if not zero_padding:
        output[0] = output[1] = cells[0]
        output[width + 2] = output[width + 3] = cells[width - 1]


@njit(inline="always")
def _convolve_row(above: Array, row: Array, below: Array, mask: Array, scale: float, output: Array) -> None:
    centre, east, south_east, south, south_west = mask[0], mask[1], mask[2], mask[3], mask[4]
    west, north_west, north, north_east = mask[5], mask[6], mask[7], mask[8]
    for column in range(len(output)):
        output[column] = scale * (
            (north_west * above[column] + north * above[column + 1] + north_east * above[column + 2])
            + (west * row[column] + centre * row[column + 1] + east * row[column + 2])
            + (south_west * below[column] + south * below[column + 1] + south_east * below[column + 2])
        )


@njit(inline="always")
def _store_maxima(first: Array, second: Array, third: Array, output: Array) -> None:
    for column in range(len(output)):
        output[column] = max(first[column], second[column], third[column])
