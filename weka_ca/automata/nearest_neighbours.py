"""Exact nearest-neighbour search in a cell histogram.

The metric is Manhattan distance, with each axis's term clipped to ``Binning.max_distances``.
"""

import numpy as np
from numba import njit

from weka_ca.automata.histogram import CellHistogram
from weka_ca.schema import Array

NO_ENTRY = -1
LEAF_SIZE = 6
"""A range of at most this many entries is scanned instead of bisected."""
MAX_STACK_DEPTH = 66
"""Bisection pushes at most one range for each bit of the entry count."""
_INDEX_KEYS = np.empty(0, np.int64)


def sum_nearest_weights(
    histogram: CellHistogram,
    max_distances: Array,
    queries: Array,
    class_count: int,
    shell_count: int,
    excluded_keys: Array | None = None,
    entry_keys: Array = _INDEX_KEYS,
) -> Array:
    """Sum the weights of the entries nearest to each query cell, into (n_queries, n_shells, n_classes).

    Shell k contains all entries whose distance exceeds the query's minimum distance by k.
    Each query ignores the entries whose key is its element of ``excluded_keys``, which may be NO_ENTRY. By
    default an entry's key is its index.
    """
    if excluded_keys is None:
        excluded_keys = np.full(len(queries), NO_ENTRY)
    shell_weights = np.zeros((len(queries), shell_count, class_count))
    _search_sorted_cells(*histogram, max_distances, queries, excluded_keys, entry_keys, shell_weights)
    return shell_weights


@njit(cache=True, nogil=True)
def _search_sorted_cells(
    cells: Array,
    labels: Array,
    weights: Array,
    max_distances: Array,
    queries: Array,
    excluded_keys: Array,
    entry_keys: Array,
    shell_weights: Array,
) -> None:
    """Branch and bound over ranges of the sorted cells, which form an implicit tree.

    All cells of a range have the common prefix of its first and last cell, and lie between those two on the
    next axis. That gives a lower bound on their distance from the query.
    """
    entry_count, axis_count = cells.shape
    shell_count = shell_weights.shape[1]
    stack = np.empty((MAX_STACK_DEPTH, 4), np.int64)  # First entry, last entry, prefix length and distance.
    matches = np.empty((entry_count, 2), np.int64)  # Entry and distance.
    for query_index in range(len(queries)):
        query = queries[query_index]
        min_distance = 1 << 40
        match_count = 0
        stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, entry_count - 1, 0, 0
        depth = 1
        while depth:
            depth -= 1
            first, last = stack[depth, 0], stack[depth, 1]
            axis, prefix_distance = stack[depth, 2], stack[depth, 3]
            while True:
                while axis < axis_count and cells[first, axis] == cells[last, axis]:
                    difference = np.int64(cells[first, axis]) - query[axis]
                    prefix_distance += min(abs(difference), max_distances[axis])
                    axis += 1
                lower_bound = prefix_distance
                if axis < axis_count:
                    query_bin = np.int64(query[axis])
                    gap = max(cells[first, axis] - query_bin, query_bin - cells[last, axis], 0)
                    lower_bound += min(gap, max_distances[axis])
                if lower_bound >= min_distance + shell_count:
                    break

                if last - first < LEAF_SIZE or axis == axis_count:
                    for entry in range(first, last + 1):
                        distance = prefix_distance
                        for suffix_axis in range(axis, axis_count):
                            difference = np.int64(cells[entry, suffix_axis]) - query[suffix_axis]
                            distance += min(abs(difference), max_distances[suffix_axis])
                            if distance >= min_distance + shell_count:
                                break
                        if distance >= min_distance + shell_count:
                            continue
                        if (entry_keys[entry] if len(entry_keys) else entry) != excluded_keys[query_index]:
                            min_distance = min(min_distance, distance)
                            matches[match_count, 0], matches[match_count, 1] = entry, distance
                            match_count += 1
                    break

                # Descend into the half where the query would be sorted, because it tightens the bound most.
                middle = (first + last) // 2
                split_axis = axis
                while split_axis < axis_count - 1 and cells[middle, split_axis] == query[split_axis]:
                    split_axis += 1
                stack[depth, 2], stack[depth, 3] = axis, prefix_distance
                if query[split_axis] <= cells[middle, split_axis]:
                    stack[depth, 0], stack[depth, 1] = middle + 1, last
                    last = middle
                else:
                    stack[depth, 0], stack[depth, 1] = first, middle
                    first = middle + 1
                depth += 1
        for match_index in range(match_count):
            entry, shell = matches[match_index, 0], matches[match_index, 1] - min_distance
            if shell < shell_count:
                shell_weights[query_index, shell, labels[entry]] += weights[entry]
