"""The inner folds on which a subset of attributes is validated. They depend only on the training rows."""

from dataclasses import replace

import numpy as np

from weka_ca.data.task import Task
from weka_ca.schema import Array


def sample_rows(task: Task, max_row_count: int, rng: np.random.Generator) -> Task:
    """Return at most ``max_row_count`` rows of positive weight. Only the largest classes lose rows.

    The remaining rows of a class are reweighted to its total weight.
    """
    rows = rng.permutation(np.flatnonzero(task.row_weights > 0))
    rows = rows[np.argsort(task.labels[rows], kind="stable")]
    if len(rows) <= max_row_count:
        return task.select_rows(rows)
    _, starts, counts = np.unique(task.labels[rows], return_index=True, return_counts=True)
    # The quota is the largest for which the sum of min(count, quota) is within the limit.
    ascending_counts = np.sort(counts)
    smaller_totals = np.cumsum(ascending_counts) - ascending_counts
    quota = max(1, int(((max_row_count - smaller_totals) // np.arange(len(counts), 0, -1)).max()))
    sample = task.select_rows(rows[np.arange(len(rows)) - np.repeat(starts, counts) < quota])
    totals = np.bincount(task.labels, task.row_weights)[sample.labels]
    sample_totals = np.bincount(sample.labels, sample.row_weights)[sample.labels]
    return replace(sample, weights=sample.row_weights * totals / sample_totals)


def get_group_indices(task: Task) -> Array:
    """Return each row's zero-based group index. Without groups, each row is a group."""
    return np.arange(len(task)) if task.groups is None else np.unique(task.groups, return_inverse=True)[1]


def assign_folds(group_indices: Array, labels: Array, fold_count: int) -> Array:
    """Return each row's fold index. Groups are stratified by the class of their first row."""
    _, first_rows = np.unique(group_indices, return_index=True)
    order = np.lexsort((first_rows, labels[first_rows]))
    fold_by_group: Array = np.argsort(order) % fold_count
    return np.asarray(fold_by_group[group_indices])
