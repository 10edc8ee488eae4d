"""Reading an encoded table, which is a C-contiguous float64 matrix or a ``SparseTable``."""

from typing import Any

from weka_ca.estimators.sparse_table import SparseTable
from weka_ca.schema import Array

type Table = Any
"""It has ``len`` and the ``shape`` (n_rows, n_attributes). Only this module may index it."""


def read_column(table: Table, column: int) -> Array:
    """Return one attribute's values, of shape (n_rows,). The result may be a view."""
    values: Array = table.read_column(column) if isinstance(table, SparseTable) else table[:, column]
    return values


def read_rows(table: Table, rows: Array | slice) -> Array:
    """Return the C-contiguous float64 values of ``rows``. The result may be a view."""
    if isinstance(table, SparseTable):
        is_whole_table = isinstance(rows, slice) and rows.indices(len(table)) == (0, len(table), 1)
        return (table if is_whole_table else table[rows]).to_dense()
    values: Array = table[rows] if isinstance(rows, slice) else table.take(rows, axis=0)
    return values


def get_block_length(table: Table) -> int:
    """Return how many rows a caller may pass to ``read_rows`` at a time, so that the copy stays small."""
    return int(min(max(2**21 // max(table.shape[1], 1) // 16 * 16, 16), 2048))
