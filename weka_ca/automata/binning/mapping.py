"""The mapping from rows to cells: equal-width bins (the paper's Equation 1), or one bin per category."""

from typing import NamedTuple

import numpy as np
from numba import njit

from weka_ca.schema import Array

MAX_BIN_COUNT = 256
"""Bin indices are uint8."""


class Binning(NamedTuple):
    """The axes of a lattice. Every array except ``category_bins`` has shape (n_axes,)."""

    attribute_indices: Array
    """Int64: the attribute of each axis."""
    bin_counts: Array
    """Int64, from 2 to MAX_BIN_COUNT."""
    lower_bounds: Array
    upper_bounds: Array
    missing_value_bins: Array
    """Uint8: the bin of a missing value or an unknown category."""
    category_counts: Array
    """Int64: the number of categories of a nominal axis, and 0 for a numeric axis."""
    category_bins: Array
    """Uint8: the bin of each category, concatenated over the nominal axes."""

    @property
    def is_nominal(self) -> Array:
        return self.category_counts > 0

    @property
    def max_distances(self) -> Array:
        """The largest distance along each axis. All bins of a nominal axis are mutual neighbours."""
        return np.where(self.is_nominal, 1, self.bin_counts - 1)

    def bin_rows(self, values: Array) -> Array:
        """Return each row's cell, of shape (n_rows, n_axes). Values are clipped to the bounds."""
        cells = np.empty((len(values), len(self.attribute_indices)), np.uint8)
        read_only_values = values.view()
        read_only_values.flags.writeable = False  # Numba would compile a second signature for writable input.
        _bin_rows(read_only_values, *self, cells)
        return cells


@njit(cache=True, nogil=True, error_model="numpy")
def _bin_rows(
    values: Array,
    attribute_indices: Array,
    bin_counts: Array,
    lower_bounds: Array,
    upper_bounds: Array,
    missing_value_bins: Array,
    category_counts: Array,
    category_bins: Array,
    cells: Array,
) -> None:
    for row in range(len(values)):
        category_offset = 0
        for axis in range(len(attribute_indices)):
            value = values[row, attribute_indices[axis]]
            bin_index = missing_value_bins[axis]
            if category_counts[axis]:
                if 0 <= value < category_counts[axis]:
                    bin_index = category_bins[category_offset + int(value)]
                category_offset += category_counts[axis]
            elif not np.isnan(value):
                # Halving is exact, and keeps the difference of two finite values from overflowing.
                half_width = (upper_bounds[axis] / 2 - lower_bounds[axis] / 2) / bin_counts[axis]
                one_based_bin = np.ceil((value / 2 - lower_bounds[axis] / 2) / half_width)
                bin_index = np.uint8(min(one_based_bin, bin_counts[axis]) - 1 if one_based_bin > 1 else 0)
            cells[row, axis] = bin_index
