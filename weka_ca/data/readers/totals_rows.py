"""Detecting totals rows by their arithmetic, so that the language of their labels does not matter."""

import re
from collections import Counter
from decimal import Decimal
from enum import IntEnum
from functools import cached_property

import numpy as np

from weka_ca.data.number_parsing import is_number
from weka_ca.data.raw_table import RawTable
from weka_ca.data.readers.cell_classification import CellKind, classify_cell, sample_column_indices
from weka_ca.estimators.encoding.formats import ArrowArray
from weka_ca.estimators.encoding.numbers import parse_formatted_numbers, parse_plain_numbers
from weka_ca.schema import Array

MAX_TOTALS_ROWS = 8

_FLOAT = re.compile(r"-?\d+(\.\d*)?([eE]-?\d+)?")
_MIN_DATA_ROWS = 4
_SAMPLE_ROWS = 40
_MAX_RELATIVE_ROUNDING_ERROR = 0.01


class _Match(IntEnum):
    """What the numbers of a row equal, in increasing order of evidence."""

    NONE = 0
    ORDINARY_VALUE = 1
    """A statistic that is also in the column, such as its minimum."""
    OTHER_STATISTIC = 2
    COUNT = 3
    """The number of rows, which also cannot be a value of the column."""
    MEAN = 4
    SUM = 5


def find_trailing_totals(table: RawTable) -> list[int]:
    """Return the indices of the final rows that summarise the others, and of their subtotals."""
    detector, row_count = _TotalsDetector(table, is_reversed=False), len(table)
    totals: list[int] = []
    for row_index in range(row_count - 1, detector.data_row_count - 1, -1):
        if not detector.is_candidate(row_index):
            if not detector.is_footnote(row_index):
                break
            continue
        rows = range(row_index, row_count)
        matches = [detector.match_statistics(row, np.arange(row_index)) for row in rows]
        if matches[0] and max(matches) >= _Match.COUNT:
            totals = [row for row, match in zip(rows, matches, strict=True) if match or _Match.SUM in matches]
        elif subtotals := detector.find_subtotals(row_index):
            return [*subtotals, *range(row_index, row_count)]
    if totals and detector.resembles_data(totals[0]):
        raise table.build_error(
            "the row has the sums of the rows above it, but otherwise resembles them; use "
            f"--footer-rows {row_count - totals[0]} to skip it, or --footer-rows 0 to keep it",
            totals[0],
        )
    return totals


def has_leading_totals(table: RawTable) -> bool:
    """Whether the first row has the sums of the others, and does not otherwise resemble them."""
    detector, row_index = _TotalsDetector(table, is_reversed=True), len(table) - 1
    return (
        row_index >= detector.data_row_count
        and detector.is_candidate(row_index)
        and detector.match_statistics(row_index, np.arange(row_index)) is _Match.SUM
        and not detector.resembles_data(row_index)
    )


