"""Writing CSV files in which a spreadsheet evaluates none of the user's text as a formula."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from weka_ca.files import open_atomically
from weka_ca.schema import Array

_FORMULA = re.compile(r"\s*[=+\-@].|[\t\r]", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def escape_formula(text: str) -> str:
    """Prefix a formula with an apostrophe. Class labels such as ``-1`` and ``+`` are not formulas."""
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def build_text_column(texts: Sequence[str], indices: Array) -> pa.Array:
    """Return the escaped ``texts[index]`` for each of ``indices``, or null where the index is negative."""
    return pa.array(map(escape_formula, texts), pa.string()).take(pa.array(indices, mask=indices < 0))


def write_csv(path: Path, tables: Iterable[pa.Table]) -> None:
    """Concatenate tables of one schema into a file, with only one in memory at a time."""
    with open_atomically(path) as stream:
        for index, table in enumerate(tables):
            pyarrow.csv.write_csv(table, stream, pyarrow.csv.WriteOptions(include_header=index == 0))
