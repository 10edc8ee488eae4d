"""Accuracy by group, such as a patient, and by facet, such as a magnification. Test folds are pooled."""

from typing import NamedTuple

import numpy as np

from weka_ca.evaluation.predictions import ClassTotals, FoldPredictions, ResamplePredictions
from weka_ca.evaluation.records import compute_predicted_classes
from weka_ca.schema import Array


class EncodedColumn(NamedTuple):
    names: list[str]
    """The distinct values, in order of first appearance."""
    codes: Array
    """Each row's index into ``names``."""


class PooledAccuracies(NamedTuple):
    """Fractions from 0 to 1, or NaN where no row is scored."""

    by_row: float = np.nan
    balanced_by_row: float = np.nan
    by_group: float = np.nan
    """The mean over groups of their accuracy: BreaKHis's patient score."""
    by_vote: float = np.nan
    """The fraction of groups whose summed probabilities predict their class; NaN if a group mixes classes."""
    balanced_by_vote: float = np.nan


def encode_column(texts: Array) -> EncodedColumn:
    code_by_text: dict[str, int] = {}  # Sorting text, as np.unique does, is several times slower.
    codes = np.array([code_by_text.setdefault(text, len(code_by_text)) for text in texts.tolist()])
    return EncodedColumn([str(name) for name in code_by_text], codes)


def compute_pooled_accuracies(
    predictions: ResamplePredictions, group_codes: Array | None, row_mask: Array | None = None
) -> PooledAccuracies:
    """Score the test rows where ``row_mask`` is true. Both arrays have one entry per row of the task."""
    task = predictions.task
    is_scored = task.row_weights > 0 if row_mask is None else row_mask & (task.row_weights > 0)
    row_counts, vote_counts = _PooledCounts(len(task.classes)), _PooledCounts(len(task.classes))
    group_accuracies, can_vote = [], True
    for record in predictions.successful_records:
        assert record.probabilities is not None
        if not len(indices := np.flatnonzero(is_scored[record.test])):
            continue
        rows = record.test[indices]
        fold = FoldPredictions(
            task.labels[rows],
            record.predicted[indices],
            record.probabilities[indices],
            task.row_weights[rows],
        )
        row_counts.add_fold(fold)
        if group_codes is not None:
            accuracies, votes, has_single_class_groups = _score_groups(fold, group_codes[rows])
            group_accuracies.append(accuracies)
            vote_counts.add_fold(votes)
            can_vote &= has_single_class_groups
    if not row_counts.class_weights.any():
        return PooledAccuracies()
    by_row = row_counts.compute_accuracies()
    if not group_accuracies:
        return PooledAccuracies(*by_row)
    by_vote = vote_counts.compute_accuracies() if can_vote else (np.nan, np.nan)
    return PooledAccuracies(*by_row, float(np.concatenate(group_accuracies).mean()), *by_vote)


def _score_groups(fold: FoldPredictions, group_codes: Array) -> tuple[Array, FoldPredictions, bool]:
    """Return each group's accuracy, the groups' votes as predictions, and whether no group mixes classes."""
    order = np.argsort(group_codes)
    starts = np.flatnonzero(np.diff(group_codes[order], prepend=-1))
    actual, weights = fold.actual[order], fold.weights[order]
    correct_weights = weights * (fold.predicted[order] == actual)
    accuracies = np.add.reduceat(correct_weights, starts) / np.add.reduceat(weights, starts)
    summed_probabilities = np.add.reduceat(fold.probabilities[order] * weights[:, None], starts)
    classes = np.minimum.reduceat(actual, starts)
    votes = FoldPredictions(
        classes, compute_predicted_classes(summed_probabilities), summed_probabilities, np.ones(len(classes))
    )
    return accuracies, votes, np.array_equal(classes, np.maximum.reduceat(actual, starts))


class _PooledCounts:
    """Sums over folds, which need less memory than their concatenated rows."""

    def __init__(self, class_count: int) -> None:
        self.class_weights = np.zeros(class_count)
        self.confusion_matrix = np.zeros((class_count, class_count))

    def add_fold(self, fold: FoldPredictions) -> None:
        self.class_weights += fold.class_weights
        self.confusion_matrix += fold.confusion_matrix

    def compute_accuracies(self) -> tuple[float, float]:
        """Return the accuracy and the balanced accuracy."""
        totals = ClassTotals.from_confusion_matrix(self.class_weights, self.confusion_matrix)
        return float(totals.correct.sum() / totals.actual.sum()), totals.mean_recall
