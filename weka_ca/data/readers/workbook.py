"""Reading Excel and OpenDocument workbooks. Their columns have no type, so cells are parsed as in CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from weka_ca.data.number_parsing import detect_decimal_mark
from weka_ca.data.options import ReadOptions
from weka_ca.data.raw_table import RawTable
from weka_ca.data.readers.sheet_selection import SelectedSheet, load_sheet
from weka_ca.data.readers.table_detection import SAMPLE_ROWS, Record, TableLayout, detect_layout
from weka_ca.data.readers.table_extraction import (
    KEEP_TOTALS_ADVICE,
    build_table_from_records,
    format_skip_note,
)
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.context import format_option
from weka_ca.formatting import format_count

_UNCALCULATED = "\0"
"""The text of a formula without a saved value. XML cannot contain it."""
_UNCALCULATED_CAUSE = (
    "a formula without a saved value; recalculate and save the file in a spreadsheet program"
)


def read_table(path: Path, options: ReadOptions) -> RawTable:
    sheet = load_sheet(path, options.sheet)
    # Only string cells have a decimal mark. Numeric cells are formatted with it, so that they parse exactly.
    start = sheet.cells.start
    sample_rows = islice(sheet.cells.iter_rows(), start[0] + SAMPLE_ROWS) if start else ()
    strings = (cell for row in sample_rows for cell in row if isinstance(cell, str))
    decimal = options.decimal or detect_decimal_mark(strings, None, options.training)
    layout_options = replace(options, decimal=decimal)
    if sheet.definition and sheet.definition.has_header and options.header is None:
        layout_options = replace(layout_options, header=True)

    totals_lines: list[int] = []
    outside_lines: list[int] = []
    records = _iterate_records(sheet, decimal)
    if sheet.definition and start:
        records = _clip_to_definition(sheet, records, options, outside_lines)
    if options.footer_rows is None and (totals_rows := _get_totals_rows(sheet)):
        records = _skip_rows(records, totals_rows, totals_lines)
    sample = list(islice(records, SAMPLE_ROWS))
    layout = detect_layout(str(path), "row", sample, layout_options)
    layout.notes.extend(sheet.notes)
    table = build_table_from_records(layout, chain(sample, records))
    if totals_lines:
        table.notes.append(format_skip_note(layout, totals_lines, "totals row", KEEP_TOTALS_ADVICE))
    if outside_lines and sheet.definition:
        table.notes.append(
            f"Skipped the cells outside the Excel table {sheet.definition.name!r} in "
            f"{format_count(len(outside_lines), 'row')}, first on row {outside_lines[0]}."
        )
    return _check_formulas(layout, table) if sheet.formulas.uncalculated_columns else table


def _iterate_records(sheet: SelectedSheet, decimal: str | None) -> Iterator[Record]:
    """Yield the rows as strings. A vertically merged cell, such as a group name, fills each of its rows."""
    if sheet.cells.start is None:
        return
    (row_offset, column_offset), width = sheet.cells.start, sheet.cells.width
    merges_by_first_row: dict[int, list[tuple[int, int]]] = {}
    for (first_row, column), (last_row, last_column) in sheet.merged_ranges:
        if column == last_column and 0 <= column - column_offset < width:
            merges_by_first_row.setdefault(first_row, []).append((column - column_offset, last_row))
    uncalculated_columns = sheet.formulas.uncalculated_columns
    # Calamine omits final rows that contain only formulas without values.
    omitted_count = max(uncalculated_columns, default=0) + 1 - row_offset - sheet.cells.height
    rows: Iterator[Sequence[object]] = chain(sheet.cells.iter_rows(), repeat([""] * width, omitted_count))
    active_merges: list[tuple[int, int, str]] = []
    for row, values in islice(enumerate(rows), row_offset, None):
        cells = [  # The two common types are inline, which saves a call per cell.
            value
            if type(value) is str
            else repr(value).removesuffix(".0")
            if type(value) is float and decimal != ","
            else _format_cell(value, decimal)
            for value in values
        ]
        for column in uncalculated_columns.get(row, ()):
            if 0 <= column - column_offset < width:
                cells[column - column_offset] = _UNCALCULATED
        if active_merges or row in merges_by_first_row:
            active_merges = [(column, end, text) for column, end, text in active_merges if row <= end]
            active_merges += [
                (column, end, cells[column]) for column, end in merges_by_first_row.get(row, ())
            ]
            for column, _, text in active_merges:
                cells[column] = text
        yield Record(row + 1, cells)


def _clip_to_definition(
    sheet: SelectedSheet, records: Iterator[Record], options: ReadOptions, outside_lines: list[int]
) -> Iterator[Record]:
    """Yield the Excel table with its adjacent rows and columns, which scripts add without extending it.

    ``outside_lines`` collects the rows that have other cells.
    """
    assert sheet.definition and sheet.cells.start
    rows, column_offset = sheet.definition.rows, sheet.cells.start[1]
    start = max(0, sheet.definition.columns.start - column_offset)
    stop, is_below = sheet.definition.columns.stop - column_offset, False
    for line_number, cells in records:
        if line_number - 1 == rows.start:
            while 0 < start <= len(cells) and cells[start - 1]:
                start -= 1
            while 0 <= stop < len(cells) and cells[stop]:
                stop += 1
        table_cells = cells[start:stop]
        is_below |= line_number > rows.stop and options.footer_rows is None and not any(table_cells)
        is_inside = line_number > rows.start and not is_below
        if any(chain(cells[:start], cells[stop:]) if is_inside else cells):
            outside_lines.append(line_number)
        if is_inside:
            yield Record(line_number, table_cells)


def _get_totals_rows(sheet: SelectedSheet) -> frozenset[int]:
    """Return the Excel table's totals row, and the other rows whose formulas total their columns."""
    table = sheet.definition
    return sheet.formulas.totals_rows.union(table.rows[-1:] if table and table.totals_row_count else ())


