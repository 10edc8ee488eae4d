"""Encoding a raw table by the attributes of a training set or a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from weka_ca.data.nominal_columns import parse_categorical
from weka_ca.data.numeric_columns import build_initial_format, open_context
from weka_ca.data.raw_table import RawTable
from weka_ca.estimators.encoding.categories import match_categories
from weka_ca.estimators.encoding.column import create_column_encoder
from weka_ca.estimators.encoding.formats import ColumnFormat
from weka_ca.estimators.encoding.frames import match_column_names
from weka_ca.schema import Array, Attribute

_BLOCK_ROWS = 16_384


def encode_table(
    table: RawTable, attributes: Sequence[Attribute], purpose: str, advises_header_rows: bool = False
) -> Array:
    """Select columns by name and encode them by ``attributes``. An unseen category becomes NaN.

    ``purpose`` completes the error message for absent columns, as in "of the training set".
    ``advises_header_rows`` is false for a test set, because ``--header-rows`` also applies to training.
    """
    names = [attribute.name for attribute in attributes]
    matched_names = match_column_names(list(table.columns), names)
    table = replace(table, columns=dict(zip(matched_names, table.columns.values(), strict=True)))
    table.require_columns(names, purpose)
    with open_context(table, advises_header_rows) as context:
        columns = [
            create_column_encoder(attribute, _resolve_format(table, attribute.name)).encode_cells(
                table.columns[attribute.name], context
            )
            for attribute in attributes
        ]
    return stack_columns(columns, len(table))


def match_nominal_column(table: RawTable, attribute: Attribute) -> tuple[Array, list[str]]:
    """Return the codes and the unseen categories of the attribute's column, as ``match_categories`` does."""
    return match_categories(parse_categorical(table, attribute.name, attribute.values or ()), attribute)


def stack_columns(columns: Sequence[Array], row_count: int) -> Array:
    """Build a C-ordered matrix. Unlike ``numpy.column_stack``, it copies blocks that fit the CPU cache."""
    values = np.empty((row_count, len(columns)))
    for start in range(0, row_count, _BLOCK_ROWS):
        for index, column in enumerate(columns):
            values[start : start + _BLOCK_ROWS, index] = column[start : start + _BLOCK_ROWS]
    return values


def _resolve_format(table: RawTable, name: str) -> ColumnFormat:
    """Combine the column's training format with what ``table`` and its options determine."""
    options, training = table.options, table.options.training
    trained = (training.column_formats or {}).get(name)
    if trained is None:
        return build_initial_format(table)
    # A column's decimal mark may differ from its file's. A workbook's numeric cells always have the file's.
    is_like_training = table.declares_types or table.delimiter == (training.delimiter or "")
    has_own_decimal = trained.decimal not in (None, training.decimal) and is_like_training
    return trained._replace(
        decimal=options.decimal or (trained.decimal if has_own_decimal else table.decimal),
        date_format=options.date_format or trained.date_format,
        missing=tuple(dict.fromkeys(trained.missing + options.missing)),
    )
