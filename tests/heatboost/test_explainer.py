import gc
import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.heatboost.shapley_reference import (
    compute_relative_error,
    compute_shapley_values,
    explain_rows,
    make_derived_features,
    make_missing_indicator,
    make_nominal_feature,
    make_numeric_feature,
    make_predictor,
)
from weka_ca.heatboost import explainer
from weka_ca.heatboost.background import fit_background
from weka_ca.heatboost.clustering import cluster_rows
from weka_ca.heatboost.constructed_attributes import (
    NO_OPERAND,
    ConstructedAttributes,
    Operation,
    hash_operands,
)
from weka_ca.heatboost.lattice import STRIDE
from weka_ca.heatboost.predictor import compute_features, compute_raw_predictions
from weka_ca.heatboost.threads import ThreadPool

# The features of a column are not adjacent, and column 3 has none.
DISCRETE_FEATURES = [
    make_missing_indicator(0),
    make_nominal_feature(1, [2, 0, 3, 1]),
    make_numeric_feature(0, range(4)),
    make_nominal_feature(1, [0, 1, 0, 0]),
    make_numeric_feature(2, range(4)),
    make_nominal_feature(1, [0, 0, 1, 0]),
    make_numeric_feature(4, range(4)),
]
DISCRETE_LATTICES = [
    (
        [(3, 0, 1), (2, 1, 1), (1, 2, 1), (4, 0, 1), (0, 0, 1), (4, 2, 1), (5, 0, 1), (6, 1, 1), (1, 0, 1)],
        None,
    ),
    ([(6, 0, 3), (2, 0, 1)], None),
    ([(4, 1, 1), (4, 1, 1)], None),
    ([], None),
]
NORMAL_BINS = np.linspace(-4, 4, 256)
BINS = np.arange(256)


@pytest.fixture
def discrete_rows(rng):
    """Five dependent attributes with the values 0 to 3, and missing values."""
    rows = ((rng.integers(2, size=(300, 1)) * 2 + rng.integers(3, size=(300, 5))) % 4).astype(float)
    rows[rng.random(rows.shape) < 0.1] = np.nan
    return rows


def enumerate_mixture(rows, weights, components):
    """Return all combinations of the values, and their weights for independent columns in a component."""
    combinations = np.array(list(itertools.product([0, 1, 2, 3, -1], repeat=rows.shape[1])))
    codes, mixture_weights = np.nan_to_num(rows, nan=4).astype(int), np.zeros(len(combinations))
    for component in np.unique(components):
        member_weights = weights * (components == component)
        marginals = [np.bincount(column, member_weights, 5) / member_weights.sum() for column in codes.T]
        mixture_weights += member_weights.sum() * np.prod(
            list(map(np.take, marginals, combinations.T, strict=True)), axis=0
        )
    return np.where(combinations < 0, np.nan, combinations), mixture_weights


def make_normal_predictor(coefficients, lattices, n_outputs=1, **derived_options):
    """The derived features follow one base feature per column of ``coefficients``."""
    n_attributes = np.shape(coefficients)[-1]
    features = [make_numeric_feature(column, NORMAL_BINS) for column in range(n_attributes)]
    derived = make_derived_features(n_attributes, coefficients, **derived_options)
    return make_predictor(features, lattices, n_outputs, derived)


@pytest.mark.parametrize("n_outputs", [1, 3, 9, 17])
def test_lattices_on_base_features_get_the_exact_shapley_values_of_the_mixture(discrete_rows, rng, n_outputs):
    predictor, weights = make_predictor(DISCRETE_FEATURES, DISCRETE_LATTICES, n_outputs), rng.random(300)
    components = cluster_rows(predictor, compute_features(predictor, discrete_rows), weights / weights.sum())
    assert len(np.unique(components)) > 8
    rows = discrete_rows[:18]
    expected = compute_shapley_values(predictor, rows, *enumerate_mixture(discrete_rows, weights, components))
    actual = explain_rows(predictor, rows, discrete_rows, weights)
    np.testing.assert_allclose(actual, expected, atol=2e-4)
    assert not actual[:, :, 3].any()


def test_additive_model_gets_the_exact_shapley_values_of_the_training_rows(rng):
    training_rows, weights = rng.normal(size=(500, 1)) + rng.normal(size=(500, 3)) / 2, rng.random(500)
    features = [make_numeric_feature(column, NORMAL_BINS) for column in range(3)]
    predictor = make_predictor(features, [([(0, 0, 255)], None), ([(1, 99, 1)], None), ([(2, 0, 255)], None)])
    expected = compute_shapley_values(predictor, training_rows[:5], training_rows, weights)
    np.testing.assert_allclose(
        explain_rows(predictor, training_rows[:5], training_rows, weights), expected, atol=1e-4
    )


