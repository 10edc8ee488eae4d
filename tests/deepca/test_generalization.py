"""What the default learns from texture and colour, and which changes of the test images it tolerates."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.deepca.texture_reference import list_symmetries
from tests.synthetic_images import MEAN_COLOUR, convert_to_grey, generate_image, generate_tissue
from weka_ca import DeepCAClassifier

LABELS = np.arange(48) % 2
GROUPS = np.arange(48) % 12
GRAIN_SIZES = np.array([0.8, 1.6])
CLASS_COLOURS = np.array([(150, 150, 200), (200, 140, 170)])
COLOUR_CHANGES = {
    "warm light": lambda image: np.clip(image * [1.1, 1, 0.8], 0, 255).astype(np.uint8),
    "cold light": lambda image: np.clip(image * [0.8, 0.95, 1.1], 0, 255).astype(np.uint8),
    "weak stain": lambda image: (255 * (image / 255) ** 0.75).astype(np.uint8),
    "other hue": lambda image: (255 * (image / 255) ** [1.3, 1, 0.8]).astype(np.uint8),
    "grey": convert_to_grey,
}


def generate_slides(grain_sizes, colours, seed):
    """Return an image for each of ``LABELS``. The images of a group share a random offset of their colour."""
    rng = np.random.default_rng(seed)
    colours = colours + rng.normal(0, 4, (12, 3))[GROUPS]
    grain_sizes = np.broadcast_to(grain_sizes, len(LABELS))
    return [
        generate_tissue(size, rng, mean_colour=colour)
        for size, colour in zip(grain_sizes, colours, strict=True)
    ]


@pytest.fixture(scope="module", params=["independent", "confounded"])
def texture_models(request):
    """Models of several samples of classes that differ in texture, and in colour too if it is confounded."""
    colours = CLASS_COLOURS[LABELS] if request.param == "confounded" else MEAN_COLOUR
    samples = (generate_slides(GRAIN_SIZES[LABELS], colours, seed) for seed in (11, 12, 13))
    return [DeepCAClassifier().fit(images, LABELS, GROUPS) for images in samples]


@pytest.mark.parametrize("change", COLOUR_CHANGES)
def test_texture_is_classified_after_a_change_of_colour(texture_models, change):
    images = list(map(COLOUR_CHANGES[change], generate_slides(GRAIN_SIZES[LABELS], MEAN_COLOUR, seed=1)))
    assert min(model.score(images, LABELS) for model in texture_models) > 0.85


def test_texture_outweighs_the_colour_of_the_other_class(texture_models):
    images = generate_slides(GRAIN_SIZES[LABELS], CLASS_COLOURS[1 - LABELS], seed=1)
    assert min(model.score(images, LABELS) for model in texture_models) > 0.85


@pytest.mark.parametrize(
    ("shape", "tolerance"), [((27, 27), 0.01), ((40, 65), 0.01), ((230, 350), 0.01), ((301, 420), 0.05)]
)
def test_probabilities_are_invariant_to_flips_and_quarter_turns(texture_models, shape, tolerance):
    image = generate_tissue(GRAIN_SIZES.mean(), np.random.default_rng(0), shape)
    log_odds = np.log(texture_models[0].predict_proba(list_symmetries(image))) @ [-1, 1]
    assert np.ptp(log_odds) < tolerance


def test_colour_is_used_if_only_colour_differs_and_grey_images_are_then_uncertain():
    model = DeepCAClassifier().fit(generate_slides(1, CLASS_COLOURS[LABELS], seed=0), LABELS, GROUPS)
    images = generate_slides(1, CLASS_COLOURS[LABELS], seed=1)
    assert model.score(images, LABELS) > 0.95
    assert np.mean(model.predict_proba(list(map(convert_to_grey, images))).max(axis=1)) < 0.8


def test_colour_that_identifies_only_the_group_is_trusted_only_without_groups():
    def measure_confidence(groups, seed):
        colours = np.random.default_rng(seed).uniform(90, 220, (2, 12, 3))[:, GROUPS]
        model = DeepCAClassifier(layers=1).fit(generate_slides(1, colours[0], seed), LABELS, groups)
        return model.predict_proba(generate_slides(1, colours[1], seed + 100)).max(axis=1).mean()

    # The colours of 12 groups can correlate with the class by chance, so one sample is not enough.
    grouped_confidence, ungrouped_confidence = (
        np.mean([measure_confidence(groups, seed) for seed in range(6)]) for groups in (GROUPS, None)
    )
    assert grouped_confidence < 0.7
    assert grouped_confidence < ungrouped_confidence - 0.1


def test_model_of_grey_images_classifies_grey_and_colour_images_alike():
    train_images, images = (generate_slides(GRAIN_SIZES[LABELS], MEAN_COLOUR, seed) for seed in (0, 1))
    model = DeepCAClassifier().fit(list(map(convert_to_grey, train_images)), LABELS, GROUPS)
    assert model.score(images, LABELS) > 0.95
    assert_allclose(
        model.predict_proba(list(map(convert_to_grey, images))), model.predict_proba(images), atol=0.01
    )


def test_one_blank_training_image_does_not_make_a_colour_model_confident_on_grey_images():
    train_images, images = (generate_slides(1, CLASS_COLOURS[LABELS], seed) for seed in (0, 1))
    train_images[0] = np.full_like(train_images[0], 255)
    model = DeepCAClassifier().fit(train_images, LABELS, GROUPS)
    assert np.mean(model.predict_proba(list(map(convert_to_grey, images))).max(axis=1)) < 0.8


def test_label_that_concerns_only_the_centre_is_learned():
    rng, labels = np.random.default_rng(0), np.arange(100) % 2

    def generate_tile(label):
        """Return a tile with one textured cell of a 3 x 3 grid, which is the central cell in class 1."""
        image = generate_image("plain", rng, (48, 48))
        row, column = divmod(4 if label else rng.choice([0, 1, 2, 3, 5, 6, 7, 8]), 3)
        top, left = 3 + 15 * row + 1, 3 + 15 * column + 1
        image[top : top + 10, left : left + 10] = generate_image("dots", rng, (10, 10))
        return image

    images = list(map(generate_tile, labels))
    model = DeepCAClassifier(layers=2).fit(images[:50], labels[:50])
    assert model.score(images[50:], labels[50:]) > 0.9
    assert model.head_.model.settings.centre_weight > 0


def test_middle_of_ordered_grain_sizes_is_not_masked():
    rng, labels = np.random.default_rng(0), np.arange(160) % 8
    images = [generate_tissue(0.5 * 1.25**label, rng, (48, 48)) for label in labels]
    assert DeepCAClassifier(layers=2).fit(images[:96], labels[:96]).score(images[96:], labels[96:]) > 0.9


def test_fifty_classes_of_texture_and_colour_are_separated():
    rng = np.random.default_rng(0)
    colours = [(210, 120, 170), (120, 120, 200), (130, 190, 120), (200, 180, 90), (90, 170, 190)]
    classes = list(product(["across", "down", "dots", "plain", 1.5], [*colours, *np.multiply(colours, 0.6)]))
    labels = np.arange(250) % 50
    images = [
        (generate_image if isinstance(texture, str) else generate_tissue)(texture, rng, (27, 27), colour)
        for texture, colour in (classes[label] for label in labels)
    ]
    assert DeepCAClassifier(layers=2).fit(images[:150], labels[:150]).score(images[150:], labels[150:]) > 0.9


@pytest.mark.parametrize("head", ["ridge", "logistic"])
def test_description_names_the_class_in_which_a_feature_is_high(head):
    rng, labels = np.random.default_rng(0), np.tile(["plain", "dots", "across"], 6)
    images = [generate_image(label, rng, (27, 27)) for label in labels]
    classes = np.array(["plain", "absent", "dots", "across"])
    class_indices = np.tile([0, 2, 3], 6)
    model = DeepCAClassifier(layers=2, head=head).fit_encoded(images, class_indices, (), classes)
    features = np.array([model.automaton_.compute_descriptor(image.transpose(2, 0, 1)) for image in images])
    columns = dict(zip(model.automaton_.get_feature_names(), features.T, strict=True))
    effects = [
        line.replace(":", "").split()[1:] for line in model.describe().splitlines() if line.startswith("  ")
    ]
    assert {class_name for _, class_name in effects} == set(labels)
    for feature_name, class_name in effects:
        class_means = {label: columns[feature_name][labels == label].mean() for label in labels}
        # A class can have intermediate values of its feature, if other features exclude the highest class.
        assert class_means[class_name] > min(class_means.values())
