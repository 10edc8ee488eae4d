"""Deriving attributes and formats from the dtypes of a DataFrame that is passed to ``fit``."""

from typing import Any

import pandas as pd
import pyarrow as pa

from weka_ca.estimators.encoding.categories import Categorical, format_value, select_null_category
from weka_ca.estimators.encoding.cells import convert_series, factorize_cells, format_objects, normalize_type
from weka_ca.estimators.encoding.column_arrays import factorize_array, list_category_names, list_column_arrays
from weka_ca.estimators.encoding.formats import NUMBER_FORMAT, ColumnFormat, ColumnKind
from weka_ca.estimators.encoding.table import TableEncoder
from weka_ca.schema import Attribute

_NUMERIC_OBJECT_TYPES = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}
_NOMINAL_FORMAT = ColumnFormat(ColumnKind.NOMINAL)

type _ColumnType = tuple[tuple[str, ...] | None, ColumnFormat]
"""The values of a nominal attribute or None, and the format."""


def infer_encoder(frame: pd.DataFrame) -> TableEncoder:
    """No text is parsed. Declared categories keep their order, and others are sorted."""
    columns = [
        _infer_from_array(array) or _infer_from_series(frame.iloc[:, index])
        for index, array in enumerate(list_column_arrays(frame))
    ]
    names = map(str, frame.columns.tolist())
    return TableEncoder(
        [Attribute(name, values) for name, (values, _) in zip(names, columns, strict=True)],
        [column_format for _, column_format in columns],
    )


def _infer_from_array(array: Any) -> _ColumnType | None:
    """Return None unless ``array`` has declared categories, numbers or strings."""
    if isinstance(array, pd.Categorical):
        categories = array.categories
        if isinstance(categories.dtype, pd.StringDtype) or categories.dtype.kind in "iu":
            return tuple(list_category_names(categories)), _NOMINAL_FORMAT
        return tuple(dict.fromkeys(map(format_value, categories))), _NOMINAL_FORMAT
    if array.dtype.kind in "biuf":
        return None, NUMBER_FORMAT
    column = factorize_array(array)
    return None if column is None else _infer_undeclared_categories(column)


def _infer_from_series(series: pd.Series[Any]) -> _ColumnType:
    raw_cells = convert_series(series)
    # Bytes are named b'text', as they are in a categorical column.
    cells = format_objects(series) if pa.types.is_binary(raw_cells.type) else normalize_type(raw_cells)
    if pa.types.is_timestamp(cells.type):
        return None, ColumnFormat(ColumnKind.DATE, time_zone=cells.type.tz)
    if pa.types.is_duration(cells.type):
        return None, ColumnFormat(ColumnKind.DURATION)
    is_numeric_object = (
        series.dtype == object and pd.api.types.infer_dtype(series.dropna()) in _NUMERIC_OBJECT_TYPES
    )
    if is_numeric_object or pa.types.is_decimal(raw_cells.type):
        return None, NUMBER_FORMAT
    column = factorize_cells(cells)
    if pa.types.is_dictionary(cells.type):
        return tuple(dict.fromkeys(text for text in column.categories if text is not None)), _NOMINAL_FORMAT
    return _infer_undeclared_categories(column)


def _infer_undeclared_categories(column: Categorical) -> _ColumnType:
    categories = tuple(sorted({text for text in column.categories if text is not None}))
    null_category = select_null_category(categories, bool((column.indices < 0).any()))
    return categories, ColumnFormat(ColumnKind.NOMINAL, null_category=null_category)
