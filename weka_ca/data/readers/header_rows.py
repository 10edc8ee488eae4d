"""Detecting header rows: column names, group names above them, and units or descriptions below them."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

import numpy as np

from weka_ca.data.number_parsing import is_number
from weka_ca.data.options import ReadOptions
from weka_ca.data.readers.row_classification import RowRole, classify_row
from weka_ca.estimators.encoding.markers import NUMERIC_MISSING_MARKERS

_MAX_DETECTED_ROWS = 6


class HeaderExtent(NamedTuple):
    row_count: int
    is_ambiguous: bool = False
    """Whether the next row has properties of both a header and data."""


def is_header_row(first_row: list[str], body: list[list[str]]) -> bool:
    """A header has text above a numeric column, or strings that do not recur in their nominal columns."""
    numbers = []
    recurrences = []  # For each low-cardinality column, whether its first cell occurs again.
    for index, cell in enumerate(first_row):
        if cell in NUMERIC_MISSING_MARKERS:
            continue
        if is_number(cell):
            numbers.append(cell)
            continue
        column = [
            row[index] for row in body if index < len(row) and row[index] not in NUMERIC_MISSING_MARKERS
        ]
        if 2 * sum(map(is_number, column)) > len(column) and column.count(cell) <= body.count(first_row):
            return True
        if column and 2 * len(set(column)) <= len(column):
            recurrences.append(cell in column)
    if not numbers:
        return 2 * sum(recurrences) <= len(recurrences)
    if any(recurrences):
        return False
    # Column names can be numbers, such as years or wavelengths, but are then ordered.
    try:
        steps = {after - before for before, after in pairwise(map(float, numbers))}
    except ValueError:
        return False
    if recurrences:  # The strings already suggest a header, so any strictly monotonic order suffices.
        return set(map(np.sign, steps)) in ({1}, {-1})
    return steps == {1} and len(numbers) > 2


def detect_header_extent(rows: Sequence[list[str]], options: ReadOptions) -> HeaderExtent:
    """Count the leading ``rows`` that are header rows, given that the first is one."""
    extent = HeaderExtent(1)
    for row_index in range(1, min(len(rows) - 1, _MAX_DETECTED_ROWS)):
        role = classify_row(rows, row_index, options)
        if role is RowRole.DATA:
            break
        # An ambiguous row above a header row is part of the header.
        extent = HeaderExtent(row_index + 1) if role is RowRole.HEADER else extent._replace(is_ambiguous=True)
    return extent


def is_group_row(row: list[str], header: list[str], first_data_row: list[str]) -> bool:
    """Whether ``row``, which is as sparse as a title, names a column that ``header`` below it does not."""
    cells = zip(row, header, first_data_row, strict=False)
    return sum(map(bool, row)) > 1 and any(upper and value and not lower for upper, lower, value in cells)


def combine_header_rows(rows: Sequence[list[str]]) -> list[str]:
    """Name each column from the fewest leading rows that distinguish all columns.

    A name is the lowest cell of those rows, preceded by its groups if it is not unique.

    >>> combine_header_rows([["Left", "", "Right", "", "y"], ["x", "z", "x", "w", ""], ["m", "m", "m", "m"]])
    ['Left x', 'z', 'Right x', 'w', 'y']
    """
    if len(rows) == 1:
        return rows[0]
    columns = list(zip_longest(*rows, fillvalue=""))
    for depth in range(1, len(rows) + 1):
        paths = _build_name_paths([column[:depth] for column in columns])
        named_paths = [path for path, column in zip(paths, columns, strict=True) if any(column)]
        if all(named_paths) and len(set(named_paths)) == len(named_paths):
            break
    name_counts = Counter(path[-1:] for path in paths)
    return [" ".join(path if name_counts[path[-1:]] > 1 else path[-1:]) for path in paths]


def _build_name_paths(columns: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Return each column's groups and name. A blank cell above a name continues the group to its left."""
    paths, previous = [], [""] * len(columns[0])
    for column in columns:
        blank_count = next((index for index, cell in enumerate(column) if cell), 0)
        previous = [*previous[:blank_count], *column[blank_count:]]
        paths.append(tuple(dict.fromkeys(filter(None, previous))))
    return paths
