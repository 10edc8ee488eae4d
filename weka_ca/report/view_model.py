"""The report's content, in the structure that the HTML template and the table exports read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from weka_ca.evaluation.analysis import Analysis, DatasetRanking
from weka_ca.evaluation.metrics import TIME_METRICS, Metric, Visibility
from weka_ca.evaluation.scores import ComparisonMetadata
from weka_ca.formatting import format_count
from weka_ca.report import charts
from weka_ca.report.canvas import Canvas
from weka_ca.report.charts import SeriesStyle
from weka_ca.report.colours import assign_colours
from weka_ca.report.conclusions import build_conclusions, describe_overall_tests
from weka_ca.report.dataset_conclusions import build_dataset_conclusions
from weka_ca.report.formatting import format_list, make_full_labels, make_short_labels, truncate_text
from weka_ca.report.group_warning import build_group_warning
from weka_ca.report.leaderboard import build_leaderboard, compute_overall_means
from weka_ca.report.metric_conclusions import describe_undefined_scores
from weka_ca.report.metric_display import format_score_with_unit
from weka_ca.report.mistake_gallery import MistakeGallery, build_mistake_galleries
from weka_ca.report.overlap import build_overlap_tables
from weka_ca.report.prediction_view import PredictionView, build_prediction_view
from weka_ca.report.score_tables import build_dataset_table, build_metric_tables
from weka_ca.report.sections import Section
from weka_ca.report.selection import describe_selection_method
from weka_ca.report.significance_tables import build_t_test_table, build_wilcoxon_table
from weka_ca.report.table import Table

MAX_ERROR_LENGTH = 600
MAX_DATASETS_IN_TITLE = 3
# The axis of the overall time chart, where the data sets have different metrics.
MEAN_RANK = Metric(
    "mean_rank", lambda _: np.nan, "Mean rank", "mean rank", Visibility.LEADERBOARD, greater_is_better=False
)


@dataclass(frozen=True)
class DatasetView:
    """One data set's section. The defaults apply where no classifier is ranked."""

    name: str
    size_summary: str
    notes: tuple[str, ...]
    failures: list[tuple[str, str]]
    """The label and the error message of each failed classifier."""
    omissions: list[tuple[str, str]]
    """The label and the reason of each classifier that has no result, but did not fail."""
    headline: str
    conclusions: Sequence[str] = ()
    score_table: Table | None = None
    t_test_table: Table | None = None
    overlap_tables: Sequence[Table] = ()
    fold_chart: Canvas | None = None
    fold_caption: str = ""
    time_chart: Canvas | None = None
    time_caption: str = ""
    predictions: PredictionView | None = None

    @property
    def exported_tables(self) -> list[Table]:
        breakdown_tables = self.predictions.breakdown_tables if self.predictions else []
        class_tables = self.predictions.class_tables if self.predictions else []
        tables = (self.score_table, *class_tables, *self.overlap_tables, *breakdown_tables, self.t_test_table)
        return [table for table in tables if table]


@dataclass(frozen=True)
class OverallView:
    """The comparison of two or more classifiers across two or more data sets."""

    rank_diagram: Canvas
    rank_caption: str
    wilcoxon_table: Table | None
    time_chart: Canvas | None
    time_caption: str


@dataclass(frozen=True)
class ReportView:
    title: str
    subtitle: str
    conclusions: list[str]
    leaderboard: Table
    metric_tables: list[Table]
    """One per metric, starting with the ranking metric; empty for a single data set."""
    overall: OverallView | None
    sections: Sequence[Section]
    datasets: list[DatasetView]
    mistake_galleries: dict[str, MistakeGallery]
    """By the name of each image data set."""
    metadata: ComparisonMetadata
    colours: dict[str, str]
    """Each classifier's colour, by its short label and by its full label."""

    @property
    def exported_tables(self) -> Iterator[Table]:
        yield self.leaderboard
        yield from self.metric_tables
        if self.overall and self.overall.wilcoxon_table:
            yield self.overall.wilcoxon_table
        yield from (table for section in self.sections for table in section.tables)
        yield from (table for dataset in self.datasets for table in dataset.exported_tables)


def build_report_view(analysis: Analysis, sections: Sequence[Section]) -> ReportView:
    metadata, datasets = analysis.scores.metadata, list(analysis.by_dataset)
    labels, colours = make_short_labels(metadata.classifiers), assign_colours(metadata.classifiers)
    styles = {spec: SeriesStyle(labels[spec], colours[spec]) for spec in metadata.classifiers}
    title_datasets = format_count(len(datasets), "data set")
    if len(datasets) <= MAX_DATASETS_IN_TITLE:
        title_datasets = format_list([truncate_text(dataset, 40) for dataset in datasets])
    selection = describe_selection_method(analysis.scores)
    label_maps = (labels, make_full_labels(metadata.classifiers))
    title = f"{format_count(len(metadata.classifiers), 'classifier')} on {title_datasets}"
    return ReportView(
        title=f"{title} (incomplete)" if analysis.scores.is_interrupted else title,
        subtitle=" · ".join(filter(None, [metadata.settings.get("splits"), selection])),
        conclusions=build_conclusions(analysis),
        leaderboard=build_leaderboard(analysis, Visibility.LEADERBOARD),
        metric_tables=build_metric_tables(analysis, labels) if len(datasets) > 1 else [],
        overall=_build_overall_view(analysis, labels, styles),
        sections=sections,
        datasets=[_build_dataset_view(analysis, dataset, labels, styles) for dataset in datasets],
        mistake_galleries=build_mistake_galleries(analysis, labels),
        metadata=metadata,
        colours={label_map[spec]: colour for label_map in label_maps for spec, colour in colours.items()},
    )


