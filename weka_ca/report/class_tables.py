"""Tables of precision, recall and F1 for each class. Nothing is bold, because they trade off."""

from collections.abc import Sequence

import numpy as np

from weka_ca.evaluation.predictions import ClassScores, ResamplePredictions
from weka_ca.report.formatting import format_decimal, quote_class, truncate_middle
from weka_ca.report.table import Table
from weka_ca.schema import Array

MAX_LISTED_CLASSES = 30
MAX_CLASS_NAME_LENGTH = 30
SCORE_HEADINGS = ("precision", "recall", "F1")
NOTE = "From each repeat's pooled predictions. A class that is never predicted has a precision of 0."


def build_class_tables(predictions: Sequence[ResamplePredictions], labels: Sequence[str]) -> list[Table]:
    """Build the tables of one data set, from each classifier's predictions and label."""
    task, positive_class = predictions[0].task, predictions[0].positive_class
    scores = [_compute_mean_class_scores(resample) for resample in predictions]
    tested_classes = np.flatnonzero(~np.isnan(scores[0].recall)).tolist()
    tables = []
    if positive_class is not None and tested_classes:
        others = [index for index in tested_classes if index != positive_class]
        indices = [positive_class, *others] if len(others) == 1 else [positive_class]
        names = [quote_class(task.classes[index], MAX_CLASS_NAME_LENGTH) for index in indices]
        header = ["Classifier", *(f"{name} {heading}" for name in names for heading in SCORE_HEADINGS)]
        rows = [
            [label, *(format_decimal(values[index]) for index in indices for values in class_scores)]
            for label, class_scores in zip(labels, scores, strict=True)
        ]
        note = f"The positive class is {names[0]}. {NOTE}"
        tables.append(Table(f"Precision, recall and F1 on {task.name}", header, rows, note))
    if len(tested_classes) > 2 or (positive_class is None and tested_classes):
        tables.append(_build_multiclass_table(predictions[0], labels, scores, tested_classes))
    return tables


def _build_multiclass_table(
    predictions: ResamplePredictions, labels: Sequence[str], scores: Sequence[ClassScores], classes: list[int]
) -> Table:
    task, note = predictions.task, f"Each cell is precision / recall. {NOTE}"
    if len(classes) > MAX_LISTED_CLASSES:
        note += f" Of {len(classes):,} classes, these have the lowest recall for {labels[0]}."
        classes = sorted(classes, key=lambda index: scores[0].recall[index])[:MAX_LISTED_CLASSES]
    row_counts = np.bincount(task.labels)
    rows = [
        [
            truncate_middle(task.classes[index], MAX_CLASS_NAME_LENGTH),
            f"{row_counts[index]:,}",
            *(f"{precision[index]:.3f} / {recall[index]:.3f}" for precision, recall, _ in scores),
        ]
        for index in classes
    ]
    header = ["Class", f"{task.row_noun.capitalize()}s", *labels]
    return Table(f"Precision and recall of each class on {task.name}", header, rows, note)


def _compute_mean_class_scores(predictions: ResamplePredictions) -> ClassScores:
    """Average over the repeats that test each class."""
    scores: Array = np.array([pooled.class_scores for pooled in predictions.iterate_pooled_repeats()])
    repeat_counts = np.count_nonzero(~np.isnan(scores), axis=0)
    return ClassScores(*np.nansum(scores, axis=0) / np.where(repeat_counts, repeat_counts, np.nan))
