"""Helpers that write xlsx files."""

import zipfile

import openpyxl
from openpyxl.worksheet.table import Table


def save_sheet(directory, rows, merges=(), tables=()):
    """Save one sheet. ``tables`` has the keyword arguments of each Excel table."""
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    for cell_range in merges:
        workbook.active.merge_cells(cell_range)
    for arguments in tables:
        workbook.active.add_table(Table(**arguments))
    workbook.save(directory / "survey.xlsx")
    return directory / "survey.xlsx"


def edit_part(path, edit, name="xl/worksheets/sheet1.xml"):
    """Replace the text of the part ``name`` by ``edit(text)``. An absent part has no text."""
    with zipfile.ZipFile(path) as archive:
        parts = {member: archive.read(member).decode() for member in archive.namelist()}
    parts[name] = edit(parts.get(name, ""))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, text in parts.items():
            archive.writestr(member, text)
    return path
