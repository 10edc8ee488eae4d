"""Deciding whether a row below the first header row continues the header or starts the data.

New categories and missing values also occur in data, so they alone never make a header row.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from weka_ca.data.number_parsing import is_number
from weka_ca.data.options import ReadOptions
from weka_ca.data.readers.cell_classification import CellKind, classify_cell, sample_column_indices
from weka_ca.estimators.encoding.markers import NUMERIC_MISSING_MARKERS
from weka_ca.estimators.encoding.units import compute_unit_key, find_dimensions

_ORANGE_FLAGS = {"class", "meta", "ignore", "weight"}
"""The values of the third header row of Orange's format."""
_PLACEHOLDER = re.compile(r"[][()\-–— ]*")
_SURVEY_HEADER_TEXT = re.compile(r'(?:Open-Ended )?Response|.+\s.*[?:]|.+[\uff1f\u061f]|\{".+\}', re.DOTALL)
"""SurveyMonkey's second header row, a question, or the JSON of Qualtrics's third row."""
_MIN_PHRASE_WORDS = 3


class RowRole(Enum):
    HEADER = auto()
    DATA = auto()
    AMBIGUOUS = auto()


class _Cell(NamedTuple):
    text: str
    kind: CellKind
    text_above: str
    values_below: list[str]
    is_grouped: bool
    """Whether the column shares the header cell above it with an adjacent column."""


def classify_row(rows: Sequence[list[str]], row_index: int, options: ReadOptions) -> RowRole:
    """Classify ``rows[row_index]`` by the rows below it, given that those above it are header rows."""
    if row_index == 2 and _ORANGE_FLAGS.issuperset(filter(None, rows[row_index])):
        return RowRole.HEADER
    cells = _classify_cells(rows, row_index, options)
    # Below a group, a name can resemble its values: a year, or an answer to a survey question.
    ungrouped_kinds = [cell.kind for cell in cells if not cell.is_grouped]
    texts = [cell for cell in cells if cell.kind is CellKind.TEXT_AMONG_NUMBERS]
    new_categories = [cell for cell in cells if cell.kind is CellKind.NEW_CATEGORY]
    if CellKind.RECURRING_TEXT in ungrouped_kinds or not (texts or new_categories):
        return RowRole.DATA
    if number_count := ungrouped_kinds.count(CellKind.NUMBER):
        return RowRole.AMBIGUOUS if len(texts) > number_count else RowRole.DATA
    return _classify_unusual_row(cells, texts, new_categories, is_training=not options.training.columns)


def _classify_unusual_row(
    cells: list[_Cell], texts: list[_Cell], new_categories: list[_Cell], is_training: bool
) -> RowRole:
    """Classify a row that resembles the data in no ungrouped column. ``texts`` are in numeric columns."""
    grouped_cells = [cell for cell in cells if cell.is_grouped]
    is_merged = any(cell.text == cell.text_above for cell in new_categories)
    if len({cell.text for cell in texts}) > 1 or (is_merged and (texts or grouped_cells)):
        return RowRole.HEADER
    # One text in all numeric columns can be a marker such as ND. A training row would also have a label.
    if len(texts) == sum(bool(cell.text) for cell in cells) and len(cells) > 1:
        is_unit = is_training or find_dimensions(compute_unit_key(texts[0].text.strip("[]()")))
        return RowRole.HEADER if is_unit else RowRole.AMBIGUOUS
    if not texts and any(cell.kind is CellKind.NUMBER for cell in grouped_cells):
        return RowRole.AMBIGUOUS if all(map(_is_outside_range, grouped_cells)) else RowRole.DATA
    if len(unusual_cells := [*texts, *new_categories]) == 1:
        return RowRole.DATA
    if len({cell.text for cell in grouped_cells} - NUMERIC_MISSING_MARKERS) > 1:
        return RowRole.HEADER
    survey_text_count = sum(bool(_SURVEY_HEADER_TEXT.fullmatch(cell.text)) for cell in unusual_cells)
    if not texts and survey_text_count < 2 and any(map(_is_missing_number, cells)):
        return RowRole.DATA
    role = RowRole.HEADER if survey_text_count else _classify_wording(unusual_cells)
    # In a file to predict or a test set, unseen categories get a note, so keeping the row hides nothing.
    return RowRole.DATA if role is RowRole.AMBIGUOUS and not (is_training or texts) else role


def _classify_cells(rows: Sequence[list[str]], row_index: int, options: ReadOptions) -> list[_Cell]:
    grouped_indices = _find_grouped_columns(rows[0], rows[1]) if row_index == 1 else set()
    cells = []
    for index in sample_column_indices(len(rows[0])):
        column = [
            row[index] if index < len(row) and row[index] not in options.missing else "" for row in rows
        ]
        text_above, text, *values_below = column[row_index - 1 :]
        text = "" if _PLACEHOLDER.fullmatch(text) else text
        kind = classify_cell(text, values_below, options.training.get_categories(rows[0][index]))
        cells.append(_Cell(text, kind, text_above, values_below, index in grouped_indices))
    return cells


def _find_grouped_columns(upper_row: list[str], lower_row: list[str]) -> set[int]:
    """Return the indices of the adjacent columns that share a cell of ``upper_row``."""
    first_index = next((index for index, cell in enumerate(upper_row) if cell), 0)
    indices = set()
    for index in range(first_index + 1, min(len(upper_row), len(lower_row))):
        if lower_row[index] and upper_row[index] in ("", upper_row[index - 1]):
            indices |= {index - 1, index}
    return indices


def _classify_wording(cells: Sequence[_Cell]) -> RowRole:
    """Distinct phrases describe columns. ``Strongly agree`` above ``Agree`` is a value."""
    phrase_count = len({cell.text for cell in cells if len(cell.text.split()) >= _MIN_PHRASE_WORDS})
    variant_count = sum(map(_contains_category, cells))
    if 2 * phrase_count > len(cells):
        return RowRole.AMBIGUOUS if variant_count else RowRole.HEADER
    return RowRole.DATA if 2 * variant_count >= len(cells) else RowRole.AMBIGUOUS


def _contains_category(cell: _Cell) -> bool:
    return any(f" {value} ".casefold() in f" {cell.text} ".casefold() for value in cell.values_below)


def _is_missing_number(cell: _Cell) -> bool:
    return cell.text in NUMERIC_MISSING_MARKERS and any(map(is_number, cell.values_below))


def _is_outside_range(cell: _Cell) -> bool:
    """Whether the cell is an integer, such as a year, that is not between two numbers of its column."""
    if not cell.text.isdecimal():
        return False
    integer_parts = [float(match[0]) for value in cell.values_below if (match := re.match(r"-?\d+", value))]
    return not integer_parts or not min(integer_parts) <= float(cell.text) <= max(integer_parts)
