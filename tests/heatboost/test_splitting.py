import numpy as np
import pytest

from tests.heatboost import reference
from tests.heatboost.builders import make_training_data
from weka_ca.heatboost.lattice import FEATURE, SPAN, THRESHOLD, assign_strides
from weka_ca.heatboost.sampling import FIRST_GRADIENT, HESSIAN
from weka_ca.heatboost.simd import pad_length
from weka_ca.heatboost.splitting import (
    add_random_thresholds,
    allocate_split_search,
    find_splits,
    gather_candidate_bins,
    quantize_statistics,
)


def search_splits(data, candidates, rows, statistics, n_splits, rng_state):
    """``statistics`` has shape (n_statistics, len(rows)). Returns the splits and their importances."""
    padding = pad_length(len(rows)) - len(rows)
    search = allocate_split_search(len(candidates), len(rows) + padding, len(statistics), n_splits)
    splits, importances = np.zeros((n_splits, 4), np.int32), np.zeros(n_splits, np.float32)
    gather_candidate_bins(data, candidates, np.pad(rows, (0, padding)).astype(np.uint32), len(rows), search)
    statistics = np.pad(statistics, [(0, 0), (0, padding)]).astype(np.float32)
    find_splits(
        candidates, statistics, len(rows), 1.0, data.uniform_samples, rng_state, search, splits, importances
    )
    return splits, importances


@pytest.mark.parametrize("n_statistics", [2, 4])
def test_each_split_minimizes_the_second_order_loss(rng, rng_state, n_statistics):
    # A binary feature has only one threshold, so an exhaustive search over the features is exact.
    data, rows = make_training_data(rng.random((40, 400)) < 0.3, 2), np.arange(1, 396, 2)
    statistics, candidates = rng.normal(size=(n_statistics, len(rows))), np.arange(8, 40)
    statistics[HESSIAN] = rng.random(len(rows))
    splits, importances = search_splits(data, candidates, rows, statistics, 9, rng_state)

    def compute_reduction(cell_indices):
        gradients, hessians = statistics[FIRST_GRADIENT:].T, statistics[HESSIAN]
        return reference.compute_loss_reduction(cell_indices, gradients, hessians, 1.0)

    cell_indices, binned = np.zeros(len(rows), int), data.binned[:, rows]
    for depth, (split, importance) in enumerate(zip(splits, importances, strict=True)):
        best_reduction = max(compute_reduction(2 * cell_indices + binned[feature]) for feature in candidates)
        gain = best_reduction - compute_reduction(cell_indices)
        cell_indices = 2 * cell_indices + binned[split[FEATURE]]
        assert split[[THRESHOLD, SPAN]].tolist() == [0, 1]
        assert compute_reduction(cell_indices) == pytest.approx(best_reduction, rel=2e-3)
        assert importance * 2**depth == pytest.approx(gain, rel=0.01)


@pytest.mark.parametrize("magnitude", [0, 1e-9, 1, 1e6])
def test_quantization_is_unbiased_and_no_subset_sum_overflows(rng, rng_state, magnitude):
    statistics = np.full((4, 8000), magnitude, np.float32) * np.float32([[1], [1], [-0.3], [1e-3]])
    quantized, totals = np.empty((4, 8000), np.int16), np.empty(4, np.int32)
    quantized_l2, score_unit = quantize_statistics(
        statistics, 8000, 15.0, rng.random(20_000, np.float32), rng_state, quantized, totals
    )
    np.testing.assert_array_equal(totals, quantized.sum(axis=1))
    assert np.abs(quantized).sum(axis=1).max() <= np.iinfo(np.int16).max
    score = (totals[FIRST_GRADIENT:] ** 2.0).sum() / (totals[HESSIAN] + quantized_l2) * score_unit
    sums = statistics.sum(axis=1, dtype=float)
    assert score == pytest.approx((sums[FIRST_GRADIENT:] ** 2).sum() / (sums[HESSIAN] + 15), rel=0.01)


@pytest.mark.parametrize(("sign", "expected_feature"), [(0, 0), (1, 0), (-1, 1)])
def test_split_that_violates_its_monotonic_constraint_has_no_gain(rng, rng_state, sign, expected_feature):
    data = make_training_data(rng.integers(2, size=(16, 400)), 2)
    data.monotonic_signs[0] = sign
    statistics = np.ones((2, 400))
    statistics[FIRST_GRADIENT] = 2 - 3.0 * data.binned[0] - data.binned[1]
    splits, _ = search_splits(data, np.arange(16), np.arange(400), statistics, 1, rng_state)
    assert splits[0, FEATURE] == expected_feature


def test_random_thresholds_are_distinct_and_on_the_same_features_up_to_max_cells(rng, rng_state):
    data = make_training_data(rng.integers(20, size=(9, 400)), 20)
    splits, shape = np.zeros((32, 4), np.int32), np.zeros(8, np.int64)
    splits[:3, :3] = [[5, 9, 1], [2, 3, 1], [7, 0, 1]]
    add_random_thresholds(data, np.arange(400, dtype=np.uint32), 3, 256, rng_state, splits, shape)
    used_splits = splits[splits[:, SPAN] == 1]
    assert set(splits[:, FEATURE]) == {2, 5, 7}
    assert len(np.unique(used_splits[:, [FEATURE, THRESHOLD]], axis=0)) == len(used_splits)
    assert 200 < assign_strides(splits, shape)[1] <= 256
