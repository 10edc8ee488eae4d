"""Selecting and validating the target column."""

import re
import unicodedata
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa

from weka_ca.data import limits
from weka_ca.data.identifiers import is_counting_sequence
from weka_ca.data.nominal_columns import read_nominal_column
from weka_ca.data.number_parsing import is_number
from weka_ca.data.raw_table import RawTable
from weka_ca.data.unit_inference import MAX_CATEGORY_CODES
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.categories import EncodedColumn, normalize_category, take_codes
from weka_ca.estimators.encoding.context import format_option
from weka_ca.estimators.encoding.numbers import DECIMAL_MARKS, parse_formatted_numbers
from weka_ca.formatting import format_count, format_quoted_list
from weka_ca.schema import Array, Attribute

_TARGET_NAME = re.compile("class|label|target|outcome|diagnosis", re.IGNORECASE)
# A column named "class" may be a feature, such as a passenger's travel class.
_UNAMBIGUOUS_TARGET_NAME = re.compile("label|target", re.IGNORECASE)
_PREFIX_ROWS = 1_000
_MAX_SUGGESTION_COLUMNS = 10


class _InvalidTargetError(Exception):
    """Its message is a clause that follows the column's name."""


def select_target(table: RawTable) -> EncodedColumn:
    """Encode the ``--target`` column or the default target. A row without a label has the value NaN."""
    name = table.options.target
    return _read_target_column(table, _infer_target_name(table) if name is None else name)


def find_labelled_rows(table: RawTable, name: str, labels: Array) -> Array:
    """Return the indices of the rows that have a label, and add a note about the others."""
    if (is_unlabelled := np.isnan(labels)).any():
        markers = table.columns[name].filter(is_unlabelled).cast(pa.string()).unique().drop_null().to_pylist()
        marker_list = f" (marked {format_quoted_list(markers)})" if any(markers) else ""
        table.notes.append(
            f"Skipped {format_count(is_unlabelled.sum(), 'row')} without a label{marker_list}, "
            f"first on {table.format_location(is_unlabelled.argmax())}."
        )
    return np.flatnonzero(~is_unlabelled)


def _infer_target_name(table: RawTable) -> str:
    """Select by index and name, except for a column that is named like a target but identifies the rows."""
    options = table.options
    if len(table.columns) == 1:
        advice = "; check --delimiter" if table.delimiter and options.delimiter is None else ""
        delimiter = f" with the delimiter {options.delimiter!r}" if table.delimiter and not advice else ""
        names = format_quoted_list(list(table.columns))
        raise table.build_error(f"the table has only one column{delimiter}, {names}{advice}")
    candidates = _list_candidates(table)
    if not candidates:
        raise table.build_error("--group and --ignore leave no column for the target")
    selected, rejected = _select_by_name(table, candidates)
    class_like_names = filter(
        _TARGET_NAME.search, {candidates[-1], *filter(_TARGET_NAME.fullmatch, candidates)}
    )
    identifiers = [name for name in class_like_names if _is_row_identifier(table, name)]
    if identifiers and (others := [name for name in candidates if name not in identifiers]):
        alternative, _ = _select_by_name(table, others)
        if alternative != selected and _is_valid_target(table, alternative):
            selected, rejected = alternative, selected
    if selected in identifiers and len(table) > MAX_CATEGORY_CODES:
        raise _build_target_error(table, selected, "differs in most rows")
    if rejected is not None:
        table.notes.append(f"The target is {selected!r}, not {rejected!r}; use --target to select another.")
    return selected


def _list_candidates(table: RawTable) -> list[str]:
    options = table.options
    return [name for name in table.columns if name != options.group and name not in options.ignore]


def _select_by_name(table: RawTable, candidates: list[str]) -> tuple[str, str | None]:
    """Select the last column, as WEKA does, unless exactly one other is named like a target.

    The second result is the rejected one of those two columns, if there are two.
    """
    *others, last = candidates
    named_as_target = [] if _TARGET_NAME.search(last) else list(filter(_TARGET_NAME.fullmatch, others))
    if len(named_as_target) != 1:
        return last, None
    if not _UNAMBIGUOUS_TARGET_NAME.fullmatch(named_as_target[0]) and _is_valid_target(table, last):
        return last, named_as_target[0]
    return named_as_target[0], last


def _is_row_identifier(table: RawTable, name: str) -> bool:
    """Whether the column differs in most rows. With fractions it is a regression target instead."""
    cells = table.columns[name]
    if (
        name in table.options.nominal
        or len(cells[:_PREFIX_ROWS].cast(pa.string()).unique()) < min(len(cells), _PREFIX_ROWS) // 2
    ):
        return False
    (_, classes), codes = read_nominal_column(table, name)
    labels = codes[np.isfinite(codes)]
    class_count = len(np.unique(labels))
    if class_count < 3 or class_count <= min(len(labels) - 1, max(MAX_CATEGORY_CODES, len(labels) // 2)):
        return False
    numbers = _parse_numeric_classes((classes or ())[:_PREFIX_ROWS])
    return bool(np.isnan(numbers).any() or not (numbers % 1).any())


def _is_valid_target(table: RawTable, name: str) -> bool:
    try:
        _encode_labels(table, name)
    except _InvalidTargetError:
        return False
    return True


def _read_target_column(table: RawTable, name: str) -> EncodedColumn:
    """Encode the labels. Raise InputError if the column is not valid for classification."""
    try:
        column = _encode_labels(table, name)
    except _InvalidTargetError as error:
        raise _build_target_error(table, name, str(error)) from None
    _report_similar_classes(table, column.attribute.values or ())
    return column


def _encode_labels(table: RawTable, name: str) -> EncodedColumn:
    column = read_nominal_column(table, name)
    is_declared = table.has_declared_categories(name)
    is_explicitly_nominal = is_declared or name in table.options.nominal
    classes, label_count = column.attribute.values or (), int(np.isfinite(column.values).sum())
    if not is_declared and classes and all(map(is_number, classes[: limits.MAX_CLASSES])):
        numbers = _parse_numeric_classes(classes)
        if not is_explicitly_nominal and _is_continuous(numbers, label_count):
            raise _InvalidTargetError(f"is continuous, with {len(classes):,} distinct numbers")
        if not np.isnan(numbers).any():
            column = _sort_numeric_classes(column, numbers, merge_equal=not is_explicitly_nominal)
            classes = column.attribute.values or ()
    if len(classes) > limits.MAX_CLASSES:
        raise _InvalidTargetError(
            f"has {len(classes):,} distinct values, above the limit of {limits.MAX_CLASSES:,}"
        )
    if not is_explicitly_nominal and len(classes) > max(MAX_CATEGORY_CODES, label_count // 2):
        raise _InvalidTargetError(f"has {len(classes):,} distinct values in {label_count:,} rows")
    present_codes = np.unique(column.values[np.isfinite(column.values)])
    if len(present_codes) < 2:
        content = f"only the class {classes[int(present_codes[0])]!r}" if len(present_codes) else "no labels"
        raise _InvalidTargetError(f"has {content}, but at least two classes are required")
    return column


def _parse_numeric_classes(classes: tuple[str, ...]) -> Array:
    texts = pa.array(classes)
    candidates = (parse_formatted_numbers(texts, mark) for mark in DECIMAL_MARKS)
    return min(candidates, key=lambda numbers: np.isnan(numbers).sum())


def _is_continuous(numbers: Array, label_count: int) -> bool:
    """Class codes are a few arbitrary numbers, or many integers that count from 0 or 1."""
    distinct = np.unique(numbers[np.isfinite(numbers)])
    if (distinct % 1).any():
        return len(distinct) > min(MAX_CATEGORY_CODES, label_count // 2)
    return len(distinct) > 2 * MAX_CATEGORY_CODES and not is_counting_sequence(distinct)


def _sort_numeric_classes(column: EncodedColumn, numbers: Array, merge_equal: bool) -> EncodedColumn:
    """Sort the classes by ``numbers``. ``merge_equal`` merges ``1`` with ``1.0``, but never with ``01``."""
    classes = column.attribute.values or ()
    stems = [re.sub("[.,]0+$", "", label) for label in classes] if merge_equal else classes
    keys = list(zip(numbers.tolist(), stems, strict=True))
    first_labels = dict(zip(reversed(keys), reversed(classes), strict=True))
    new_codes = {key: code for code, key in enumerate(sorted(first_labels))}
    old_codes = np.nan_to_num(column.values, nan=-1).astype(np.intp)
    return EncodedColumn(
        Attribute(column.attribute.name, tuple(first_labels[key] for key in new_codes)),
        take_codes([new_codes[key] for key in keys], old_codes),
    )


def _report_similar_classes(table: RawTable, classes: tuple[str, ...]) -> None:
    first_labels: dict[str, str] = {}
    for label in classes:
        key = unicodedata.normalize("NFKC", normalize_category(label)).casefold().strip(" .")
        if (first := first_labels.setdefault(key, label)) != label:
            table.notes.append(f"The labels {first!r} and {label!r} are similar, but are separate classes.")
            return


def _build_target_error(table: RawTable, name: str, cause: str) -> InputError:
    """Advise only the options that were not given and that would make a target valid."""
    options, fixes = table.options, []
    others = [other for other in _list_candidates(table) if other != name]
    examined = dict.fromkeys(
        [*others[: -_MAX_SUGGESTION_COLUMNS - 1 : -1], *others[:_MAX_SUGGESTION_COLUMNS]]
    )
    valid_names = list(islice((other for other in examined if _is_valid_target(table, other)), 3))
    if valid_names and options.target is None:
        fixes.append(f"use --target to select another, such as {format_quoted_list(valid_names)}")
    elif valid_names:
        fixes.append(f"select another column, such as {format_quoted_list(valid_names)}")
    if _is_valid_target(replace(table, options=replace(options, nominal=(name,))), name):
        fixes.append(f"use {format_option('--nominal', name, 'COLUMN')} if its values are classes")
    advice = f"; {', or '.join(fixes)}" if fixes else ""
    return table.build_error(f"the target column {name!r} {cause}{advice}")
