"""The design effect of grouped rows: how many of them are as informative as one independent row.

Five near-copies of each subject have a design effect of 5, and must be regularized like one row each.
"""

import numpy as np

from weka_ca.heatboost.row_order import RowOrder
from weka_ca.heatboost.table_access import Table, read_column
from weka_ca.schema import Array

_MAX_PAIRS = 2000
_MAX_COLUMNS = 100


def estimate_design_effect(values: Table, order: RowOrder, labels: Array, rng: np.random.Generator) -> float:
    """Return the Moulton factor, which is 1 unless both labels and attributes correlate within groups.

    ``labels`` are already permuted by ``order``.
    """
    if order.group_offsets is None or (labels == labels[0]).all():
        return 1.0
    group_sizes = np.diff(order.group_offsets)
    groups = np.repeat(np.arange(len(group_sizes)), group_sizes)
    # The bound keeps a few large groups from reducing the effective sample size below the number of groups.
    label_effect = min(max(_compute_label_design_effect(groups, labels), 1), len(labels) / len(group_sizes))
    return 1 + (label_effect - 1) * _estimate_attribute_correlation(values, order.rows, groups, labels, rng)


def _compute_label_design_effect(groups: Array, labels: Array) -> float:
    """Return the variance of the groups' class counts, relative to that of independent rows."""
    priors, group_sizes = np.bincount(labels) / len(labels), np.bincount(groups)
    pairs, counts = np.unique(groups * len(priors) + labels, return_counts=True)
    expected_counts = group_sizes[pairs // len(priors)] * priors[pairs % len(priors)]
    # (count - expected_count) ** 2 is expanded, so that pairs with a count of 0 need no entry.
    squared_error = (counts * (counts - 2 * expected_counts)).sum() + (group_sizes**2).sum() * (
        priors**2
    ).sum()
    return float(squared_error / (len(labels) * (1 - (priors**2).sum())))


def _estimate_attribute_correlation(
    values: Table, rows: Array, groups: Array, labels: Array, rng: np.random.Generator
) -> float:
    """Return the rank correlation within groups, beyond that within classes: 1 for copies, at least 0."""
    starts = rng.permutation(np.flatnonzero(groups[:-1] == groups[1:]))[:_MAX_PAIRS]
    starts = starts[np.argsort(labels[starts], kind="stable")]
    pair_rows = rows[np.r_[starts, starts + 1]]
    group_distance = class_distance = 0.0
    for column in rng.permutation(values.shape[1])[:_MAX_COLUMNS]:
        sample = read_column(values, column)[pair_rows]
        first, second = np.searchsorted(np.sort(sample), sample).reshape(2, -1)
        group_distance += ((first - second) ** 2).sum()
        class_distance += ((first - np.roll(second, 1)) ** 2).sum()
    return max(1 - group_distance / class_distance, 0) if class_distance else 1.0
