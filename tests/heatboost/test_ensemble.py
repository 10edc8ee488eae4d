import inspect
import sys
from functools import cache
from typing import NamedTuple

import numpy as np
from numba.extending import is_jitted
from sklearn.datasets import make_friedman1
from sklearn.metrics import r2_score

from weka_ca.heatboost import ensemble
from weka_ca.heatboost.hyperparameters import UserParameters
from weka_ca.heatboost.jit import compile_helper
from weka_ca.heatboost.predictor import compute_raw_predictions
from weka_ca.heatboost.threads import ThreadPool
from weka_ca.schema import make_numbered_attributes


class SquaredError(NamedTuple):
    n_outputs: int = 1

    def compute_baseline(self, targets, weights):
        return np.array([np.average(targets, weights=weights)], np.float32)

    def discretize_targets(self, targets):
        return (targets > np.median(targets)).astype(np.uint16)

    def apply_inverse_link(self, raw_predictions):
        return raw_predictions[:, 0]

    def compute_gradients(self, targets, weights, raw_predictions, buffers, start, stop):
        for row in range(start, stop):
            gradient = weights[row] * (raw_predictions[0, row] - targets[row])
            buffers.gradients[0, row], buffers.hessians[0, row] = gradient, weights[row]
            buffers.magnitudes[row] = abs(gradient)

    def compute_loss_and_stopping_metric(self, validation, raw_predictions, baseline, scale):
        total = 0.0
        for offset, weight in enumerate(validation.weights):
            prediction = baseline[0] + scale * (
                raw_predictions[0, validation.first_row + offset] - baseline[0]
            )
            total += weight * (prediction - validation.targets[offset]) ** 2 / 2
        return total, total


def disable_caching_of_loss_kernels(monkeypatch):
    """A cache index that names ``SquaredError`` could not be loaded outside the tests."""
    compile_once = cache(compile_helper)
    for module in [module for name, module in sys.modules.items() if name.startswith("weka_ca.heatboost.")]:
        for name, kernel in list(vars(module).items()):
            if (
                is_jitted(kernel)
                and kernel.stats.cache_path
                and "loss" in inspect.signature(kernel).parameters
            ):
                monkeypatch.setattr(module, name, compile_once(kernel.py_func))


def test_one_loss_class_suffices_to_fit_a_regression(rng, monkeypatch):
    disable_caching_of_loss_kernels(monkeypatch)
    values, targets = make_friedman1(3000, noise=0.5, random_state=0)
    loss, parameters = SquaredError(), UserParameters(max_rounds=0, cuts=0, learning_rate=0.15, diffusion=0.4)
    fitted = ensemble.fit_ensemble(
        values[:2000],
        targets[:2000].astype(np.float32),
        np.ones(2000),
        make_numbered_attributes(10),
        loss,
        parameters,
        rng,
        ThreadPool(1),
    )
    raw_predictions = compute_raw_predictions(fitted.predictor, values[2000:3000])
    assert r2_score(targets[2000:], loss.apply_inverse_link(raw_predictions)) > 0.95
