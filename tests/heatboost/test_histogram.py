import numpy as np
import pytest

from tests.heatboost import reference
from weka_ca.heatboost.histogram import (
    add_cell_values,
    allocate_histograms,
    build_block_histogram,
    compute_cell_values,
    diffuse_histogram,
    merge_block_histograms,
)


def test_histogram_sums_gradients_and_hessians_by_cell(rng):
    cell_indices = rng.integers(21, size=200, dtype=np.uint16)
    gradients, hessians = rng.random((2, 200), np.float32)
    histogram = np.full(100, np.nan, np.float32)
    block_histograms = np.full((3, 96), np.nan, np.float32)
    for rows, block_histogram in zip(np.split(np.arange(200), [16, 110]), block_histograms, strict=True):
        build_block_histogram(cell_indices[rows], gradients[rows], hessians[rows], 21, block_histogram)
    merge_block_histograms(block_histograms, 21, histogram)
    expected = np.r_[np.bincount(cell_indices, gradients), np.bincount(cell_indices, hessians)]
    np.testing.assert_allclose(histogram[:42], expected, rtol=1e-5)


@pytest.mark.parametrize("shape", [[2], [13], [3, 2, 4], [2] * 12, [5, 3, 7, 2, 9], [9, 9, 7, 7]], ids=str)
def test_diffusion_matches_the_reference_and_conserves_totals(rng, shape):
    n_cells = int(np.prod(shape))
    histogram, flux = rng.random((2, allocate_histograms(1, n_cells).size), np.float32)
    original = histogram[: 2 * n_cells].reshape(2, -1).copy()
    diffuse_histogram(histogram, n_cells, np.array(shape), 0.3, flux)
    diffused = histogram[: 2 * n_cells].reshape(2, -1)
    np.testing.assert_allclose(
        diffused, [reference.diffuse_sums(sums, shape, 0.3) for sums in original], atol=1e-5
    )
    np.testing.assert_allclose(diffused.sum(axis=1), original.sum(axis=1), rtol=1e-5)


def test_each_row_receives_the_value_of_its_cell(rng):
    cell_values, raw_predictions = rng.random((2, 48), np.float32)
    cell_indices = rng.integers(48, size=48, dtype=np.uint16)
    expected = raw_predictions + cell_values[cell_indices]
    add_cell_values(cell_values, cell_indices, raw_predictions)
    np.testing.assert_array_equal(raw_predictions, expected)


def test_cell_value_is_a_regularized_shrunk_and_clipped_newton_step():
    histogram, cell_values = np.full(32, 1e9, np.float32), np.empty(16, np.float32)
    histogram[:4], histogram[4:8] = [-1, 0, 100, -1e6], [3, 0, 1, 1]
    max_abs_value = compute_cell_values(histogram, 4, 1.0, 0.5, cell_values)
    assert 0.125 < max_abs_value < 25
    assert cell_values.tolist() == [0.125, 0, -max_abs_value, max_abs_value] + [0] * 12