@pytest.mark.parametrize(
    ("effect", "options", "max_error"),
    [
        ((BINS - 128) * 0.99, {}, 0.02),
        (127 * np.tanh((BINS - 140) / 30), {}, 0.15),
        (127 * np.exp(-((BINS / 60) ** 2)), {"is_distance": True, "centers": 0.5}, 0.25),
    ],
    ids=["linear", "sigmoid", "radial"],
)
def test_univariate_lattice_on_a_derived_feature_approximates_the_shapley_values(
    rng, effect, options, max_error
):
    training_rows = rng.normal(size=(500, 6))
    predictor = make_normal_predictor([20, -15, 12, 10, 3, 0], [([(6, 0, 255)], effect)], **options)
    rows = training_rows[:20]
    actual = explain_rows(predictor, rows, training_rows)
    assert compute_relative_error(actual, compute_shapley_values(predictor, rows, training_rows)) < max_error
    assert not actual[:, :, 5].any()


def test_addends_that_cancel_get_opposite_contributions(rng):
    training_rows, rows = rng.normal(size=(1000, 2)), np.array([[1.0, 1.0], [1.0, 1.001], [-2.0, -2.0]])
    predictor = make_normal_predictor([25, -25], [([(2, 0, 255)], 127 * np.tanh((BINS - 128) / 60))])
    expected = compute_shapley_values(predictor, rows, training_rows)
    assert (np.abs(expected[..., :2]) > 0.3).all()
    np.testing.assert_allclose(
        explain_rows(predictor, rows, training_rows)[..., :2], expected[..., :2], rtol=0.1
    )


@pytest.mark.parametrize("n_outputs", [1, 20])
def test_rows_sum_to_the_raw_prediction_with_many_terms_and_extreme_values(rng, n_outputs):
    training_rows = rng.normal(size=(100, 70))
    lattices = [([(70 + index, 0, 255)], None) for index in range(4)] + [
        ([(70, 120, 1), (3, 99, 1), (71, 130, 2)], None)
    ]
    predictor = make_normal_predictor(
        rng.normal(0, 5, (5, 70)), lattices, n_outputs, is_distance=[0, 1, 0, 1, 0]
    )
    rows = np.vstack([training_rows, np.full((3, 70), [[np.inf], [-np.inf], [np.nan]])])
    sums = explain_rows(predictor, rows, training_rows).sum(axis=2)
    np.testing.assert_allclose(sums, compute_raw_predictions(predictor, rows), atol=1e-4)


def test_derived_feature_of_one_attribute_passes_its_whole_value_to_it(discrete_rows):
    derived = make_derived_features(7, [0, 20, 0, -30, 0, 15, 0])
    predictor = make_predictor(DISCRETE_FEATURES, [([(7, 0, 255)], None)], derived=derived)
    contributions = explain_rows(predictor, discrete_rows, discrete_rows)[:, 0]
    assert not contributions[:, [0, 2, 3, 4]].any()
    expected = compute_raw_predictions(predictor, discrete_rows)[:, 0] - contributions[:, -1]
    np.testing.assert_allclose(contributions[:, 1], expected, atol=1e-5)


@pytest.mark.parametrize(
    "operation", [Operation.SUM, Operation.DIFFERENCE, Operation.PRODUCT, Operation.RATIO]
)
@pytest.mark.parametrize("is_derived_input", [False, True])
def test_arithmetic_pair_approximates_the_shapley_values(rng, operation, is_derived_input):
    training_rows = rng.uniform([0.5, 0, 0.5], [1.5, 1, 2.5], (1000, 3))
    constructed = ConstructedAttributes(
        np.array([Operation.SUM, operation], np.uint8),
        np.array([[0, 1], [2, 0]]),
        np.zeros(3, np.int64),
        np.empty(0, np.int64),
    )
    lattice = ([(int(is_derived_input), 0, 255)], 127 * np.tanh((BINS - 170) / 40))
    predictor = make_predictor(
        [make_numeric_feature(4, NORMAL_BINS)], [lattice], 1, make_derived_features(1, [32]), constructed
    )
    rows = training_rows[:30]
    actual, expected = (
        explain_rows(predictor, rows, training_rows),
        compute_shapley_values(predictor, rows, training_rows),
    )
    assert compute_relative_error(actual, expected) < 0.1
    np.testing.assert_allclose(actual.sum(axis=2), expected.sum(axis=2), atol=1e-5)
    assert not actual[:, :, 1].any()


