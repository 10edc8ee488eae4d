import numpy as np
import pytest

from tests.heatboost import reference
from tests.heatboost.builders import make_training_data
from weka_ca.heatboost.binning import MAX_BINS, build_bin_mapper
from weka_ca.heatboost.derived_features import (
    concatenate_derived_features,
    fit_derived_features,
    solve_cholesky,
)
from weka_ca.heatboost.numeric_features import fit_numeric_features

ROWS = np.arange(800)


@pytest.fixture
def table(rng):
    """A bin mapper and its data. Features 1 and 2 are correlated, and their difference gives the class."""
    values, labels = rng.normal(size=(800, 4)), ROWS % 2
    values[:, 2] = values[:, 1] + labels * 0.6 + rng.normal(0, 0.1, 800)
    mapper = build_bin_mapper(
        [fit_numeric_features(index, np.sort(values[:, index]))[0] for index in range(4)]
    )
    return mapper, make_training_data(reference.bin_rows(mapper, values), MAX_BINS, labels)


def fit_features(table, sampling_weights, rng):
    rng_state = np.ones(1, np.uint64)
    return fit_derived_features(*table, ROWS, np.array(sampling_weights, float), 20, 2, rng, rng_state)


def test_cholesky_solver_matches_numpy(rng):
    matrix, right_hand_side = np.cov(rng.normal(size=(6, 30))), rng.normal(size=6)
    system = np.zeros((9, 10))
    system[:6, :6], system[:6, -1] = np.tril(matrix), right_hand_side
    solve_cholesky(system, 6)
    np.testing.assert_allclose(system[:6, -1], np.linalg.solve(matrix, right_hand_side))


def test_some_derived_feature_finds_the_discriminant_direction(table, rng):
    (mapper, data), derived = table, fit_features(table, [0, 1, 1, 1], rng)
    binned = reference.compute_derived_features(mapper, derived, data.binned)
    assert 0 not in derived.inputs
    assert set(derived.is_distance) == {0, 1}
    assert np.abs(np.corrcoef(data.labels, binned)[0, 1:]).max() > 0.93


def test_projections_have_equal_variance_and_use_the_bin_range_without_saturating(table, rng):
    (mapper, data), derived = table, fit_features(table, [0, 1, 1, 1], rng)
    binned = reference.compute_derived_features(mapper, derived, data.binned)[derived.is_distance == 0]
    assert binned.std(axis=1) == pytest.approx(binned.std(axis=1).mean(), rel=0.05)
    assert np.ptp(binned, axis=1).min() > MAX_BINS / 2
    assert np.isin(binned, [0, MAX_BINS - 1]).mean() < 0.01


def test_concatenation_preserves_the_bins(table, rng):
    mapper, data = table
    parts = [fit_features(table, weights, rng) for weights in ([0, 1, 1, 1], [0, 0, 1, 0])]
    expected = np.vstack([reference.compute_derived_features(mapper, part, data.binned) for part in parts])
    actual = reference.compute_derived_features(mapper, concatenate_derived_features(parts), data.binned)
    np.testing.assert_array_equal(actual, expected)
