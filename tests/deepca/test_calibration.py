"""The default preset's probabilities on skewed classes, for every head."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.metrics import log_loss
from sklearn.utils.class_weight import compute_sample_weight

from tests.synthetic_images import generate_tissue
from weka_ca import DeepCAClassifier
from weka_ca.deepca.heads.calibration import Calibration
from weka_ca.deepca.hyperparameters import HEAD_NAMES

MINORITY_FRACTION = 0.2
parametrize_heads = pytest.mark.parametrize("head", HEAD_NAMES)


def generate_skewed_classes(image_count, effect_size, seed):
    """Return images whose grain sizes differ between the classes by ``effect_size`` standard deviations."""
    rng, labels = np.random.default_rng(seed), (np.arange(image_count) % 5 == 0).astype(int)
    grain_sizes = np.exp(0.2 * rng.normal(effect_size * labels))
    return [generate_tissue(grain_size, rng, (20, 20)) for grain_size in grain_sizes], labels


def make_classifier(head, **parameters):
    return DeepCAClassifier(layers=1, head=head, **parameters)


@pytest.mark.parametrize(
    "head", ["ridge", "logistic", "score", "heatboost"]
)  # The network is not calibrated.
@pytest.mark.parametrize(
    ("effect_size", "max_excess_loss"), [(0, 0.08), (1.5, 0)], ids=["no signal", "weak signal"]
)
def test_majority_class_predictor_is_not_better(head, effect_size, max_excess_loss):
    model = make_classifier(head).fit(*generate_skewed_classes(150, effect_size, seed=0))
    images, labels = generate_skewed_classes(300, effect_size, seed=1)
    probabilities = model.predict_proba(images)
    prior_loss = log_loss(labels, np.full(len(labels), MINORITY_FRACTION))
    assert log_loss(labels, probabilities) < prior_loss + max_excess_loss
    assert np.mean(probabilities.argmax(axis=1) == labels) > 1 - MINORITY_FRACTION - 0.04
    assert probabilities[:, 1].mean() == pytest.approx(MINORITY_FRACTION, abs=0.09)


@parametrize_heads
@pytest.mark.parametrize(
    ("class_weight", "minority_weight", "expected"),
    [(None, 1, 0.2), (None, 2, 1 / 3), (None, 12, 0.75), ("balanced", 1, 0.5), ("balanced", 12, 0.5)],
)
def test_identical_images_get_the_weighted_prior(head, class_weight, minority_weight, expected):
    images, labels = generate_skewed_classes(20, 0, seed=0)
    model = make_classifier(head, class_weight=class_weight, epochs=100, learning_rate=0.02)
    model.fit(images[:1] * 20, labels, np.arange(20) // 3, np.where(labels, minority_weight, 1))
    assert model.predict_proba(images[:1])[0, 1] == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(
    "parameters",
    [*({"head": head} for head in HEAD_NAMES), {"preset": "paper", "patches": 1, "head": "score"}],
    ids=[*HEAD_NAMES, "paper"],
)
def test_balanced_class_weight_equals_balanced_sample_weights(parameters):
    images, labels = generate_skewed_classes(20, 2, seed=0)
    groups, weights = np.arange(20) // 3, compute_sample_weight("balanced", labels)
    model = DeepCAClassifier(layers=1, class_weight="balanced", **parameters).fit(images, labels, groups)
    expected = DeepCAClassifier(layers=1, **parameters).fit(images, labels, groups, weights)
    assert_allclose(model.predict_proba(images[:5]), expected.predict_proba(images[:5]), atol=1e-4)


def test_calibration_recovers_the_scales_and_biases_that_generated_the_labels():
    rng, scales, biases = np.random.default_rng(0), [2, 0.5], [0.5, 0, -0.5]
    scores = rng.normal(size=(2, 10_000, 3))
    probabilities = softmax(np.tensordot(scales, scores, 1) + biases, axis=1)
    labels = rng.multinomial(1, probabilities).argmax(axis=1)
    calibration = Calibration.fit(scores, labels, np.ones(len(labels)), len(labels))
    assert_allclose(calibration.scales, scales, atol=0.15)
    assert_allclose(calibration.biases, biases, atol=0.1)
    assert calibration.losses.sum() == pytest.approx(log_loss(labels, probabilities), abs=0.01)