def _skip_rows(records: Iterator[Record], rows: frozenset[int], skipped_lines: list[int]) -> Iterator[Record]:
    for record in records:
        if record.line_number - 1 in rows:
            skipped_lines.append(record.line_number)
        else:
            yield record


def _check_formulas(layout: TableLayout, table: RawTable) -> RawTable:
    """Reject a formula without a value in a column that is used, and drop rows that have nothing else."""
    options = table.options
    if any(_UNCALCULATED in name for name in layout.header):
        raise InputError(f"{table.origin}: the header has {_UNCALCULATED_CAUSE}")
    expected_names = set(options.training.columns)
    is_matched_by_name = bool(expected_names) and expected_names <= table.columns.keys()
    is_blank = np.ones(len(table), bool)
    for name, cells in table.columns.items():
        is_uncalculated = np.asarray(pc.equal(cells, _UNCALCULATED))
        is_blank &= is_uncalculated | np.asarray(pc.equal(cells, ""))
        has_role = name in (options.target, options.group)
        is_used = name in expected_names if is_matched_by_name else name not in options.ignore
        if is_uncalculated.any() and (is_used or has_role):
            used_names = [other for other in table.columns if other not in (*options.ignore, options.group)]
            is_required = has_role or expected_names or (options.target is None and name == used_names[-1])
            advice = "" if is_required else f", or use {format_option('--ignore', name, 'COLUMN')}"
            raise table.build_error(
                f"column {name!r} has {_UNCALCULATED_CAUSE}{advice}", is_uncalculated.argmax()
            )
    return table.select_rows(np.flatnonzero(~is_blank))


def _format_cell(cell: object, decimal: str | None) -> str:
    """Format a cell as a spreadsheet's CSV export would, except that dates are always in ISO 8601."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal or ".")
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
