"""Binning: the bins of all base features, and applying them to a table, in training and in prediction.

A base feature maps one attribute to at most 256 ordered bins. ``numeric_features`` and ``nominal_features``
learn them.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.bin_lookup import convert_to_codes, find_nominal_bins, find_numeric_bins
from weka_ca.heatboost.jit import compile_inline, compile_kernel
from weka_ca.schema import Array

MAX_BINS = 256
MAX_Z_SCORE = 4.0
MAX_THRESHOLD = float(np.finfo(np.float64).max)
"""Stands for "no upper bound". Infinite values are clipped to it, so none exceeds it."""

_BLOCK_ROWS = 128
# With fewer rows, searching the thresholds is faster than comparing them with the previous feature's.
_MIN_ROWS_TO_SHARE_BINS = 32


class BinMapper(NamedTuple):
    """The bins of all base features, as ragged arrays."""

    columns: Array
    """Int64, shape (n_base_features,): each feature's column in the extended table."""
    missing_bins: Array
    """Uint8, shape (n_base_features,): the bin of a missing value or an unknown category."""
    bin_offsets: Array
    """Int64, shape (n_base_features + 1,): each feature's slice of the next two arrays."""
    bin_thresholds: Array
    """Float64: each bin's inclusive upper bound. Nominal features do not use them."""
    bin_z_scores: Array
    """Float32: each bin's standardized value, the input of derived features."""
    category_offsets: Array
    """Int64, shape (n_base_features + 1,): each feature's slice of ``category_bins``; empty if numeric."""
    category_bins: Array
    """Uint8: the bin of each category code."""


class FeatureKind(IntEnum):
    QUANTILES = 0
    MISSING_INDICATOR = 1
    ORDINAL_ENCODING = 2
    CATEGORY_STATISTIC = 3
    """A target encoding or a count."""
    CROSS_STATISTIC = 4
    """The same for a cross."""
    CATEGORY_INDICATOR = 5
    EMBEDDING = 6
    """The bins of a quantile feature with other z-scores. Only networks read it."""


class BaseFeature(NamedTuple):
    """One base feature. The fields from ``missing_bin`` to ``category_bins`` are those of ``BinMapper``."""

    column: int
    prior_weight: float
    """A relative sampling weight, lower where an attribute has many features."""
    missing_bin: int
    bin_thresholds: Array
    bin_z_scores: Array
    category_bins: Array = np.empty(0, np.uint8)
    training_bins: Array | None = None
    """Uint8, shape (1 or n_folds, n_rows): the bins to train on. If None, they come from the table."""
    kind: FeatureKind = FeatureKind.QUANTILES


def build_bin_mapper(features: Sequence[BaseFeature]) -> BinMapper:
    return BinMapper(
        np.array([feature.column for feature in features], np.int64),
        np.array([feature.missing_bin for feature in features], np.uint8),
        np.cumsum([0, *(len(feature.bin_thresholds) for feature in features)], dtype=np.int64),
        np.concatenate([np.empty(0), *(feature.bin_thresholds for feature in features)]),
        np.concatenate([np.empty(0), *(feature.bin_z_scores for feature in features)], dtype=np.float32),
        np.cumsum([0, *(len(feature.category_bins) for feature in features)], dtype=np.int64),
        np.concatenate([np.empty(0, np.uint8), *(feature.category_bins for feature in features)]),
    )


def get_last_bins(mapper: BinMapper, n_derived_features: int) -> Array:
    """Return the highest bin index of each base feature, then of each derived feature."""
    return np.append(np.diff(mapper.bin_offsets) - 1, np.full(n_derived_features, MAX_BINS - 1, np.int64))


def take_features(mapper: BinMapper, features: Array) -> BinMapper:
    """Return a mapper of the base features with these indices, in their order."""
    bin_offsets, bins = _take_slices(mapper.bin_offsets, features)
    category_offsets, categories = _take_slices(mapper.category_offsets, features)
    return BinMapper(
        mapper.columns[features],
        mapper.missing_bins[features],
        bin_offsets,
        mapper.bin_thresholds[bins],
        mapper.bin_z_scores[bins],
        category_offsets,
        mapper.category_bins[categories],
    )


def _take_slices(offsets: Array, indices: Array) -> tuple[Array, Array]:
    """Return the offsets of some slices of a ragged array, and the indices of their items."""
    lengths = np.diff(offsets)[indices]
    new_offsets = np.append(0, np.cumsum(lengths))
    return new_offsets, np.arange(new_offsets[-1]) + (offsets[indices] - new_offsets[:-1]).repeat(lengths)


