"""Finding the formulas of an xlsx sheet that have no saved value, and those that total their column.

Regular expressions are used because an XML parser in Python would take longer than reading the sheet.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from weka_ca.data.readers.xlsx_package import parse_column_index

_NAMESPACE_PREFIX = re.compile(rb"<(\w+:)worksheet\b")
_FORMULA_START = re.compile(rb"<f[ >/]")
_FORMULA = rb"<f(?: [^>]*)?(?:/>|(?<!/)>[^<]*</f>)\s*"
_CELL_REFERENCE = re.compile(rb'<c [^>]*?r="([A-Z]+)(\d+)"[^>]*>\s*')
_WITHOUT_VALUE = re.compile(_FORMULA + rb"(?:(?P<empty><v ?/>|<v></v>)\s*)?</c>")
_WITH_ZERO = re.compile(_FORMULA + rb"<v>0</v>")
_WITH_NON_ZERO = re.compile(_FORMULA + rb"<v>(?!0?<)")
# The file stores function names in English, whatever the language of the application.
_AGGREGATE = re.compile(
    rb"<f(?: [^>]*)?>=?(?:ROUND\()?(?:_xlfn\.)?"
    rb"(?P<function>SUM|SUBTOTAL|AGGREGATE|AVERAGE|MEDIAN|MIN|MAX|COUNT[A-Z]*|STDEV[.A-Z]*)\((?:\d+, ?)*"
    rb"\$?(?P<column>[A-Z]+)\$?\d+:\$?(?P=column)\$?(?P<last_row>\d+)(?:,[^<()]*)?\)(?:, ?\d+\))?<"
)
_NUMBER_CONSTANT = re.compile(rb'<c (?:(?!t="[^n])[^>])*(?<!/)>\s*<v>')
_SUBTOTAL_FUNCTIONS = (b"SUM", b"SUBTOTAL", b"AGGREGATE")


class SheetFormulas(NamedTuple):
    """Indices are zero-based."""

    uncalculated_columns: dict[int, list[int]]
    """By row, the columns of the formulas without a saved value."""
    totals_rows: frozenset[int] = frozenset()


def scan_formulas(content: bytes, requests_recalculation: bool) -> SheetFormulas:
    """Scan a sheet's XML. ``requests_recalculation`` is the workbook's ``fullCalcOnLoad``."""
    if prefix := _NAMESPACE_PREFIX.search(content[:1_000]):
        content = content.replace(b"<" + prefix[1], b"<").replace(b"</" + prefix[1], b"</")
    if not _FORMULA_START.search(content):
        return SheetFormulas({})
    # XlsxWriter saves 0 for every formula, and requests a recalculation.
    has_placeholders = requests_recalculation and not _WITH_NON_ZERO.search(content)
    uncalculated_columns = defaultdict(list)
    for pattern in [_WITHOUT_VALUE, *[_WITH_ZERO] * has_placeholders]:
        for formula in pattern.finditer(content):
            cell = _find_enclosing_cell(content, formula)
            # An empty value of type "str" is the result "", unless the writer does not calculate.
            if cell and (has_placeholders or not (formula["empty"] and b't="str"' in cell[0])):
                uncalculated_columns[int(cell[2]) - 1].append(parse_column_index(cell[1].decode()))
    return SheetFormulas(dict(uncalculated_columns), _find_totals_rows(content))


def _find_totals_rows(content: bytes) -> frozenset[int]:
    """Return the rows that aggregate cells above them in the same column, and have no numeric constant."""
    totals_rows = set()
    for formula in _AGGREGATE.finditer(content):
        cell = _find_enclosing_cell(content, formula)
        if cell and cell[1] == formula["column"] and int(formula["last_row"]) < int(cell[2]):
            start = content.rfind(b"<row", 0, cell.start())
            # Inside the table, an average can be the imputed value of a real row, so it must end the table.
            is_sum = formula["function"] in _SUBTOTAL_FUNCTIONS
            end = content.find(b"</row>", cell.end()) if is_sum else len(content)
            if not _NUMBER_CONSTANT.search(content, start, end):
                totals_rows.add(int(cell[2]) - 1)
    return frozenset(totals_rows)


def _find_enclosing_cell(content: bytes, formula: re.Match[bytes]) -> re.Match[bytes] | None:
    return _CELL_REFERENCE.fullmatch(content, content.rfind(b"<c ", 0, formula.start()), formula.start())
