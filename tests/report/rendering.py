"""Writing a report and reading its content back."""

import re

from weka_ca.evaluation.analysis import analyse_scores
from weka_ca.report import write_report

LOGIT_MARGINS = {"SCA": 2, "J48": 1, "ZeroR": 0}


def render_report(scores, output_directory, sections=(), file_name="report.html"):
    """Write all report files, and return the text of one."""
    write_report(analyse_scores(scores), output_directory, sections)
    return (output_directory / file_name).read_text(encoding="utf-8")


def extract_figure(html, title):
    """Return the markup of the first figure whose title starts with ``title``."""
    return html[html.index(f"<h4>{title}") :].partition("</figure>")[0]


def extract_chart_labels(figure):
    return re.findall(r">([^<]+)</text>", figure)
