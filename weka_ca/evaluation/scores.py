"""The score table: the one structure that statistics, the report and tracking read."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from weka_ca.evaluation.metric_choice import MetricChoice
from weka_ca.evaluation.metrics import METRICS, TIME_METRICS, Averaging, Metric, compute_metric
from weka_ca.evaluation.predictions import ResamplePredictions
from weka_ca.schema import Array

if TYPE_CHECKING:
    import pandas as pd

SPLIT_COLUMNS = ("repeat", "fold", "n_train", "n_test")
type FoldScores = dict[str, float]
"""A row of ``folds.csv``: ``SPLIT_COLUMNS``, then the metrics by name."""


@dataclass(frozen=True, eq=False)
class ResampleResult:
    """One classifier on one data set. Results without an error have the same folds in the same order."""

    dataset: str
    classifier: str
    fold_scores: list[FoldScores]
    error: str | None = None
    """Why a fold is missing. A mean over the other folds is not comparable, so the result is not ranked."""
    predictions: ResamplePredictions | None = None
    """None if the scores were imported from WEKA's Experimenter."""

    def get_values(self, metric: Metric) -> Array:
        """Return the metric on each fold, with NaN where it is undefined."""
        return np.array([scores.get(metric.name, np.nan) for scores in self.fold_scores], dtype=np.float64)

    def is_pooled(self, metric: Metric) -> bool:
        """Whether the metric is computed from each repeat's pooled predictions, and not for each fold."""
        if self.predictions is None or metric in TIME_METRICS:
            return False
        if metric.averaging is Averaging.ROWS:
            return self.predictions.has_unequal_folds
        if metric.is_always_pooled:
            return len(self.predictions.class_presence) < len(self.predictions.successful_records)
        return self.predictions.needs_pooling

    def get_defined_values(self, metric: Metric) -> Array:
        """Return the metric on each fold or, if it is pooled, on each repeat, without undefined values."""
        values = self._pooled_values[metric.name] if self.is_pooled(metric) else self.get_values(metric)
        return values[~np.isnan(values)]

    def compute_mean(self, metric: Metric) -> float:
        """Return the mean of ``get_defined_values``, or NaN."""
        values = self.get_defined_values(metric)
        return float(values.mean()) if len(values) else np.nan

    def compute_std(self, metric: Metric) -> float:
        """Return the sample standard deviation of those values, or NaN for fewer than two."""
        values = self.get_defined_values(metric)
        return float(values.std(ddof=1)) if len(values) > 1 else np.nan

    @cached_property
    def _pooled_values(self) -> dict[str, Array]:
        assert self.predictions is not None
        metrics = list(filter(self.is_pooled, METRICS))
        rows = [
            [compute_metric(metric, pooled) for metric in metrics]
            for pooled in self.predictions.iterate_pooled_repeats()
        ]
        return {metric.name: values for metric, values in zip(metrics, np.array(rows).T, strict=True)}


@dataclass(frozen=True)
class ComparisonMetadata:
    """Everything about a comparison that is known before its first fold runs."""

    datasets: tuple[str, ...]
    classifiers: tuple[str, ...]
    """The label of each learner."""
    settings: dict[str, str] = field(default_factory=dict)
    """``splits`` (a description), ``seed`` and ``select``, where known."""
    command: str = ""
    """The command line that reproduces the comparison."""
    versions: dict[str, str] = field(default_factory=dict)
    notes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Messages for the user about each data set and its splits."""
    metric_choice: MetricChoice = field(default_factory=MetricChoice)
    """The metric by which classifiers are ranked and tested on each data set."""
    has_test_set: bool = False
    """Whether the test rows were supplied with ``--test``."""

    @property
    def ranking_metrics(self) -> tuple[Metric, ...]:
        """The distinct metrics of the data sets."""
        return tuple(dict.fromkeys(map(self.metric_choice.get_metric, self.datasets)))


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """The fold scores of a whole comparison."""

    metadata: ComparisonMetadata
    results: tuple[ResampleResult, ...]
    """Ordered by data set, then by classifier."""
    test_set_ids: dict[str, list[int]] = field(default_factory=dict)
    """An identifier of each fold's test set, for the data sets where repeated test sets add no evidence."""
    omitted: dict[str, dict[str, str]] = field(default_factory=dict)
    """By data set, then by classifier: why it has no result, although it did not fail."""
    is_interrupted: bool = False
    """Whether the comparison was stopped, so that the table has only the results that had completed."""

    @property
    def has_failures(self) -> bool:
        return any(result.error for result in self.results)

    @cached_property
    def by_dataset(self) -> dict[str, dict[str, ResampleResult]]:
        """The results by data set, then by classifier."""
        by_dataset: dict[str, dict[str, ResampleResult]] = {}
        for result in self.results:
            by_dataset.setdefault(result.dataset, {})[result.classifier] = result
        return by_dataset

    def to_dataframe(self) -> pd.DataFrame:
        """Return the content of ``folds.csv``."""
        import pandas as pd

        return pd.DataFrame(
            {"dataset": result.dataset, "classifier": result.classifier, **scores}
            for result in self.results
            for scores in result.fold_scores
        )
