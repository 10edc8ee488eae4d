"""Leave-one-out scores of candidate lattices: each row is predicted from the other rows of its cell.

With groups, a row's whole group is left out. A candidate is a row of ``grid_indices``, which selects one
entry of the bin-count grid for each axis.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from weka_ca.schema import Array

MIN_LIKELIHOOD = 0.01
"""Bounds the log-loss of a single row."""


class GroupIndex(NamedTuple):
    """The rows of a sample by group. The default instance, which is empty, means that there are no groups."""

    rows: Array = np.empty(0, np.int64)
    """The row indices, sorted by group and then by class."""
    group_offsets: Array = np.empty(0, np.int64)
    """The boundaries of the groups in ``rows``."""
    class_offsets: Array = np.empty(0, np.int64)
    """The boundaries of each class of each group in ``rows``."""


def index_groups(groups: Array, labels: Array) -> GroupIndex:
    rows = np.lexsort((labels, groups))
    is_group_start = np.r_[True, np.diff(groups[rows]) != 0, True]
    is_class_start = np.r_[True, np.diff(labels[rows]) != 0, True]
    return GroupIndex(rows, np.flatnonzero(is_group_start), np.flatnonzero(is_group_start | is_class_start))


class BinnedSample(NamedTuple):
    """Training rows, sorted by class and binned at every bin count of a grid."""

    bin_indices: Array
    """Uint8, of shape (n_axes, grid_size, n_rows)."""
    bin_counts: Array
    """Int64, of shape (n_axes, grid_size)."""
    class_offsets: Array
    """The rows of class k are ``class_offsets[k]:class_offsets[k + 1]``."""
    weights: Array
    groups: GroupIndex = GroupIndex()


@njit(cache=True, nogil=True)
def compute_cell_indices(sample: BinnedSample, grid_indices: Array, cell_indices: Array) -> None:
    """Write the row-major index of each row's cell in one candidate lattice to ``cell_indices``."""
    for row in range(len(cell_indices)):
        cell_indices[row] = 0
    for axis in range(len(grid_indices)):
        bin_count = sample.bin_counts[axis, grid_indices[axis]]
        bin_indices = sample.bin_indices[axis, grid_indices[axis]]
        if bin_count > 1:
            for row in range(len(cell_indices)):
                cell_indices[row] = cell_indices[row] * bin_count + bin_indices[row]


@njit(cache=True, nogil=True)
def _sum_shared_weights(
    sample: BinnedSample, offsets: Array, cell_indices: Array, scratch: Array, sums: Array
) -> None:
    """For each row, sum the weights in its cell over its range of ``offsets``. ``scratch`` stays zero."""
    rows, weights = sample.groups.rows, sample.weights
    for index in range(len(offsets) - 1):
        start, stop = offsets[index], offsets[index + 1]
        for sorted_index in range(start, stop):
            scratch[cell_indices[rows[sorted_index]]] += weights[rows[sorted_index]]
        for sorted_index in range(start, stop):
            sums[rows[sorted_index]] = scratch[cell_indices[rows[sorted_index]]]
        for sorted_index in range(start, stop):
            scratch[cell_indices[rows[sorted_index]]] = 0


