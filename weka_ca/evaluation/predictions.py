"""Fold records joined with the true labels and weights of their rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np

from weka_ca.data.task import Task
from weka_ca.evaluation.records import UNCLASSIFIED, FoldRecord
from weka_ca.schema import Array

MAX_FOLD_WEIGHT_RATIO = 1.1
"""Grouped folds are pooled if the largest exceeds the smallest by more than this factor."""


class ClassTotals(NamedTuple):
    """Sums of row weights for each class that occurs in the test rows."""

    classes: Array
    """The indices of those classes."""
    actual: Array
    predicted: Array
    correct: Array

    @classmethod
    def from_confusion_matrix(cls, class_weights: Array, matrix: Array) -> Self:
        """``class_weights`` also counts the unclassified rows, which ``matrix`` omits."""
        classes = np.flatnonzero(class_weights)
        return cls(classes, class_weights[classes], matrix.sum(axis=0)[classes], matrix.diagonal()[classes])

    @property
    def mean_recall(self) -> float:
        return float(np.mean(self.correct / self.actual))


class ClassScores(NamedTuple):
    """One value per class, NaN for a class without test rows. One that is never predicted has precision 0."""

    precision: Array
    recall: Array
    f1: Array


@dataclass(frozen=True, eq=False)
class FoldPredictions:
    """The input of a metric. Every array has one entry per test row."""

    actual: Array
    predicted: Array
    probabilities: Array
    weights: Array
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    positive_class: int | None = None

    @classmethod
    def from_record(cls, task: Task, record: FoldRecord, positive_class: int | None = None) -> Self:
        assert record.probabilities is not None
        return cls(
            task.labels[record.test],
            record.predicted,
            record.probabilities,
            task.row_weights[record.test],
            record.fit_seconds,
            record.predict_seconds,
            positive_class,
        )

    @classmethod
    def pool_folds(cls, folds: Sequence[Self]) -> Self:
        """Concatenate the rows of one or more folds."""
        columns = zip(
            *((fold.actual, fold.predicted, fold.probabilities, fold.weights) for fold in folds), strict=True
        )
        actual, predicted, probabilities, weights = map(np.concatenate, columns)
        return cls(actual, predicted, probabilities, weights, positive_class=folds[0].positive_class)

    def select_rows(self, mask: Array) -> Self:
        """Return the rows where ``mask`` is true."""
        columns = {
            name: getattr(self, name)[mask] for name in ("actual", "predicted", "probabilities", "weights")
        }
        return replace(self, **columns)

    @cached_property
    def class_weights(self) -> Array:
        """The total weight of each actual class, including absent ones."""
        return np.bincount(self.actual, self.weights, self.probabilities.shape[1])

    @cached_property
    def total_weight(self) -> float:
        return float(self.class_weights.sum())

    @cached_property
    def confusion_matrix(self) -> Array:
        """Row weights by actual and predicted class, excluding unclassified rows."""
        class_count, is_classified = self.probabilities.shape[1], self.predicted != UNCLASSIFIED
        cells = self.actual[is_classified].astype(np.int64) * class_count + self.predicted[is_classified]
        return np.bincount(cells, self.weights[is_classified], class_count**2).reshape(class_count, -1)

    @cached_property
    def class_totals(self) -> ClassTotals:
        return ClassTotals.from_confusion_matrix(self.class_weights, self.confusion_matrix)

    @cached_property
    def class_scores(self) -> ClassScores:
        classes, actual, predicted, correct = self.class_totals
        scores = np.full((len(ClassScores._fields), len(self.class_weights)), np.nan)
        precision = correct / np.where(predicted > 0, predicted, 1)
        scores[:, classes] = precision, correct / actual, 2 * correct / (actual + predicted)
        return ClassScores(*scores)


@dataclass(frozen=True, eq=False)
class ResamplePredictions:
    """The records of one classifier on one task, ordered by repeat and fold."""

    task: Task
    records: tuple[FoldRecord, ...]
    positive_class: int | None = None

    @cached_property
    def successful_records(self) -> tuple[FoldRecord, ...]:
        return tuple(record for record in self.records if record.error is None)

    @cached_property
    def confusion_matrix(self) -> Array:
        """Row weights by actual and predicted class, summed over the successful folds."""
        zeros = np.zeros((len(self.task.classes),) * 2)
        return sum((fold.confusion_matrix for fold in self.iterate_folds()), zeros)

    @cached_property
    def fold_class_weights(self) -> list[Array]:
        """For each repeat, the weight of each class in each fold, of shape (n_folds, n_classes)."""
        return [np.array([fold.class_weights for fold in folds]) for folds in self.iterate_repeats()]

    @cached_property
    def class_presence(self) -> list[Array]:
        """For each repeat, whether each fold tests each class, of shape (n_folds, n_classes)."""
        return [class_weights > 0 for class_weights in self.fold_class_weights]

    @cached_property
    def has_incomplete_folds(self) -> bool:
        """Whether a fold lacks a class that another fold of its repeat tests."""
        return any((presence != presence[0]).any() for presence in self.class_presence)

    @cached_property
    def has_unequal_folds(self) -> bool:
        """Whether the folds of a grouped cross-validation differ in weight, so that a mean misweights rows.

        Ungrouped folds and fold lists keep the mean that WEKA and BreaKHis's protocol define.
        """
        test_row_count = sum(len(record.test) for record in self.successful_records)
        if self.task.groups is None or test_row_count != len(self.task) * len(self.fold_class_weights):
            return False
        fold_weights = (class_weights.sum(axis=1) for class_weights in self.fold_class_weights)
        return any(weights.max() > MAX_FOLD_WEIGHT_RATIO * weights.min() for weights in fold_weights)

    @property
    def needs_pooling(self) -> bool:
        """Whether a mean over the folds would distort a metric that averages over classes."""
        return self.has_incomplete_folds or self.has_unequal_folds

    def iterate_folds(self) -> Iterator[FoldPredictions]:
        """Join each of ``successful_records`` with its labels and weights.

        It is lazy because each fold caches a confusion matrix of shape (n_classes, n_classes).
        """
        return map(self._join_record, self.successful_records)

    def iterate_repeats(self) -> Iterator[list[FoldPredictions]]:
        """Yield the folds of each repeat."""
        for _, records in groupby(self.successful_records, attrgetter("repeat")):
            yield list(map(self._join_record, records))

    def iterate_pooled_repeats(self) -> Iterator[FoldPredictions]:
        return map(FoldPredictions.pool_folds, self.iterate_repeats())

    def iterate_complete_samples(self) -> Iterator[FoldPredictions]:
        """Yield the folds or, if ``needs_pooling``, the pooled repeats."""
        return self.iterate_pooled_repeats() if self.needs_pooling else self.iterate_folds()

    def _join_record(self, record: FoldRecord) -> FoldPredictions:
        return FoldPredictions.from_record(self.task, record, self.positive_class)
