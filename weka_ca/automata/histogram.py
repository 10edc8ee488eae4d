"""A sparse histogram of class weights over the cells of a lattice."""

from typing import NamedTuple

import numpy as np

from weka_ca.automata.cells import compute_dense_ranks, find_representatives, find_unique_cells
from weka_ca.schema import Array


class CellHistogram(NamedTuple):
    """One entry for each pair of cell and label that occurs, in lexicographic order of the cells."""

    cells: Array
    """Uint8, of shape (n_entries, n_axes)."""
    labels: Array
    """Int32, of shape (n_entries,)."""
    weights: Array
    """Float64, of shape (n_entries,)."""


def build_histogram(
    cells: Array, labels: Array, weights: Array, class_count: int
) -> tuple[CellHistogram, Array]:
    """Sum the row weights by cell and label. Also return the index of each row's entry."""
    unique_cells, cell_indices = find_unique_cells(cells)
    entry_indices, entry_count = compute_dense_ranks(
        cell_indices * class_count + labels, len(unique_cells) * class_count
    )
    rows = find_representatives(entry_indices, entry_count)
    return CellHistogram(cells[rows], labels[rows], np.bincount(entry_indices, weights)), entry_indices


def build_grouped_histogram(
    cells: Array, labels: Array, weights: Array, class_count: int, groups: Array
) -> tuple[CellHistogram, Array]:
    """Build a histogram with separate entries for each group. Also return each entry's group."""
    key_count = (int(groups.max()) + 1) * class_count
    histogram, _ = build_histogram(cells, groups * class_count + labels, weights, key_count)
    entry_groups, entry_labels = np.divmod(histogram.labels, class_count)
    return histogram._replace(labels=entry_labels.astype(labels.dtype)), entry_groups


def build_unit_histogram(cells: Array, labels: Array) -> CellHistogram:
    """Build the histogram in which each of the unique ``cells`` has its label with weight 1."""
    sorted_cells, cell_indices = find_unique_cells(cells)
    sorted_labels = np.empty_like(labels)
    sorted_labels[cell_indices] = labels
    return CellHistogram(sorted_cells, sorted_labels, np.ones(len(labels)))


def find_majority_labels(histogram: CellHistogram) -> tuple[Array, Array]:
    """Return the unique cells and their weighted majority labels. Ties go to the larger class overall."""
    cells, labels, weights = histogram
    is_cell_start = np.r_[True, (cells[1:] != cells[:-1]).any(axis=1)]
    class_totals = np.bincount(labels, weights)[labels]
    majority_first = np.lexsort((-class_totals, -weights, is_cell_start.cumsum()))
    return cells[is_cell_start], labels[majority_first[is_cell_start]]