def _build_overall_view(
    analysis: Analysis, labels: dict[str, str], styles: dict[str, SeriesStyle]
) -> OverallView | None:
    overall, metric = analysis.overall, analysis.overall.metric
    if min(overall.mean_scores.shape) < 2:
        return None
    ranked_styles = [styles[spec] for spec in overall.classifiers]
    means = compute_overall_means(analysis, metric) if metric else overall.mean_ranks.tolist()
    seconds = np.sum([compute_overall_means(analysis, time_metric) for time_metric in TIME_METRICS], axis=0)
    nouns = " or ".join(dict.fromkeys(metric.noun for metric in overall.metrics))
    bar_caption = "This shows the ranks only, and no result of a test."
    if overall.has_power:
        bar_caption = "A bar joins classifiers that the tests could not distinguish; they need not be equal."
    return OverallView(
        rank_diagram=charts.draw_critical_difference(
            ranked_styles, nouns, overall.mean_ranks, overall.cliques
        ),
        rank_caption=" ".join([bar_caption, *describe_overall_tests(overall, labels)]),
        wilcoxon_table=build_wilcoxon_table(overall, labels) if overall.pairs else None,
        time_chart=charts.draw_score_against_time(ranked_styles, metric or MEAN_RANK, means, seconds),
        time_caption=f"Means over the data sets. {_describe_time_chart(metric or MEAN_RANK)}",
    )


def _build_dataset_view(
    analysis: Analysis, dataset: str, labels: dict[str, str], styles: dict[str, SeriesStyle]
) -> DatasetView:
    ranking, metadata = analysis.by_dataset[dataset], analysis.scores.metadata
    failures = [
        (labels[result.classifier], truncate_text(result.error or "", MAX_ERROR_LENGTH))
        for result in ranking.failed
    ]
    omissions = [(labels[spec], reason) for spec, reason in analysis.scores.omitted.get(dataset, {}).items()]
    headline = "all failed" if failures and not omissions else "no result"
    view = DatasetView(
        dataset, _summarise_size(ranking), metadata.notes.get(dataset, ()), failures, omissions, headline
    )
    if not (results := ranking.successful):
        return view
    view = replace(
        view,
        headline=f"{ranking.metric.noun} is undefined",
        conclusions=list(describe_undefined_scores(ranking, labels)),
        score_table=build_dataset_table(ranking, labels, build_group_warning(analysis.scores, [dataset])),
        predictions=build_prediction_view(ranking, [styles[result.classifier] for result in results]),
    )
    if not ranking.ranked:
        return view
    metric, ranked_styles = ranking.metric, [styles[result.classifier] for result in ranking.ranked]
    best_labels = format_list([labels[spec] for spec in ranking.best_classifiers], 2)
    means = [result.compute_mean(metric) for result in ranking.ranked]
    values = [result.get_defined_values(metric) for result in ranking.ranked]
    seconds = np.array([sum(map(result.compute_mean, TIME_METRICS)) for result in ranking.ranked])
    sample_noun = "pooled repeat" if ranking.is_pooled else "test fold"
    return replace(
        view,
        headline=f"{best_labels}: {metric.noun} {format_score_with_unit(metric, means[0])}",
        conclusions=[*build_dataset_conclusions(ranking, labels, metadata.settings), *view.conclusions],
        t_test_table=build_t_test_table(ranking, labels) if ranking.pairs else None,
        overlap_tables=build_overlap_tables(ranking, labels),
        fold_chart=charts.draw_fold_distributions(ranked_styles, metric, values, sample_noun),
        fold_caption=_describe_fold_chart(sample_noun, len(values[0])),
        time_chart=charts.draw_score_against_time(ranked_styles, metric, means, seconds),
        time_caption=_describe_time_chart(metric),
    )


def _describe_fold_chart(sample_noun: str, sample_count: int) -> str:
    if sample_count == 1:
        return f"There is one {sample_noun}, so no spread can be shown."
    return (
        f"The line spans the {sample_noun}s, the band covers their interquartile range, and the black mark "
        "is their mean."
    )


def _describe_time_chart(metric: Metric) -> str:
    return (
        f"{'Up' if metric.greater_is_better else 'Down'} and to the left is better. Time is on a logarithmic "
        "scale, and depends on the machine and its load."
    )


def _summarise_size(ranking: DatasetRanking) -> str:
    counts = []
    results = (*ranking.successful, *ranking.failed)
    if results and (predictions := results[0].predictions):
        task = predictions.task
        counts.append(format_count(len(task), task.row_noun))
        if task.groups is not None:
            counts.append(format_count(len(set(task.groups.tolist())), task.group_noun))
        if task.attributes:
            counts.append(format_count(len(task.attributes), "attribute"))
        counts.append(format_count(len(np.unique(task.labels)), "class", "classes"))
    if ranking.ranked:
        counts.append(format_count(len(ranking.ranked[0].fold_scores), "test fold"))
    return " · ".join(counts)
