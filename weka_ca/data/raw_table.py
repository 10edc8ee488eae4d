"""A table as its reader returns it, before type inference and the selection of the target."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Self, SupportsIndex

import pyarrow as pa

from weka_ca.data.options import ReadOptions
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.formats import ArrowArray
from weka_ca.formatting import format_quoted_list
from weka_ca.schema import Array

GENERATED_NAME = re.compile(r"column\d+")
"""The name that a reader gives to an unnamed column."""


@dataclass(frozen=True)
class RawTable:
    origin: str
    """The table's name in messages, usually its path."""
    columns: dict[str, ArrowArray]
    """Arrays of the types that ``estimators.encoding.cells`` lists."""
    options: ReadOptions
    line_numbers: Array
    """Each row's line number in the source, for messages."""
    line_noun: str = "row"
    """``line`` for text files, and ``row`` for other formats."""
    declares_types: bool = True
    """Whether the format distinguishes strings from numbers. CSV does not."""
    decimal: str | None = "."
    """The decimal mark of numbers stored as text, or None if it is ambiguous."""
    delimiter: str | None = None
    weights: Array | None = None
    notes: list[str] = field(default_factory=list)
    """Messages for the user. Each stage appends what it inferred or excluded."""
    header_rows_by_line: dict[int, int] = field(default_factory=dict)
    """For the first line below a detected header, the ``--header-rows`` that adds it to the header."""

    def __len__(self) -> int:
        return len(self.line_numbers)

    def select_rows(self, indices: Array) -> Self:
        """Return the rows at ``indices``, which must be strictly increasing. ``notes`` is shared."""
        if len(indices) == len(self):
            return self
        return replace(
            self,
            columns={name: cells.take(indices) for name, cells in self.columns.items()},
            line_numbers=self.line_numbers[indices],
            weights=None if self.weights is None else self.weights[indices],
        )

    def has_declared_categories(self, name: str) -> bool:
        """Whether the format lists the column's categories, as an ARFF nominal attribute does."""
        return bool(pa.types.is_dictionary(self.columns[name].type))

    def format_location(self, row_index: SupportsIndex) -> str:
        return f"{self.line_noun} {self.line_numbers[row_index]}"

    def format_header_advice(self, row_index: SupportsIndex) -> str:
        """Return the end of an error message about an invalid cell. It is empty below the first data row."""
        count = self.header_rows_by_line.get(int(self.line_numbers[row_index]))
        return f", or --header-rows {count} if the row is part of the header" if count else ""

    def build_error(self, message: str, row_index: SupportsIndex | None = None) -> InputError:
        """Build an error whose message starts with the origin and the location of ``row_index``."""
        prefix = self.origin if row_index is None else f"{self.origin}, {self.format_location(row_index)}"
        return InputError(f"{prefix}: {message}")

    def require_columns(self, names: Iterable[str], purpose: str) -> None:
        """Raise InputError if a column is absent. ``purpose`` follows the names, as in "for --target"."""
        if absent := [name for name in names if name not in self.columns]:
            if similar := get_close_matches(absent[0], self.columns, n=1):
                hint = f"did you mean {similar[0]!r}?"
            else:
                hint = f"the columns are {format_quoted_list(list(self.columns))}"
            noun = "column" if len(absent) == 1 else "columns"
            raise self.build_error(f"no {noun} {format_quoted_list(absent, 20)} {purpose}; {hint}")


def deduplicate_column_names(header: Sequence[str], notes: list[str]) -> list[str]:
    """Generate a name for each unnamed column, and append a number to each duplicate name.

    >>> deduplicate_column_names(["age", "", "age"], notes=[])
    ['age', 'column2', 'age_2']
    """
    reserved, names = set(header), dict[str, None]()
    last_suffixes: dict[str, int] = {}
    for column_number, original in enumerate(header, start=1):
        name = original
        if not original or original in names:
            name = stem = original or f"column{column_number}"
            while name in reserved:
                last_suffixes[stem] = last_suffixes.get(stem, 1) + 1
                name = f"{stem}_{last_suffixes[stem]}"
            reserved.add(name)
        names[name] = None
    if renamed := [name for name, original in zip(names, header, strict=True) if original not in ("", name)]:
        notes.append(f"Renamed columns with duplicate names to {format_quoted_list(renamed)}.")
    return list(names)
