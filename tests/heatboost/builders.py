"""Inputs and fitted models that several test modules share."""

import numpy as np

from weka_ca import HeatBoostClassifier
from weka_ca.heatboost.booster import create_booster
from weka_ca.heatboost.hyperparameters import UserParameters, resolve_hyperparameters
from weka_ca.heatboost.sampling import FeaturePool
from weka_ca.heatboost.scheduler import BoosterRun
from weka_ca.heatboost.training_data import build_training_data, hold_out_rows
from weka_ca.schema import Attribute


def make_training_data(binned, n_bins, labels=None, weights=None):
    """The row count of ``binned`` must be a multiple of the SIMD width."""
    n_features, n_rows = binned.shape
    labels = np.zeros(n_rows, np.uint16) if labels is None else labels.astype(np.uint16)
    weights = np.ones(n_rows) if weights is None else weights
    last_bins = np.full(n_features, n_bins - 1)
    return build_training_data(
        binned.astype(np.uint8), last_bins, labels, labels, weights, np.random.default_rng(1)
    )


def fit_mixed_table(n_rows, n_classes, **parameters):
    """Fit to a table with every kind of base feature and a univariate effect. Returns model and table."""
    rng = np.random.default_rng(n_rows)
    values = np.column_stack([rng.normal(size=(n_rows, 2)), rng.integers([60, 4, 40], size=(n_rows, 3))])
    labels = (values[:, 2] * 7 + (values[:, 0] > 1)).astype(int) % n_classes
    values[rng.random(values.shape) < 0.03] = np.nan
    attributes = [
        *map(Attribute, "abc"),
        Attribute("d", tuple("pqrs")),
        Attribute("e", tuple(map(str, range(40)))),
    ]
    model = HeatBoostClassifier(random_state=1, **parameters)
    return model.fit_encoded(values, labels, attributes, np.arange(n_classes)), values


def make_booster_run(data, loss, index=0, **overrides):
    """Return an untrained booster over all features of ``data``. ``overrides`` are hyperparameters."""
    n_features, n_rows = data.binned.shape
    parameters = UserParameters(max_rounds=30, cuts=0, learning_rate=0.15, diffusion=0.4)
    hyperparameters = resolve_hyperparameters(parameters, n_rows, n_features, loss.n_outputs)._replace(
        **overrides
    )
    features = np.arange(n_features)
    pool = FeaturePool(features, features, n_features - 1, 1)
    weights, validation = hold_out_rows(data, index * n_rows // 8, (index + 1) * n_rows // 8)
    baseline, rng_state = np.zeros(loss.n_outputs, np.float32), np.array([index], np.uint64)
    return BoosterRun(
        create_booster(weights, baseline, rng_state, pool, hyperparameters), hyperparameters, validation
    )
