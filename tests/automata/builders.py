"""Inputs that several test modules of the automata share."""

import numpy as np

from weka_ca.automata.binning.statistics import AttributeStatistics


def make_unit_binning(bin_counts, nominal_axes=()):
    """Make axes on which the value ``b + 0.5``, or the category ``b``, falls into bin ``b``."""
    bin_counts, zeros = np.array(bin_counts), np.zeros(len(bin_counts))
    category_bins = {axis: np.r_[np.arange(bin_counts[axis]), 0].astype(np.uint8) for axis in nominal_axes}
    return AttributeStatistics(zeros, bin_counts * 1.0, zeros, category_bins).build_binning(bin_counts)


def make_random_cells(rng, bin_counts, cell_count):
    return rng.integers(bin_counts, size=(cell_count, len(bin_counts))).astype(np.uint8)


def convert_to_tuples(cells):
    return list(map(tuple, cells.tolist()))
