"""One module per file format. Each defines ``read_table(path, options) -> RawTable``."""

from importlib import import_module
from pathlib import Path

from weka_ca.data.options import ReadOptions
from weka_ca.data.raw_table import RawTable

# Imported on demand, so that a file loads only the libraries of its own format.
_READER_MODULES = {
    ".arff": "arff",
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".data", ".dat"), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
}


def is_table_file(path: Path) -> bool:
    return strip_gz_suffix(path).suffix.lower() in _READER_MODULES


def strip_gz_suffix(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def read_file(path: Path, options: ReadOptions) -> RawTable:
    """Select the reader by the file's suffix. A file with an unknown suffix is read as delimited text."""
    module_name = _READER_MODULES.get(strip_gz_suffix(path).suffix.lower(), "delimited")
    table: RawTable = import_module(f"{__name__}.{module_name}").read_table(path, options)
    return table
