"""Reading CSV, TSV and other delimited text."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from weka_ca.data import limits
from weka_ca.data.options import ReadOptions
from weka_ca.data.raw_table import RawTable
from weka_ca.data.readers.dialect_detection import Dialect, detect_delimiter, detect_dialect
from weka_ca.data.readers.table_detection import SAMPLE_ROWS, Record, TableLayout, detect_layout
from weka_ca.data.readers.table_extraction import build_table_from_columns, build_table_from_records
from weka_ca.data.readers.text import read_text
from weka_ca.errors import InputError

_DELIMITER_ALIASES = {"tab": "\t", "\\t": "\t", "space": " "}
_ARROW_BLOCK_BYTES = 2**23
_MAX_SAMPLE_CHARACTERS = 2**18
_LINE = re.compile(r".*\n|.+")
_EXCEL_DELIMITER_LINE = re.compile(r'"?sep=(.)"?\n')
_JSON_XML_OR_ARFF = re.compile(r"\s*(\[\s*[{\[]|\{\s*\"|<[!?a-z]+\s|(%.*\n\s*)*@relation\s)", re.IGNORECASE)

csv.field_size_limit(limits.MAX_BYTES)


def read_table(path: Path, options: ReadOptions) -> RawTable:
    notes: list[str] = []
    text = read_text(path, options.encoding, notes, options.training.encoding).rstrip("\n\x1a")
    delimiter = _DELIMITER_ALIASES.get(options.delimiter or "", options.delimiter)
    if declaration := _EXCEL_DELIMITER_LINE.match(text):
        # The line feed stays, so that line numbers do not change.
        text, delimiter = text[declaration.end() - 1 :], delimiter or declaration[1]
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError(f"--delimiter must be one character, tab or space, not {delimiter!r}")
    if _JSON_XML_OR_ARFF.match(text[:10_000]):
        raise InputError(f"{path}: the content is JSON, XML or ARFF, not delimited text; check the suffix")
    sample_lines = _get_sample_lines(path, text)
    delimiter = delimiter or detect_delimiter(sample_lines, options)
    if not any(delimiter in line for line in sample_lines) and '""' in text:
        text = re.sub(r'(?m)^""$', "<NA>", text)  # pandas writes "" for a missing value in a single column.
    dialect = detect_dialect(text, delimiter)
    sample = list(islice(_iterate_records(path, text, dialect), len(sample_lines)))
    layout = detect_layout(str(path), "line", sample, options, delimiter)
    layout.notes[:0] = notes
    table = _parse_with_arrow(text, dialect, layout)
    return build_table_from_records(layout, _iterate_records(path, text, dialect)) if table is None else table


def _get_sample_lines(path: Path, text: str) -> list[str]:
    """Return the first ``SAMPLE_ROWS`` lines, or fewer if they are very long."""
    lines, character_count = [], 0
    for match in islice(_LINE.finditer(text), SAMPLE_ROWS):
        _check_line_length(path, match)
        lines.append(match[0].removesuffix("\n"))
        character_count += len(match[0])
        if character_count > _MAX_SAMPLE_CHARACTERS and len(lines) >= SAMPLE_ROWS // 4:
            break
    return lines


def _check_line_length(path: Path, line: re.Match[str]) -> None:
    """The ``csv`` module allocates all cells of a line before their count can be checked."""
    if line.end() - line.start() > limits.MAX_LINE_LENGTH:
        line_number = line.string.count("\n", 0, line.start()) + 1
        raise InputError(
            f"{path}, line {line_number}: the line exceeds the limit of {limits.MAX_LINE_LENGTH:,} characters"
        )


def _iterate_records(path: Path, text: str, dialect: Dialect) -> Iterator[Record]:
    record_lines: list[str] = []

    def iterate_lines() -> Iterator[str]:
        for match in _LINE.finditer(text):
            if len(line := match[0]) > limits.MAX_LINE_LENGTH:
                _check_line_length(path, match)
            record_lines.append(line)
            yield line

    line_number = 1
    for cells in csv.reader(iterate_lines(), **dialect):
        if len(record_lines) > 1:  # An unbalanced quote would merge the following rows into one cell.
            try:
                next(csv.reader(record_lines, strict=True, **dialect))
            except csv.Error as error:
                raise InputError(f"{path}, line {line_number}: unterminated quote") from error
        yield Record(line_number, cells)
        line_number += len(record_lines)
        record_lines.clear()


def _parse_with_arrow(text: str, dialect: Dialect, layout: TableLayout) -> RawTable | None:
    """The fast path. Return None unless every line is one row and all rows have the same length."""
    delimiter, quote, first_record = dialect["delimiter"], dialect["quotechar"], layout.first_record
    row_count, cell_count = text.count("\n") + 2 - first_record.line_number, len(first_record.cells)
    limits.check_shape(layout.origin, row_count, 1)
    has_padded_quotes = quote in text and re.search(f"[\n{re.escape(delimiter)}] +{quote}", text)
    if delimiter == " " or not delimiter.isascii() or has_padded_quotes or cell_count < layout.min_width:
        return None
    limits.check_shape(layout.origin, min(row_count, len(text) // cell_count), cell_count)
    names = [str(index) for index in range(cell_count)]
    with suppress(pa.ArrowInvalid):
        parsed = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(
                use_threads=len(text) > _ARROW_BLOCK_BYTES,
                block_size=_ARROW_BLOCK_BYTES,
                skip_rows=first_record.line_number - 1,
                column_names=names,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char=quote,
                escape_char=dialect["escapechar"] or False,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )
        has_extra_values = any(
            cell.strip()
            for column in parsed.columns[layout.max_width :]
            for cell in column.unique().to_pylist()
        )
        if parsed.num_rows == row_count and not has_extra_values:
            columns = [column.combine_chunks() for column in parsed.columns[: layout.max_width]]
            del parsed  # Frees the chunked copy.
            return build_table_from_columns(layout, columns, np.arange(row_count) + first_record.line_number)
    return None
