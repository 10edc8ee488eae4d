"""Finding the bins of a block of one attribute's values. Every loop is free of unpredictable branches."""

import numpy as np

from weka_ca.heatboost.jit import compile_inline
from weka_ca.schema import Array


@compile_inline
def find_numeric_bins(values: Array, thresholds: Array, missing_bin: int, bins: Array) -> None:
    """Set each bin to the number of ``thresholds[:-1]`` below its value, or to ``missing_bin`` for NaN."""
    for row in range(len(bins)):
        bins[row] = 0
    # The rows' binary searches advance in lockstep, so that their loads overlap.
    length = len(thresholds)
    while length > 1:
        half = length >> 1
        pivots = thresholds[half - 1 :]
        for row in range(len(bins)):
            # LLVM would turn a comparison into a branch. Adding 0 gives equal zeros a positive difference.
            difference = np.float64(pivots[bins[row]] + 0.0 - values[row])
            bins[row] += half & (difference.view(np.int64) >> 63)
        length -= half
    for row in range(len(bins)):
        bins[row] ^= np.isnan(values[row]) * (missing_bin ^ bins[row])


@compile_inline
def convert_to_codes(values: Array, n_categories: int, codes: Array, is_unknown: Array) -> None:
    """Fill ``codes`` and the mask ``is_unknown``. A missing value or an unknown category gets code 0."""
    for row in range(len(values)):
        is_known = (values[row] >= 0) & (values[row] < n_categories)
        codes[row], is_unknown[row] = np.int32(values[row] if is_known else 0.0), not is_known


@compile_inline
def find_nominal_bins(
    codes: Array, is_unknown: Array, category_bins: Array, missing_bin: int, bins: Array
) -> None:
    for row in range(len(bins)):
        bins[row] = category_bins[codes[row]]
    for row in range(len(bins)):
        bins[row] ^= is_unknown[row] * (missing_bin ^ bins[row])