@pytest.mark.parametrize(("operands", "max_error"), [([1], 0.03), ([2, 0], 0.08), ([0, 1, 2], 0.5)])
def test_cross_approximates_the_shapley_values(rng, operands, max_error):
    """The cell values are random, so three operands have strong pairwise interactions, which all share."""
    training_rows = rng.choice([0, 1, np.nan], (2000, 3), p=[0.5, 0.3, 0.2])
    padded_operands = np.array([[*operands, NO_OPERAND]])
    keys = np.unique([hash_operands(training_rows, row, padded_operands[0]) for row in range(2000)])
    constructed = ConstructedAttributes(
        np.array([Operation.CROSS], np.uint8), padded_operands, np.array([0, len(keys)]), keys
    )
    feature = make_nominal_feature(3, list(range(len(keys))))
    predictor = make_predictor([feature], [([(0, 0, len(keys) - 1)], None)], 2, constructed=constructed)
    rows = np.vstack([training_rows[:30], [7, 7, 7]])
    actual, expected = (
        explain_rows(predictor, rows, training_rows),
        compute_shapley_values(predictor, rows, training_rows),
    )
    assert compute_relative_error(actual[:-1], expected[:-1]) < max_error
    np.testing.assert_allclose(actual.sum(axis=2), expected.sum(axis=2), atol=1e-5)


def test_cross_credits_a_rare_value_and_not_a_constant_operand(rng):
    training_rows = np.column_stack([np.arange(1000) == 0, rng.integers(2, size=1000), np.zeros(1000)])
    operands = np.array([[0, 1, 2]])
    categories = np.array([[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0]], float)
    keys = np.array([hash_operands(categories, row, operands[0]) for row in range(4)])
    constructed = ConstructedAttributes(
        np.array([Operation.CROSS], np.uint8), operands, np.array([0, 4]), np.sort(keys)
    )
    feature = make_nominal_feature(3, categories[np.argsort(keys), 0].astype(int))
    predictor = make_predictor([feature], [([(0, 0, 1)], [0, 100])], constructed=constructed)
    contributions = explain_rows(predictor, categories[3:], training_rows)
    np.testing.assert_allclose(contributions[0, 0, :3], [1, 0, 0], atol=0.1)


def test_model_above_the_cache_limit_is_explained_in_parts(discrete_rows, monkeypatch):
    derived = make_derived_features(7, [5, 20, -9, 0, 12, 0, 3])
    lattices = [*DISCRETE_LATTICES, ([(7, 150, 1), (2, 1, 1)], None), ([(7, 0, 255)], None)]
    predictor = make_predictor(DISCRETE_FEATURES, lattices, 3, derived)
    expected = explain_rows(predictor, discrete_rows, discrete_rows)
    monkeypatch.setattr(explainer, "_MAX_PART_BYTES", 1)
    monkeypatch.setattr(explainer, "_MAX_CACHED_PARTS", 2)
    background = fit_background(predictor, discrete_rows, np.ones(300))
    actual = explainer.compute_contributions(predictor, background, discrete_rows, ThreadPool(1))
    np.testing.assert_allclose(actual, expected, atol=1e-5)
    assert len(explainer._cache[background].parts) == 2


def test_concurrent_calls_build_one_cache_entry_that_ends_with_the_model(discrete_rows, monkeypatch):
    predictor, builds = make_predictor(DISCRETE_FEATURES, DISCRETE_LATTICES), []
    build_tables = explainer.build_tables
    monkeypatch.setattr(
        explainer, "build_tables", lambda *arguments: builds.append(1) or build_tables(*arguments)
    )
    gc.collect()
    backgrounds, entry_count = (
        [fit_background(predictor, discrete_rows, np.ones(300))] * 4,
        len(explainer._cache),
    )
    with ThreadPoolExecutor(4) as executor:
        results = list(
            executor.map(
                lambda background: explainer.compute_contributions(
                    predictor, background, discrete_rows, ThreadPool(1)
                ),
                backgrounds,
            )
        )
    np.testing.assert_array_equal(results, results[:1] * 4)
    assert (len(builds), len(explainer._cache)) == (1, entry_count + 1)
    backgrounds.clear()
    assert len(explainer._cache) == entry_count


def test_strides_that_do_not_match_the_splits_are_rejected(discrete_rows):
    predictor = make_predictor(DISCRETE_FEATURES, [([(2, 0, 1), (4, 0, 1), (6, 0, 1)], None)])
    predictor.lattices.splits[0, :, STRIDE], predictor.lattices.value_offsets[1] = 1, 4
    with pytest.raises(ValueError, match="strides do not match"):
        explain_rows(predictor, discrete_rows, discrete_rows)
