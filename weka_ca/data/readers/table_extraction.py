"""Building a raw table from rows of strings, without blank rows, comments, totals and repeated headers."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weka_ca.data import limits
from weka_ca.data.number_parsing import is_number
from weka_ca.data.raw_table import RawTable, deduplicate_column_names
from weka_ca.data.readers.table_detection import Record, TableLayout, compute_trimmed_length, is_comment
from weka_ca.data.readers.totals_rows import MAX_TOTALS_ROWS, find_trailing_totals, has_leading_totals
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.formats import ArrowArray
from weka_ca.formatting import format_count
from weka_ca.schema import Array

KEEP_TOTALS_ADVICE = "; use --footer-rows 0 to keep all rows"

_BATCH_ROWS = 500  # Small enough that most rows are freed before a garbage collection traverses them.


def build_table_from_records(layout: TableLayout, records: Iterable[Record]) -> RawTable:
    """Collect the rows from ``layout.first_record`` on. Raise InputError for a row of the wrong length."""
    column_batches: list[list[ArrowArray]] = []
    line_batches = []
    comment_lines: list[int] = []
    length_errors: dict[int, InputError] = {}
    rows = _normalize_records(layout, records, comment_lines, length_errors)
    for batch in batched(rows, _BATCH_ROWS, strict=False):
        line_batches.append(np.array([record.line_number for record in batch]))
        limits.check_shape(layout.origin, len(column_batches) * _BATCH_ROWS + len(batch), layout.max_width)
        column_batches.append(
            [pa.array(cells, pa.string()) for cells in zip(*(record.cells for record in batch), strict=True)]
        )
    if not column_batches:
        raise InputError(f"{layout.origin}: the table has a header but no data")
    columns = [pa.concat_arrays(chunks) for chunks in zip(*column_batches, strict=True)]
    if comment_lines:
        layout.notes.append(format_skip_note(layout, comment_lines, "comment line"))
    table = build_table_from_columns(layout, columns, np.concatenate(line_batches), comment_lines)
    for line_number, error in length_errors.items():
        if line_number in table.line_numbers:
            raise error
    return table


def build_table_from_columns(
    layout: TableLayout, columns: list[ArrowArray], line_numbers: Array, comment_lines: Sequence[int] = ()
) -> RawTable:
    """Trim the cells, and drop blank rows, repeated headers, totals, row names and blank unnamed columns.

    The items of ``columns`` are replaced by their trimmed copies, to limit peak memory.
    """
    header = layout.header + [""] * (len(columns) - len(layout.header))
    notes = list(layout.notes)
    is_blank, is_repeated_header = np.ones(len(line_numbers), bool), np.ones(len(line_numbers), bool)
    kept_columns = {}
    for index, name in enumerate(deduplicate_column_names(header, notes)):
        cells = columns[index] = pc.utf8_trim_whitespace(columns[index])
        if is_blank.any():
            is_blank &= _is_equal(cells, "")
        if is_repeated_header.any():
            is_repeated_header &= _is_equal(cells, header[index])
        # Without a header, an empty column inside the table is kept, because other files may fill it.
        is_required = header[index] or (not layout.header and index < layout.min_width)
        if index == 0 and layout.has_row_names:
            notes.append("The first cell of each row is a row name, and is skipped.")
        elif is_required or _should_keep_unnamed_column(layout, index, cells, line_numbers, notes):
            kept_columns[name] = cells
    is_repeated_header &= ~is_blank
    if is_repeated_header.any():
        notes.append(format_skip_note(layout, line_numbers[is_repeated_header], "repeated header"))
    table = RawTable(
        origin=layout.origin,
        columns=kept_columns,
        options=layout.options,
        line_numbers=line_numbers,
        line_noun=layout.line_noun,
        declares_types=False,
        decimal=layout.decimal,
        delimiter=layout.delimiter,
        notes=notes,
        header_rows_by_line=layout.header_rows_by_line,
    )
    table = table.select_rows(np.flatnonzero(~(is_blank | is_repeated_header)))
    return _drop_totals_rows(layout, table, comment_lines)


def format_skip_note(
    layout: TableLayout, line_numbers: Sequence[int] | Array, noun: str, advice: str = ""
) -> str:
    location = layout.format_location(line_numbers[0])
    return f"Skipped {format_count(len(line_numbers), noun)}, first on {location}{advice}."


def _drop_totals_rows(layout: TableLayout, table: RawTable, comment_lines: Sequence[int]) -> RawTable:
    """Drop the last ``footer_rows`` non-blank lines or, without that option, the detected totals rows."""
    options = layout.options

    def drop_rows(indices: Sequence[int] | Array, noun: str, advice: str = "") -> RawTable:
        if not len(indices):
            return table
        table.notes.append(format_skip_note(layout, table.line_numbers[indices], noun, advice))
        return table.select_rows(np.delete(np.arange(len(table)), indices))

    if options.footer_rows is None:
        table = drop_rows(find_trailing_totals(table), "totals row", KEEP_TOTALS_ADVICE)
    elif options.footer_rows:
        footer_lines = np.union1d(table.line_numbers, comment_lines)[-options.footer_rows :]
        table = drop_rows(np.flatnonzero(np.isin(table.line_numbers, footer_lines)), "footer row")
    if layout.header and options.header_rows is None and has_leading_totals(table):
        table = drop_rows([0], "totals row", "; use --header-rows to keep it")
    return table


def _normalize_records(
    layout: TableLayout,
    records: Iterable[Record],
    comment_lines: list[int],
    length_errors: dict[int, InputError],
) -> Iterator[Record]:
    """Yield the data rows with ``layout.max_width`` cells each, and collect the lines of the comments.

    A short row is valid in a footer, so its error is deferred to ``length_errors``.
    """
    min_width, max_width, first_line = layout.min_width, layout.max_width, layout.first_record.line_number
    footnote_line = 0  # A footnote follows a blank line or another footnote.
    for record in records:
        line_number, cells = record
        if line_number < first_line:
            continue
        if len(cells) == max_width:
            yield record
            continue
        length = compute_trimmed_length(cells)
        if len(cells) >= min_width and length <= max_width:
            yield Record(line_number, (cells + [""] * (max_width - min_width))[:max_width])
        elif not length:
            footnote_line = line_number + 1
        elif is_comment(cells) or (
            line_number == footnote_line and len(cells) == 1 and not is_number(cells[0])
        ):
            comment_lines.append(line_number)
            if line_number == footnote_line:
                footnote_line += 1
        else:
            cell_count = max(length, min(len(cells), min_width))
            length_errors[line_number] = _build_row_length_error(layout, line_number, cell_count)
            if length > max_width or len(length_errors) > (layout.options.footer_rows or MAX_TOTALS_ROWS):
                raise next(iter(length_errors.values()))
            yield Record(line_number, cells + [""] * (max_width - len(cells)))


def _should_keep_unnamed_column(
    layout: TableLayout, index: int, cells: ArrowArray, line_numbers: Array, notes: list[str]
) -> bool:
    """Whether the column contains data, as opposed to nothing or a few annotations beside the table."""
    filled_lines = line_numbers[~_is_equal(cells, "")]
    if not len(filled_lines):
        return False
    if index < layout.min_width or 2 * len(filled_lines) > len(line_numbers):
        return True
    if index == layout.min_width and layout.delimiter:  # An unquoted delimiter may have shifted the row.
        raise _build_row_length_error(layout, filled_lines[0], index + 1)
    notes.append(format_skip_note(layout, filled_lines, "annotation cell"))
    return False


def _build_row_length_error(layout: TableLayout, line_number: int, cell_count: int) -> InputError:
    return InputError(
        f"{layout.origin}, {layout.format_location(line_number)}: the row has "
        f"{format_count(cell_count, 'cell')}, but the table has {format_count(layout.min_width, 'column')}"
    )


def _is_equal(cells: ArrowArray, text: str) -> Array:
    return np.asarray(pc.equal(cells, text))
