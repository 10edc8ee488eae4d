"""Rendering and writing ``report.html`` and its exports."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from weka_ca import result_names
from weka_ca.evaluation.analysis import Analysis
from weka_ca.files import write_atomically
from weka_ca.report.conclusions import build_conclusions
from weka_ca.report.experimenter_export import render_experimenter_arff
from weka_ca.report.latex import render_latex_document
from weka_ca.report.leaderboard import build_leaderboard
from weka_ca.report.sections import Section
from weka_ca.report.table import escape_markdown, render_markdown
from weka_ca.report.view_model import ReportView, build_report_view

_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def write_report(analysis: Analysis, output_directory: Path, sections: Sequence[Section] = ()) -> list[Path]:
    """Write the report and its exports, and return their paths.

    The critical-difference diagram needs at least two data sets and two ranked classifiers.
    """
    view = build_report_view(analysis, sections)
    contents = {
        result_names.HTML_REPORT: _templates.get_template("report.html").render(vars(view)),
        result_names.MARKDOWN_TABLES: _render_markdown_document(view),
        result_names.LATEX_TABLES: render_latex_document(view.exported_tables),
        result_names.EXPERIMENTER_ARFF: render_experimenter_arff(analysis.scores),
    }
    if view.overall:
        diagram = _templates.get_template("chart.svg").render(chart=view.overall.rank_diagram)
        contents[result_names.CRITICAL_DIFFERENCE_DIAGRAM] = diagram
    for name, content in contents.items():
        # A data set's name contains lone surrogates if its file name is not valid UTF-8.
        write_atomically(output_directory / name, content.encode(errors="replace"))
    return [output_directory / name for name in contents]


def render_markdown_summary(analysis: Analysis) -> str:
    """Render the conclusions and the leaderboard, for a run's description in MLflow."""
    leaderboard = render_markdown(build_leaderboard(analysis))
    return f"{_render_paragraphs(build_conclusions(analysis))}\n{leaderboard}"


def _render_markdown_document(view: ReportView) -> str:
    title = f"# {escape_markdown(view.title)}\n"
    tables = map(render_markdown, view.exported_tables)
    return "\n".join([title, _render_paragraphs(view.conclusions), *tables])


def _render_paragraphs(paragraphs: Sequence[str]) -> str:
    return "\n".join(f"{escape_markdown(paragraph)}\n" for paragraph in paragraphs)
