"""Converting a column of any type to the few Arrow types that the encoder reads.

These are strings, integers, float64, timestamps, durations in milliseconds, pandas's periods, and
dictionaries of strings for declared categories.
"""

from collections.abc import Sequence
from contextlib import suppress
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from weka_ca.estimators.encoding.categories import Categorical, format_value
from weka_ca.estimators.encoding.durations import convert_to_milliseconds
from weka_ca.estimators.encoding.formats import ArrowArray

if TYPE_CHECKING:
    import pandas as pd

BOOLEAN_CATEGORIES = ["False", "True"]


def convert_series(series: pd.Series[Any]) -> ArrowArray:
    """Convert a pandas column to an Arrow array of any type."""
    if series.dtype == "category":
        # Declared categories keep the names that pandas prints, such as (0, 40] or 1.0.
        categories = pa.array(list(map(str, series.cat.categories)), pa.string())
        indices = pa.array(series.cat.codes.to_numpy(), mask=series.isna().to_numpy())
        return pa.DictionaryArray.from_arrays(indices, categories)
    if not series.dtype.name.startswith("interval"):  # Arrow would write the fields of a struct.
        with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
            return _convert_objects(series) if series.dtype == object else pa.array(series, from_pandas=True)
    return format_objects(series)


def format_trained_objects(series: pd.Series[Any], categories: Sequence[str] | None) -> ArrowArray | None:
    """Return the cells as ``str(value)`` if ``categories`` has that spelling, or else None.

    Arrow spells bytes, enumerations and times in other ways: ``sunny`` for ``b'sunny'``.
    """
    if not categories or series.dtype.kind in "biuf" or series.dtype.name in ("category", "str", "string"):
        return None
    try:
        indices, values = series.factorize()
    except TypeError, pa.ArrowException:  # Lists and dictionaries are not hashable.
        return None
    names = (
        format_value(value)
        for value in values
        if type(value) is not str and not isinstance(value, Real | np.bool_)
    )
    if set(categories).isdisjoint(names):
        return None
    return pa.array(list(map(format_value, values)), pa.string()).take(pa.array(indices, mask=indices < 0))


def normalize_type(cells: ArrowArray) -> ArrowArray:
    """Cast to one of the encoder's types. Booleans become two declared categories."""
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    arrow_type, types = cells.type, pa.types
    if types.is_dictionary(arrow_type):
        return pa.DictionaryArray.from_arrays(cells.indices, _format_dictionary(cells.dictionary))
    if types.is_boolean(arrow_type):
        return pa.DictionaryArray.from_arrays(cells.cast(pa.int8()), BOOLEAN_CATEGORIES)
    if types.is_integer(arrow_type) or types.is_timestamp(arrow_type) or is_period(cells):
        return cells
    if types.is_floating(arrow_type) or types.is_decimal(arrow_type) or types.is_null(arrow_type):
        return cells.cast(pa.float64())
    if types.is_date(arrow_type):
        return cells.cast(pa.timestamp("ms"))
    if types.is_duration(arrow_type):
        milliseconds = convert_to_milliseconds(np.asarray(cells), round_toward_zero=True)
        return pa.array(milliseconds, from_pandas=True).cast(pa.int64(), safe=False).cast(pa.duration("ms"))
    return _cast_to_strings(cells)


def is_period(cells: ArrowArray) -> bool:
    return getattr(cells.type, "extension_name", None) == "pandas.period"


def is_number_type(cells: ArrowArray) -> bool:
    return bool(pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type))


def factorize_cells(cells: ArrowArray) -> Categorical:
    """Name the values. Declared categories keep their order, and others are in order of first appearance."""
    if is_period(cells):
        encoded = cells.storage.dictionary_encode()
        categories = _format_dictionary(pa.ExtensionArray.from_storage(cells.type, encoded.dictionary))
    else:
        is_declared = pa.types.is_dictionary(cells.type)
        encoded = cells if is_declared else cells.cast(pa.string()).dictionary_encode()
        categories = encoded.dictionary
    return Categorical(categories.to_pylist(), np.asarray(encoded.indices.cast(pa.int32()).fill_null(-1)))


def _convert_objects(series: pd.Series[Any]) -> ArrowArray:
    """Arrow infers one type and coerces the rest: an integer among times, or a time among dates."""
    import pandas as pd

    present = series.dropna()
    content = pd.api.types.infer_dtype(present)
    if content in ("date", "datetime"):
        if len({(type(time), getattr(time, "tzinfo", None)) for time in present}) > 1:
            return pa.array(pd.to_datetime(series, utc=True), from_pandas=True)
    elif content in ("mixed", "mixed-integer", "period", "interval"):
        return format_objects(series)
    return pa.array(series.where(series.notna(), None), from_pandas=True)


def format_objects(series: pd.Series[Any]) -> ArrowArray:
    return pa.array(list(map(format_value, series)), pa.string(), mask=series.isna().to_numpy())


def _format_dictionary(values: ArrowArray) -> ArrowArray:
    if is_period(values) or pa.types.is_duration(values.type):  # Arrow would write their integer storage.
        return format_objects(values.to_pandas())
    return _cast_to_strings(values)


def _cast_to_strings(cells: ArrowArray) -> ArrowArray:
    if not pa.types.is_boolean(cells.type):  # Arrow would write booleans in lowercase.
        with suppress(pa.ArrowException):
            return cells.cast(pa.string())
    return pa.array([None if cell is None else format_value(cell) for cell in cells.to_pylist()], pa.string())
