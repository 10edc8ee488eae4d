"""Deciding whether a column of strings is numeric or nominal."""

import numpy as np
import pyarrow as pa

from weka_ca.data.nominal_columns import parse_categorical
from weka_ca.data.numeric_columns import accept_numeric_parse, parse_numeric_column
from weka_ca.data.raw_table import RawTable
from weka_ca.data.unit_inference import MAX_CATEGORY_CODES
from weka_ca.estimators.encoding.categories import Categorical, EncodedColumn, encode_column
from weka_ca.estimators.encoding.cells import is_period
from weka_ca.estimators.encoding.context import format_option
from weka_ca.formatting import format_quoted_list
from weka_ca.schema import Array


def infer_column(table: RawTable, name: str) -> EncodedColumn:
    """Encode a column as numeric if every cell is a number, a date or missing, and otherwise as nominal."""
    return encode_column(name, _parse_column(table, name))


def _parse_column(table: RawTable, name: str) -> Categorical | Array:
    if name in table.options.nominal or table.has_declared_categories(name):
        return parse_categorical(table, name)
    parse = parse_numeric_column(table, name)
    if parse.invalid_rows is not None:
        _check_mixed_column(table, name, parse.values, parse.invalid_rows)
        return parse_categorical(table, name)
    if is_period(table.columns[name]) and not _has_measurements(parse.values):
        return parse_categorical(table, name)
    if table.declares_types and pa.types.is_string(table.columns[name].type):
        if not _has_measurements(parse.values):
            return parse_categorical(table, name)
        if not parse.note:
            table.notes.append(f"Column {name!r} contains numbers stored as text, and is read as numeric.")
    return accept_numeric_parse(table, name, parse)


def _check_mixed_column(table: RawTable, name: str, values: Array, invalid_rows: Array) -> None:
    """Reject measurements with a few non-numeric values. Other mixtures are categories, as in 3, 4, 5more."""
    numbers, cells = values[~np.isnan(values)], table.columns[name]
    if len(numbers) <= len(invalid_rows) and len(np.unique(numbers)) <= MAX_CATEGORY_CODES:
        return
    example, location = cells[invalid_rows[0]].as_py(), table.format_location(invalid_rows[0])
    evidence = f"{location} contains {format_quoted_list([example])}"
    if _has_measurements(numbers) and len(cells.take(invalid_rows).unique()) <= max(3, len(numbers) // 10):
        fixes = format_option("--nominal", name, "COLUMN"), format_option("--missing", example, "TEXT")
        advice = " or ".join(fixes) + table.format_header_advice(invalid_rows[0])
        raise table.build_error(f"column {name!r} is numeric, but {evidence}; use {advice}")
    table.notes.append(f"Column {name!r} contains numbers but is read as nominal, because {evidence}.")


def _has_measurements(values: Array) -> bool:
    numbers = values[np.isfinite(values)]
    return bool((numbers % 1).any() or len(np.unique(numbers)) > MAX_CATEGORY_CODES)
