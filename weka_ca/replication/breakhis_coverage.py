"""How much of BreaKHis a study ran on. Only the complete data set can decide the DeepCA paper's claims."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weka_ca.replication.lookup import get_published_rows
from weka_ca.report import Table
from weka_ca.workflows.study.results import StudyResults

MIN_RELIABLE_CLASS_SIZE = 100
"""With fewer images of a class, a 30% test set cannot estimate accuracy within about ten points."""
SUBSET_WARNING = "Ours are from a subset of BreaKHis, and NOT COMPARABLE with the paper's."


@dataclass(frozen=True)
class Coverage:
    """The numbers of benign and malignant images, by magnification."""

    published_counts: dict[str, list[int]]
    actual_counts: dict[str, list[int]]
    """The list is empty for a magnification that was skipped."""

    @property
    def is_complete(self) -> bool:
        return self.actual_counts == self.published_counts

    def append_warning(self, text: str) -> str:
        """Return ``text``, followed by ``SUBSET_WARNING`` if images are missing."""
        return text if self.is_complete else f"{text} {SUBSET_WARNING}".strip()


def convert_magnification(published_label: str) -> str:
    """Convert the paper's label, such as 40×, to the data set's name, 40X."""
    return published_label.replace("×", "X")


def compute_coverage(results: StudyResults, magnifications: Sequence[str]) -> Coverage:
    published_counts = {
        convert_magnification(label): [int(benign), int(malignant)]
        for label, benign, malignant, _ in get_published_rows(results.study, "1")
    }
    actual_counts = {task.name: np.bincount(task.labels).tolist() for task in results.tasks}
    return Coverage(
        {name: published_counts[name] for name in magnifications},
        {name: actual_counts.get(name, []) for name in magnifications},
    )


def build_coverage_table(coverage: Coverage) -> Table:
    rows = []
    for magnification, published in coverage.published_counts.items():
        actual = coverage.actual_counts[magnification]
        count_cells = [" / ".join(map(str, counts)) or None for counts in (published, actual)]
        rows.append([magnification, *count_cells, _describe_coverage(published, actual)])
    header = ["Magnification", "Paper: benign / malignant", "Ours", "Coverage"]
    return Table("The images", header, rows, coverage.append_warning(""))


def _describe_coverage(published_counts: list[int], actual_counts: list[int]) -> str:
    if not actual_counts:
        return "Too few: skipped"
    if actual_counts == published_counts:
        return "Complete"
    return "Subset" if min(actual_counts) >= MIN_RELIABLE_CLASS_SIZE else "Too few to rely on"
