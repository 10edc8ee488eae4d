"""Tables of mean scores: one metric across data sets, or all metrics on one data set."""

from collections.abc import Sequence

import numpy as np

from weka_ca.evaluation.analysis import Analysis, DatasetRanking
from weka_ca.evaluation.metrics import Metric, Unit, Visibility
from weka_ca.evaluation.scores import ResampleResult
from weka_ca.report.formatting import NO_VALUE, WORSE_MARKER, format_list
from weka_ca.report.group_warning import build_group_warning
from weka_ca.report.leaderboard import list_statuses
from weka_ca.report.metric_display import (
    describe_metrics,
    find_best_cells,
    find_best_indices,
    format_score,
    format_title,
    is_best_misleading,
    select_metrics,
)
from weka_ca.report.table import Table

FIGURE_SPACE = "\N{FIGURE SPACE}"  # As wide as a digit, so that padded numbers align.


def build_metric_tables(analysis: Analysis, labels: dict[str, str]) -> list[Table]:
    """Build tables of data sets by classifiers: the ranking scores, then each other main metric."""
    ranking_metrics = analysis.scores.metadata.ranking_metrics
    common_metrics = ranking_metrics if len(ranking_metrics) == 1 else ()
    other_metrics = [
        metric
        for metric in select_metrics(common_metrics, Visibility.SEPARATE_TABLE)[len(common_metrics) :]
        if any(len(result.get_defined_values(metric)) for result in analysis.scores.results)
    ]
    first_metric = common_metrics[0] if common_metrics else None
    return [_build_metric_table(analysis, metric, labels) for metric in (first_metric, *other_metrics)]


def _build_metric_table(analysis: Analysis, common_metric: Metric | None, labels: dict[str, str]) -> Table:
    """Without ``common_metric``, each row shows the ranking metric of its data set, and names it."""
    specs = list(dict.fromkeys([*analysis.overall.classifiers, *analysis.scores.metadata.classifiers]))
    rankings = list(analysis.by_dataset.values())
    key_header = ["Data set"] if common_metric else ["Data set", "Metric"]
    rows, bold = [], set()
    for row_index, ranking in enumerate(rankings):
        metric = common_metric or ranking.metric
        results = ranking.successful
        means = {result.classifier: result.compute_mean(metric) for result in results}
        cells = {spec: format_score(metric, mean) for spec, mean in means.items()}
        if metric == ranking.metric:
            cells |= {spec: f"{WORSE_MARKER} {cells[spec]}" for spec in _find_significantly_worse(ranking)}
        cells |= list_statuses(analysis.scores, ranking)
        keys = [ranking.dataset, metric.heading][: len(key_header)]
        rows.append([*keys, *(cells.get(spec, NO_VALUE) for spec in specs)])
        if not is_best_misleading(metric, ranking):
            best_indices = find_best_indices(metric, [means.get(spec, np.nan) for spec in specs])
            bold |= {(row_index, len(keys) + index) for index in best_indices}
    notes = ["Means over the test folds; the best is bold."]
    if any(cell.startswith(WORSE_MARKER) for row in rows for cell in row[len(key_header) :]):
        notes.append(_describe_worse_marker(common_metric))
    caption = "The ranking metric of each data set"
    if common_metric:
        unit = " in percent" if common_metric.unit is Unit.PERCENT else ""
        caption = f"{format_title(common_metric)}{unit}, by data set"
        notes += describe_metrics([common_metric], rankings)
    elif pooled_datasets := [ranking.dataset for ranking in rankings if ranking.is_pooled]:
        notes.append(f"On {format_list(pooled_datasets, 3)}, each repeat's folds are pooled.")
    header = [*key_header, *(labels[spec] for spec in specs)]
    return Table(
        caption, header, rows, " ".join(notes), frozenset(bold), build_group_warning(analysis.scores)
    )


def build_dataset_table(ranking: DatasetRanking, labels: dict[str, str], warning: str = "") -> Table:
    """Build the table of classifiers by metrics for a data set with at least one successful result."""
    results, means = ranking.successful, {}
    for metric in select_metrics([ranking.metric], Visibility.DATASET_TABLE):
        values = [result.compute_mean(metric) for result in results]
        if metric == ranking.metric:
            means[metric] = values
        elif not np.isnan(values).all():
            has_positive_class = ranking.choice.positive_label is not None
            means[metric if has_positive_class else metric.weighted_variant or metric] = values
    worse_specs = _find_significantly_worse(ranking)
    ranking_cells = _format_means_with_std(results, ranking.metric)
    rows = [
        [
            labels[result.classifier],
            (f"{WORSE_MARKER} " if result.classifier in worse_specs else "") + ranking_cells[index],
            *(format_score(metric, means[metric][index]) for metric in means if metric != ranking.metric),
        ]
        for index, result in enumerate(results)
    ]
    notes = ["Means over the test folds."] if len(results[0].fold_scores) > 1 else []
    if len(results[0].get_defined_values(ranking.metric)) > 1:
        notes.append(f"± is the standard deviation over the {'repeats' if ranking.is_pooled else 'folds'}.")
    if worse_specs:
        notes.append(_describe_worse_marker(ranking.metric))
    notes += describe_metrics([*means], [ranking])
    header = ["Classifier", *(metric.heading for metric in means)]
    columns = ((metric, [] if is_best_misleading(metric, ranking) else means[metric]) for metric in means)
    bold = find_best_cells(columns, first_column_index=1)
    return Table(f"Scores on {ranking.dataset}", header, rows, " ".join(notes), bold, warning)


def _format_means_with_std(results: Sequence[ResampleResult], metric: Metric) -> list[str]:
    std_texts = [format_score(metric, result.compute_std(metric)) for result in results]
    width = max(map(len, std_texts))
    return [
        format_score(metric, result.compute_mean(metric))
        + ("" if std_text == NO_VALUE else f" ± {std_text.rjust(width, FIGURE_SPACE)}")
        for result, std_text in zip(results, std_texts, strict=True)
    ]


def _find_significantly_worse(ranking: DatasetRanking) -> set[str]:
    return {spec for spec, test in ranking.tests_against_best.items() if test.is_significant}


def _describe_worse_marker(metric: Metric | None) -> str:
    score = "score significantly worse than the best"
    if metric:
        relation = "below the highest" if metric.greater_is_better else "above the lowest"
        score = f"mean {metric.noun} significantly {relation}"
    return (
        f"{WORSE_MARKER} marks a {score} (corrected resampled t-test, with Holm's correction over all pairs, "
        "at 5%); its absence does not show that a classifier is as good."
    )
