"""Reading the parts of an xlsx file that Calamine does not expose, or would load without a size check."""

import posixpath
import re
from functools import cached_property
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np

from weka_ca.data import limits
from weka_ca.errors import InputError

_WORKBOOK_PART = "xl/workbook.xml"
_RANGE = re.compile(r"([A-Z]+)(\d+):([A-Z]+)(\d+)")
_MULTI_LETTER_COLUMN = re.compile(rb'r="([A-Z][A-Z]+)')
_CELL_REFERENCE = re.compile(rb'r="([A-Z]+)(\d+)"')
_NON_EMPTY_CELL = re.compile(rb'r="([A-Z]+)(\d+)"[^>/]*>')
_SHARED_STRING_INDEX = re.compile(rb't="s"[^>]*>\s*<(?:\w+:)?v>(\d+)')
_SHARED_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si ?/>")


class TableDefinition(NamedTuple):
    """An Excel table. Indices are zero-based."""

    name: str
    sheet_name: str
    rows: range
    """Including the header and the totals."""
    columns: range
    has_header: bool
    totals_row_count: int


class XlsxPackage:
    """For the ZIP archive of another format, it has no sheets and no tables."""

    def __init__(self, origin: str, archive: ZipFile) -> None:
        self._origin, self._archive = origin, archive
        self._members = {member.filename.lower(): member for member in archive.infolist()}
        limits.check_byte_count(origin, sum(member.file_size for member in archive.infolist()))
        self._shared_string_lengths = self._read_shared_string_lengths()
        workbook = ElementTree.fromstring(self.read_part(_WORKBOOK_PART) or "<workbook/>")
        parts = {identifier: part for identifier, _, part in self._read_relationships(_WORKBOOK_PART)}
        self._sheet_parts = {
            sheet.attrib["name"]: parts.get(identifier, "")
            for sheet in workbook.iterfind(".//{*}sheet")
            for key, identifier in sheet.items()
            if key.endswith("}id")
        }
        self.requests_recalculation = any(
            element.get("fullCalcOnLoad") in ("1", "true") for element in workbook.iterfind("{*}calcPr")
        )

    @cached_property
    def tables(self) -> list[TableDefinition]:
        tables = []
        for sheet_name, sheet_part in self._sheet_parts.items():
            for _, relationship_type, part in self._read_relationships(sheet_part):
                if relationship_type.endswith("/table") and (content := self.read_part(part)):
                    table = ElementTree.fromstring(content)
                    if bounds := _RANGE.fullmatch(table.get("ref", "")):
                        definition = TableDefinition(
                            name=table.get("displayName", ""),
                            sheet_name=sheet_name,
                            rows=range(int(bounds[2]) - 1, int(bounds[4])),
                            columns=range(parse_column_index(bounds[1]), parse_column_index(bounds[3]) + 1),
                            has_header=table.get("headerRowCount") != "0",
                            totals_row_count=int(table.get("totalsRowCount") == "1"),
                        )
                        tables.append(definition)
        return tables

    def read_sheet_xml(self, sheet_name: str) -> bytes:
        """Return the sheet's XML. Raise InputError if loading the sheet would exceed a limit."""
        content = self.read_part(self._sheet_parts.get(sheet_name, ""))
        self._check_bounding_box(sheet_name, content)
        lengths = self._shared_string_lengths
        # Calamine copies a shared string into each cell that refers to it. A cell takes 20 bytes or more.
        if len(lengths) and int(lengths.max()) * (len(content) // 20) > limits.MAX_BYTES:
            indices = np.array(list(map(int, _SHARED_STRING_INDEX.findall(content))), np.int64)
            limits.check_byte_count(self._origin, int(lengths.take(indices, mode="clip").sum()))
        return content

    def _check_bounding_box(self, sheet_name: str, content: bytes) -> None:
        """Calamine allocates the whole bounding box, and the sheet's own ``dimension`` can understate it."""
        last_cell = _CELL_REFERENCE.search(content, max(0, content.rfind(b"row r=")))
        letters = {"Z", *(name.decode() for name in set(_MULTI_LETTER_COLUMN.findall(content)))}
        column_count = max(map(parse_column_index, letters)) + 1
        if last_cell and int(last_cell[2]) * column_count <= limits.MAX_SHEET_CELLS:
            return
        last_rows: dict[bytes, int] = {}  # The exact pass excludes cells that have only a style.
        for cell in _NON_EMPTY_CELL.finditer(content):
            last_rows[cell[1]] = max(last_rows.get(cell[1], 0), int(cell[2]))
        last_column = max((name.decode() for name in last_rows), key=parse_column_index, default="A")
        row_count = max(last_rows.values(), default=0)
        if row_count * (parse_column_index(last_column) + 1) > limits.MAX_SHEET_CELLS:
            raise InputError(
                f"{self._origin}: sheet {sheet_name!r} extends to column {last_column} and row "
                f"{row_count:,}, which exceeds the limit of {limits.MAX_SHEET_CELLS:,} cells; "
                "delete the cells outside the table"
            )

    def _read_shared_string_lengths(self) -> np.ndarray:
        """Return upper bounds, which include the markup."""
        ends = _SHARED_STRING_END.finditer(self.read_part("xl/sharedStrings.xml"))
        return np.diff(np.fromiter((end.end() for end in ends), np.int64), prepend=0)

    def _read_relationships(self, part: str) -> list[tuple[str, str, str]]:
        """Return the ID, the type and the target part of each relationship of ``part``."""
        directory, name = posixpath.split(part)
        content = self.read_part(f"{directory}/_rels/{name}.rels")
        relationships = []
        for element in ElementTree.fromstring(content) if content else ():
            target = posixpath.normpath(posixpath.join(directory, element.get("Target", ""))).lstrip("/")
            relationships.append((element.get("Id", ""), element.get("Type", ""), target))
        return relationships

    def read_part(self, part: str) -> bytes:
        """Return no bytes for an absent part. A part that is longer than declared fails its checksum."""
        if (member := self._members.get(part.lower())) is None:
            return b""
        with self._archive.open(member) as stream:
            return stream.read(member.file_size + 1)


def parse_column_index(letters: str) -> int:
    """Return 0 for A, and 26 for AA."""
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1
