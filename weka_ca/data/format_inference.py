"""Deriving the ``TrainingFormat`` of a training file."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from weka_ca.data.numeric_columns import parse_numeric_column
from weka_ca.data.raw_table import RawTable
from weka_ca.data.task import Task
from weka_ca.data.training_format import TrainingFormat
from weka_ca.estimators.encoding.categories import select_null_category
from weka_ca.estimators.encoding.cells import BOOLEAN_CATEGORIES, is_number_type
from weka_ca.estimators.encoding.formats import ColumnFormat, ColumnKind
from weka_ca.schema import Array, Attribute


def infer_training_format(task: Task, table: RawTable) -> TrainingFormat:
    """Return what is needed to read further rows consistently with ``task``, which ``table`` holds."""
    options = table.options
    labelled = replace(table, notes=[]).select_rows(task.rows)
    formats = {
        attribute.name: _infer_column_format(labelled, attribute, values)
        for attribute, values in zip(task.attributes, task.values.T, strict=True)
    }
    # A file that contains only plain integers gives no evidence of its decimal mark.
    is_decimal_known = (
        options.decimal
        or table.decimal == ","
        or (task.values[:1_000] % 1 > 0).any()
        or any(column.decimal == table.decimal for column in formats.values())
    )
    decimal = table.decimal if is_decimal_known else None
    return TrainingFormat(
        encoding=options.encoding,
        delimiter=table.delimiter,
        decimal=decimal,
        column_formats={
            name: column._replace(
                decimal=column.decimal or decimal, missing=options.missing, is_from_reader=True
            )
            for name, column in formats.items()
        },
        has_string_labels=_is_declared_as_strings(table, task.target.name),
        categories=dict((*task.attributes, task.target)),
    )


def _infer_column_format(table: RawTable, attribute: Attribute, values: Array) -> ColumnFormat:
    is_missing = np.isnan(values)
    if is_missing.all():
        return ColumnFormat(is_empty=True)
    if attribute.values is None:
        return parse_numeric_column(table, attribute.name).format
    # A format that declares its categories, such as ARFF, has a missing value apart from all of them.
    may_be_missing = bool(is_missing.any()) or table.has_declared_categories(attribute.name)
    return ColumnFormat(
        ColumnKind.NOMINAL, null_category=select_null_category(attribute.values, may_be_missing)
    )


def _is_declared_as_strings(table: RawTable, name: str) -> bool:
    cells = table.columns[name]
    is_boolean = pa.types.is_dictionary(cells.type) and cells.dictionary.to_pylist() == BOOLEAN_CATEGORIES
    return table.declares_types and not (is_number_type(cells) or is_boolean)
