"""The per-attribute statistics from which a binning with any bin counts is built."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weka_ca.automata.binning.mapping import MAX_BIN_COUNT, Binning
from weka_ca.schema import Array, Attribute

MAX_QUANTILE_ROWS = 2000
"""The sample size per class from which ``exclude_outliers`` estimates quantiles."""


class AttributeStatistics(NamedTuple):
    """Statistics of the training rows. The arrays have shape (n_attributes,)."""

    lower_bounds: Array
    upper_bounds: Array
    medians: Array
    category_bins: dict[int, Array]
    """By index of a nominal attribute: the bin of each category, followed by the bin of a missing value."""

    def build_binning(self, requested_bin_counts: Array) -> Binning:
        """Build the axes for one bin count per attribute. An attribute with a single bin gets no axis.

        For a nominal attribute, any count above 1 selects all of its bins.
        """
        bin_counts = np.where(self.upper_bounds > self.lower_bounds, requested_bin_counts, 1).astype(np.int64)
        for index, bins in self.category_bins.items():
            bin_counts[index] = int(bins.max()) + 1 if requested_bin_counts[index] > 1 else 1
        indices = np.flatnonzero(bin_counts > 1)
        bins_by_axis = [self.category_bins.get(index, np.zeros(1, np.uint8)) for index in indices.tolist()]
        binning = Binning(
            attribute_indices=indices,
            bin_counts=bin_counts[indices],
            lower_bounds=self.lower_bounds[indices],
            upper_bounds=self.upper_bounds[indices],
            missing_value_bins=np.array([bins[-1] for bins in bins_by_axis], np.uint8),
            category_counts=np.array([len(bins) - 1 for bins in bins_by_axis], np.int64),
            category_bins=np.concatenate([np.empty(0, np.uint8), *(bins[:-1] for bins in bins_by_axis)]),
        )
        # A numeric axis imputes its median. The median of a nominal axis is NaN, which keeps its bin.
        return binning._replace(missing_value_bins=binning.bin_rows(self.medians[np.newaxis])[0])


def compute_attribute_statistics(values: Array, attributes: Sequence[Attribute]) -> AttributeStatistics:
    """Compute the minimum, median and maximum finite value, or the category bins, of each attribute."""
    minima, maxima = np.zeros(len(attributes)), np.zeros(len(attributes))
    medians = np.full(len(attributes), np.nan)
    category_bins = {}
    for index, attribute in enumerate(attributes):
        column = values[:, index]
        finite = column[np.isfinite(column)]
        if attribute.values:
            category_bins[index] = _assign_category_bins(finite, len(attribute.values), len(values))
        elif len(finite):
            middle = len(finite) // 2
            finite.partition(middle)
            minima[index], medians[index], maxima[index] = finite.min(), finite[middle], finite.max()
    return AttributeStatistics(minima, maxima, medians, category_bins)


def _assign_category_bins(codes: Array, category_count: int, row_count: int) -> Array:
    """Assign bins by descending frequency. Missing values and the remaining categories share the last bin.

    If no training row would lie in that bin, they get the bin of the most frequent category instead.
    """
    valid_codes = codes[(codes >= 0) & (codes < category_count)].astype(np.intp)
    frequencies = np.bincount(valid_codes, minlength=category_count)
    frequent_count = min(int(np.count_nonzero(frequencies)), MAX_BIN_COUNT - 1)
    frequent = np.argsort(-frequencies, kind="stable")[:frequent_count]
    fallback_bin = frequent_count if frequencies[frequent].sum() < row_count else 0
    bins = np.full(category_count + 1, fallback_bin, np.uint8)
    bins[frequent] = np.arange(frequent_count)
    return bins


def exclude_outliers(statistics: AttributeStatistics, values: Array, labels: Array) -> AttributeStatistics:
    """Narrow the bounds, so that a few outliers cannot compress all other values into one bin.

    The fences of a class lie one 5% to 95% interquantile range beyond those quantiles, which is five
    standard deviations from a Gaussian's mean. They are computed per class, because a small, distant class
    would otherwise count as outliers.
    """
    class_order = np.argsort(labels.astype(np.min_scalar_type(labels.max())), kind="stable")
    lower_fences = np.full_like(statistics.lower_bounds, np.inf)
    upper_fences = np.full_like(statistics.upper_bounds, -np.inf)
    for class_rows in np.split(class_order, np.bincount(labels).cumsum()[:-1]):
        if len(class_rows):
            sample_rows = class_rows[:: len(class_rows) // MAX_QUANTILE_ROWS + 1]
            lower, upper = _compute_tail_quantiles(values[sample_rows])
            with np.errstate(over="ignore"):
                lower_fences = np.fmin(lower_fences, lower - (upper - lower))
                upper_fences = np.fmax(upper_fences, upper + (upper - lower))
    has_range = upper_fences > lower_fences
    minima, maxima = statistics.lower_bounds, statistics.upper_bounds
    return statistics._replace(
        lower_bounds=np.where(has_range, np.maximum(lower_fences, minima), minima),
        upper_bounds=np.where(has_range, np.minimum(upper_fences, maxima), maxima),
    )


def _compute_tail_quantiles(values: Array) -> tuple[Array, Array]:
    """Return the nearest-rank 5% and 95% quantiles of each column's finite values, or NaN if it has none."""
    sorted_values = np.sort(np.where(np.isfinite(values), values, np.nan), axis=0)
    last_ranks = np.maximum(np.isfinite(sorted_values).sum(axis=0) - 1, 0)
    tail_lengths = (last_ranks + 10) // 20
    columns = np.arange(values.shape[1])
    return sorted_values[tail_lengths, columns], sorted_values[last_ranks - tail_lengths, columns]