class _TotalsDetector:
    """Tests the last rows against a sample, and parses whole columns only for a row that is unlike it."""

    def __init__(self, table: RawTable, is_reversed: bool) -> None:
        row_count, all_names = len(table), list(table.columns)
        names = [all_names[index] for index in sample_column_indices(len(all_names))]
        self._columns = [table.columns[name] for name in names]
        self._trained_categories = list(map(table.options.training.get_categories, names))
        self._is_training = not table.options.training.columns
        self._decimal, self._step = table.decimal or ".", -1 if is_reversed else 1
        self.data_row_count = max(row_count - MAX_TOTALS_ROWS, (2 * row_count + 2) // 3, _MIN_DATA_ROWS)
        """The number of leading rows that are assumed to be data."""
        self._offset = max(0, min(self.data_row_count, row_count) - _SAMPLE_ROWS)
        rows = slice(row_count - self._offset) if is_reversed else slice(self._offset, None)
        self._cells = [column[rows].to_pylist()[:: self._step] for column in self._columns]

    def is_candidate(self, row_index: int) -> bool:
        """Whether the row has a label and no recurring text, or numbers that are large enough to be sums."""
        kinds = self._classify_row(row_index)
        if _has_label(kinds) and not kinds[CellKind.RECURRING_TEXT]:
            return True
        return sum(self._is_outlier(cells, row_index) for cells in self._cells) > (not _is_unusual(kinds))

    def is_footnote(self, row_index: int) -> bool:
        values = [cell for cells in self._cells if (cell := cells[row_index - self._offset])]
        return len(values) == 1 and not is_number(values[0])

    def match_statistics(self, row_index: int, data_indices: Array) -> _Match:
        """Return the strongest statistic of ``data_indices`` for which half of the row's numbers match."""
        matches = [
            _match_statistic(numbers[row_index], numbers[data_indices])
            for numbers in self._numbers
            if np.isfinite(numbers[row_index]) and (numbers[row_index] or np.nansum(numbers[data_indices]))
        ]
        counts, kinds = Counter(matches), self._classify_row(row_index)
        is_unusual = _is_unusual(kinds)
        unexplained_count = counts[_Match.NONE] + counts[_Match.ORDINARY_VALUE]
        if counts[_Match.SUM] > (0 if is_unusual else 1) and 2 * unexplained_count <= len(matches):
            return _Match.SUM
        if not is_unusual or 2 * counts[_Match.NONE] >= len(matches):
            return _Match.NONE
        if counts[_Match.COUNT] and _has_label(kinds) and not unexplained_count:
            return _Match.COUNT
        # In a file to predict or a test set, new categories are common, so they do not confirm a single mean.
        has_label = _has_label(kinds) if self._is_training else kinds[CellKind.TEXT_AMONG_NUMBERS]
        is_mean = 2 * counts[_Match.MEAN] > len(matches) and (has_label or counts[_Match.MEAN] > 1)
        return _Match.MEAN if is_mean else _Match.OTHER_STATISTIC

    def resembles_data(self, row_index: int) -> bool:
        """Whether the row has recurring text and no unusual cell."""
        kinds = self._classify_row(row_index)
        return bool(kinds[CellKind.RECURRING_TEXT]) and not (
            _has_label(kinds) or kinds[CellKind.UNUSUAL_MISSING]
        )

    def find_subtotals(self, row_index: int) -> list[int]:
        """Return the rows that each sum the rows since the previous one, if ``row_index`` sums the rest."""
        for numbers in self._numbers:
            total, values = numbers[row_index], np.nan_to_num(numbers[:row_index])
            if not (total and _is_close(total, values.sum() / 2, row_index)):
                continue
            subtotals, running_sum, start = [], 0.0, 0
            for index, value in enumerate(values.tolist()):
                if index > start + 1 and value and _is_close(value, running_sum, index - start):
                    subtotals.append(index)
                    running_sum, start = 0.0, index + 1
                else:
                    running_sum += value
            if self.match_statistics(row_index, np.delete(np.arange(row_index), subtotals)) is _Match.SUM:
                return subtotals
        return []

    def _classify_row(self, row_index: int) -> Counter[CellKind]:
        kinds = Counter[CellKind]()
        for cells, trained_categories in zip(self._cells, self._trained_categories, strict=True):
            cell, sample = cells[row_index - self._offset], cells[: self.data_row_count - self._offset]
            kind = classify_cell(cell, sample, trained_categories)
            if kind is CellKind.NUMBER and cell not in sample and 8 * len(set(sample)) <= len(sample):
                # A count or a mean below class codes is a label too.
                is_fraction = self._parse_magnitude(cell) % 1 > 0 and all(map(str.isdigit, sample))
                kind = CellKind.NEW_CATEGORY if is_fraction or self._is_outlier(cells, row_index) else kind
            kinds[kind] += 1
        return kinds

    def _is_outlier(self, cells: list[str], row_index: int) -> bool:
        """A sum exceeds its terms by a factor that grows at least as the square root of their count."""
        threshold = self._parse_magnitude(cells[row_index - self._offset]) / max(2, row_index**0.5 / 10)
        sample = cells[: self.data_row_count - self._offset]
        return all(self._parse_magnitude(cell) < threshold for cell in sample) and any(
            map(self._parse_magnitude, sample)
        )

    def _parse_magnitude(self, cell: str) -> float:
        """Return the absolute value of a number, or 0 for other text. It avoids a call to Arrow."""
        digits = "".join(filter(f"0123456789eE-{self._decimal}".__contains__, cell)).replace(",", ".")
        return abs(float(digits)) if is_number(cell) and _FLOAT.fullmatch(digits) else 0.0

    @cached_property
    def _numbers(self) -> list[Array]:
        """The columns that have a number in the rows under test, with NaN for other cells."""
        return [
            _parse_numbers(column, self._decimal)[:: self._step]
            for column, cells in zip(self._columns, self._cells, strict=True)
            if any(map(is_number, cells[self.data_row_count - self._offset :]))
        ]


def _has_label(kinds: Counter[CellKind]) -> bool:
    return bool(kinds[CellKind.TEXT_AMONG_NUMBERS] or kinds[CellKind.NEW_CATEGORY])


def _is_unusual(kinds: Counter[CellKind]) -> bool:
    return (_has_label(kinds) or kinds[CellKind.UNUSUAL_MISSING] > 0) and not kinds[CellKind.RECURRING_TEXT]


def _parse_numbers(cells: ArrowArray, decimal: str) -> Array:
    """Return NaN for a cell that is not a number."""
    numbers = parse_plain_numbers(cells) if decimal == "." else None
    if numbers is not None:
        return numbers
    encoded = cells.dictionary_encode()
    return parse_formatted_numbers(encoded.dictionary, decimal)[np.asarray(encoded.indices)]


def _match_statistic(number: float, column: Array) -> _Match:
    values = column[np.isfinite(column)]
    if not len(values):  # A text column can be summarised only by its count.
        return _Match.COUNT if number == len(column) else _Match.NONE
    is_outside_range = not values.min() <= number <= values.max()
    if is_outside_range and np.count_nonzero(values) > 2 and _is_close(number, values.sum(), len(values)):
        return _Match.SUM
    # A zero-based row index also equals the number of preceding rows.
    if is_outside_range and number == len(values) != values.max() + 1:
        return _Match.COUNT
    # A mean is evidence only if it is not also an ordinary value of a coarse column.
    if _is_close(number, values.mean()) and (number % 1 or number not in values):
        return _Match.MEAN
    sample_deviation = values.std(ddof=int(len(values) > 1))
    others = len(values), values.sum(), values.mean(), values.min(), values.max(), np.median(values)
    is_match = any(_is_close(number, statistic) for statistic in (*others, values.std(), sample_deviation))
    if not is_match:
        return _Match.NONE
    return _Match.ORDINARY_VALUE if number in values else _Match.OTHER_STATISTIC


def _is_close(number: float, expected: float, term_count: int = 0) -> bool:
    """Allow for the rounding of ``number``, and of ``term_count`` summands, to its displayed digits."""
    error = abs(number - expected)
    if not error <= _MAX_RELATIVE_ROUNDING_ERROR * abs(number) < np.inf:
        return False
    last_digit = 10.0 ** int(Decimal(f"{number:.10g}").as_tuple().exponent)
    return bool(error <= last_digit * (0.51 + term_count**0.5))
