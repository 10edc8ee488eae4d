"""Opening a workbook, and selecting its sheet and its Excel table."""

import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from weka_ca.data import limits
from weka_ca.data.readers.ods_size import check_ods_size
from weka_ca.data.readers.xlsx_formulas import SheetFormulas, scan_formulas
from weka_ca.data.readers.xlsx_package import TableDefinition, XlsxPackage
from weka_ca.errors import InputError
from weka_ca.formatting import format_quoted_list

type CellRange = tuple[tuple[int, int], tuple[int, int]]


class SelectedSheet(NamedTuple):
    cells: CalamineSheet
    merged_ranges: list[CellRange]
    formulas: SheetFormulas
    definition: TableDefinition | None
    notes: list[str]


def load_sheet(path: Path, name: str | None) -> SelectedSheet:
    """Load the sheet or Excel table ``name``, or else the first visible sheet that contains a table."""
    limits.check_byte_count(str(path), path.stat().st_size)
    try:
        with ExitStack() as stack:
            is_archive = zipfile.is_zipfile(path)
            package = (
                XlsxPackage(str(path), stack.enter_context(zipfile.ZipFile(path))) if is_archive else None
            )
            if package:
                check_ods_size(str(path), package.read_part("content.xml"))
            workbook = CalamineWorkbook.from_filelike(stack.enter_context(path.open("rb")))
            return _select_sheet(path, workbook, package, name)
    except (CalamineError, zipfile.BadZipFile, zlib.error, ParseError) as error:
        raise InputError(f"{path}: not a readable workbook: {error}") from error


def _select_sheet(
    path: Path, workbook: CalamineWorkbook, package: XlsxPackage | None, name: str | None
) -> SelectedSheet:
    sheet_names, tables = workbook.sheet_names, package.tables if package else []

    def load_by_name(sheet_name: str) -> SelectedSheet:
        formulas = SheetFormulas({})
        if package:
            formulas = scan_formulas(package.read_sheet_xml(sheet_name), package.requests_recalculation)
        has_merges = path.suffix.lower() != ".ods"  # Calamine cannot list an ODS sheet's merged cells.
        cells = workbook.get_sheet_by_name(sheet_name, load_merged_cells=has_merges)
        sheet_tables = [table for table in tables if table.sheet_name == sheet_name]
        # A small table, such as a legend beside the data, does not define the sheet.
        is_defined = 2 * sum(len(table.rows) for table in sheet_tables) > cells.height
        definition = max(sheet_tables, key=lambda table: len(table.rows)) if is_defined else None
        notes = []
        if definition and len(sheet_tables) > 1 and name in (None, sheet_name):
            table_names = format_quoted_list([table.name for table in sheet_tables])
            notes.append(
                f"Read table {definition.name!r} of {table_names}; --sheet also accepts a table's name."
            )
        return SelectedSheet(
            cells, cells.merged_cell_ranges if has_merges else [], formulas, definition, notes
        )

    if name in sheet_names:
        return load_by_name(name)
    if named_table := next((table for table in tables if table.name == name), None):
        return load_by_name(named_table.sheet_name)._replace(definition=named_table)
    if name is not None:
        raise InputError(f"{path}: no sheet {name!r}; the sheets are {format_quoted_list(sheet_names)}")
    if not sheet_names:
        raise InputError(f"{path}: the file contains no table")
    visible_sheets = (
        load_by_name(metadata.name)
        for metadata in workbook.sheets_metadata
        if metadata.typ == SheetTypeEnum.WorkSheet and metadata.visible == SheetVisibleEnum.Visible
    )
    sheet = next((sheet for sheet in visible_sheets if _has_table(sheet)), None) or load_by_name(
        sheet_names[0]
    )
    if len(sheet_names) > 1:
        sheet.notes.append(
            f"Read sheet {sheet.cells.name!r} of {format_quoted_list(sheet_names)}; "
            "use --sheet to select another."
        )
    return sheet


def _has_table(sheet: SelectedSheet) -> bool:
    return sheet.cells.width > 1 and sheet.cells.height + len(sheet.formulas.uncalculated_columns) > 1
