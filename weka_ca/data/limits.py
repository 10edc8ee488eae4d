"""Limits on the input size. Readers check them before they allocate memory."""

from weka_ca.errors import InputError

MAX_BYTES = 2**30
MAX_ROWS = 20_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 250_000_000
MAX_CLASSES = 1_000
MAX_LINE_LENGTH = 2**26
MAX_SHEET_CELLS = 50_000_000
"""The area of a sheet's bounding box. The workbook library allocates 32 bytes for each cell of it."""
MAX_EXPANSION_RATIO = 200
"""A Parquet file may decode to more than ``MAX_BYTES`` only up to this multiple of its size."""


def check_byte_count(origin: str, byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise InputError(f"{origin}: the uncompressed size exceeds the limit of {MAX_BYTES:,} bytes")


def check_shape(origin: str, row_count: int, column_count: int) -> None:
    for count, limit, unit in (
        (column_count, MAX_COLUMNS, "columns"),
        (row_count, MAX_ROWS, "rows"),
        (row_count * column_count, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{origin}: {count:,} {unit} exceed the limit of {limit:,}")
