"""The levels of a column of the extended table: the values that its base features can tell apart.

A nominal column has one level per category, and a numeric one has one per quantile bin. The last level stands
for missing values. Consecutive levels form at most ``MAX_GROUPS`` groups, of which the last is that level.
"""

from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.binning import BinMapper
from weka_ca.heatboost.jit import compile_inline, compile_kernel
from weka_ca.schema import Array

MAX_GROUPS = 17


class Levels(NamedTuple):
    columns: Array
    """Int64, shape (n_columns,), increasing: the columns that have a base feature."""
    finest_features: Array
    """Int64, shape (n_columns,): the base feature whose bins or categories are the column's levels."""
    level_offsets: Array
    """Int64, shape (n_columns + 1,): each column's slice of an array with one entry per level."""
    group_offsets: Array
    """Int64, shape (n_columns + 1,): each column's slice of an array with one entry per group."""


def find_levels(mapper: BinMapper) -> Levels:
    fields, order = np.zeros((4, len(mapper.columns) + 1), np.int64), mapper.columns.argsort(kind="stable")
    n_columns = _fill_levels(mapper.columns, mapper.bin_offsets, mapper.category_offsets, order, fields)
    return Levels(
        fields[0, :n_columns], fields[1, :n_columns], fields[2, : n_columns + 1], fields[3, : n_columns + 1]
    )


@compile_kernel
def _fill_levels(
    feature_columns: Array, bin_offsets: Array, category_offsets: Array, order: Array, fields: Array
) -> int:
    columns, finest_features, level_offsets, group_offsets = fields[0], fields[1], fields[2], fields[3]
    index = -1
    for feature in order:
        if index < 0 or feature_columns[feature] != columns[index]:
            index += 1
        n_categories = category_offsets[feature + 1] - category_offsets[feature]
        n_levels = 1 + (n_categories if n_categories else bin_offsets[feature + 1] - bin_offsets[feature])
        if level_offsets[index] + n_levels > level_offsets[index + 1]:
            columns[index], finest_features[index] = feature_columns[feature], feature
            level_offsets[index + 1] = level_offsets[index] + n_levels
            group_offsets[index + 1] = group_offsets[index] + min(n_levels, MAX_GROUPS)
    return index + 1


def compute_level_bins(mapper: BinMapper, feature: int, finest_feature: int) -> Array:
    """Return the bin of ``feature`` at each level of its column."""
    bins = mapper.category_bins[slice(*mapper.category_offsets[feature : feature + 2])]
    if len(bins) == 0:
        thresholds, level_values = (
            mapper.bin_thresholds[slice(*mapper.bin_offsets[index : index + 2])]
            for index in (feature, finest_feature)
        )
        bins = np.searchsorted(thresholds[:-1], level_values).astype(np.uint8)
    return np.append(bins, mapper.missing_bins[feature])


@compile_inline
def get_group(level: int, n_levels: int) -> int:
    return int(
        (level + 1e-3) * ((min(n_levels, MAX_GROUPS) - 1) / (n_levels - 1))
    )  # Avoids a division per row.


def find_run_starts(values: Array) -> Array:
    """Return the mask of the entries that differ from their predecessor along the last dimension."""
    is_start = np.ones(values.shape, bool)
    is_start[..., 1:] = values[..., 1:] != values[..., :-1]
    return is_start


def compute_offsets(lengths: Array) -> Array:
    """Return the offsets of a ragged array whose slices have these lengths."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets
