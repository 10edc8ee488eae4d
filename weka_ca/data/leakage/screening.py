"""Separating a table's features from its identifiers."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from weka_ca.data.identifiers import MIN_ROWS, find_exclusion_reason
from weka_ca.data.leakage.column_names import is_identifier_name, is_row_name, is_subject_name
from weka_ca.data.leakage.patterns import find_first_rows, hash_cells
from weka_ca.data.leakage.row_index import MIN_DISTINCT_FRACTION, is_row_index, separates_classes
from weka_ca.data.leakage.subject_evidence import RowSample
from weka_ca.data.leakage.subjects import ColumnRole, has_subject_name, infer_column_role, is_label_proxy
from weka_ca.data.nominal_columns import read_nominal_column
from weka_ca.data.raw_table import GENERATED_NAME, RawTable
from weka_ca.data.unit_inference import MAX_CATEGORY_CODES
from weka_ca.estimators.encoding.categories import EncodedColumn
from weka_ca.formatting import format_quoted_list
from weka_ca.schema import Array

NO_GROUPS = "none"
EDGE_COLUMN_COUNT = 50
"""A wide table's identifiers are among this many columns at either end, unless they are named or nominal."""
ROW_INDEX = "its values are those of a row index or a serial number"
REPEATING_IDENTIFIER = "it is a repeating identifier"
_PLAIN_INTEGER = re.compile(r"\s*-?\d+([.,]0*)?\s*")


class ScreenedColumns(NamedTuple):
    features: list[EncodedColumn]
    exclusion_reasons: dict[str, str]
    """A clause for each excluded column, in the table's order."""
    subject_names: list[str]
    """The excluded columns that identify subjects, the most credible first."""


def screen_columns(
    table: RawTable,
    columns: Sequence[EncodedColumn],
    labels: Array,
    *,
    has_given_groups: bool = False,
    images_are_features: bool = False,
) -> ScreenedColumns:
    """Exclude identifiers and free text. With given groups, only its name marks a repeating identifier."""
    screen = _Screen(table, columns, labels)
    screen.exclude_unique_identifiers()
    has_other_features = images_are_features or len(columns) > 1
    subject_names = screen.exclude_subjects(uses_structure=has_other_features and not has_given_groups)
    screen.exclude_repeating_indices()
    if has_other_features:
        screen.add_ambiguity_notes()
    return ScreenedColumns(
        [screen.convert_category_code(column) for column in screen.list_features()],
        {name: screen.reasons[name] for name in table.columns if name in screen.reasons},
        [] if has_given_groups else subject_names,
    )


class _Screen:
    def __init__(self, table: RawTable, columns: Sequence[EncodedColumn], labels: Array) -> None:
        self.reasons: dict[str, str] = {}
        self._ambiguous_subject_names: list[str] = []
        self._table, self._labels = table, labels
        self._columns = {column.attribute.name: column for column in columns}
        exempt_names = {*table.options.keep, *table.options.nominal}
        self._screened = {name: column for name, column in self._columns.items() if name not in exempt_names}
        edge_names = {name for (name, _), _ in (*columns[:EDGE_COLUMN_COUNT], *columns[-EDGE_COLUMN_COUNT:])}
        self._candidates = {
            name: column
            for name, column in self._screened.items()
            if len(labels) >= MIN_ROWS
            and (
                column.attribute.is_nominal
                or ((name in edge_names or is_identifier_name(name)) and self._has_integers(column))
            )
        }
        first_name, *other_names = table.columns
        self._first_name = first_name if len(columns) > 1 else None
        # pandas and R save their row index as an unnamed first column.
        self._has_saved_index = first_name == "column1" and not all(
            map(GENERATED_NAME.fullmatch, other_names)
        )

    def list_features(self) -> list[EncodedColumn]:
        return [column for name, column in self._columns.items() if name not in self.reasons]

    def exclude_unique_identifiers(self) -> None:
        for name, column in self._screened.items():
            reason = find_exclusion_reason(
                column,
                is_declared=self._table.has_declared_categories(name),
                is_first=name == self._first_name,
                is_saved_index=self._is_saved_index(name),
            )
            if reason or (name in self._candidates and self._is_row_index(column)):
                self.reasons[name] = reason or ROW_INDEX

    def exclude_subjects(self, uses_structure: bool) -> list[str]:
        """Exclude the columns that identify subjects, and return those that should become groups."""
        features, all_rows = self.list_features(), np.arange(len(self._labels))
        named = {
            name
            for name, column in self._candidates.items()
            if not is_row_name(name)
            and has_subject_name(column, self._labels, self._table.has_declared_categories(name))
        }
        sample = RowSample(features, self._labels, all_rows)
        roles = {
            name: ColumnRole.SUBJECT
            if name in named and _has_repeats(column.values)
            else infer_column_role(column, sample, self._is_leading(name))
            for name, column in self._candidates.items()
            if uses_structure or (name in named and _has_repeats(column.values))
        }
        subjects = [self._candidates[name] for name, role in roles.items() if role is ColumnRole.SUBJECT]
        if not subjects:
            self._ambiguous_subject_names = [
                name for name, role in roles.items() if role is ColumnRole.AMBIGUOUS
            ]
            return []
        primary, *others = sorted(subjects, key=self._rank_subject)
        names = [primary.attribute.name]
        # Whatever is constant within a subject also looks like one, so retest on one row for each.
        rows = find_first_rows(primary.values)
        sample = RowSample(features, self._labels, rows)
        for column in others:
            name = column.attribute.name
            is_alias = column.attribute.is_nominal and _is_unique(column.values[rows])
            if (
                name in named
                or is_alias
                or infer_column_role(column, sample, self._is_leading(name)) is ColumnRole.SUBJECT
            ):
                names.append(name)
            elif self._is_row_index(column, rows):
                self.reasons[name] = REPEATING_IDENTIFIER
        self.reasons |= dict.fromkeys(names, REPEATING_IDENTIFIER)
        return names

    def exclude_repeating_indices(self) -> None:
        """Exclude an index that repeats because tables were concatenated or rows were copied with it."""
        for name, column in self._candidates.items():
            if name in self.reasons:
                continue
            is_named_index = is_row_name(name) or self._is_saved_index(name)
            if is_named_index or is_identifier_name(name):
                if _count_distinct(column.values) > MAX_CATEGORY_CODES:
                    is_excluded = is_named_index
                else:
                    is_excluded = _count_distinct(column.values) > 1 and is_label_proxy(
                        column.values, self._labels
                    )
                if is_excluded:
                    self.reasons[name] = REPEATING_IDENTIFIER
            elif self._is_copied_index(column):
                self.reasons[name] = ROW_INDEX

    def add_ambiguity_notes(self) -> None:
        """Name the attributes whose values could also be those of a subject identifier or an index."""
        subject_names = [name for name in self._ambiguous_subject_names if name not in self.reasons]
        if subject_names and self._table.options.group is None:
            self._table.notes.append(
                f"Rows with the same {format_quoted_list(subject_names)} are alike. If such a column "
                "identifies subjects, the scores are too high; use --group COLUMN."
            )
        for name, (attribute, values) in self._candidates.items():
            if (
                name not in self.reasons
                and not attribute.is_nominal
                and separates_classes(values, self._labels)
            ):
                self._table.notes.append(
                    f"Column {name!r} has almost unique integers that separate the classes perfectly. "
                    "If it is an index or an identifier, use --ignore to exclude it."
                )

    def convert_category_code(self, column: EncodedColumn) -> EncodedColumn:
        """Read integers named like ``source_id`` as nominal: their order is arbitrary."""
        name, options = column.attribute.name, self._table.options
        if column.attribute.is_nominal or not is_identifier_name(name):
            return column
        # With --group none, --keep bypasses screening entirely, which reproduces unscreened results.
        is_code = name in self._candidates or (
            name in options.keep
            and options.group != NO_GROUPS
            and not (is_subject_name(name) or is_row_name(name) or _is_unique(column.values))
            and self._has_integers(column)
        )
        if not is_code or _count_distinct(column.values) <= MAX_CATEGORY_CODES:
            return column
        self._table.notes.append(f"Column {name!r} contains category codes, and is read as nominal.")
        return read_nominal_column(self._table, name)

    def _has_integers(self, column: EncodedColumn) -> bool:
        """Whether the cells are plain integers, and not dates or quantities with a unit."""
        values = column.values
        if (values[:100] % 1 > 0).any() or (np.floor(values) < values).any() or np.isnan(values).all():
            return False
        first_cell = self._table.columns[column.attribute.name][int(np.isnan(values).argmin())].as_py()
        return isinstance(first_cell, int | float) or bool(_PLAIN_INTEGER.fullmatch(str(first_cell)))

    def _is_saved_index(self, name: str) -> bool:
        return self._has_saved_index and name == self._first_name

    def _is_leading(self, name: str) -> bool:
        """Whether only excluded columns precede ``name``."""
        return name == next((other for other in self._columns if other not in self.reasons), None)

    def _is_row_index(self, column: EncodedColumn, rows: Array | slice = slice(None)) -> bool:
        name = column.attribute.name
        if column.attribute.is_nominal or len(self._columns) - len(self.reasons) < 2:
            return False
        return is_row_index(name, column.values[rows], self._labels[rows], self._is_leading(name))

    def _is_copied_index(self, column: EncodedColumn) -> bool:
        """Test one row for each value, if the other attributes show that the further rows are copies."""
        if column.attribute.is_nominal or _count_distinct(column.values) < MIN_DISTINCT_FRACTION * len(
            self._distinct_rows
        ):
            return False
        return len(self._distinct_rows) < len(self._labels) and self._is_row_index(
            column, self._distinct_rows
        )

    @cached_property
    def _distinct_rows(self) -> Array:
        hashes = np.zeros(len(self._labels), np.uint64)
        for index, column in enumerate(self.list_features()):
            hashes += hash_cells(column.values, index)
            if index % 4 == 3 and not _has_repeats(hashes):
                return np.arange(len(hashes))
        return find_first_rows(hashes)

    def _rank_subject(self, column: EncodedColumn) -> tuple[bool, bool, int]:
        """Order by the name, then by whether it could be a measurement, then from fine to coarse."""
        name = column.attribute.name
        is_code = column.attribute.is_nominal or is_identifier_name(name) or self._is_leading(name)
        return not is_subject_name(name), not is_code, -_count_distinct(column.values)


def _count_distinct(values: Array) -> int:
    sorted_values = np.sort(values)  # NaN comes last, and is not less than anything.
    return int(np.count_nonzero(sorted_values[:-1] < sorted_values[1:])) + 1


def _has_repeats(values: Array) -> bool:
    sorted_values = np.sort(values)
    return bool((sorted_values[:-1] == sorted_values[1:]).any())


def _is_unique(values: Array) -> bool:
    return _count_distinct(values) >= MIN_DISTINCT_FRACTION * int(np.isfinite(values).sum())
