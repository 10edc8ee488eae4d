"""Detecting the delimiter and the quoting of delimited text.

``csv.Sniffer`` is not used, because titles above the table and apostrophes in values mislead it.
"""

import csv
import re
from collections import Counter
from typing import TypedDict

from weka_ca.data.number_parsing import is_number
from weka_ca.data.options import ReadOptions

# The comma is last, and so loses ties, because it is also a decimal mark.
_DELIMITERS = "\t;|,"
_UNUSED_DELIMITER = "\x1f"
_QUOTED_ROW_NAME = re.compile(rf'"[^"]+"(?P<delimiter>[ {_DELIMITERS}])[^{_DELIMITERS}]')

type _RowsByLine = dict[int, list[str]]
"""Parsed rows by the index of their line in the sample."""


class Dialect(TypedDict):
    """Keyword arguments for ``csv.reader``."""

    delimiter: str
    quotechar: str
    escapechar: str | None
    skipinitialspace: bool


def detect_delimiter(sample_lines: list[str], options: ReadOptions) -> str:
    """Select the delimiter that splits the most lines into the same number of cells."""
    lines = [line.strip(" ") for line in sample_lines if line.strip() and not line.startswith("#")]
    training, sample = options.training, "\n".join(lines)
    is_one_column_expected = len(training.columns) == 1
    if is_one_column_expected and lines and lines[0].strip('"') == training.columns[0]:
        row_name = _QUOTED_ROW_NAME.match(lines[-1])
        return row_name["delimiter"] if row_name else _UNUSED_DELIMITER
    space = "" if is_one_column_expected and not options.header and training.delimiter != " " else " "
    candidates = {
        delimiter: _find_modal_length_rows(lines, delimiter)
        for delimiter in dict.fromkeys(_DELIMITERS + (training.delimiter or "") + space)
        if delimiter in sample
    }
    space_rows = candidates.pop(" ", {})
    max_row_count = max(map(len, candidates.values()), default=0)
    if len(space_rows) > 0.8 * len(lines) or (space_rows and _is_header_one_short(lines, " ")):
        if 2 * max_row_count < len(lines):
            return " "
        if any(map(is_number, space_rows.get(1, ()))):  # Otherwise the spaces may be those of a title.
            candidates[" "] = space_rows
    if not max_row_count:
        return ","
    tied = {delimiter: rows for delimiter, rows in candidates.items() if len(rows) >= 0.8 * max_row_count}
    return _break_tie(lines, tied)


def detect_dialect(text: str, delimiter: str) -> Dialect:
    """Search all of ``text`` for its quoting style. Each pattern starts with a literal, which is fast."""
    boundary = re.escape(delimiter)
    # WEKA saves CSV with single quotes, and escapes any quote inside a cell with a backslash.
    opening_quote = rf"'(?:(?<![^\n{boundary}]')|(?<=[\n{boundary}] '))"
    has_single_quotes = (
        "'" in text
        and text.count('"') == text.count('\\"')
        and re.search(rf"(?m){opening_quote}(?:[^'\n\\]|\\.)+(?<!{boundary})'({boundary}|$)", text)
    )
    has_escapes = has_single_quotes or ("\\" in text and re.search(rf'\\"[^\n"{boundary}]', text))
    return Dialect(
        delimiter=delimiter,
        quotechar="'" if has_single_quotes else '"',
        escapechar="\\" if has_escapes else None,
        skipinitialspace=True,
    )


def _find_modal_length_rows(lines: list[str], delimiter: str) -> _RowsByLine:
    """Return the rows that have the most frequent cell count above one."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = [(reader.line_num - 1, row) for row in reader if len(row) > 1]
    length_counts = Counter(len(row) for _, row in rows)
    modal_length = max(length_counts, key=length_counts.__getitem__, default=0)
    return {index: row for index, row in rows if len(row) == modal_length}


def _is_header_one_short(lines: list[str], delimiter: str) -> bool:
    """Whether every line has one cell more than the first, as when R writes row names."""
    header, *rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return len(header) > 1 and {len(row) for row in rows} == {len(header) + 1}


def _break_tie(lines: list[str], candidates: dict[str, _RowsByLine]) -> str:
    """Several delimiters fit if a column contains one of them in every row, as in ``0|1`` or ``1,5``."""
    common_index = min(set.intersection(*map(set, candidates.values())), default=None)
    if common_index is None:
        return next(iter(candidates))
    # Remove the commas inside numbers, and the commas and spaces of natural-language text.
    stripped_line = re.sub(r"(?<=\d),(?=\d)|,? ", "", lines[common_index])
    has_digits = [bool(re.search(r"\d", line)) for line in lines[common_index : common_index + 2]]
    header_index = common_index if has_digits == [False, True] else common_index - 1

    def score_delimiter(delimiter: str) -> tuple[int, ...]:
        rows = candidates[delimiter]
        unparsed_quote_count = "".join(rows[common_index]).count('"')
        return (
            header_index in rows,
            -unparsed_quote_count,
            delimiter == "\t",
            stripped_line.count(delimiter),
            _is_header_one_short(lines, delimiter),
        )

    return max(candidates, key=score_delimiter)
