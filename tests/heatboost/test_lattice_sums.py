import numpy as np
import pytest

from tests.heatboost import reference
from weka_ca.heatboost import lattice_sums
from weka_ca.heatboost.lattice import SPAN, Lattices, assign_strides
from weka_ca.heatboost.lattice_sums import sum_cell_values
from weka_ca.heatboost.simd import WIDTH


def make_lattices(n_lattices, n_outputs, rng):
    """Return lattices of 0 to 12 splits, with unused entries between them, and some univariate ones."""
    splits = rng.integers([300, 255, 1, 1], size=(n_lattices, 12, 4), dtype=np.int32)
    splits[..., SPAN] = rng.random((n_lattices, 12)) < np.linspace(0, 1, n_lattices)[:, np.newaxis]
    splits[1::9, :, 1:], splits[1::9, 0, SPAN] = 0, 255
    cell_counts = [assign_strides(lattice, np.empty(12, np.int64))[1] for lattice in splits]
    value_offsets = np.cumsum([0, *cell_counts]) * n_outputs
    values = rng.integers(-127, 128, value_offsets[-1] + WIDTH, dtype=np.int8)
    return Lattices(splits, rng.random(n_lattices, np.float32), value_offsets, values)


@pytest.mark.parametrize("n_outputs", [1, 3, 19])
@pytest.mark.parametrize("n_lattices", [0, 16, 37])
def test_sums_match_the_reference_exactly_for_any_row_count(rng, n_lattices, n_outputs):
    lattices, binned = (
        make_lattices(n_lattices, n_outputs, rng),
        rng.integers(256, size=(300, 160), dtype=np.uint8),
    )
    expected = np.zeros((160, n_outputs), np.float32)
    for index, splits in enumerate(lattices.splits):
        cell_values = lattices.quantized_values[slice(*lattices.value_offsets[index : index + 2])]
        cell_indices = reference.compute_cell_indices(splits, binned)
        expected += lattices.scales[index] * cell_values.reshape(-1, n_outputs)[cell_indices]
    for n_rows in 0, 1, 15, 16, 150:
        np.testing.assert_array_equal(sum_cell_values(lattices, n_outputs, binned, n_rows), expected[:n_rows])


def test_cached_splits_are_released_with_their_model(rng):
    lattices = make_lattices(5, 1, rng)
    sum_cell_values(lattices, 1, np.zeros((300, WIDTH), np.uint8), 1)
    key = id(lattices.splits)
    assert key in lattice_sums._transposed_splits_cache
    del lattices
    assert key not in lattice_sums._transposed_splits_cache
