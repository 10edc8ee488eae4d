"""Stratified partitioning of whole groups.

scikit-learn's StratifiedGroupKFold shuffles only groups with equal class counts, so its repeats are nearly
identical, and it has no holdout.
"""

from collections.abc import Iterator

import numpy as np

from weka_ca.schema import Array

GREEDY_GROUP_COUNT = 2_000
"""The number of large groups that are assigned one at a time. The others are assigned in bulk."""


def partition_groups(
    groups: Array,
    labels: Array,
    relative_sizes: Array,
    rng: np.random.Generator,
    greedy_count: int = GREEDY_GROUP_COUNT,
) -> Array:
    """Return the partition index of each group. ``groups`` holds each row's zero-based group index.

    No partition is empty if there are at least as many groups as partitions.
    """
    group_count, class_count = groups.max() + 1, labels.max() + 1
    row_fractions = 1 / np.bincount(labels)[labels]
    priorities = rng.uniform(0.2, 1, group_count)
    greedy_count = max(greedy_count, len(relative_sizes))
    is_greedy = np.ones(group_count, np.bool_)
    if group_count > greedy_count:
        is_greedy[np.argsort(-np.bincount(groups, row_fractions) * priorities)[greedy_count:]] = False
    # The fraction of each class that lies in each group, and below, in each partition.
    group_fractions, rows = np.zeros((np.count_nonzero(is_greedy), class_count)), is_greedy[groups]
    np.add.at(group_fractions, (np.cumsum(is_greedy)[groups[rows]] - 1, labels[rows]), row_fractions[rows])
    partition_fractions = np.zeros((len(relative_sizes), class_count))
    partition_by_group = np.empty(group_count, dtype=np.int32)
    partition_by_group[is_greedy] = _assign_greedily(
        group_fractions, priorities[is_greedy], relative_sizes, partition_fractions
    )
    for label, stratum in _iterate_strata(groups, labels, np.flatnonzero(~rows)):
        members, indices = np.unique(groups[stratum], return_inverse=True)
        weights = np.bincount(indices, row_fractions[stratum] * (labels[stratum] == label))
        deficits = np.maximum(relative_sizes / relative_sizes.sum() - partition_fractions[:, label], 0)
        partition_by_group[members] = _assign_in_bulk(weights, deficits, rng)
        cells = partition_by_group[groups[stratum]], labels[stratum]
        np.add.at(partition_fractions, cells, row_fractions[stratum])
    return partition_by_group


def _assign_greedily(
    group_fractions: Array, priorities: Array, relative_sizes: Array, partition_fractions: Array
) -> Array:
    """Return each group's partition, and add its class fractions to ``partition_fractions``."""
    # Large groups go first, so that small ones can balance them. The noise makes repeats differ.
    order = np.argsort(-group_fractions.sum(axis=1) * priorities)
    partition_by_group = np.empty(len(order), dtype=np.int32)
    for assigned_count, group in enumerate(order):
        sizes, fractions = partition_fractions.sum(axis=1), group_fractions[group]
        # The increase in the sum of squared class fractions, which a stratified partition minimises.
        costs = (2 * partition_fractions + fractions) @ fractions / relative_sizes
        if len(order) - assigned_count <= np.count_nonzero(sizes == 0):
            costs[sizes > 0] = np.inf
        partition = partition_by_group[group] = np.lexsort((sizes / relative_sizes, costs))[0]
        partition_fractions[partition] += fractions
    return partition_by_group


def _iterate_strata(groups: Array, labels: Array, rows: Array) -> Iterator[tuple[int, Array]]:
    """Yield each class, rarest first, and those of ``rows`` whose group has it as its rarest class."""
    classes = np.argsort(np.bincount(labels), kind="stable")
    rarest_ranks = np.full(groups.max() + 1, len(classes))
    np.minimum.at(rarest_ranks, groups[rows], np.argsort(classes)[labels[rows]])
    row_ranks = rarest_ranks[groups[rows]]
    for rank in np.flatnonzero(np.bincount(row_ranks)):
        yield classes[rank], rows[row_ranks == rank]


def _assign_in_bulk(weights: Array, deficits: Array, rng: np.random.Generator) -> Array:
    """Cut a random order of the groups into runs whose total weights are proportional to ``deficits``."""
    order = rng.permutation(len(weights))
    midpoints = np.empty(len(weights))
    midpoints[order] = np.cumsum(weights[order]) - weights[order] / 2
    return np.asarray(np.searchsorted(np.cumsum(deficits)[:-1] / deficits.sum(), midpoints / weights.sum()))
