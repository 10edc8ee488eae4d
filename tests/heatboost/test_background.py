import numpy as np
import pytest

from tests.heatboost.shapley_reference import (
    make_derived_features,
    make_missing_indicator,
    make_nominal_feature,
    make_numeric_feature,
    make_predictor,
)
from weka_ca.heatboost import background as background_module
from weka_ca.heatboost.background import (
    MISSING_QUANTILE,
    export_background,
    fit_background,
    restore_background,
)
from weka_ca.heatboost.clustering import MIN_COMPONENT_ROWS, N_COMPONENTS, cluster_rows
from weka_ca.heatboost.constructed_attributes import ConstructedAttributes, Operation
from weka_ca.heatboost.predictor import compute_features


@pytest.fixture
def predictor():
    features = [
        make_numeric_feature(0, range(40)),
        make_missing_indicator(0),
        make_nominal_feature(1, [0, 1, 2]),
    ]
    lattices = [([(0, 9, 1), (2, 0, 1), (3, 150, 1)], None)]
    constructed = ConstructedAttributes(
        np.array([Operation.SUM], np.uint8), np.array([[0, 2]]), np.zeros(2, np.int64), np.empty(0, np.int64)
    )
    return make_predictor(
        features, lattices, 1, make_derived_features(3, [[2, 9, -7], [1, 0, 5]]), constructed
    )


def generate_rows(rng, n_rows):
    rows = rng.integers([40, 3, 9, 9], size=(n_rows, 4)).astype(float)
    rows[rng.random(rows.shape) < 0.1] = np.nan
    return rows


def test_statistics_equal_the_weighted_aggregates_of_each_component(predictor, rng, monkeypatch):
    monkeypatch.setattr(background_module, "_MIN_MOMENT_ROWS", 400)
    rows, weights = generate_rows(rng, 400), rng.dirichlet(np.ones(400))
    background, binned = fit_background(predictor, rows, weights * 7), compute_features(predictor, rows)
    components = cluster_rows(predictor, binned, weights)
    np.testing.assert_allclose(
        background.component_weights, np.bincount(components, weights, N_COMPONENTS), 1e-6
    )
    levels = np.nan_to_num(rows[:, :2], nan=np.array([40, 3])).astype(int)
    expected = np.bincount((levels + np.array([0, 41])).ravel(), weights.repeat(2))
    np.testing.assert_allclose(background.level_weights, expected, 1e-6)
    expected = np.zeros((17 + 4, N_COMPONENTS))
    for groups in (levels[:, 0] * 16 // 40, 17 + levels[:, 1]):
        np.add.at(expected, (groups, components), weights)
    np.testing.assert_allclose(background.group_weights, expected, 1e-6)
    for component in np.unique(components):
        bins, member_weights = binned[3:, components == component], weights[components == component]
        stds = np.sqrt(np.cov(bins, aweights=member_weights, ddof=0).diagonal())
        expected = np.column_stack([np.average(bins, axis=1, weights=member_weights), stds])
        np.testing.assert_allclose(background.derived_moments[..., component], expected, atol=1e-3)


def test_quantiles_cover_the_attributes_in_use_with_missing_values_last(predictor, rng):
    rows = np.column_stack([np.arange(940), np.zeros(940), np.repeat([-np.inf, np.nan], 470), np.ones(940)])
    quantiles = fit_background(predictor, rows, np.ones(940)).quantiles
    assert quantiles.shape == (3, 47)
    np.testing.assert_allclose(quantiles[0], np.arange(47) * 20 + 10, atol=3)
    assert quantiles[2, [0, -1]].tolist() == [-1e300, MISSING_QUANTILE]


def test_result_does_not_depend_on_the_block_length(predictor, rng, monkeypatch):
    rows, weights = generate_rows(rng, 3000), rng.random(3000)
    expected = export_background(fit_background(predictor, rows, weights))
    monkeypatch.setattr(background_module, "get_block_length", lambda table: 48)
    np.testing.assert_equal(export_background(fit_background(predictor, rows, weights)), expected)


def test_sample_of_a_large_table_follows_the_weights_of_periodic_rows(predictor):
    rows, weights = np.zeros((8192, 4)), np.tile([1.0, 3.0], 4096)
    rows[1::2, 1] = 1
    np.testing.assert_allclose(
        fit_background(predictor, rows, weights).level_weights[41:], [0.25, 0.75, 0, 0], atol=0.01
    )


@pytest.mark.parametrize("n_rows", [1, 4, 12, 60, 200])
def test_no_component_is_small_enough_to_disclose_its_rows(predictor, rng, n_rows):
    rows = generate_rows(rng, n_rows)
    row_counts = np.round(fit_background(predictor, rows, np.ones(n_rows)).component_weights * n_rows)
    assert row_counts[row_counts > 0].min() >= min(MIN_COMPONENT_ROWS, n_rows)


def test_components_separate_distant_clusters(predictor, rng):
    is_high = rng.random(300) < 0.5
    rows = np.column_stack(
        [30 * is_high + rng.integers(10, size=300), rng.integers(3, size=(300, 3))]
    ).astype(float)
    components = cluster_rows(predictor, compute_features(predictor, rows), np.ones(300))
    assert not set(components[is_high]) & set(components[~is_high])


def test_restore_inverts_export_and_validates_every_array(predictor, rng):
    state = export_background(fit_background(predictor, generate_rows(rng, 100), np.ones(100)))
    np.testing.assert_equal(export_background(restore_background(state, predictor, 4)), state)
    assert len(state) == 5
    for key, array in state.items():
        for invalid_array in (
            array[1:],
            np.full_like(array, np.nan),
            np.full_like(array, np.finfo(array.dtype).min),
        ):
            with pytest.raises(ValueError, match=key):
                restore_background(state | {key: invalid_array}, predictor, 4)
        with pytest.raises(ValueError, match=f"{key} is missing"):
            restore_background({name: state[name] for name in state.keys() - {key}}, predictor, 4)
    with pytest.raises(ValueError, match="must sum to 1"):
        restore_background(state | {"background.component_weights": np.zeros(N_COMPONENTS)}, predictor, 4)
