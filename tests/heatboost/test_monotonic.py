import numpy as np
import pytest
from scipy.optimize import isotonic_regression
from sklearn.metrics import roc_auc_score

from tests.heatboost import reference
from tests.heatboost.builders import make_booster_run, make_training_data
from weka_ca.heatboost.lattice import SPAN
from weka_ca.heatboost.loss import LogLoss
from weka_ca.heatboost.monotonic import (
    allocate_isotonic_buffers,
    enforce_monotonicity,
    fit_isotonic_regression,
)
from weka_ca.heatboost.scheduler import BoosterScheduler
from weka_ca.heatboost.threads import ThreadPool


@pytest.mark.parametrize("sign", [1, -1])
def test_isotonic_regression_matches_scipy(rng, sign):
    values, weights = sign * np.arange(50) + rng.normal(0, 5, 50), 0.01 + rng.random(50)
    expected = isotonic_regression(values, weights=weights, increasing=sign > 0).x
    np.testing.assert_allclose(fit_isotonic_regression(values, weights, sign), expected, atol=1e-4)


@pytest.mark.parametrize("signs", [[0, 1, 0, 0], [1, -1, 0, 1], [-1, -1, 1, 1]], ids=str)
def test_cell_values_become_monotone_along_all_constrained_dimensions(rng, signs):
    shape, signs = np.array([3, 5, 2, 4]), np.array(signs, np.int8)
    trend = signs @ np.indices(shape[::-1])[::-1].reshape(4, -1)
    noisy = (trend + rng.normal(0, 2, 120)).astype(np.float32)
    values, weights = noisy.copy(), np.exp(rng.normal(0, 3, 120)).astype(np.float32)
    enforce_monotonicity(values, weights, shape, signs, allocate_isotonic_buffers(120))
    for dimension, sign in enumerate(signs):
        assert (sign * np.diff(values.reshape(shape[::-1]).T, axis=dimension) >= 0).all()
    assert weights @ (values - trend) ** 2 < weights @ (noisy - trend) ** 2


def test_every_kind_of_lattice_is_monotone_and_the_booster_still_learns(rng):
    binned = rng.integers(32, size=(4, 4000))
    logits = (binned[0] - binned[1]) / 6 + 2 * np.sin(binned[0]) + 2 * np.cos(binned[2] / 3)
    data = make_training_data(binned, 32, rng.logistic(size=4000) < logits)
    data.monotonic_signs[:2] = 1, -1
    run = make_booster_run(data, LogLoss(2), n_splits=8, max_splits=32, max_refinement_probability=1.0)
    BoosterScheduler(data, LogLoss(2), np.zeros(1, np.float32), ThreadPool(1)).advance_boosters([run], 30)
    lattices = run.booster.lattices
    assert lattices.splits[..., SPAN].max() > 1
    assert np.count_nonzero(lattices.splits[..., SPAN], axis=1).max() > run.hyperparameters.n_splits
    for splits, offset in zip(lattices.splits, lattices.value_offsets[:-1], strict=True):
        values = lattices.quantized_values[offset:].astype(int)
        for step in ([1, 0, 0, 0], [0, -1, 0, 0]):
            shifted = reference.compute_cell_indices(splits, binned + np.c_[step])
            assert (values[shifted] >= values[reference.compute_cell_indices(splits, binned)]).all()
    assert roc_auc_score(data.labels[:500], run.booster.raw_predictions[0, :500]) > 0.85
