import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from tests.heatboost import reference
from weka_ca.heatboost.loss import LogLoss, allocate_gradient_buffers
from weka_ca.heatboost.network import (
    FIRST_MOMENT_DECAY,
    INPUT_STEP,
    SECOND_MOMENT_DECAY,
    WEIGHT_DECAY,
    Batch,
    Examples,
    Network,
    predict_rows,
    run_steps,
)

BATCH_SIZE, N_INPUTS, N_UNITS, LEARNING_RATE = 32, 8, 32, 0.01


class SingleBatchProblem:
    """A random network with one batch of examples, so that every step uses all of them."""

    def __init__(self, rng, n_classes):
        self.loss = LogLoss(n_classes)
        n_outputs = self.loss.n_outputs
        self.baseline = rng.standard_normal(n_outputs, np.float32)
        self.examples = Examples(
            rng.integers(-60, 60, (BATCH_SIZE, N_INPUTS), np.int8),
            rng.integers(n_classes, size=BATCH_SIZE, dtype=np.uint16),
            0.5 + rng.random(BATCH_SIZE, np.float32),
        )
        self.network = Network(*np.zeros((5, N_INPUTS + n_outputs, N_UNITS), np.float32))
        self.network.parameters[:] = rng.normal(0, 0.3, self.network.parameters.shape)
        shapes = (BATCH_SIZE, N_INPUTS), (BATCH_SIZE, N_UNITS), (n_outputs, BATCH_SIZE)
        self.batch = Batch(
            *(np.zeros(shape, np.float32) for shape in shapes),
            allocate_gradient_buffers(n_outputs, BATCH_SIZE),
        )

    def run_step(self, index):
        arguments = self.network, self.examples, self.loss, self.baseline, self.batch
        run_steps(*arguments, LEARNING_RATE, np.ones(1, np.uint64), index, index + 1)

    def compute_raw_predictions(self, parameters, inputs):
        input_weights, output_weights = np.split(parameters.reshape(-1, N_UNITS).astype(float), [N_INPUTS])
        activations = np.maximum(inputs * INPUT_STEP @ input_weights, 0)
        return self.baseline[:, np.newaxis] + output_weights @ activations.T

    def compute_loss(self, parameters):
        inputs, targets, weights = self.examples
        raw_predictions = self.compute_raw_predictions(parameters, inputs)
        return -weights @ reference.compute_log_probabilities(raw_predictions)[targets, np.arange(BATCH_SIZE)]


@pytest.fixture(params=[2, 5], ids="{} classes".format)
def problem(request, rng):
    return SingleBatchProblem(rng, request.param)


@pytest.mark.parametrize("n_rows", [1, 75])
def test_predictions_match_the_reference(problem, rng, n_rows):
    inputs, parameters = rng.integers(-127, 128, (n_rows, N_INPUTS), np.int8), problem.network.parameters
    predictions = np.empty((len(problem.baseline), n_rows), np.float32)
    predict_rows(parameters, inputs, problem.baseline, problem.batch, predictions)
    assert_allclose(predictions, problem.compute_raw_predictions(parameters, inputs), atol=1e-4)


def test_gradients_match_finite_differences(problem):
    expected = approx_fprime(problem.network.parameters.ravel().astype(float), problem.compute_loss)
    problem.run_step(0)
    assert_allclose(problem.network.gradients.ravel(), expected, atol=2e-3)


def test_steps_match_adamw_and_the_average_lies_within_their_range(problem):
    network, history = problem.network, []
    expected, first_moments, second_moments = network.parameters.astype(float), 0, 0
    is_compared = np.ones(expected.shape, bool)
    for step in range(1, 6):
        problem.run_step(step - 1)
        gradients = network.gradients.astype(float)
        is_compared &= np.abs(gradients) > 0.3  # Epsilon is negligible there.
        first_moments = FIRST_MOMENT_DECAY * first_moments + (1 - FIRST_MOMENT_DECAY) * gradients
        second_moments = SECOND_MOMENT_DECAY * second_moments + (1 - SECOND_MOMENT_DECAY) * gradients**2
        deviations = np.sqrt(second_moments / (1 - SECOND_MOMENT_DECAY**step)) + 1e-8
        direction = first_moments / (1 - FIRST_MOMENT_DECAY**step) / deviations
        expected = expected - LEARNING_RATE * (direction + WEIGHT_DECAY * expected)
        history.append(network.parameters.copy())
    assert is_compared.mean() > 0.2
    assert_allclose(network.parameters[is_compared], expected[is_compared], atol=2e-5)
    assert_allclose(
        network.averages, network.averages.clip(np.min(history, 0), np.max(history, 0)), atol=1e-6
    )
    assert np.abs(network.averages - history[-1]).sum() < np.abs(network.averages - history[0]).sum()
