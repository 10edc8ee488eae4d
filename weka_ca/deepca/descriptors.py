"""The descriptor of a feature map: colour and texture statistics that do not depend on location.

Colours are converted to optical density, the negative logarithm of the transmitted light. Density is
additive over stains, and a change of illumination shifts all channels equally, so it leaves the two
opponent colour axes (blueness and magenta) unchanged.
"""

from itertools import permutations

import numpy as np
from numba import njit

from weka_ca.schema import Array

COLOUR_AXES = ("density", "blueness", "magenta")
PERCENTILES = (3, 20, 50, 80, 97)
# The bins of the neighbour-count histogram: inclusive ranges of live cells in a Moore neighbourhood.
NEIGHBOUR_COUNT_BINS = {"none": (0, 0), "few": (1, 3), "half": (4, 5), "most": (6, 8), "all": (9, 9)}
# Horizontal, vertical, diagonal and anti-diagonal.
GRADIENT_DIRECTIONS = ("across", "down", "falling", "rising")
# Results directories and WEKA models store these names, so they must not change.
FEATURE_NAMES = (
    *(f"{axis}_p{percentile}" for axis in COLOUR_AXES for percentile in PERCENTILES),
    *(f"order_{''.join(order)}" for order in permutations("rgb")),
    *(f"{state}_{bin_name}" for state in ("dense", "magenta") for bin_name in NEIGHBOUR_COUNT_BINS),
    *(f"roughness_{direction}" for direction in GRADIENT_DIRECTIONS),
)

_MEDIAN_DENSITY_INDEX = FEATURE_NAMES.index("density_p50")
_ORDER_START = FEATURE_NAMES.index("order_rgb")
_DENSE_START = FEATURE_NAMES.index("dense_none")
_MAGENTA_START = FEATURE_NAMES.index("magenta_none")
_GRADIENT_START = FEATURE_NAMES.index("roughness_across")

# Densities are fixed-point integers with this scale.
_DENSITY_SCALE = 256
# The offset of 8 keeps sensor noise in nearly black pixels from dominating the range.
_DENSITY_TABLE = np.rint(-_DENSITY_SCALE * np.log((np.arange(256) + 8) / 263)).astype(np.int32)
# The colour axes range from -2 to 3 times the density of black, with one histogram bin for each integer.
_HISTOGRAM_OFFSET = 2 * int(_DENSITY_TABLE[0])
_HISTOGRAM_SIZE = 5 * int(_DENSITY_TABLE[0]) + 1
# Maps the brightness comparisons (red >= green, red >= blue, green >= blue), as a 3-bit code, to an index
# into permutations("rgb"). Codes 2 and 5 cannot occur.
_ORDER_INDEX_BY_CODE = np.array([5, 3, 0, 2, 4, 0, 1, 0])
_NEIGHBOUR_COUNT_RANGES = tuple(NEIGHBOUR_COUNT_BINS.values())


def compute_map_descriptors(feature_maps: Array) -> Array:
    """Compute the features in ``FEATURE_NAMES`` for each feature map.

    They are, in order: percentiles on each colour axis; the fraction of cells with each order of the
    channels, brightest first; neighbour-count histograms of two binary states (density above its median,
    and positive magenta); and log(1 + mean absolute density gradient) in each direction. Fractions are
    square-rooted to stabilize their variance.

    Parameters
    ----------
    feature_maps : float32 ndarray of shape (..., 3, height, width)
        Values must be from 0 to 255.

    Returns
    -------
    ndarray of shape (..., len(FEATURE_NAMES))
    """
    *batch_shape, n_channels, height, width = feature_maps.shape
    descriptors = np.zeros((*batch_shape, len(FEATURE_NAMES)))
    _accumulate_statistics(
        feature_maps.reshape(-1, n_channels, height, width), descriptors.reshape(-1, len(FEATURE_NAMES))
    )
    n_cells = height * width
    counts, gradient_sums = np.s_[..., _ORDER_START:_GRADIENT_START], np.s_[..., _GRADIENT_START:]
    descriptors[..., :_ORDER_START] /= _DENSITY_SCALE
    descriptors[counts] = np.sqrt(descriptors[counts] / n_cells)
    descriptors[gradient_sums] = np.log1p(descriptors[gradient_sums] / n_cells)
    return descriptors


