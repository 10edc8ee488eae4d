"""Ranking one classifier's misclassified rows by the probability of the wrong class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weka_ca.evaluation.predictions import ResamplePredictions
from weka_ca.evaluation.records import UNCLASSIFIED
from weka_ca.schema import Array


class Mistake(NamedTuple):
    """A row's most confident wrong prediction among all folds that test it."""

    row_index: int
    predicted: int
    probability: float
    error_count: int
    test_count: int


class _TestRows(NamedTuple):
    """One entry for each test row of each successful fold."""

    indices: Array
    predicted: Array
    probabilities: Array
    """Of the predicted class."""
    is_wrong: Array


def rank_mistakes(
    predictions: ResamplePredictions, peers: Sequence[ResamplePredictions] = ()
) -> list[Mistake]:
    """Return each misclassified row once, the most confident first.

    Trees and naive Bayes often give the probability 1, so ties go to the row that this classifier and
    ``peers``, on the same task, misclassify most often. Unclassified rows and rows of weight 0 are omitted.
    """
    row_count = len(predictions.task)
    own, *others = map(_collect_test_rows, (predictions, *peers))
    error_counts = [np.bincount(rows.indices[rows.is_wrong], minlength=row_count) for rows in (own, *others)]
    test_counts = np.bincount(own.indices, minlength=row_count)
    indices, predicted, probabilities, _ = (column[own.is_wrong] for column in own)
    order = np.lexsort((indices, -np.sum(error_counts, axis=0)[indices], -probabilities))
    order = order[np.sort(np.unique(indices[order], return_index=True)[1])]
    indices = indices[order]
    columns = indices, predicted[order], probabilities[order], error_counts[0][indices], test_counts[indices]
    return list(map(Mistake, *(column.tolist() for column in columns), strict=True))


def _collect_test_rows(predictions: ResamplePredictions) -> _TestRows:
    task, records = predictions.task, predictions.successful_records
    indices = np.concatenate([record.test for record in records])
    predicted = np.concatenate([record.predicted for record in records])
    probabilities = np.concatenate([np.asarray(record.probabilities).max(axis=1) for record in records])
    is_scored = (predicted != UNCLASSIFIED) & (task.row_weights[indices] > 0)
    return _TestRows(indices, predicted, probabilities, is_scored & (predicted != task.labels[indices]))
