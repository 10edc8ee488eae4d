"""Cell deduplication, the cell histogram and the nearest-neighbour search over it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.automata.builders import convert_to_tuples, make_random_cells, make_unit_binning
from tests.automata.reference import compute_distance
from weka_ca.automata.cells import find_unique_cells
from weka_ca.automata.histogram import build_histogram, find_majority_labels
from weka_ca.automata.nearest_neighbours import NO_ENTRY, sum_nearest_weights


@pytest.mark.parametrize("shape", [(500, 0), (500, 1), (500, 3), (60, 40), (0, 2)])
def test_unique_cells_are_sorted_for_any_axis_count(shape):
    cells = np.random.default_rng(0).choice(np.array([0, 7, 255], np.uint8), shape)
    cells = np.r_[cells, cells[::3]]
    unique_cells, cell_indices = find_unique_cells(cells)
    assert convert_to_tuples(unique_cells) == sorted(set(convert_to_tuples(cells)))
    np.testing.assert_array_equal(unique_cells[cell_indices], cells)


def test_majority_label_is_weighted_and_ties_go_to_the_larger_class():
    cells = np.array([[0], [0], [0], [1], [1], [2], [2], [2]], np.uint8)
    labels = np.array([0, 1, 1, 0, 1, 1, 1, 2], np.int32)
    histogram, _ = build_histogram(cells, labels, np.array([3.0, 1, 1, 1, 1, 1, 1, 1]), 3)
    unique_cells, majority_labels = find_majority_labels(histogram)
    assert unique_cells.ravel().tolist() == [0, 1, 2]
    assert majority_labels.tolist() == [0, 1, 1]


@given(st.lists(st.integers(2, 20), min_size=1, max_size=6), st.integers(2, 150), st.integers(0, 999))
def test_nearest_neighbour_search_matches_brute_force(bin_counts, row_count, seed):
    query_count, shell_count, class_count = 8, 2, 3
    rng = np.random.default_rng(seed)
    nominal_axes = [axis for axis in range(len(bin_counts)) if rng.random() < 0.3]
    cells, queries = (make_random_cells(rng, bin_counts, count) for count in (row_count, query_count))
    labels = np.arange(row_count, dtype=np.int32) % class_count
    histogram, _ = build_histogram(cells, labels, rng.random(row_count), class_count)
    excluded_entries = rng.integers(NO_ENTRY, len(histogram.cells), query_count)

    expected = np.zeros((query_count, shell_count, class_count))
    for query_index, query in enumerate(queries):
        distances = {
            entry: compute_distance(query, cell, nominal_axes)
            for entry, cell in enumerate(histogram.cells)
            if entry != excluded_entries[query_index]
        }
        for entry, distance in distances.items():
            if (shell := distance - min(distances.values())) < shell_count:
                expected[query_index, shell, histogram.labels[entry]] += histogram.weights[entry]

    max_distances = make_unit_binning(bin_counts, nominal_axes).max_distances
    actual = sum_nearest_weights(
        histogram, max_distances, queries, class_count, shell_count, excluded_entries
    )
    np.testing.assert_allclose(actual, expected)
