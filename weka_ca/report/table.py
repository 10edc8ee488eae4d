"""A table of plain text, and its Markdown form."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from weka_ca.report.formatting import NO_VALUE, WORSE_MARKER

NUMERIC_PREFIX = re.compile(rf"({WORSE_MARKER} )?[<+−-]?\d")
CONTROL_CHARACTER_ESCAPES = dict.fromkeys([*range(32), *range(127, 160), 0x2028, 0x2029], " ")
# For these four characters, entities work in every Markdown dialect, and backslash escapes do not.
MARKDOWN_ESCAPES = CONTROL_CHARACTER_ESCAPES | str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "&#36;"}
    | {character: f"\\{character}" for character in "\\`*_[]|~#"}
)


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | float | None]]
    note: str = ""
    """The text below the table: its legend or its source."""
    bold: frozenset[tuple[int, int]] = frozenset()
    """The row index and column index of each bold cell."""
    warning: str = ""
    """Why the values may mislead. Every format shows it next to them."""

    @cached_property
    def cells(self) -> list[list[str]]:
        return [[_format_cell(cell) for cell in row] for row in self.rows]

    @cached_property
    def is_numeric(self) -> list[bool]:
        """For each column, whether it is right-aligned: at least half of its values start with a number."""
        columns = (
            [row[index] for row in self.cells if row[index] not in ("", NO_VALUE)]
            for index in range(len(self.header))
        )
        return [2 * sum(map(bool, map(NUMERIC_PREFIX.match, column))) >= len(column) for column in columns]

    def escape_cells(self, escape: Callable[[str], str], bold_template: str) -> list[list[str]]:
        """Return the escaped cells, with each bold one substituted into ``bold_template``."""
        rows = [[escape(cell) for cell in row] for row in self.cells]
        for row_index, column_index in self.bold:
            rows[row_index][column_index] = bold_template.format(rows[row_index][column_index])
        return rows


def _format_cell(cell: str | float | None) -> str:
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return NO_VALUE
    return f"{cell:g}" if isinstance(cell, float) else str(cell)


def escape_markdown(text: str) -> str:
    """Return one line of Markdown that renders ``text`` literally."""
    return text.translate(MARKDOWN_ESCAPES)


def render_markdown(table: Table) -> str:
    """Render the caption, a pipe table, the warning and the note."""
    rows = [
        [escape_markdown(heading) for heading in table.header],
        ["---:" if is_numeric else "---" for is_numeric in table.is_numeric],
        *table.escape_cells(escape_markdown, "**{}**"),
    ]
    body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    warning = table.warning and f"**Warning:** {escape_markdown(table.warning)}"
    blocks = [f"**{escape_markdown(table.caption.strip())}**", body, warning, escape_markdown(table.note)]
    return "\n\n".join(filter(None, blocks)) + "\n"
