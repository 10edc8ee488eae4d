"""The default on training sets and parameters at the limits of what it accepts. Any warning is an error."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.synthetic_images import convert_to_grey, generate_image
from weka_ca import DeepCAClassifier
from weka_ca.deepca.heads import ridge
from weka_ca.deepca.hyperparameters import MAX_LAYERS
from weka_ca.persistence.format import deserialize_model, serialize_model

pytestmark = pytest.mark.filterwarnings("error")

INDICES = np.arange(12)
LABELS = np.tile(["across", "dots"], 6)


def generate_images(seed, shapes=((27, 27),) * 12):
    rng = np.random.default_rng(seed)
    return [generate_image(label, rng, shape) for label, shape in zip(LABELS, shapes, strict=True)]


IMAGES, TEST_IMAGES = generate_images(0), generate_images(1)
LEARNABLE_SETS = {
    "one image per class": (IMAGES[:2], LABELS[:2]),
    "one image in one class": (IMAGES[:3], LABELS[:3]),
    "one group": (IMAGES, LABELS, 0 * INDICES),
    "one group per class": (IMAGES, LABELS, LABELS),
    "one class in one group": (IMAGES, LABELS, np.where(INDICES % 2, -1, INDICES)),
    "mixed sizes": (generate_images(0, zip(range(20, 32), range(43, 20, -2), strict=True)), LABELS),
    "tiny images": ([IMAGES[0][:1, :1], IMAGES[1][:2], *IMAGES], [*LABELS[:2], *LABELS]),
    "mixed grey and colour": ([*map(convert_to_grey, IMAGES[:6]), *IMAGES[6:]], LABELS),
    "negligible weights": (IMAGES, LABELS, None, np.where(INDICES < 6, 1e300, 1e-5)),
}
UNINFORMATIVE_SETS = {
    "identical images": (IMAGES[:1] * 12, LABELS),
    "black images": ([0 * IMAGES[0]] * 12, LABELS),
    "contradictory duplicates": (IMAGES * 2, [*LABELS, *LABELS[::-1]]),
}


@pytest.fixture(params=["dual", "streamed"])
def layer_count(request, monkeypatch):
    """Selects a solver, and is a number of layers for which that solver is quick."""
    if request.param == "dual":
        return 2
    monkeypatch.setattr(ridge, "MAX_SAMPLE_IMAGES", 10)
    return 1


def fit_and_predict(arguments, **parameters):
    """Return the probabilities of ``TEST_IMAGES``, after checking that the model can be saved and loaded."""
    model = DeepCAClassifier(**parameters).fit(*arguments)
    restored, probabilities = deserialize_model(serialize_model(model)), model.predict_proba(TEST_IMAGES)
    assert_array_equal(restored.predict_proba(TEST_IMAGES), probabilities)
    assert restored.describe() == model.describe()
    assert_allclose(probabilities.sum(axis=1), 1)
    return probabilities


@pytest.mark.parametrize("name", LEARNABLE_SETS)
def test_classes_are_learned(name, layer_count):
    probabilities = fit_and_predict(LEARNABLE_SETS[name], layers=layer_count)
    assert np.mean(probabilities.argmax(axis=1) == INDICES % 2) > 0.8


@pytest.mark.parametrize("name", UNINFORMATIVE_SETS)
def test_images_without_information_give_the_prior(name):
    assert_allclose(fit_and_predict(UNINFORMATIVE_SETS[name], layers=2), 0.5, atol=0.1)


@pytest.mark.parametrize("image_count", [1, 12])
def test_only_class_has_probability_1(image_count, layer_count):
    assert_array_equal(fit_and_predict((IMAGES[:image_count], ["a"] * image_count), layers=layer_count), 1)


def test_class_of_negligible_weight_is_never_predicted(layer_count):
    arguments = (IMAGES, LABELS, None, np.where(LABELS == "dots", 1e-300, 1))
    assert fit_and_predict(arguments, layers=layer_count)[:, 1].max() < 1e-9


def test_constant_images_are_classified_by_their_brightness():
    images = [np.full((27, 27, 3), 255 * (index % 2), np.uint8) for index in INDICES]
    assert DeepCAClassifier().fit(images, LABELS).score(images, LABELS) == 1


@pytest.mark.parametrize("rules", ["learned", "fixed"])
@pytest.mark.parametrize("layers", [1, MAX_LAYERS])
def test_extreme_layer_counts_learn_the_classes(layers, rules):
    probabilities = fit_and_predict((IMAGES, LABELS), layers=layers, rules=rules)
    assert np.mean(probabilities.argmax(axis=1) == INDICES % 2) > 0.8


@pytest.mark.parametrize("penalty", [1e-300, 1e-6, 1e6])
def test_extreme_penalties_learn_the_classes_from_duplicated_images(penalty, layer_count):
    probabilities = fit_and_predict((IMAGES * 2, np.tile(LABELS, 2)), layers=layer_count, penalty=penalty)
    assert np.mean(probabilities.argmax(axis=1) == INDICES % 2) > 0.8