@njit(cache=True, nogil=True)
def _accumulate_statistics(feature_maps: Array, statistics: Array) -> None:
    # One call processes all maps, because threads contend for the GIL after each call.
    n_maps, _, height, width = feature_maps.shape
    density = np.empty((height + 2, width + 2), np.int32)
    magenta = np.empty_like(density)
    for map_index in range(n_maps):
        row = statistics[map_index]
        percentiles, order_counts = row[:_ORDER_START], row[_ORDER_START:_DENSE_START]
        _compute_colour_statistics(feature_maps[map_index], density, magenta, percentiles, order_counts)
        median_density = np.int32(row[_MEDIAN_DENSITY_INDEX])
        _build_neighbour_histogram(density, median_density, row[_DENSE_START:_MAGENTA_START])
        _build_neighbour_histogram(magenta, np.int32(0), row[_MAGENTA_START:_GRADIENT_START])
        _sum_absolute_gradients(density, row[_GRADIENT_START:])


@njit
def _compute_colour_statistics(
    planes: Array, density: Array, magenta: Array, percentiles: Array, order_counts: Array
) -> None:
    """Fill the four output arrays in one pass. ``density`` and ``magenta`` get one cell of edge padding."""
    _, height, width = planes.shape
    histograms = np.zeros((len(COLOUR_AXES), _HISTOGRAM_SIZE), np.int32)
    code_counts = np.zeros(8, np.int32)
    for row in range(height):
        for column in range(width):
            red = _DENSITY_TABLE[np.uint8(planes[0, row, column] + np.float32(0.5))]
            green = _DENSITY_TABLE[np.uint8(planes[1, row, column] + np.float32(0.5))]
            blue = _DENSITY_TABLE[np.uint8(planes[2, row, column] + np.float32(0.5))]
            density[row + 1, column + 1] = red + green + blue
            magenta[row + 1, column + 1] = 2 * green - red - blue
            histograms[0, np.uint32(_HISTOGRAM_OFFSET + red + green + blue)] += 1
            histograms[1, np.uint32(_HISTOGRAM_OFFSET + red - blue)] += 1
            histograms[2, np.uint32(_HISTOGRAM_OFFSET + 2 * green - red - blue)] += 1
            code_counts[4 * (red <= green) + 2 * (red <= blue) + (green <= blue)] += 1
    for padded in (density, magenta):
        for row in range(1, height + 1):
            padded[row, 0], padded[row, width + 1] = padded[row, 1], padded[row, width]
        for column in range(width + 2):
            padded[0, column], padded[height + 1, column] = padded[1, column], padded[height, column]
    for code in range(8):
        order_counts[_ORDER_INDEX_BY_CODE[code]] += code_counts[code]
    for axis in range(len(COLOUR_AXES)):
        bin_index, cumulative_count = 0, histograms[axis, 0]
        for index in range(len(PERCENTILES)):
            while 100 * cumulative_count < PERCENTILES[index] * height * width:
                bin_index += 1
                cumulative_count += histograms[axis, bin_index]
            percentiles[axis * len(PERCENTILES) + index] = bin_index - _HISTOGRAM_OFFSET


@njit
def _build_neighbour_histogram(padded: Array, threshold: np.int32, histogram: Array) -> None:
    """Bin the cells by the number of values above ``threshold`` in their Moore neighbourhood."""
    column_counts = np.zeros(padded.shape[1], np.uint8)
    counts = np.zeros(padded.shape[1] - 2, np.uint8)
    for row in range(padded.shape[0] - 2):
        above, middle, below = padded[row], padded[row + 1], padded[row + 2]
        for column in range(len(column_counts)):
            column_counts[column] = (
                (above[column] > threshold) + (middle[column] > threshold) + (below[column] > threshold)
            )
        for column in range(len(counts)):
            counts[column] = column_counts[column] + column_counts[column + 1] + column_counts[column + 2]
        # A vectorized loop for each bin is faster than one loop of scattered increments.
        for bin_index in range(len(histogram)):
            min_count = np.uint8(_NEIGHBOUR_COUNT_RANGES[bin_index][0])
            max_count = np.uint8(_NEIGHBOUR_COUNT_RANGES[bin_index][1])
            total = 0
            for column in range(len(counts)):
                total += (counts[column] >= min_count) & (counts[column] <= max_count)
            histogram[bin_index] += total


@njit
def _sum_absolute_gradients(padded: Array, sums: Array) -> None:
    for row in range(1, padded.shape[0] - 1):
        middle, below = padded[row], padded[row + 1]
        horizontal = vertical = diagonal = anti_diagonal = 0
        for column in range(len(middle) - 2):
            centre = middle[column + 1]
            horizontal += abs(middle[column + 2] - centre)
            vertical += abs(below[column + 1] - centre)
            diagonal += abs(below[column + 2] - centre)
            anti_diagonal += abs(below[column] - centre)
        for direction, total in enumerate((horizontal, vertical, diagonal, anti_diagonal)):
            sums[direction] += total
