"""Boosters, the additive model and networks, as components in the form of lattices."""

import numpy as np
import pytest

from tests.heatboost.planted_tables import build_training_set, generate_planted_table
from weka_ca.heatboost.additive_model import fit_additive_model
from weka_ca.heatboost.bagging import fit_boosters
from weka_ca.heatboost.component import sum_components
from weka_ca.heatboost.network_component import fit_networks
from weka_ca.heatboost.predictor import Predictor, compute_raw_predictions
from weka_ca.heatboost.presets import PRESETS
from weka_ca.heatboost.threads import ThreadPool

N_ROWS, N_VALIDATION_ROWS = 1600, 320


def fit_components(training_set, hyperparameters):
    rng, thread_pool = np.random.default_rng(0), ThreadPool(1)
    return {
        "boosters": fit_boosters(training_set, hyperparameters, rng, thread_pool)[0],
        "additive": fit_additive_model(training_set),
        "networks": fit_networks(training_set, PRESETS["best"].networks[0], rng, thread_pool),
    }


def predict_weighted_sum(training_set, components, weights, values):
    """Return the raw predictions minus the baseline, of shape (n_outputs, n_rows)."""
    mapper = training_set.mapper
    model = sum_components(components, weights, len(mapper.columns))
    predictor = Predictor(
        mapper, model.derived, model.lattices, 0 * training_set.baseline, training_set.constructed
    )
    return compute_raw_predictions(predictor, values).T


@pytest.fixture(
    scope="module",
    params=[(2, None), (3, None), (2, np.array([0, 0, -1, 0, 0], np.int8))],
    ids=["two classes", "three classes", "violated constraint"],
)
def fitted_table(request):
    n_classes, constraints = request.param
    validation = generate_planted_table(N_VALIDATION_ROWS, n_classes, seed=1)
    training_set, hyperparameters = build_training_set(
        *generate_planted_table(N_ROWS, n_classes), validation, constraints=constraints
    )
    return training_set, fit_components(training_set, hyperparameters), validation[0]


@pytest.mark.parametrize("name", ["boosters", "additive", "networks"])
def test_lattices_reproduce_the_mean_of_the_folds_validation_predictions(fitted_table, name):
    training_set, components, values = fitted_table
    component, predictions = components[name]
    expected = predictions.reshape(len(predictions), len(training_set.folds), N_VALIDATION_ROWS).mean(axis=1)
    actual = predict_weighted_sum(training_set, [component], [1], values)
    assert expected.std() > 0.5
    assert np.sqrt(np.mean((actual - expected) ** 2)) < 0.02 * expected.std()


def test_sum_of_components_predicts_their_weighted_sum(fitted_table):
    training_set, fitted, values = fitted_table
    components = [fitted[name].component for name in ("networks", "additive", "boosters", "networks")]
    weights = [0.1, 0.2, 0.3, 0.4]
    predictions = [predict_weighted_sum(training_set, [component], [1], values) for component in components]
    actual = predict_weighted_sum(training_set, components, weights, values)
    np.testing.assert_allclose(actual, np.tensordot(weights, predictions, 1), atol=1e-4)
