"""Class activation maps: their shape, their relation to the probabilities, and their localization."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image
from scipy.special import softmax
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from tests.synthetic_images import generate_colour_classes, generate_image, generate_textures
from weka_ca import DeepCAClassifier
from weka_ca.deepca.hyperparameters import HEAD_NAMES

CLASSIFIERS = {
    **{head: DeepCAClassifier(layers=2, head=head, epochs=60) for head in HEAD_NAMES},
    "pyramid": DeepCAClassifier("pyramid", layers=2),
    "paper": DeepCAClassifier("paper", layers=1, patches=2, contrast="off", head="score"),
    "reconstruction": DeepCAClassifier("reconstruction", layers=1, patches=2, hidden="8", epochs=30),
}
(BLUE_IMAGE, PINK_IMAGE), _ = generate_colour_classes(1, seed=1)


@pytest.fixture(scope="module", params=CLASSIFIERS)
def model(request):
    """A model of the classes blue, absent and pink, whose prior is not uniform."""
    images, _ = generate_colour_classes(8)
    classes = np.array(["blue", "absent", "pink"])
    return clone(CLASSIFIERS[request.param]).fit_encoded(images[:-1], np.resize([0, 2], 15), (), classes)


@pytest.fixture(scope="module")
def texture_model():
    return DeepCAClassifier().fit(*generate_textures(6, ("across", "dots", "plain")))


def assert_maps_explain_probabilities(model, images):
    all_maps = model.predict_activation_maps(images)
    for image, maps, probabilities in zip(images, all_maps, model.predict_proba(images), strict=True):
        assert (maps.shape, maps.dtype) == ((3, *image.shape[:2]), np.float32)
        assert_allclose(softmax(maps.mean(axis=(1, 2), dtype=float)), probabilities, atol=1e-5)


def test_maps_locate_each_colour_and_their_means_are_the_logits(model):
    image = np.hstack([BLUE_IMAGE, PINK_IMAGE])[:16]
    assert_maps_explain_probabilities(model, [image])
    ((blue, _, pink),) = model.predict_activation_maps([image])
    assert (blue - pink)[:, :40].min() > (blue - pink)[:, -40:].max()


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (27, 27), (301, 420)], ids=str)
def test_maps_have_the_size_of_the_original_image(texture_model, shape):
    image = generate_image("dots", np.random.default_rng(0), shape)
    assert_maps_explain_probabilities(texture_model, [image, image[..., 0]])


def test_maps_follow_the_exif_orientation(texture_model, tmp_path):
    rng, exif = np.random.default_rng(1), Image.Exif()
    image = np.hstack([generate_image(texture, rng, (24, 20)) for texture in ("dots", "plain")])
    exif[ExifTags.Base.Orientation] = 6  # The stored pixels need a clockwise quarter turn.
    Image.fromarray(np.rot90(image)).save(tmp_path / "rotated.png", exif=exif)
    assert_array_equal(*texture_model.predict_activation_maps([tmp_path / "rotated.png", image]))


def test_each_tile_of_a_mosaic_activates_its_own_class(texture_model):
    rng, layout = np.random.default_rng(1), [["dots", "across"], ["plain", "dots"]]
    mosaic = np.vstack([np.hstack([generate_image(name, rng, (64, 80)) for name in row]) for row in layout])
    (maps,) = texture_model.predict_activation_maps([mosaic])
    tile_means = maps.reshape(3, 2, 64, 2, 80).mean(axis=(2, 4))
    assert texture_model.classes_[tile_means.argmax(axis=0)].tolist() == layout


@pytest.mark.parametrize("scale", [1, 3], ids=["original size", "downscaled"])
def test_activation_peaks_in_a_planted_patch(texture_model, scale):
    rng = np.random.default_rng(1)
    image = generate_image("plain", rng, (230, 350))
    image[30:100, 230:300] = generate_image("dots", rng, (70, 70))
    ((_, dots, plain),) = texture_model.predict_activation_maps([image.repeat(scale, 0).repeat(scale, 1)])
    row, column = np.unravel_index((dots - plain).argmax(), dots.shape)
    assert 30 <= row / scale < 100
    assert 230 <= column / scale < 300


def test_maps_do_not_depend_on_the_batch_or_the_thread_count(texture_model, monkeypatch):
    images = [BLUE_IMAGE[:20, :30], PINK_IMAGE[:25, :15]]
    expected = [texture_model.predict_activation_maps([image])[0] for image in images]
    monkeypatch.setattr(texture_model, "n_jobs", 2)
    np.testing.assert_equal(texture_model.predict_activation_maps(images), expected)
    assert texture_model.predict_activation_maps([]) == []


def test_unfitted_model_raises_not_fitted_error():
    with pytest.raises(NotFittedError):
        DeepCAClassifier().predict_activation_maps([BLUE_IMAGE])
