"""What feature selection did in each fold: ``selection.csv``, a summary and a chart."""

from collections import Counter
from collections.abc import Iterable, Sequence

from weka_ca.evaluation.predictions import ResamplePredictions
from weka_ca.evaluation.records import FoldRecord
from weka_ca.evaluation.scores import ScoreTable
from weka_ca.formatting import format_count, format_truncated_list
from weka_ca.learners.subset_rejection import SubsetRejection
from weka_ca.report import charts
from weka_ca.report.canvas import Canvas

MAX_CHARTED_ATTRIBUTES = 25
SELECTION_COLUMNS = ("dataset", "repeat", "fold", "attribute", "used")
_MAX_LISTED_DATASETS = 6
_METHOD_PHRASES = {
    "auto": "CFS in each fold, unless it loses signal",
    "cfs": "CFS in each fold",
    "both": "with and without CFS in each fold",
}


def build_selection_rows(records: Sequence[FoldRecord]) -> list[tuple[object, ...]]:
    """Return the rows of ``selection.csv``."""
    return [
        (record.dataset, record.repeat, record.fold, name, "false" if record.subset_rejection else "true")
        for record in _list_selection_records(records)
        for name in record.selected or ()
    ]


def describe_selection_method(scores: ScoreTable) -> str | None:
    """Return a phrase for the report's subtitle."""
    return _METHOD_PHRASES.get(scores.metadata.settings.get("select", ""))


def describe_selection_usage(scores: ScoreTable) -> list[str]:
    """Return the conclusions that state how often CFS's subset was used."""
    records = _list_selection_records(
        record for result in scores.results if result.predictions for record in result.predictions.records
    )
    if scores.metadata.settings.get("select") != "auto" or not records:
        return []

    def format_datasets(rejection: SubsetRejection | None) -> str:
        counts = Counter(record.dataset for record in records if record.subset_rejection is rejection)
        if not counts or len(scores.metadata.datasets) == 1:
            return ""
        items = [f"{dataset}: {count}" for dataset, count in counts.items()]
        return f" ({format_truncated_list(items, _MAX_LISTED_DATASETS)})"

    fold_counts = Counter(record.subset_rejection for record in records)
    total = format_count(len(records), "training fold")
    sentences = [f"CFS's subset was used in {fold_counts[None]} of {total}{format_datasets(None)}."]
    sentences += [
        f"All attributes were used in {format_count(fold_counts[rejection], 'fold')}"
        f"{format_datasets(rejection)}, because {rejection.reason}."
        for rejection in SubsetRejection
        if fold_counts[rejection]
    ]
    return [" ".join(sentences)]


def build_selection_chart(predictions: Sequence[ResamplePredictions]) -> tuple[Canvas | None, str]:
    """Return the chart and its caption."""
    records = _list_selection_records(record for resample in predictions for record in resample.records)
    selection_counts = Counter(name for record in records for name in record.selected or ())
    if not selection_counts:
        return None, ""
    fold_count, attributes = len(records), predictions[0].task.attributes
    caption = f"Out of {format_count(fold_count, 'training fold')}."
    if rejected_count := sum(record.subset_rejection is not None for record in records):
        caption += f" In {rejected_count} of them, the classifiers got all attributes instead."
    if (omitted_count := len(selection_counts) - MAX_CHARTED_ATTRIBUTES) > 0:
        omitted = format_count(omitted_count, "attribute")
        caption += f" Not drawn: {omitted} selected no more often than the last."
    if unselected_count := sum(attribute.name not in selection_counts for attribute in attributes):
        caption += f" Never selected: {format_count(unselected_count, 'attribute')}."
    chart = charts.draw_selection_counts(selection_counts.most_common(MAX_CHARTED_ATTRIBUTES), fold_count)
    return chart, caption


def _list_selection_records(records: Iterable[FoldRecord]) -> list[FoldRecord]:
    """Return one record for each split with feature selection, which all of a split's learners share."""
    by_split = {
        (record.dataset, record.repeat, record.fold): record for record in records if record.has_selection
    }
    return list(by_split.values())
