"""Displaying a metric according to its registry entry: its unit, its direction and its visibility."""

import math
from collections.abc import Callable, Iterable, Sequence

from weka_ca.evaluation.analysis import DatasetRanking
from weka_ca.evaluation.metrics import METRICS, Metric, Unit, Visibility
from weka_ca.report.formatting import format_decimal, format_list, format_percent, format_seconds

_FORMATTERS: dict[Unit, Callable[[float], str]] = {
    Unit.PERCENT: format_percent,
    Unit.NUMBER: format_decimal,
    Unit.SECONDS: format_seconds,
}


def select_metrics(ranking_metrics: Sequence[Metric], min_visibility: Visibility) -> list[Metric]:
    """Return ``ranking_metrics``, then the other metrics of at least ``min_visibility``, the times last."""
    ranking_names = {metric.name for metric in ranking_metrics}
    visible = (metric for metric in METRICS if metric.visibility >= min_visibility)
    others = (metric for metric in visible if metric.name not in ranking_names)
    return [*ranking_metrics, *sorted(others, key=lambda metric: metric.unit is Unit.SECONDS)]


def is_best_misleading(metric: Metric, ranking: DatasetRanking) -> bool:
    """Whether the best value must not be bold, because ignoring the rare classes can achieve it."""
    return metric.favours_majority and ranking.choice.is_imbalanced and metric != ranking.metric


def describe_metrics(metrics: Sequence[Metric], rankings: Sequence[DatasetRanking]) -> list[str]:
    """Return the sentences to put below a table that shows ``metrics`` on the data sets of ``rankings``."""
    pooled = [
        (metric.noun, ranking.dataset)
        for metric in metrics
        for ranking in rankings
        if any(result.is_pooled(metric) for result in ranking.ranked[:1])
    ]
    sentences = []
    if pooled:
        nouns, datasets = (list(dict.fromkeys(column)) for column in zip(*pooled, strict=True))
        scope = f"On {format_list(datasets, 3)}, each" if len(rankings) > 1 else "Each"
        sentences.append(f"{scope} repeat's folds are pooled for {format_list(nouns)}.")
    if misleading := [
        metric.noun for metric in metrics if any(is_best_misleading(metric, ranking) for ranking in rankings)
    ]:
        sentences.append(f"A dominant class inflates {format_list(misleading)}.")
    return [*sentences, *dict.fromkeys(metric.note for metric in metrics if metric.note)]


def format_score(metric: Metric, value: float) -> str:
    """Format a value for a table cell, whose heading gives the unit."""
    return _FORMATTERS[metric.unit](value)


def format_score_with_unit(metric: Metric, value: float) -> str:
    """Format a value for a sentence."""
    return format_score(metric, value) + ("%" if metric.unit is Unit.PERCENT else "")


def format_title(metric: Metric) -> str:
    """Return the noun with an initial capital. ``str.capitalize`` would lower-case acronyms."""
    return metric.noun[0].upper() + metric.noun[1:]


def get_superlative(metric: Metric) -> str:
    return "highest" if metric.greater_is_better else "lowest"


def get_comparative(metric: Metric) -> str:
    return "higher" if metric.greater_is_better else "lower"


def find_best_indices(metric: Metric, values: Sequence[float]) -> list[int]:
    """Return the indices of the values that format like the best, or none if all format alike."""
    defined_values = [value for value in values if not math.isnan(value)]
    if len({format_score(metric, value) for value in defined_values}) < 2:
        return []
    best_text = format_score(metric, max(defined_values, key=lambda value: metric.sign * value))
    return [index for index, value in enumerate(values) if format_score(metric, value) == best_text]


def find_best_cells(
    columns: Iterable[tuple[Metric, Sequence[float]]], first_column_index: int
) -> frozenset[tuple[int, int]]:
    """Return the row index and column index of the best values in consecutive columns."""
    return frozenset(
        (row_index, column_index)
        for column_index, (metric, values) in enumerate(columns, first_column_index)
        for row_index in find_best_indices(metric, values)
    )
