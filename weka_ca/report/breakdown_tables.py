"""Tables of pooled accuracy by group, such as a patient, and by facet, such as a magnification."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from weka_ca.evaluation.analysis import DatasetRanking
from weka_ca.evaluation.breakdown import compute_pooled_accuracies, encode_column
from weka_ca.evaluation.metrics import ACCURACY, BALANCED_ACCURACY
from weka_ca.evaluation.predictions import ResamplePredictions
from weka_ca.report.formatting import truncate_text
from weka_ca.report.metric_display import find_best_cells, format_score, is_best_misleading
from weka_ca.report.table import Table
from weka_ca.schema import Array

MAX_FACET_VALUES = 12
MAX_FACET_VALUE_LENGTH = 24
POOLING_NOTE = "In percent, with the test folds pooled."
BALANCED_SUFFIX = ", balanced"


def build_breakdown_tables(
    predictions: Sequence[ResamplePredictions], labels: Sequence[str], ranking: DatasetRanking
) -> list[Table]:
    """Build the tables of one data set, with a row per label. Without groups or facets there are none."""
    task = predictions[0].task
    group_codes = (
        encode_column(task.groups).codes if task.groups is not None and task.has_named_groups else None
    )
    tables = [] if group_codes is None else [_build_group_table(predictions, labels, ranking, group_codes)]
    for facet in task.facets:
        tables += _build_facet_tables(predictions, labels, ranking, group_codes, facet)
    return tables


def _build_group_table(
    predictions: Sequence[ResamplePredictions],
    labels: Sequence[str],
    ranking: DatasetRanking,
    group_codes: Array,
) -> Table:
    task = predictions[0].task
    row_noun, group_noun = task.row_noun, task.group_noun
    headings = (
        f"By {row_noun}",
        f"By {row_noun}{BALANCED_SUFFIX}",
        f"By {group_noun}",
        "By vote",
        f"By vote{BALANCED_SUFFIX}",
    )
    accuracies = [compute_pooled_accuracies(resample, group_codes) for resample in predictions]
    columns = {
        heading: values
        for heading, *values in zip(headings, *accuracies, strict=True)
        if not np.isnan(values[0])
    }
    note = (
        f"{POOLING_NOTE} Balanced weighs the classes equally. By {group_noun} is the mean over "
        f"{group_noun}s of the fraction of their {row_noun}s that is classified correctly."
    )
    if "By vote" in columns:
        note += f" By vote gives each {group_noun} the class with the highest summed probability."
    caption = f"Accuracy on {task.name} by {row_noun} and by {group_noun}"
    return _build_accuracy_table(caption, labels, columns, note, ranking)


def _build_facet_tables(
    predictions: Sequence[ResamplePredictions],
    labels: Sequence[str],
    ranking: DatasetRanking,
    group_codes: Array | None,
    facet: str,
) -> Iterator[Table]:
    task = predictions[0].task
    names, codes = encode_column(task.facets[facet])
    row_counts = np.bincount(codes)
    frequent_codes = np.argsort(-row_counts, kind="stable")[:MAX_FACET_VALUES]
    by_row, by_group = {}, {}
    for code in sorted(frequent_codes, key=lambda code: _make_natural_sort_key(names[code])):
        heading = f"{truncate_text(names[code], MAX_FACET_VALUE_LENGTH) or 'unknown'} ({row_counts[code]:,})"
        row_mask = codes == code
        accuracies = [compute_pooled_accuracies(resample, group_codes, row_mask) for resample in predictions]
        by_row[heading] = [accuracy.by_row for accuracy in accuracies]
        by_group[heading] = [accuracy.by_group for accuracy in accuracies]
    note = f"{POOLING_NOTE} The number of {task.row_noun}s is in brackets."
    if len(row_counts) > len(frequent_codes):
        note += f" These are the {len(frequent_codes)} most frequent of {len(row_counts):,} values."
    caption = f"Accuracy on {task.name} by {facet}"
    yield _build_accuracy_table(f"{caption}, by {task.row_noun}", labels, by_row, note, ranking)
    if group_codes is not None:
        yield _build_accuracy_table(f"{caption}, by {task.group_noun}", labels, by_group, note, ranking)


def _build_accuracy_table(
    caption: str,
    labels: Sequence[str],
    columns: Mapping[str, Sequence[float]],
    note: str,
    ranking: DatasetRanking,
) -> Table:
    rows = [
        [label, *(format_score(ACCURACY, value) for value in values)]
        for label, *values in zip(labels, *columns.values(), strict=True)
    ]
    metrics = (BALANCED_ACCURACY if heading.endswith(BALANCED_SUFFIX) else ACCURACY for heading in columns)
    candidates = (
        (metric, [] if is_best_misleading(metric, ranking) else values)
        for metric, values in zip(metrics, columns.values(), strict=True)
    )
    if is_best_misleading(ACCURACY, ranking):
        note += " A dominant class inflates accuracy that is not balanced."
    bold = find_best_cells(candidates, first_column_index=1)
    return Table(caption, ["Classifier", *columns], rows, note, bold)


def _make_natural_sort_key(text: str) -> str:
    """Zero-pad numbers, so that 40X sorts before 100X."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text)
