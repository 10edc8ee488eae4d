"""A study's findings: its own sections of the report, and their export as Markdown."""

from collections.abc import Callable, Sequence
from pathlib import Path

from weka_ca.files import write_atomically
from weka_ca.report import Section
from weka_ca.report.table import escape_markdown, render_markdown
from weka_ca.workflows.study.results import StudyResults, build_accuracy_table

type StudyAnalysis = Callable[[StudyResults], list[Section]]
"""Builds the sections that replace the default accuracy tables."""

QUICK_RUN_WARNING = "This was a quick run, which only checks that the study works. Do not rely on its scores."


def build_findings(
    results: StudyResults, skip_messages: Sequence[str], analysis: StudyAnalysis | None
) -> list[Section]:
    """Build the introduction, followed by the sections of ``analysis`` or else by the default tables."""
    study = results.study
    paragraphs = [QUICK_RUN_WARNING] if study.is_quick else []
    paragraphs += [*study.about, *skip_messages]
    if results.variant_scores:
        names = ", ".join(results.variant_scores)
        paragraphs.append(f"Each variant has its own report, in the subdirectory of its name: {names}.")
    if analysis is not None:
        return [Section(study.title, paragraphs), *analysis(results)]
    tables = [
        build_accuracy_table(results.scores, "Accuracy, %"),
        *(
            build_accuracy_table(scores, f"Accuracy, %, {name}")
            for name, scores in results.variant_scores.items()
        ),
        *study.published.tables.values(),
    ]
    return [Section(study.title, paragraphs, tables)]


def write_findings(sections: Sequence[Section], directory: Path, study_name: str) -> None:
    """Write ``sections`` as Markdown with PNG files, which are small enough for version control."""
    directory.mkdir(exist_ok=True)
    blocks, figure_count = [], 0
    for index, section in enumerate(sections):
        blocks.append(f"{'##' if index else '#'} {escape_markdown(section.title)}\n")
        blocks += [f"{escape_markdown(paragraph)}\n" for paragraph in section.text]
        blocks += map(render_markdown, section.tables)
        for figure in section.figures:
            figure_count += 1
            file_name = f"{study_name}-{figure_count}.png"
            write_atomically(directory / file_name, figure.content)
            blocks.append(f"![]({file_name})\n\n{escape_markdown(figure.caption)}\n")
    write_atomically(directory / f"{study_name}.md", "\n".join(blocks).encode())
