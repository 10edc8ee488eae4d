import copy

import numpy as np
import pytest

from tests.deepca import reference
from weka_ca.deepca.heads.mlp import MLP
from weka_ca.deepca.heads.optimisers import Adam, MomentumSGD

N_ROWS = 46
LEARNING_RATE = 0.01


@pytest.fixture
def problem():
    """An MLP, and the inputs, labels and sample weights to train it on."""
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(N_ROWS, 12)).astype(np.float32)
    weights = rng.uniform(0.5, 2, N_ROWS).astype(np.float32)
    return MLP.from_layer_sizes([12, 7, 5, 3], rng), inputs, rng.integers(3, size=N_ROWS), weights


def compute_all_gradients(model, inputs, labels, weights):
    projection_gradients, other_gradients = model.compute_gradients(
        inputs @ model.weights[0], labels, weights / len(inputs)
    )
    return [inputs.T @ projection_gradients, *other_gradients]


def split_rows(arrays, batch_size):
    return [[array[start : start + batch_size] for array in arrays] for start in range(0, N_ROWS, batch_size)]


def test_gradients_match_finite_differences(problem):
    model, inputs, labels, weights = problem
    # Finite differences need float64, and biases away from the kink of ReLU.
    model = MLP(*([array + np.float64(0.01) for array in arrays] for arrays in model))

    def compute_loss():
        return np.mean(weights * -np.log(model.predict_proba(inputs)[np.arange(N_ROWS), labels]))

    gradients = compute_all_gradients(model, inputs, labels, weights)
    for parameter, gradient in zip(model.parameters, gradients, strict=True):
        for index in np.ndindex(parameter.shape):
            initial_loss = compute_loss()
            parameter[index] += 1e-7
            assert (compute_loss() - initial_loss) / 1e-7 == pytest.approx(gradient[index], abs=1e-5)
            parameter[index] -= 1e-7


@pytest.mark.parametrize("batch_size", [1, 4, 20])
@pytest.mark.parametrize(
    ("optimiser_type", "compute_direction"),
    [(MomentumSGD, reference.compute_momentum_direction), (Adam, reference.compute_adam_direction)],
)
def test_block_training_matches_reference_steps(problem, optimiser_type, compute_direction, batch_size):
    model, *training_data = problem
    initial_model, expected_model = copy.deepcopy(model), copy.deepcopy(model)
    all_moments = [[0, 0] for _ in model.parameters]
    for step, batch in enumerate(split_rows(training_data, batch_size), start=1):
        gradients = compute_all_gradients(expected_model, *batch)
        for parameter, gradient, moments in zip(
            expected_model.parameters, gradients, all_moments, strict=True
        ):
            parameter -= LEARNING_RATE * compute_direction(moments, gradient, step)

    optimiser = optimiser_type(model, LEARNING_RATE, batch_size)
    for block in split_rows(training_data, 20):
        optimiser.train_block(*block)

    for actual, expected, initial in zip(
        model.parameters, expected_model.parameters, initial_model.parameters, strict=True
    ):
        assert abs(expected - initial).max() > 3e-3
        np.testing.assert_allclose(actual, expected, atol=3e-4)
