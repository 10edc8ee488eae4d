import numpy as np
import pytest
from numba import njit
from sklearn.metrics import brier_score_loss, log_loss

from tests.heatboost import reference
from tests.heatboost.builders import make_training_data
from weka_ca.heatboost.early_stopping import LOGIT_SCALES, LOSS, STOPPING_METRIC, compute_validation_losses
from weka_ca.heatboost.loss import LogLoss, allocate_gradient_buffers
from weka_ca.heatboost.training_data import hold_out_rows


@njit
def call_compute_gradients(loss, targets, weights, raw_predictions, buffers):
    for start, stop in (0, 16), (16, len(targets)):
        loss.compute_gradients(targets, weights, raw_predictions, buffers, start, stop)


@pytest.mark.parametrize("n_classes", [2, 3, 19])
def test_gradients_and_hessians_match_finite_differences(rng, n_classes):
    loss, rows, step = LogLoss(n_classes), np.arange(64), 1e-3
    raw_predictions = rng.normal(0, 3, (loss.n_outputs, 64)).astype(np.float32)
    raw_predictions[0, :2] = 1e4, -1e4
    targets, weights = rng.integers(n_classes, size=64, dtype=np.uint16), rng.random(64, np.float32)
    buffers = allocate_gradient_buffers(loss.n_outputs, 64)
    call_compute_gradients(loss, targets, weights, raw_predictions, buffers)

    def compute_row_losses(output, offset):
        shifted = raw_predictions.astype(float)
        shifted[output] += offset
        return -weights * reference.compute_log_probabilities(shifted)[targets, rows]

    for output in range(loss.n_outputs):
        lower, center, upper = (compute_row_losses(output, offset) for offset in (-step, 0, step))
        np.testing.assert_allclose(buffers.gradients[output], (upper - lower) / (2 * step), atol=1e-4)
        np.testing.assert_allclose(
            buffers.hessians[output], (upper - 2 * center + lower) / step**2, atol=1e-4
        )
    np.testing.assert_allclose(buffers.magnitudes, np.abs(buffers.gradients).max(axis=0), atol=1e-4)


@pytest.mark.parametrize("n_classes", [1, 2, 5])
def test_baseline_predicts_the_weighted_class_frequencies(rng, n_classes):
    loss, targets, weights = LogLoss(n_classes), rng.integers(n_classes, size=100), rng.random(100)
    (probabilities,) = loss.apply_inverse_link(loss.compute_baseline(targets, weights)[np.newaxis])
    expected = [np.average(targets == label, weights=weights) for label in range(n_classes)]
    assert probabilities == pytest.approx(expected, rel=1e-6)


def evaluate_losses(loss, validation, raw_predictions, baseline):
    losses = np.empty((2, len(LOGIT_SCALES)))
    compute_validation_losses(loss, validation, raw_predictions, baseline, losses)
    return losses


@pytest.mark.parametrize("n_classes", [2, 5])
def test_validation_losses_match_scikit_learn_on_the_validation_rows(rng, n_classes):
    loss, rows = LogLoss(n_classes), slice(21, 70)
    data = make_training_data(np.zeros((1, 96)), 2, rng.integers(n_classes, size=96), rng.random(96))
    baseline = rng.random(loss.n_outputs, np.float32)
    increments = rng.normal(0, 0.5, (loss.n_outputs, 96)).astype(np.float32)
    _, validation = hold_out_rows(data, rows.start, rows.stop)
    losses = evaluate_losses(loss, validation, baseline[:, np.newaxis] + increments, baseline)

    targets, weights = data.targets[rows], data.weights[rows]
    for index, scale in enumerate(LOGIT_SCALES):
        raw_predictions = baseline[:, np.newaxis] + scale * increments
        probabilities = np.exp(reference.compute_log_probabilities(raw_predictions)).T[rows]
        expected_loss = log_loss(targets, probabilities, sample_weight=weights, normalize=False)
        brier_score = brier_score_loss(targets, probabilities, sample_weight=weights, scale_by_half=False)
        assert losses[LOSS, index] == pytest.approx(expected_loss, rel=0.02)
        assert losses[STOPPING_METRIC, index] == pytest.approx(2 * brier_score * weights.sum(), rel=0.001)


def test_validation_loss_of_a_confident_error_is_bounded():
    _, validation = hold_out_rows(make_training_data(np.zeros((1, 16)), 2), 0, 1)
    losses = [
        evaluate_losses(LogLoss(2), validation, np.full((1, 16), logit, np.float32), np.zeros(1, np.float32))[
            LOSS
        ]
        for logit in (100, 1e6)
    ]
    np.testing.assert_allclose(*losses)
    assert (losses[0] > -np.log(0.01)).all()
    assert (losses[0] < -np.log(0.0001)).all()
