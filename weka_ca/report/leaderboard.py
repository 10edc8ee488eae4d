"""The leaderboard: one row per classifier, for the report, the terminal and MLflow."""

import numpy as np

from weka_ca.evaluation.analysis import Analysis, DatasetRanking
from weka_ca.evaluation.metrics import Metric, Visibility
from weka_ca.evaluation.omissions import SKIPPED_PREFIX
from weka_ca.evaluation.scores import ScoreTable
from weka_ca.formatting import format_count
from weka_ca.report.formatting import NO_VALUE, format_decimal, make_full_labels
from weka_ca.report.group_warning import build_group_warning
from weka_ca.report.metric_display import (
    describe_metrics,
    find_best_cells,
    format_score,
    is_best_misleading,
    select_metrics,
)
from weka_ca.report.table import Table


def build_leaderboard(analysis: Analysis, min_visibility: Visibility = Visibility.TERMINAL) -> Table:
    """List the classifiers, best first. Those without a score on every data set come last, unranked."""
    overall, scores = analysis.overall, analysis.scores
    labels = make_full_labels(scores.metadata.classifiers)
    rankings = [analysis.by_dataset[dataset] for dataset in overall.datasets]
    # Every column is one metric on all data sets, so with different ranking metrics none comes first.
    ranking_metrics = (
        [overall.metric] if overall.metric else [] if rankings else scores.metadata.ranking_metrics
    )
    means = {}
    for metric in select_metrics(ranking_metrics, min_visibility):
        values = compute_overall_means(analysis, metric)
        if metric in ranking_metrics or not np.isnan(values).all():
            means[metric] = values
    has_mean_rank = len(overall.datasets) > 1
    header = ["#", "Classifier", *["Mean rank"] * has_mean_rank, *(metric.heading for metric in means)]
    rows = []
    for index, (spec, mean_rank) in enumerate(zip(overall.classifiers, overall.mean_ranks, strict=True)):
        rank = 1 + np.count_nonzero(overall.mean_ranks < mean_rank)
        cells = [format_score(metric, values[index]) for metric, values in means.items()]
        rows.append([str(rank), labels[spec], *[format_decimal(mean_rank, 2)] * has_mean_rank, *cells])
    for spec in scores.metadata.classifiers:
        if spec not in overall.classifiers:
            rows.append(
                [NO_VALUE, labels[spec], _get_status(analysis, spec), *[NO_VALUE] * (len(header) - 3)]
            )
    note = "Means over the test folds."
    if has_mean_rank:
        nouns = " or ".join(dict.fromkeys(metric.noun for metric in overall.metrics))
        criterion = nouns if overall.metric else f"each data set's metric ({nouns})"
        note = (
            f"Means over {format_count(len(overall.datasets), 'data set')}, each counting equally. "
            f"The order is by mean rank in {criterion}, where 1 is best."
        )
    elif overall.metric:
        note += f" The order is by {overall.metric.noun}."
    columns = (
        (metric, [] if any(is_best_misleading(metric, ranking) for ranking in rankings) else values)
        for metric, values in means.items()
    )
    bold = find_best_cells(columns, first_column_index=len(header) - len(means))
    note = " ".join([note, *describe_metrics([*means], rankings)])
    return Table("Leaderboard", header, rows, note, bold, build_group_warning(scores))


def list_statuses(scores: ScoreTable, ranking: DatasetRanking) -> dict[str, str]:
    """Return a table cell for each classifier that failed or was omitted on a data set."""
    omitted = {
        spec: "skipped" if reason.startswith(SKIPPED_PREFIX) else "unfinished"
        for spec, reason in scores.omitted.get(ranking.dataset, {}).items()
    }
    return omitted | {result.classifier: "failed" for result in ranking.failed}


def _get_status(analysis: Analysis, spec: str) -> str:
    """Say why a classifier has no overall rank."""
    rankings = analysis.by_dataset.values()
    statuses = [list_statuses(analysis.scores, ranking).get(spec) for ranking in rankings]
    if "failed" in statuses:
        return "failed"
    is_unscored = any(result.classifier == spec for ranking in rankings for result in ranking.unscored)
    return next(filter(None, statuses), "undefined" if is_unscored else "not run")


def compute_overall_means(analysis: Analysis, metric: Metric) -> list[float]:
    """Return the mean over data sets for each of ``analysis.overall.classifiers``."""
    classifiers, results = analysis.overall.classifiers, analysis.scores.by_dataset
    dataset_means = (
        [results[dataset][spec].compute_mean(metric) for spec in classifiers]
        for dataset in analysis.overall.datasets
    )
    # Skip a data set only if no classifier has the metric there, so that all means cover the same data sets.
    defined_means = [means for means in dataset_means if not np.isnan(means).all()]
    return np.mean(defined_means, axis=0).tolist() if defined_means else [np.nan] * len(classifiers)
