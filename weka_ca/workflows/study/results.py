"""The scores of a whole study, and their presentation as accuracy tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from weka_ca.data.task import Task
from weka_ca.evaluation.metrics import ACCURACY, Metric
from weka_ca.evaluation.scores import ResampleResult, ScoreTable
from weka_ca.report import Table
from weka_ca.report.formatting import NO_VALUE
from weka_ca.report.group_warning import build_group_warning
from weka_ca.schema import Array
from weka_ca.workflows.study.definition import Study


@dataclass(frozen=True)
class StudyResults:
    """The input of a study's analysis."""

    study: Study
    loaded_tasks: Sequence[Task]
    """The main part's tasks, before any feature selection."""
    tasks: Sequence[Task]
    """The main part's tasks as compared, which differ only with ``select = "cfs-all-rows"``."""
    scores: ScoreTable
    """The main part's scores."""
    variant_scores: Mapping[str, ScoreTable]
    """By the variant's name. A variant whose data sets were all skipped is absent."""

    @property
    def has_failures(self) -> bool:
        return any(scores.has_failures for scores in (self.scores, *self.variant_scores.values()))


def find_successful_result(scores: ScoreTable, dataset: str, spec: str) -> ResampleResult | None:
    """Return None if the classifier failed on ``dataset``, or did not run on it."""
    result = scores.by_dataset.get(dataset, {}).get(spec)
    return None if result is None or result.error else result


def get_fold_values(scores: ScoreTable, dataset: str, spec: str, metric: Metric) -> Array:
    """Return ``metric`` on each fold, or a single NaN without a successful result."""
    result = find_successful_result(scores, dataset, spec)
    return np.array([np.nan]) if result is None else result.get_values(metric)


def get_accuracies(scores: ScoreTable, dataset: str, spec: str) -> Array:
    """Return the accuracy on each fold, in percent."""
    return 100 * get_fold_values(scores, dataset, spec, ACCURACY)


def format_mean_and_std(values: Array, decimals: int = 2) -> str:
    """Format the mean and, for more than one value, the sample standard deviation.

    >>> format_mean_and_std(np.array([90.0, 92.0, 94.0]), decimals=1)
    '92.0 ± 2.0'
    """
    if np.isnan(values).any():
        return NO_VALUE
    mean = f"{values.mean():.{decimals}f}"
    return f"{mean} ± {values.std(ddof=1):.{decimals}f}" if len(values) > 1 else mean


def build_accuracy_table(scores: ScoreTable, caption: str) -> Table:
    """Build a table with one row per classifier and one column per data set."""
    datasets = scores.metadata.datasets
    rows = [
        [spec, *(format_mean_and_std(get_accuracies(scores, dataset, spec), 1) for dataset in datasets)]
        for spec in scores.metadata.classifiers
    ]
    note = f"Mean ± standard deviation over {scores.metadata.settings['splits']}."
    return Table(caption, ["Classifier", *datasets], rows, note, warning=build_group_warning(scores))
