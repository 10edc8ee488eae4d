"""Scores on the test rows that training has not seen."""

import math

from weka_ca.data.leakage.detected_groups import MIN_REPORTED_REPEATS
from weka_ca.evaluation.analysis import Analysis, DatasetRanking
from weka_ca.evaluation.metrics import ACCURACY, Metric, Unit
from weka_ca.evaluation.overlap import Overlap, describe_seen_rows, measure_overlap, score_pooled_rows
from weka_ca.formatting import format_truncated_list
from weka_ca.report.metric_display import find_best_cells, format_score, format_score_with_unit, format_title
from weka_ca.report.table import Table

MIN_DESCRIBED_FRACTION = 0.05
"""From this fraction of seen test rows, a cross-validation's overlap is among the conclusions."""
MAX_DESCRIBED_DATASETS = 3
MAX_DESCRIBED_CLASSIFIERS = 3
"""For a cross-validation. For a supplied test set, every classifier is listed."""


def build_overlap_tables(ranking: DatasetRanking, labels: dict[str, str]) -> list[Table]:
    if (overlap := _find_reportable_overlap(ranking)) is None:
        return []
    metric, seen_count = _select_metric(ranking), overlap.seen_count
    subsets = {
        f"All ({overlap.test_count:,})": None,
        f"Unseen ({overlap.test_count - seen_count:,})": False,
        f"Seen ({seen_count:,})": True,
    }
    columns = [_score_classifiers(ranking, overlap, is_seen) for is_seen in subsets.values()]
    rows = [
        [labels[result.classifier], *(format_score(metric, score) for score in scores)]
        for result, *scores in zip(ranking.ranked, *columns, strict=True)
    ]
    unit = "In percent, with" if metric.unit is Unit.PERCENT else "With"
    return [
        Table(
            f"{format_title(metric)} on {ranking.dataset} without the overlap with training",
            ["Classifier", *subsets],
            rows,
            f"{_describe_count(ranking, overlap)}. {unit} each repeat's test folds pooled.",
            find_best_cells(((metric, scores) for scores in columns), first_column_index=1),
        )
    ]


def describe_overlap(analysis: Analysis, labels: dict[str, str]) -> list[str]:
    """Return a sentence for a supplied test set that overlaps training, or for the largest overlaps."""
    overlaps = [
        (overlap.seen_count / overlap.test_count, ranking, overlap)
        for ranking in analysis.by_dataset.values()
        if (overlap := _find_reportable_overlap(ranking))
    ]
    overlaps.sort(key=lambda entry: -entry[0])
    return [
        f"On {ranking.dataset}, {_describe_count(ranking, overlap)}. "
        f"{_describe_unseen_scores(ranking, overlap, labels)}"
        for fraction, ranking, overlap in overlaps[:MAX_DESCRIBED_DATASETS]
        if overlap.is_supplied or fraction >= MIN_DESCRIBED_FRACTION
    ]


def _find_reportable_overlap(ranking: DatasetRanking) -> Overlap | None:
    if not ranking.ranked or (predictions := ranking.ranked[0].predictions) is None:
        return None
    overlap = measure_overlap(predictions.task, predictions.successful_records)
    if overlap is None or not overlap.seen_count:
        return None
    is_informative = MIN_REPORTED_REPEATS <= overlap.seen_count < overlap.test_count
    return overlap if overlap.is_supplied or is_informative else None


def _select_metric(ranking: DatasetRanking) -> Metric:
    """A time does not depend on which rows are scored."""
    return ACCURACY if ranking.metric.unit is Unit.SECONDS else ranking.metric


def _score_classifiers(ranking: DatasetRanking, overlap: Overlap, is_seen: bool | None) -> list[float]:
    return [
        score_pooled_rows(result.predictions, overlap, _select_metric(ranking), is_seen=is_seen)
        if result.predictions
        else math.nan
        for result in ranking.ranked
    ]


def _describe_count(ranking: DatasetRanking, overlap: Overlap) -> str:
    predictions = ranking.ranked[0].predictions
    assert predictions is not None
    return describe_seen_rows(predictions.task, overlap.seen_count, overlap.test_count)


def _describe_unseen_scores(ranking: DatasetRanking, overlap: Overlap, labels: dict[str, str]) -> str:
    if not (unseen_count := overlap.test_count - overlap.seen_count):
        return "None is left to score without the overlap."
    metric = _select_metric(ranking)
    scored = [
        (score, labels[result.classifier])
        for result, score in zip(ranking.ranked, _score_classifiers(ranking, overlap, False), strict=True)
        if not math.isnan(score)
    ]
    scope = f"Without the overlap, on the other {unseen_count:,},"
    if not scored:
        return f"{scope} the {metric.noun} is undefined."
    scored.sort(key=lambda entry: -metric.sign * entry[0])
    texts = [f"{label} {format_score_with_unit(metric, score)}" for score, label in scored]
    max_count = len(texts) if overlap.is_supplied else MAX_DESCRIBED_CLASSIFIERS
    return f"{scope} the {metric.noun} is: {format_truncated_list(texts, max_count)}."
