"""``report.html``, and its tables in Markdown, LaTeX and the format of WEKA's Experimenter."""

from weka_ca.report.report_files import render_markdown_summary, write_report
from weka_ca.report.sections import Figure, Section
from weka_ca.report.table import Table

__all__ = ["Figure", "Section", "Table", "render_markdown_summary", "write_report"]
