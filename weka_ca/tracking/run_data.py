"""The params, metrics, tags and artifacts of a comparison's runs, as plain data."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from weka_ca.evaluation.metrics import DEFAULT_METRIC, METRICS, Metric
from weka_ca.evaluation.predictions import ResamplePredictions
from weka_ca.evaluation.scores import ComparisonMetadata, ResampleResult
from weka_ca.report.colours import assign_colours
from weka_ca.report.formatting import make_short_labels
from weka_ca.report.result_files import render_confusion_csv
from weka_ca.tracking.selection_data import build_selection_artifacts, compute_selection_metrics

FOLD_PREFIX = "fold/"
RANKING_SCORE = "ranking_score"
"""The mean of the data set's ranking metric, which the tag ``RANKING_METRIC_TAG`` names."""
RANKING_METRIC_TAG = "ranking_metric"
POSITIVE_CLASS_TAG = "positive_class"


class MetricPoint(NamedTuple):
    key: str
    value: float
    step: int


@dataclass(frozen=True)
class ChildRunData:
    """One classifier on one data set."""

    dataset: str
    classifier: str
    run_name: str
    error: str | None
    params: dict[str, str]
    metrics: list[MetricPoint]
    tags: dict[str, str]
    artifacts: dict[str, str]
    """Text by file name."""
    data_digest: str | None = None


def build_version_tags(versions: dict[str, str]) -> dict[str, str]:
    return {f"version.{name}": version for name, version in versions.items()}


def build_parent_tags(metadata: ComparisonMetadata) -> dict[str, str]:
    # Tags and not params, because resuming can change them.
    return build_version_tags(metadata.versions) | {
        "command": metadata.command,
        "datasets": "; ".join(metadata.datasets),
        "classifiers": "; ".join(metadata.classifiers),
        RANKING_METRIC_TAG: "; ".join(dict.fromkeys(metric.name for metric in metadata.ranking_metrics)),
    }


def build_child_run_data(result: ResampleResult, metadata: ComparisonMetadata) -> ChildRunData:
    # MLflow's table shows only about 22 characters of a run name.
    label = make_short_labels(metadata.classifiers)[result.classifier]
    colour = assign_colours(metadata.classifiers)[result.classifier]
    choice = metadata.metric_choice.get_choice(result.dataset)
    # Tags and not params, because resuming can change them.
    metric_tags = {RANKING_METRIC_TAG: choice.metric.name, POSITIVE_CLASS_TAG: choice.positive_label or ""}
    data = ChildRunData(
        result.dataset,
        result.classifier,
        run_name=f"{label} · {result.dataset}",
        error=result.error,
        params={"dataset": result.dataset, "classifier": result.classifier, **metadata.settings},
        metrics=[point for point in _list_metric_points(result, choice.metric) if math.isfinite(point.value)],
        tags=build_version_tags(metadata.versions) | metric_tags | {"mlflow.runColor": colour},
        artifacts={},
    )
    if result.predictions is None:
        return data
    task = result.predictions.task
    task_params = {"rows": str(len(task)), "classes": str(len(task.classes)), "data_sha256": task.digest}
    artifacts = _build_artifacts(result.predictions)
    return replace(data, params=data.params | task_params, artifacts=artifacts, data_digest=task.digest)


def _list_metric_points(result: ResampleResult, ranking_metric: Metric) -> Iterator[MetricPoint]:
    # The means go first, because MLflow's compare view opens on a run's first metric.
    if not result.error:
        for metric in sorted(METRICS, key=lambda metric: metric.name != ranking_metric.name):
            yield MetricPoint(metric.name, result.compute_mean(metric), 0)
        yield MetricPoint(RANKING_SCORE, result.compute_mean(ranking_metric), 0)
        for metric in dict.fromkeys([ranking_metric, DEFAULT_METRIC]):
            yield MetricPoint(f"{metric.name}_std", result.compute_std(metric), 0)
    if result.predictions is not None and not result.error:
        selection_metrics = compute_selection_metrics(result.predictions)
        yield from (MetricPoint(key, value, 0) for key, value in selection_metrics.items())
    steps = list(range(1, len(result.fold_scores) + 1))
    if result.predictions is not None:  # A failed fold leaves its step unused, for a resumed run to fill.
        steps = [step for step, record in enumerate(result.predictions.records, 1) if record.error is None]
    for step, scores in zip(steps, result.fold_scores, strict=True):
        yield from (
            MetricPoint(FOLD_PREFIX + metric.name, scores.get(metric.name, math.nan), step)
            for metric in METRICS
        )


def _build_artifacts(predictions: ResamplePredictions) -> dict[str, str]:
    artifacts = {}
    if predictions.successful_records:
        artifacts["confusion_matrix.csv"] = render_confusion_csv(predictions)
    return artifacts | build_selection_artifacts(predictions)