def bin_rows(mapper: BinMapper, values: Array, rows: Array, binned: Array, start: int, stop: int) -> None:
    """Set ``binned[feature, i]`` from ``values[rows[i]]``, for base features and ``start <= i < stop``."""
    values = values.view()
    values.flags.writeable = False  # Otherwise numba compiles both a writable and a read-only version.
    scratch = np.empty(_BLOCK_ROWS), np.empty(_BLOCK_ROWS, np.uint32), np.empty(_BLOCK_ROWS, np.uint8)
    _bin_rows(mapper, values, rows, binned, start, stop, scratch)


@compile_kernel
def _bin_rows(
    mapper: BinMapper,
    values: Array,
    rows: Array,
    binned: Array,
    start: int,
    stop: int,
    scratch: tuple[Array, Array, Array],
) -> None:
    bin_offsets, category_offsets = mapper.bin_offsets, mapper.category_offsets
    block_values, codes, is_unknown = scratch
    for block_start in range(start, stop, _BLOCK_ROWS):
        block_rows = rows[block_start : min(block_start + _BLOCK_ROWS, stop)]
        n_rows, column, n_categories = len(block_rows), -1, 0
        for feature in range(len(mapper.columns)):
            # The features of one attribute are adjacent, and share its values and codes.
            if mapper.columns[feature] != column:
                column, n_categories = mapper.columns[feature], 0
                for index in range(n_rows):
                    value = values[np.uint64(block_rows[index]), np.uint64(column)]
                    block_values[index] = MAX_THRESHOLD if value > MAX_THRESHOLD else value
            bins, missing_bin = (
                binned[feature][block_start : block_start + n_rows],
                mapper.missing_bins[feature],
            )
            category_bins = mapper.category_bins[category_offsets[feature] : category_offsets[feature + 1]]
            if len(category_bins) == 0:
                thresholds = mapper.bin_thresholds[bin_offsets[feature] : bin_offsets[feature + 1]]
                if n_rows > _MIN_ROWS_TO_SHARE_BINS and _has_previous_bins(mapper, feature):
                    previous_bins = binned[feature - 1][block_start:]
                    for index in range(n_rows):
                        bins[index] = previous_bins[index]
                else:
                    find_numeric_bins(block_values, thresholds, missing_bin, bins)
                continue
            if len(category_bins) != n_categories:
                n_categories = len(category_bins)
                convert_to_codes(block_values[:n_rows], n_categories, codes, is_unknown)
            find_nominal_bins(codes, is_unknown, category_bins, missing_bin, bins)


@compile_inline
def _has_previous_bins(mapper: BinMapper, feature: int) -> bool:
    """Return whether a numeric feature has the same bins as the one before it, as an embedding does."""
    previous, offsets = feature - 1, mapper.bin_offsets
    length = offsets[feature + 1] - offsets[feature]
    is_equal = (
        feature > 0
        and mapper.columns[previous] == mapper.columns[feature]
        and mapper.missing_bins[previous] == mapper.missing_bins[feature]
        and offsets[feature] - offsets[previous] == length
    )
    if is_equal:
        left, right = mapper.bin_thresholds[offsets[previous] :], mapper.bin_thresholds[offsets[feature] :]
        for index in range(length):
            is_equal &= left[index] == right[index]
    return is_equal


@compile_kernel
def standardize_bin_values(bin_values: Array, counts: Array) -> None:
    """Replace the increasing ``bin_values`` by their clipped z-scores, weighted by the row ``counts``."""
    max_abs_value = max(abs(bin_values[0]), abs(bin_values[-1]), 1e-300)
    n_rows = total = variance = 0.0
    for bin_index in range(len(bin_values)):
        bin_values[bin_index] /= max_abs_value  # Prevents overflow.
        n_rows += counts[bin_index]
        total += counts[bin_index] * bin_values[bin_index]
    for bin_index in range(len(bin_values)):
        bin_values[bin_index] -= total / n_rows
        variance += counts[bin_index] * bin_values[bin_index] * bin_values[bin_index] / n_rows
    for bin_index in range(len(bin_values)):
        z_score = bin_values[bin_index] / np.sqrt(variance + 1e-300)
        bin_values[bin_index] = min(max(z_score, -MAX_Z_SCORE), MAX_Z_SCORE)


def standardize_bin_indices(counts: Array) -> Array:
    """Return the z-scores of evenly spaced bins with these row counts."""
    z_scores = np.arange(len(counts), dtype=np.float64)
    standardize_bin_values(z_scores, counts.astype(np.float64))
    return z_scores
