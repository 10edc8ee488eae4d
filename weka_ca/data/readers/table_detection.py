"""Detecting where a table starts in a text file or a sheet, its width, and whether it has a header."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from weka_ca.data import limits
from weka_ca.data.number_parsing import detect_decimal_mark, is_number
from weka_ca.data.options import ReadOptions
from weka_ca.data.raw_table import GENERATED_NAME
from weka_ca.data.readers.header_rows import (
    combine_header_rows,
    detect_header_extent,
    is_group_row,
    is_header_row,
)
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.markers import NUMERIC_MISSING_MARKERS

SAMPLE_ROWS = 100
"""The number of leading rows from which the format is detected."""


class Record(NamedTuple):
    line_number: int
    """The line on which the record starts, counted from 1."""
    cells: list[str]


@dataclass(frozen=True)
class TableLayout:
    """The structure of a table, as detected from its first rows. Fields of ``RawTable`` mean the same."""

    origin: str
    line_noun: str
    options: ReadOptions
    header: list[str]
    """The column names up to the last non-blank one. Empty if there is no header."""
    first_record: Record
    """The first row of data."""
    min_width: int
    """The number of cells that every row must have."""
    max_width: int
    """``min_width`` plus the blank cells that end the first row. Those unnamed columns may contain data."""
    has_row_names: bool
    """Whether the first column names the rows, and is therefore skipped."""
    delimiter: str | None
    decimal: str | None
    notes: list[str]
    header_rows_by_line: dict[int, int]

    def format_location(self, line_number: int) -> str:
        return f"{self.line_noun} {line_number}"


def detect_layout(
    origin: str, line_noun: str, sample: Sequence[Record], options: ReadOptions, delimiter: str | None = None
) -> TableLayout:
    records = [Record(line_number, list(map(str.strip, cells))) for line_number, cells in sample]
    start = _count_title_rows([record.cells for record in records], options.training.columns)
    table = [record for record in records[start:] if any(record.cells)]
    if not table:
        raise InputError(f"{origin}: the file contains no table")
    first_row, *other_rows = (record.cells for record in table)
    limits.check_shape(origin, 1, len(first_row))
    notes: list[str] = []
    has_row_names = bool(options.row_names)
    is_header_required = options.header or options.header_rows
    if (is_header_required or options.header is None) and _is_one_cell_short(first_row, other_rows, options):
        names = first_row[: compute_trimmed_length(first_row)]
        if is_header_required or is_header_row(["", *names], other_rows):
            has_row_names = _has_row_names(
                f"{origin}, {line_noun} {table[1].line_number}", other_rows, options
            )
            first_row = ["", *names] if has_row_names else [*names, ""]
            table[0], is_header_required = Record(table[0].line_number, first_row), True

    header_records: list[Record] = []
    header_rows_by_line = {}
    if is_header_required or _detect_header(first_row, other_rows, options, notes):
        titles = list(takewhile(lambda record: any(record.cells), reversed(records[:start])))
        record_count = len(titles) + len(table)
        header_records, table = _split_header(f"{origin}, {line_noun}", titles, table, options)
        if not table:
            raise InputError(f"{origin}: the table has a header but no data")
        if options.header_rows is None and len(table) > 1:
            header_rows_by_line[table[0].line_number] = record_count - len(table) + 1
    first_line = (header_records or table)[0].line_number
    if any(any(cells) for line_number, cells in records if line_number < first_line):
        notes.insert(0, f"The table starts on {line_noun} {first_line}; the text above it is skipped.")
    if len(header_records) > 1:
        advice = "" if options.header_rows else "; use --header-rows to override"
        notes.append(
            f"The header has {len(header_records)} rows, "
            f"and the data starts on {line_noun} {table[0].line_number}{advice}."
        )
    if header_records:
        header = combine_header_rows([record.cells for record in header_records])
        width = compute_trimmed_length(header)
    else:
        header = []
        width = max(compute_trimmed_length(cells) for _, cells in table if len(cells) <= len(first_row))
    body_cells = (cell for record in table for cell in record.cells)
    return TableLayout(
        origin=origin,
        line_noun=line_noun,
        options=options,
        header=header[:width],
        first_record=table[0],
        min_width=width,
        max_width=max(len(first_row), width),
        has_row_names=has_row_names,
        delimiter=delimiter,
        decimal=options.decimal or detect_decimal_mark(body_cells, delimiter, options.training),
        notes=notes,
        header_rows_by_line=header_rows_by_line,
    )


def is_comment(cells: list[str]) -> bool:
    return bool(cells) and cells[0].startswith("#") and cells[0] not in NUMERIC_MISSING_MARKERS


def compute_trimmed_length(cells: list[str]) -> int:
    """Return the number of cells up to the last non-blank one."""
    return next((length for length in range(len(cells), 0, -1) if cells[length - 1].strip()), 0)


def _detect_header(
    first_row: list[str], body: list[list[str]], options: ReadOptions, notes: list[str]
) -> bool:
    if options.header is False or all(map(GENERATED_NAME.fullmatch, first_row)):
        return all(map(GENERATED_NAME.fullmatch, first_row))
    if not is_header_row(first_row, body):
        notes.append(
            "The first row appears to be data, so the columns are named column1, column2 and so on; "
            "use --header to read it as names."
        )
        return False
    if any(map(is_number, first_row)):
        notes.append(
            "The first row contains numbers but appears to be a header; use --no-header if it is data."
        )
    return True


def _split_header(
    location_prefix: str, titles: list[Record], table: list[Record], options: ReadOptions
) -> tuple[list[Record], list[Record]]:
    """Return the header rows and the data rows. ``titles`` are directly above ``table``, nearest first."""
    if len(table) == 1 or options.header_rows == 1:
        return table[:1], table[1:]
    rows = [record.cells for record in table]
    is_before_comment = is_comment(rows[1]) and len(rows[1]) != len(rows[0])
    row_count, is_ambiguous = detect_header_extent(rows[:1] if is_before_comment else rows, options)
    title_count = int(bool(titles) and is_group_row(titles[0].cells, rows[0], table[row_count].cells))
    if options.header_rows:  # The count includes a sparse group row that was taken for a title.
        missing_count = options.header_rows - row_count - is_ambiguous
        title_count = min(len(titles), max(title_count, missing_count))
        row_count = options.header_rows - title_count
    elif is_ambiguous:
        total_count = title_count + row_count
        raise InputError(
            f"{location_prefix} {table[row_count].line_number}: the row could be part of the header or data; "
            f"use --header-rows {total_count + 1} or --header-rows {total_count}"
        )
    return [*reversed(titles[:title_count]), *table[:row_count]], table[row_count:]


def _is_one_cell_short(first_row: list[str], body: list[list[str]], options: ReadOptions) -> bool:
    """Whether most rows have one value more than ``first_row``."""
    width = compute_trimmed_length(first_row)
    # A header that is as long as the rows has an unnamed last column instead.
    longer_rows = [row for row in body if len(row) > len(first_row) or options.row_names]
    return 2 * sum(compute_trimmed_length(row) == width + 1 for row in longer_rows) > len(body)


def _has_row_names(location: str, body: list[list[str]], options: ReadOptions) -> bool:
    """R omits the header cell above its row names, which are unique and are not measurements."""
    if options.row_names is not None:
        return options.row_names
    names = [row[0] for row in body]
    # R names the copies of row 7 "7.1", "7.2" and so on, so a minority of fractions is valid.
    has_fractions = all(map(is_number, names)) and 2 * sum(map(str.isdigit, names)) < len(names)
    if len(set(names)) == len(names) and not has_fractions:
        return True
    raise InputError(
        f"{location}: the rows have one cell more than the header; use --row-names if the first cell is a "
        "row name, or --no-row-names if the last column has no name"
    )


def _count_title_rows(rows: Sequence[list[str]], expected_names: Sequence[str]) -> int:
    """A title is narrower than the table, and either fills at most half of it or is above a blank row."""
    length_counts = Counter(compute_trimmed_length(row) for row in rows if any(row) and not is_comment(row))
    width = max(length_counts, key=lambda length: (length_counts[length], length), default=0)
    for index, row in enumerate(rows):
        values, length = [cell for cell in row if cell], compute_trimmed_length(row)
        if not values or (is_comment(row) and length != width):
            continue
        if length >= width or is_number(values[0]) or (width == 2 and row == list(expected_names)):
            return index
        if 2 * len(values) > width and not _has_blank_row_before_table(rows[index + 1 :], width):
            return index
    return len(rows)


def _has_blank_row_before_table(rows: Sequence[list[str]], width: int) -> bool:
    for row in rows:
        if not any(row):
            return True
        if compute_trimmed_length(row) >= width:
            break
    return False
