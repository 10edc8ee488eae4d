"""An encoded table that stores only some values. The others are 0, and a stored NaN is a missing value."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from weka_ca.schema import Array


@dataclass(frozen=True, eq=False)
class SparseTable:
    """The arrays of a CSR matrix without duplicates, which may belong to the user and are never modified.

    It does not wrap a SciPy matrix, because constructing one takes longer than predicting a row.
    """

    data: Array
    """Of any real dtype."""
    indices: Array
    indptr: Array
    column_count: int

    @classmethod
    def from_csr(cls, matrix: Any) -> Self:
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        value_count = matrix.indptr[-1]
        return cls(matrix.data[:value_count], matrix.indices[:value_count], matrix.indptr, matrix.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.column_count

    def __len__(self) -> int:
        return len(self.indptr) - 1

    def __getitem__(self, rows: Array | slice) -> Self:
        """Select rows by a slice, by their indices or by a boolean mask."""
        starts, stops = self.indptr[:-1][rows], self.indptr[1:][rows]
        indptr = np.zeros(len(starts) + 1, np.int64)
        np.cumsum(stops - starts, out=indptr[1:])
        if isinstance(rows, slice) and rows.step is None and len(starts):
            entries: Array | slice = slice(starts[0], stops[-1])
        else:
            entries = np.arange(indptr[-1]) + np.repeat(starts - indptr[:-1], stops - starts)
        return type(self)(self.data[entries], self.indices[entries], indptr, self.column_count)

    def select_columns(self, new_indices: Array, column_count: int) -> Self:
        """Move column ``i`` to ``new_indices[i]``, or drop it if that is -1."""
        indices = new_indices[self.indices]
        entries = (indices >= 0).nonzero()[0]
        return type(self)(
            self.data[entries], indices[entries], entries.searchsorted(self.indptr), column_count
        )

    def expand_row_values(self, row_values: Array) -> Array:
        """Repeat each row's entry of ``row_values`` for each of the row's stored values."""
        return row_values.repeat(self.indptr[1:] - self.indptr[:-1])

    def to_dense(self) -> Array:
        """Return a C-contiguous float64 matrix."""
        matrix = np.zeros(self.shape)
        matrix[self.expand_row_values(np.arange(len(self))), self.indices] = self.data
        return matrix

    def read_column(self, column: int) -> Array:
        """Return the float64 values of one column, of shape (n_rows,)."""
        columns, values = self._csc, np.zeros(len(self))
        entries = slice(*columns.indptr[column : column + 2])
        values[columns.indices[entries]] = columns.data[entries]
        return values

    @cached_property
    def _csc(self) -> Any:
        return csr_array((self.data, self.indices, self.indptr), self.shape).tocsc()
