"""Leave-one-group-out accuracy. A group can have several classes, so it needs every class's votes."""

import numpy as np
from numba import njit

from weka_ca.automata.binning.leave_one_out import BinnedSample, compute_cell_indices
from weka_ca.schema import Array


def compute_grouped_accuracies(sample: BinnedSample, candidates: Array) -> tuple[Array, Array]:
    """Return ``compute_accuracies`` with whole groups left out. A singleton's cell has only one group."""
    class_count, weights, group_rows = len(sample.class_offsets) - 1, sample.weights, sample.groups.rows
    labels = np.repeat(np.arange(class_count), np.diff(sample.class_offsets))
    group_sizes = np.diff(sample.groups.group_offsets)
    groups = np.repeat(np.arange(len(group_sizes)), group_sizes)
    cell_indices, row_scores = np.empty(len(weights), np.uint32), np.zeros(len(weights))
    accuracies, singleton_fractions = np.empty((2, len(candidates)))
    for index, candidate in enumerate(candidates):
        compute_cell_indices(sample, candidate, cell_indices)
        order = np.argsort(cell_indices[group_rows], kind="stable")
        rows = group_rows[order]
        votes_for, votes_against = np.empty((2, len(rows)))
        _count_votes(
            cell_indices[rows],
            groups[order],
            labels[rows],
            weights[rows],
            class_count,
            votes_for,
            votes_against,
        )
        has_votes = (votes_for > 0) | (votes_against > 0)
        row_scores[rows[has_votes]] = (1 + np.sign(votes_for - votes_against)[has_votes]) / 2
        accuracies[index] = (weights * row_scores).sum() / weights.sum()
        singleton_fractions[index] = weights[rows[~has_votes]].sum() / weights.sum()
    return accuracies, singleton_fractions


@njit(cache=True, nogil=True)
def _count_votes(
    cells: Array,
    groups: Array,
    labels: Array,
    weights: Array,
    class_count: int,
    votes_for: Array,
    votes_against: Array,
) -> None:
    """Fill the votes that the other groups in a row's cell give its class, and the leading other class.

    The rows are sorted by cell, then by group.
    """
    cell_votes, group_votes = np.zeros(class_count), np.zeros(class_count)
    cell_stop = group_stop = 0
    for row in range(len(cells)):
        if row == cell_stop:
            cell_votes.fill(0)
            while cell_stop < len(cells) and cells[cell_stop] == cells[row]:
                cell_votes[labels[cell_stop]] += weights[cell_stop]
                cell_stop += 1
        if row == group_stop:
            group_votes.fill(0)
            while group_stop < cell_stop and groups[group_stop] == groups[row]:
                group_votes[labels[group_stop]] += weights[group_stop]
                group_stop += 1
        votes_for[row], votes_against[row] = cell_votes[labels[row]] - group_votes[labels[row]], 0
        for label in range(class_count):
            if label != labels[row]:
                votes_against[row] = max(votes_against[row], cell_votes[label] - group_votes[label])
