import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from tests.synthetic_images import generate_textures, save_image
from weka_ca import DeepCAClassifier, DeepCAFeatures
from weka_ca.deepca.decoding.intensity_scale import IntensityScale
from weka_ca.deepca.image_io import measure_image, read_image
from weka_ca.persistence.format import deserialize_model, serialize_model

_IMAGES, LABELS = generate_textures(6)
IMAGES = np.array(_IMAGES)
DIM_IMAGES = IMAGES // 2


def fit_scale(images):
    return IntensityScale.fit([extremes for extremes in map(measure_image, images) if extremes is not None])


def convert_images(images, training_images=None):
    scale = fit_scale(images if training_images is None else training_images)
    return np.array([read_image(image, scale) for image in images])


@pytest.mark.parametrize("images", [IMAGES, DIM_IMAGES], ids=["bright", "dim"])
@pytest.mark.parametrize(
    ("dtype", "white_level"),
    [
        *(("uint16", 2**bits - 1) for bits in (8, 10, 12, 14, 16)),
        *((dtype, 255) for dtype in (">u2", "int16", "int32", "int64", "float16", "float32")),
        ("int32", 65535),
        ("uint32", 2**32 - 1),
        ("float32", 1),
        ("float64", 4095),
    ],
)
def test_any_depth_reads_as_its_uint8_copy(images, dtype, white_level):
    samples = images * (white_level / 255)
    samples = (samples if np.dtype(dtype).kind == "f" else np.rint(samples)).astype(dtype)
    assert_array_equal(convert_images(samples), images)


@pytest.mark.parametrize(
    "convert",
    [
        lambda images: images / 65535,
        lambda images: (images - images.mean()) / images.std(),
        lambda images: images.astype(np.int16) * 8 - 1024,
        lambda images: images.astype(np.uint16) * 4 + 32768,
        lambda images: images.astype(np.uint16) * np.array([257, 1, 4], np.uint16),
    ],
    ids=["small", "standardized", "negative", "offset", "faint channels"],
)
def test_unusual_range_keeps_the_contrast_of_every_channel(convert):
    converted = convert_images(convert(IMAGES))
    for channel in range(3):
        assert np.corrcoef(converted[..., channel].ravel(), IMAGES[..., channel].ravel())[0, 1] > 0.99


def test_hot_pixels_and_one_saturated_image_do_not_set_the_scale():
    samples = DIM_IMAGES.astype(np.uint16)
    samples[:, 5, 7] = samples[:, 20, 30] = samples[0, :10, :10] = 65535
    assert_array_equal(convert_images(samples), samples.clip(0, 255))


@pytest.mark.parametrize("spots", [np.s_[:3, :3], np.s_[::10, ::10]], ids=["one block", "many single pixels"])
def test_sparse_signal_sets_the_scale(spots):
    image = np.full((200, 200), 100, np.uint16)
    image[spots] = 3000
    assert convert_images([image]).max() == round(3000 * 255 / 4095)


def test_non_finite_values_become_black_or_white():
    samples = IMAGES / 255
    samples[:, :9], samples[:, 9], samples[0] = np.nan, np.inf, np.nan
    assert_array_equal(convert_images(samples), np.rint(np.nan_to_num(samples, posinf=1) * 255))


def test_each_sample_type_of_a_mixture_has_its_own_scale():
    mixture = [*IMAGES[:4], *(IMAGES[4:8].astype(np.uint16) * 257), *(IMAGES[8:] / 255)]
    assert_array_equal(convert_images(mixture), IMAGES)


def test_sample_type_that_training_lacks_is_still_scaled():
    for samples in (IMAGES.astype(np.uint16), IMAGES.astype(np.uint16) * 257, IMAGES / 255):
        assert_array_equal(convert_images(samples, training_images=IMAGES), IMAGES)
    training_images = IMAGES.astype(np.uint16) * 16
    samples = training_images // 8
    expected = convert_images(samples, training_images)
    assert_array_equal(convert_images(samples.astype(np.float32), training_images), expected)


def test_saved_model_keeps_the_training_scale():
    model = DeepCAClassifier(layers=1).fit(DIM_IMAGES.astype(np.uint16), LABELS)
    restored = deserialize_model(serialize_model(model))
    assert "high-depth integer images: 0 to 255." in restored.describe()
    brighter_images = DIM_IMAGES.astype(np.uint16) * 3
    expected_model = DeepCAClassifier(layers=1).fit(DIM_IMAGES, LABELS)
    expected = expected_model.predict_proba(brighter_images.clip(0, 255).astype(np.uint8))
    assert_array_equal(restored.predict_proba(brighter_images), expected)


def test_white_level_replaces_the_estimate():
    samples = IMAGES.astype(np.uint16)
    model = DeepCAFeatures(rules="none", white_level=510).fit(samples, LABELS)
    assert_allclose(model.compute_layer_maps(samples[0])[0][1], IMAGES[0] / 2, atol=0.5)


def test_model_without_a_stored_scale_decodes_as_released(tmp_path):
    model = DeepCAFeatures(rules="none").fit(IMAGES, LABELS)
    state = {key: array for key, array in model.export_state().items() if not key.startswith("intensity.")}
    released = deserialize_model(serialize_model(model.restore_fitted((), model.classes_, state)))
    grey_image = IMAGES[0, ..., 0]
    tifffile.imwrite(tmp_path / "stack.tif", IMAGES[0].transpose(2, 0, 1), imagej=True)
    paths = [save_image(tmp_path / "12-bit.png", grey_image.astype(np.uint16) * 16), tmp_path / "stack.tif"]
    expected_images = [np.rint(grey_image * (16 / 257)).astype(np.uint8), grey_image]
    assert_array_equal(released.transform(paths), released.transform(expected_images))
