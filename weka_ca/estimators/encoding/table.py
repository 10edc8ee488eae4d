"""Encoding DataFrames and arrays. The shortcuts here only skip ``ColumnEncoder`` where it changes nothing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from weka_ca.estimators.encoding.context import EncodingContext
from weka_ca.estimators.encoding.formats import UNKNOWN_FORMAT, ColumnFormat
from weka_ca.estimators.encoding.frames import convert_to_frame
from weka_ca.schema import Array, Attribute

if TYPE_CHECKING:
    import pandas as pd

    from weka_ca.estimators.encoding.column import ColumnEncoder

MAX_CELLWISE_ROWS = 16
"""Up to this row count, a loop over the cells is faster than the overhead per column."""

_ZERO = np.zeros(1)
_NUMBER_TYPES = frozenset({float, int, bool, np.float64, np.float32, np.int64, np.int32, np.bool_})


class TableEncoder:
    """Encodes column ``i`` by ``attributes[i]`` and ``formats[i]``."""

    def __init__(
        self, attributes: Sequence[Attribute], formats: Sequence[ColumnFormat] | None = None
    ) -> None:
        self.attributes = tuple(attributes)
        self.formats = (UNKNOWN_FORMAT,) * len(attributes) if formats is None else tuple(formats)

    def __reduce__(self) -> tuple[Any, ...]:
        return TableEncoder, (self.attributes, self.formats)  # Without the cached properties.

    @cached_property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    @cached_property
    def reads_plain_numbers(self) -> bool:
        """Whether no column has categories or times."""
        return all(self._is_plain)

    def keeps_numbers(self, numbers: Array) -> bool:
        """Whether 0 and each of ``numbers`` is its own encoding in every column."""
        return self.reads_plain_numbers and not (self._has_markers(numbers) or self._has_markers(_ZERO))

    def encode_matrix(self, matrix: Array, context: EncodingContext) -> Array:
        """Encode a C-contiguous float64 matrix. It requires ``reads_plain_numbers``."""
        return (
            self._encode_columns(convert_to_frame(matrix), context) if self._has_markers(matrix) else matrix
        )

    def encode_frame(self, frame: pd.DataFrame, context: EncodingContext) -> Array:
        if not 0 < len(frame) <= MAX_CELLWISE_ROWS or not self.attributes:
            return self._encode_columns(frame, context)
        if len(frame) == 1 and not self.reads_plain_numbers:
            return self._encode_row(frame, context)
        cells = frame.iloc[0].to_numpy()[np.newaxis] if len(frame) == 1 else frame.to_numpy(object)
        if cells.dtype.kind in "biuf" and self.reads_plain_numbers:
            return self.encode_matrix(np.ascontiguousarray(cells, np.float64), context)
        if cells.dtype.kind in "mM":
            cells = frame.to_numpy(object)
        values = np.empty(frame.shape)
        plain_indices, remaining_indices = self._index_partition
        plain_cells = cells.take(plain_indices, axis=1)
        is_numeric = _NUMBER_TYPES.issuperset(map(type, plain_cells.ravel().tolist()))
        if is_numeric and not self._has_markers(numbers := plain_cells.astype(np.float64)):
            values[:, plain_indices] = numbers
        else:
            remaining_indices = range(len(self.attributes))
        for index in remaining_indices:
            codes = list(map(self._encoders[index].encode_scalar, cells[:, index].tolist()))
            is_complete = None not in codes
            values[:, index] = (
                codes if is_complete else self._encode_series(index, frame.iloc[:, index], context)
            )
        return values

    def _encode_row(self, frame: pd.DataFrame, context: EncodingContext) -> Array:
        """Encode a frame of one row without ``iloc``, which is slow to find a common type for categories."""
        from weka_ca.estimators.encoding.column_arrays import list_column_arrays

        arrays = list_column_arrays(frame)
        codes = [
            encoder.encode_first_cell(array) for encoder, array in zip(self._encoders, arrays, strict=True)
        ]
        for index, code in enumerate(codes):
            if code is None:
                codes[index] = self._encode_series(index, frame.iloc[:, index], context)[0]
        return np.array([codes], np.float64)

    def _encode_columns(self, frame: pd.DataFrame, context: EncodingContext) -> Array:
        from weka_ca.estimators.encoding.column_arrays import list_column_arrays

        values = np.empty(frame.shape)
        for index, array in enumerate(list_column_arrays(frame)):
            codes = self._encode_array(index, array, context)
            if codes is None:
                codes = self._encode_series(index, frame.iloc[:, index], context)
            values[:, index] = codes
        return values

    def _encode_array(self, index: int, array: Any, context: EncodingContext) -> Array | None:
        """Encode plain numbers, or a nominal attribute's categories or strings. Return None for the rest."""
        if self._is_plain[index] and array.dtype.kind in "biuf":
            is_numpy = isinstance(array, np.ndarray)
            numbers: Array = array if is_numpy else array.to_numpy(dtype=np.float64, na_value=np.nan)
            return None if self._has_markers(numbers) else numbers
        return self._encoders[index].encode_array(array, context)

    def _encode_series(self, index: int, series: pd.Series[Any], context: EncodingContext) -> Array:
        from weka_ca.estimators.encoding.cells import convert_series, format_trained_objects, normalize_type

        # pandas.read_csv produces NaN, never None.
        if (
            context.is_pandas
            and series.dtype == object
            and all(cell is None for cell in series[series.isna()])
        ):
            context = replace(context, is_pandas=False)
        cells = format_trained_objects(series, self.attributes[index].values)
        if cells is None:
            cells = normalize_type(convert_series(series))
        return self._encoders[index].encode_cells(cells, context)

    def _has_markers(self, numbers: Array) -> bool:
        """Whether any column might read one of ``numbers`` as missing."""
        markers = self._marker_numbers
        return len(markers) > 0 and bool((numbers[..., np.newaxis] == markers).any())

    @cached_property
    def _marker_numbers(self) -> Array:
        numbers = [np.inf, -np.inf] if any(column.is_from_reader for column in self.formats) else []
        if markers := tuple(sorted({marker for column in self.formats for marker in column.missing})):
            from weka_ca.estimators.encoding.numeric import parse_missing_numbers

            numbers += parse_missing_numbers(markers).tolist()
        return np.array(numbers)

    @cached_property
    def _index_partition(self) -> tuple[Array, Sequence[int]]:
        """The indices of the columns of plain numbers, and those of the others."""
        is_plain = np.array(self._is_plain)
        return np.flatnonzero(is_plain), np.flatnonzero(~is_plain).tolist()

    @cached_property
    def _is_plain(self) -> list[bool]:
        return [
            not attribute.is_nominal and column.reads_plain_numbers
            for attribute, column in zip(self.attributes, self.formats, strict=True)
        ]

    @cached_property
    def _encoders(self) -> list[ColumnEncoder]:
        from weka_ca.estimators.encoding.column import create_column_encoder

        # A DataFrame has no other numbers that could decide the decimal mark.
        return [
            create_column_encoder(attribute, column._replace(decimal=column.decimal or "."))
            for attribute, column in zip(self.attributes, self.formats, strict=True)
        ]