@njit(cache=True, nogil=True, error_model="numpy")
def compute_log_losses(sample: BinnedSample, candidates: Array, workspace: Array) -> Array:
    """Return each candidate's mean log-loss, with the class prior as a pseudo-count of 1 in every cell.

    ``workspace`` has shape (2, max_volume), and is all zeros on entry and on return.
    """
    class_offsets, weights = sample.class_offsets, sample.weights
    cell_weights, class_weights = workspace[0], workspace[1]
    cell_indices = np.empty(len(weights), np.uint32)
    losses = np.empty(len(candidates))
    total_weight = weights.sum()
    # The weight of each row's group in its cell: of all classes, and of the row's class.
    groups, has_groups = sample.groups, len(sample.groups.rows) > 0
    group_weights, group_class_weights = np.empty(len(groups.rows)), np.empty(len(groups.rows))
    for candidate in range(len(candidates)):
        compute_cell_indices(sample, candidates[candidate], cell_indices)
        if has_groups:
            _sum_shared_weights(sample, groups.group_offsets, cell_indices, cell_weights, group_weights)
            _sum_shared_weights(sample, groups.class_offsets, cell_indices, cell_weights, group_class_weights)
        for row in range(len(cell_indices)):
            cell_weights[cell_indices[row]] += weights[row]
        loss, likelihood_product = 0.0, 1.0
        for label in range(len(class_offsets) - 1):
            # Unsigned indices need no check for wraparound.
            start, stop = np.uint64(class_offsets[label]), np.uint64(class_offsets[label + 1])
            prior = 0.0
            for row in range(start, stop):
                class_weights[cell_indices[row]] += weights[row]
                prior += weights[row]
            prior /= total_weight
            for row in range(start, stop):
                cell, weight = cell_indices[row], weights[row]
                excluded = class_excluded = weight
                if has_groups:
                    excluded, class_excluded = group_weights[row], group_class_weights[row]
                probability = (class_weights[cell] - class_excluded + prior) / (
                    cell_weights[cell] - excluded + 1
                )
                likelihood = (1 - MIN_LIKELIHOOD) * probability + MIN_LIKELIHOOD
                # Rows of unit weight share one logarithm, until their product nears underflow.
                if weight == 1 and likelihood_product > 1e-300:
                    likelihood_product *= likelihood
                else:
                    loss -= np.log(likelihood_product) + weight * np.log(likelihood)
                    likelihood_product = 1.0
            for row in range(start, stop):
                class_weights[cell_indices[row]] = 0
        for row in range(len(cell_indices)):
            cell_weights[cell_indices[row]] = 0
        losses[candidate] = (loss - np.log(likelihood_product)) / total_weight
    return losses


# Columns of the per-cell table in ``compute_accuracies``: weights of the current class and of the top two.
_CURRENT, _LARGEST, _SECOND_LARGEST = range(3)


@njit(cache=True, nogil=True, error_model="numpy")
def compute_accuracies(sample: BinnedSample, candidates: Array, max_volume: int) -> tuple[Array, Array]:
    """Return each candidate's majority-vote accuracy, and its fraction of singleton rows.

    A singleton is the only row in its cell. It keeps its score from the last candidate in which it was not
    one, so ``candidates`` should run from coarse to fine. A tied vote scores 0.5.
    """
    class_offsets, weights = sample.class_offsets, sample.weights
    votes = np.zeros((max_volume, 3))
    cell_indices = np.empty(len(weights), np.uint32)
    own_class_votes, row_scores = np.empty(len(weights)), np.zeros(len(weights))
    accuracies, singleton_fractions = np.zeros(len(candidates)), np.zeros(len(candidates))
    total_weight = weights.sum()
    for candidate in range(len(candidates)):
        compute_cell_indices(sample, candidates[candidate], cell_indices)
        for label in range(len(class_offsets) - 1):
            start, stop = class_offsets[label], class_offsets[label + 1]
            for row in range(start, stop):
                votes[cell_indices[row], _CURRENT] += weights[row]
            for row in range(start, stop):
                own_class_votes[row] = votes[cell_indices[row], _CURRENT]
            for row in range(start, stop):
                cell = cell_indices[row]
                current, largest = votes[cell, _CURRENT], votes[cell, _LARGEST]
                votes[cell, _SECOND_LARGEST] = max(votes[cell, _SECOND_LARGEST], min(current, largest))
                votes[cell, _LARGEST] = max(largest, current)
                votes[cell, _CURRENT] = 0
        correct_weight = singleton_weight = 0.0
        for row in range(len(cell_indices)):
            cell = cell_indices[row]
            is_majority = own_class_votes[row] == votes[cell, _LARGEST]
            votes_for = own_class_votes[row] - weights[row]
            votes_against = votes[cell, _SECOND_LARGEST] if is_majority else votes[cell, _LARGEST]
            if votes_for == 0 and votes_against == 0:
                singleton_weight += weights[row]
            else:
                row_scores[row] = 1.0 if votes_for > votes_against else 0.5 * (votes_for == votes_against)
            correct_weight += weights[row] * row_scores[row]
        accuracies[candidate] = correct_weight / total_weight
        singleton_fractions[candidate] = singleton_weight / total_weight
        for row in range(len(cell_indices)):
            votes[cell_indices[row], _LARGEST] = votes[cell_indices[row], _SECOND_LARGEST] = 0
    return accuracies, singleton_fractions
