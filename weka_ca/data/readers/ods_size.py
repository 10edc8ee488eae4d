"""Checking the size of an OpenDocument spreadsheet, whose rows and cells have repeat counts."""

import re

from weka_ca.data import limits
from weka_ca.errors import InputError

_ROW = re.compile(rb"<table:table-row\b([^>]*)>|<table:table[ >]")
_ROW_REPEAT = re.compile(rb'rows-repeated="(\d+)"')
_COLUMN_REPEAT = re.compile(rb'columns-repeated="(\d+)"')


def check_ods_size(origin: str, content: bytes) -> None:
    """Raise InputError if ``content``, the part content.xml, exceeds a limit with its repeats expanded."""
    tags = list(_ROW.finditer(content))
    row_count = column_count = byte_count = 0
    for tag, end in zip(tags, [*(tag.start() for tag in tags[1:]), len(content)], strict=False):
        if tag[1] is None:  # The next sheet.
            row_count = column_count = 0
            continue
        repeat_count = int(repeat[1]) if (repeat := _ROW_REPEAT.search(tag[1])) else 1
        row_count += repeat_count
        if (last_value := content.rfind(b"office:value-type", tag.end(), end)) < 0:
            continue  # Empty cells are allocated only before a value.
        stop = content.find(b">", last_value)
        cell_count, row_bytes = content.count(b"table-cell ", tag.end(), stop), end - tag.end()
        for repeat in _COLUMN_REPEAT.finditer(content, tag.end(), stop):
            cell_count += int(repeat[1]) - 1
            if content[content.find(b">", repeat.end()) - 1] != ord("/"):
                cell_end = content.find(b"</table:", repeat.end())
                row_bytes += int(repeat[1]) * (cell_end - content.rfind(b"<", 0, repeat.start()))
        column_count, byte_count = max(column_count, cell_count), byte_count + repeat_count * row_bytes
        limits.check_byte_count(origin, byte_count)
        if row_count * column_count > limits.MAX_SHEET_CELLS:
            raise InputError(f"{origin}: a sheet exceeds the limit of {limits.MAX_SHEET_CELLS:,} cells")
