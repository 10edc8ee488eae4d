"""Selecting the columns of a sparse table that is too large to bin, since binning takes a byte per value."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import coo_array
from scipy.special import chdtrc, xlogy

from weka_ca.estimators.sparse_table import SparseTable
from weka_ca.heatboost.table_access import Table
from weka_ca.schema import Array

MAX_COLUMNS = 20_000
_MAX_BINNED_VALUES = 100_000_000
"""The limit on rows times columns, unless the sparse table itself takes more bytes."""
_BYTES_PER_STORED_VALUE = 12
_MIN_COLUMN_LIMIT = 256
# With this many columns, selection is faster and no less accurate, so it starts at fewer values.
_WIDE_TABLE_COLUMNS = 1000
_MAX_WIDE_TABLE_VALUES = 20_000_000
_FALSE_DISCOVERY_RATE = 0.05
_FREQUENT_COLUMN_COUNT = 64


class ColumnSelection(NamedTuple):
    """The columns that an ensemble was fitted to."""

    columns: Array
    """Int64, strictly increasing."""
    new_indices: Array
    """Int32, shape (n_attributes,): each column's index in ``columns``, or -1."""

    @classmethod
    def from_columns(cls, columns: Array, n_attributes: int) -> Self:
        new_indices = np.full(n_attributes, -1, np.int32)
        new_indices[columns] = np.arange(len(columns))
        return cls(columns, new_indices)

    def select_values(self, table: Table) -> Table:
        if isinstance(table, SparseTable):
            return table.select_columns(self.new_indices, len(self.columns))
        return table.take(self.columns, axis=1)

    def select_items[Item](self, items: Sequence[Item]) -> tuple[Item, ...]:
        return tuple(items[column] for column in self.columns.tolist())

    def expand_values(self, values: Array) -> Array:
        """Expand the last axis from the selected columns to all, with 0 for the others."""
        expanded = np.zeros((*values.shape[:-1], len(self.new_indices)))
        expanded[..., self.columns] = values
        return expanded


def select_columns(table: Table, labels: Array) -> ColumnSelection | None:
    """Return None if ``table`` is dense or within the limits.

    Only columns with a significant association are selected by the labels. Others would look informative on
    the boosters' validation rows, which took part in the selection. The most frequent columns are added
    regardless of the labels, since they may matter in interactions.
    """
    if not isinstance(table, SparseTable):
        return None
    max_columns = _compute_column_limit(table, _MAX_BINNED_VALUES)
    wide_limit = max(_compute_column_limit(table, _MAX_WIDE_TABLE_VALUES), _WIDE_TABLE_COLUMNS)
    if table.column_count <= min(max_columns, wide_limit):
        return None
    statistics, p_values, nonzero_counts = compute_associations(table, labels)
    ranking = np.lexsort((-statistics, p_values))  # The smallest p-values underflow to 0.
    # The Benjamini-Hochberg procedure. A column with a p-value of 1 cannot be tested, or is no discovery.
    n_tests = np.count_nonzero(p_values < 1)
    is_below = p_values[ranking[:n_tests]] * n_tests <= _FALSE_DISCOVERY_RATE * np.arange(1, n_tests + 1)
    n_significant = np.flatnonzero(is_below).max(initial=-1) + 1
    is_selected = np.zeros(table.column_count, np.bool_)
    is_selected[ranking[: min(n_significant, max_columns - _FREQUENT_COLUMN_COUNT)]] = True
    by_frequency = np.argsort(-nonzero_counts, kind="stable")
    is_selected[by_frequency[~is_selected[by_frequency]][:_FREQUENT_COLUMN_COUNT]] = True
    return ColumnSelection.from_columns(np.flatnonzero(is_selected), table.column_count)


def _compute_column_limit(table: SparseTable, max_values: int) -> int:
    budget = max(max_values, _BYTES_PER_STORED_VALUE * len(table.data))
    return min(max(budget // len(table), _MIN_COLUMN_LIMIT), MAX_COLUMNS)


def compute_associations(table: SparseTable, labels: Array) -> tuple[Array, Array, Array]:
    """Return each column's G statistic against the labels, its p-value, and its number of nonzero values.

    The test has three levels: 0, above the mean of the column's nonzero values, and the rest. It visits only
    the stored values, so its cost does not grow with the number of classes.
    """
    is_nonzero, n_columns, class_sizes = table.data != 0, table.column_count, np.bincount(labels)
    columns, values = table.indices[is_nonzero], table.data[is_nonzero].astype(np.float64, copy=False)
    value_labels = table.expand_row_values(labels)[is_nonzero]
    nonzero_counts = np.bincount(columns, minlength=n_columns)
    sums = np.bincount(columns, np.where(np.isfinite(values), values, 0), n_columns)
    means = sums / np.maximum(nonzero_counts, 1)
    is_high = values > (means + 1e-9 * np.abs(means))[columns]  # Rounding must not divide equal values.
    del values

    def count_by_class(entries: Array | slice) -> tuple[Array, Array, Array]:
        """Return the column, the class and the count of each non-empty cell of the contingency tables."""
        coordinates = columns[entries], value_labels[entries]
        ones = np.ones(len(coordinates[0]), np.int32)
        counts = coo_array((ones, coordinates), (n_columns, len(class_sizes))).tocsr().tocoo()
        return counts.row, counts.col, counts.data

    def compute_n_log_n(counts: Array | int) -> Array:
        return np.asarray(xlogy(counts, counts))

    # G / 2 is the sum of n log n over the cells and the grand total, minus that over both margins.
    cell_columns, cell_classes, counts = count_by_class(slice(None))
    cell_class_sizes = class_sizes[cell_classes]
    zero_terms = compute_n_log_n(cell_class_sizes - counts) - compute_n_log_n(cell_class_sizes)
    halves = compute_n_log_n(len(table)) - compute_n_log_n(len(table) - nonzero_counts)
    halves += np.bincount(cell_columns, zero_terms, n_columns)
    level_counts = (nonzero_counts < len(table)).astype(np.int64)
    for is_level in (is_high, ~is_high):
        cell_columns, _, counts = count_by_class(is_level)
        level_sizes = np.bincount(cell_columns, counts, n_columns)
        halves += np.bincount(cell_columns, compute_n_log_n(counts), n_columns) - compute_n_log_n(level_sizes)
        level_counts += level_sizes > 0
    degrees_of_freedom = (level_counts - 1) * (np.count_nonzero(class_sizes) - 1)
    statistics = np.maximum(2 * halves, 0)
    p_values = np.where(degrees_of_freedom > 0, chdtrc(np.maximum(degrees_of_freedom, 1), statistics), 1)
    return statistics, p_values, nonzero_counts
