"""Rendering tables as LaTeX."""

import re
from collections.abc import Iterable
from itertools import batched

from weka_ca.report.table import CONTROL_CHARACTER_ESCAPES, Table

PREAMBLE = "% These tables need \\usepackage{booktabs,graphicx}.\n"
LATEX_ESCAPES = CONTROL_CHARACTER_ESCAPES | str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # Without braces, these would be parsed as arguments of a preceding line break, or form ligatures.
    | {character: f"{{{character}}}" for character in "[]*`"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "−": "$-$",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "•": r"$\bullet$",
        "\N{FIGURE SPACE}": r"\phantom{0}",
    }
)
MAX_UNWRAPPED_CELL_LENGTH = 40
MAX_ROWS_PER_PAGE = 40
# LaTeX fails with "Too many unprocessed floats" unless its float queue is flushed.
MAX_PENDING_FLOATS = 10


def escape_latex(text: str) -> str:
    """Return one line of LaTeX that renders ``text`` literally."""
    return re.sub("-(?=-)", "-{}", text.translate(LATEX_ESCAPES))


def render_latex_document(tables: Iterable[Table]) -> str:
    """Render a fragment for ``\\input``."""
    blocks = [PREAMBLE]
    for table_count, table in enumerate(tables, 1):
        blocks.append(render_latex(table))
        if table_count % MAX_PENDING_FLOATS == 0:
            blocks.append("\\clearpage\n")
    return "\n".join(blocks)


def render_latex(table: Table) -> str:
    """Render a ``booktabs`` table that shrinks to the line width. A long table is split across floats."""
    column_spec = ""
    for column_index, is_numeric in enumerate(table.is_numeric):
        should_wrap = any(len(row[column_index]) > MAX_UNWRAPPED_CELL_LENGTH for row in table.cells)
        column_spec += "p{6cm}" if should_wrap else "r" if is_numeric else "l"
    rows = [" & ".join(row) + r" \\" for row in table.escape_cells(escape_latex, r"\textbf{{{}}}")]
    first_caption = " ".join(filter(None, [f"{table.caption}.", table.warning, table.note])).strip()
    lines = []
    for page_index, page_rows in enumerate(batched(rows, MAX_ROWS_PER_PAGE, strict=False)):
        caption = f"{table.caption}, continued." if page_index else first_caption
        lines += [
            r"\begin{table}[htbp]",
            r"\centering",
            rf"\caption{{{escape_latex(caption)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{column_spec}}}",
            r"\toprule",
            " & ".join(map(escape_latex, table.header)) + r" \\",
            r"\midrule",
            *page_rows,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "".join(f"{line}\n" for line in lines)
