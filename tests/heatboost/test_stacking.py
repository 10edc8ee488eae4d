import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

from tests.heatboost import reference
from tests.heatboost.planted_tables import build_training_set, generate_planted_table
from weka_ca.heatboost import stacking
from weka_ca.heatboost.stacking import fit_component_weights


def generate_predictions(training_set, rng, signals, deviations):
    """Return one component's validation predictions per signal strength and noise deviation."""
    one_hot = np.eye(training_set.n_labels)[:, training_set.validation.targets][
        -training_set.loss.n_outputs :
    ]
    return [
        (signal * (2 * one_hot - 1) + rng.normal(0, deviation, one_hot.shape)).astype(np.float32)
        for signal, deviation in zip(signals, deviations, strict=True)
    ]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_weights_match_a_generic_optimizer(rng, n_classes):
    training_set, _ = build_training_set(*generate_planted_table(800, n_classes))
    predictions = generate_predictions(training_set, rng, [0.8, 0.6, 0.7], [1.5, 1.5, 2.5])
    priors, (_, targets, row_weights) = np.array([0.2, 0.3, 0.5]), training_set.validation

    def compute_objective(logits):
        weights = softmax(logits)
        mixture = np.tensordot(weights, predictions, 1) + training_set.baseline[:, np.newaxis]
        log_likelihoods = reference.compute_log_probabilities(mixture)[targets, np.arange(len(targets))]
        return -row_weights @ log_likelihoods - stacking._PRIOR_STRENGTH * priors @ np.log(weights)

    expected = softmax(minimize(compute_objective, np.log(priors)).x)
    assert np.abs(expected - priors).max() > 0.1
    actual = fit_component_weights(training_set, predictions, (priors * 7).tolist())
    np.testing.assert_allclose(actual, expected, atol=0.01)


def test_harmful_component_gets_no_weight(rng):
    training_set, _ = build_training_set(*generate_planted_table(1500))
    predictions = generate_predictions(training_set, rng, [1, -1], [1, 1])
    assert fit_component_weights(training_set, predictions, [0.5, 0.5]).tolist() == [1, 0]


def test_identical_components_keep_their_prior_weights(rng):
    training_set, _ = build_training_set(*generate_planted_table(100))
    predictions = generate_predictions(training_set, rng, [1], [1]) * 2
    assert fit_component_weights(training_set, predictions, [3, 1]) == pytest.approx([0.75, 0.25], abs=1e-4)
