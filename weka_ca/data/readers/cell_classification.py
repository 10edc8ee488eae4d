"""Comparing a cell with the others in its column, to distinguish header and totals rows from data."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from weka_ca.data.number_parsing import is_number
from weka_ca.estimators.encoding.markers import NUMERIC_MISSING_MARKERS

_MAX_SAMPLE_COLUMNS = 24
_MIN_CATEGORICAL_VALUES = 8
_DIGITS = re.compile(r"\d+")
_CENSORED_VALUE = re.compile("[<>≤≥][^<>]+")
_NUMBER_PATTERN = "0"


class CellKind(Enum):
    NUMBER = auto()
    """A number, or a censored value such as ``<LOD``, in a column that has other numbers."""
    RECURRING_TEXT = auto()
    """A trained category, or text that the column also has apart from its digits, such as a date."""
    TEXT_AMONG_NUMBERS = auto()
    NEW_CATEGORY = auto()
    """A new value in a column in which nearly every value recurs."""
    UNUSUAL_MISSING = auto()
    """A missing value in a column that has few."""
    UNINFORMATIVE = auto()


def classify_cell(cell: str, column: Sequence[str], trained_categories: Sequence[str] = ()) -> CellKind:
    """Classify ``cell`` by ``column``, a sample of the other cells in its column.

    >>> [classify_cell(cell, ["1.5", "2", "n/d"]).name for cell in ("7", "n/d", "kg")]
    ['NUMBER', 'RECURRING_TEXT', 'TEXT_AMONG_NUMBERS']
    """
    values = [value for value in column if value not in NUMERIC_MISSING_MARKERS]
    if cell in NUMERIC_MISSING_MARKERS:
        return CellKind.UNUSUAL_MISSING if 5 * len(values) > 4 * len(column) else CellKind.UNINFORMATIVE
    pattern = _compute_pattern(cell)
    if pattern != _NUMBER_PATTERN and cell.casefold() in map(str.casefold, trained_categories):
        return CellKind.RECURRING_TEXT
    if cell in values or pattern in map(_compute_pattern, values):
        return CellKind.NUMBER if pattern == _NUMBER_PATTERN else CellKind.RECURRING_TEXT
    counts = Counter(map(_compute_pattern, values))
    if 2 * counts[_NUMBER_PATTERN] >= len(values) > 0:
        return CellKind.NUMBER if _CENSORED_VALUE.fullmatch(cell) else CellKind.TEXT_AMONG_NUMBERS
    singleton_count = sum(count == 1 for count in counts.values())
    is_categorical = len(values) >= _MIN_CATEGORICAL_VALUES and singleton_count <= 1 + len(values) // 10
    return CellKind.NEW_CATEGORY if is_categorical else CellKind.UNINFORMATIVE


def sample_column_indices(column_count: int) -> list[int]:
    """Return evenly spaced indices that include the first and the last, to bound the cost on a wide table."""
    sample_size = min(column_count, _MAX_SAMPLE_COLUMNS)
    return [round(index) for index in np.linspace(0, column_count - 1, sample_size).tolist()]


def _compute_pattern(cell: str) -> str:
    return _NUMBER_PATTERN if is_number(cell) else _DIGITS.sub("0", cell)
