import numpy as np
import pytest

from tests.heatboost import reference
from weka_ca.heatboost.lattice import STRIDE, assign_strides, compute_cell_indices


def test_splits_on_one_feature_form_one_dimension(rng):
    splits = np.array([[2, 100, 1, 0], [0, 7, 1, 0], [2, 30, 1, 0], [1, 5, 0, 0], [3, 250, 5, 0]], np.int32)
    shape = np.zeros(5, np.int64)
    assert assign_strides(splits, shape) == (3, 36)
    assert shape[:3].tolist() == [3, 2, 6]
    assert splits[:, STRIDE].tolist() == [1, 3, 1, 0, 6]
    binned, cell_indices = rng.integers(256, size=(4, 333), dtype=np.uint8), np.full(333, 999, np.uint16)
    compute_cell_indices(splits, binned, cell_indices)
    np.testing.assert_array_equal(cell_indices, reference.compute_cell_indices(splits, binned))


@pytest.mark.parametrize("n_splits", [0, 1, 8, 9, 12])
@pytest.mark.parametrize("n_rows", [1, 16, 301])
def test_cell_indices_match_the_reference_below_and_above_one_byte(rng, n_splits, n_rows):
    splits = np.zeros((13, 4), np.int32)
    splits[1 : n_splits + 1, :3] = np.c_[
        np.arange(n_splits) % 10, rng.integers(255, size=n_splits), np.ones(n_splits)
    ]
    assign_strides(splits, np.zeros(13, np.int64))
    binned, cell_indices = rng.integers(256, size=(10, 333), dtype=np.uint8), np.full(n_rows, 999, np.uint16)
    expected = reference.compute_cell_indices(splits, binned)[32 : 32 + n_rows]
    compute_cell_indices(splits, binned, cell_indices, 32)
    np.testing.assert_array_equal(cell_indices, expected)
