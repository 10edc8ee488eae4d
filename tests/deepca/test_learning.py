"""The accuracy, leakage and memory use of complete fits on synthetic images."""

import tracemalloc

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold

from tests.synthetic_images import TEXTURES, generate_colour_classes, generate_image, generate_textures
from weka_ca import DeepCAClassifier
from weka_ca.deepca.automata import texture
from weka_ca.deepca.heads import ridge


@pytest.mark.parametrize("preset", ["default", "pyramid"])
def test_textures_are_classified_with_high_confidence(preset):
    model = DeepCAClassifier(preset).fit(*generate_textures(6, TEXTURES))
    test_images, test_labels = generate_textures(5, TEXTURES, seed=1)
    assert model.predict(test_images).tolist() == test_labels.tolist()
    assert model.predict_proba(test_images).max(axis=1).min() > 0.8


@pytest.mark.parametrize("preset", ["default", "pyramid"])
def test_middle_of_ordered_classes_is_not_masked(preset):
    rng, labels = np.random.default_rng(0), np.tile(np.arange(8), 6)
    images = [generate_image("dots", rng, mean_colour=rng.normal(90 + 15 * label, 2, 3)) for label in labels]
    assert DeepCAClassifier(preset).fit(images[:32], labels[:32]).score(images[32:], labels[32:]) > 0.85


def test_learned_rules_beat_pooling_only_on_low_contrast_stripes():
    rng, labels = np.random.default_rng(0), np.arange(160) % 2
    # The classes differ in the frequency of the stripes, and not in their amplitude.
    waves = [np.sin(np.arange(40) * (0.5, 1.2)[label] + rng.uniform(0, 7))[:, None, None] for label in labels]
    images = [
        np.clip(128 + 4 * wave + rng.normal(0, 25, (40, 40, 3)), 0, 255).astype(np.uint8) for wave in waves
    ]
    learned_accuracy, pooling_accuracy = (
        DeepCAClassifier("pyramid", rules=rules).fit(images[:60], labels[:60]).score(images[60:], labels[60:])
        for rules in ("learned", 1)
    )
    assert learned_accuracy > pooling_accuracy + 0.05


@pytest.mark.parametrize(
    "model",
    [
        DeepCAClassifier(layers=1),
        DeepCAClassifier("pyramid", layers=2),
        DeepCAClassifier("reconstruction", layers=1, patches=1, head="logistic"),
    ],
    ids=["default", "pyramid", "reconstruction"],
)
def test_permuted_labels_score_chance_only_under_grouped_splits(model):
    rng, cases = np.random.default_rng(0), np.repeat(np.arange(6), 4)
    case_colours = rng.uniform(90, 210, (6, 3))
    images = np.array([generate_image("dots", rng, (16, 16), case_colours[case]) for case in cases])

    def compute_mean_accuracy(splits):
        accuracies = []
        for _ in range(8):
            labels = (rng.permutation(6) % 2)[cases]
            for train, test in splits:
                accuracies.append(model.fit(images[train], labels[train]).score(images[test], labels[test]))
        return np.mean(accuracies)

    assert compute_mean_accuracy(list(GroupKFold(3).split(images, groups=cases))) < 0.6
    assert compute_mean_accuracy(list(KFold(3, shuffle=True, random_state=0).split(images))) > 0.7


def test_peak_memory_of_the_default_does_not_grow_with_the_image_count(monkeypatch):
    monkeypatch.setattr(ridge, "MAX_SAMPLE_IMAGES", 16)
    monkeypatch.setattr(texture, "MAX_STATE_IMAGES", 16)
    images, labels = generate_textures(4)

    def measure_peak_bytes(repeat_count):
        tracemalloc.start()
        model = DeepCAClassifier(layers=1).fit(images * repeat_count, np.tile(labels, repeat_count))
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak_bytes, len(model.automaton_.get_feature_names())

    measure_peak_bytes(3)  # Loads the kernels.
    (small_peak, feature_count), (large_peak, _) = measure_peak_bytes(5), measure_peak_bytes(55)
    # Keeping the float32 features of each image would take 4 bytes for each feature.
    assert (large_peak - small_peak) / (50 * len(images)) < feature_count


def test_peak_memory_does_not_grow_with_the_patch_count():
    def measure_peak_bytes(n_patches):
        tracemalloc.start()
        images, labels = generate_colour_classes(2)
        model = DeepCAClassifier("reconstruction", patches=n_patches, layers=1, epochs=1, hidden="4")
        model.fit(images, labels).predict(images)
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak_bytes

    measure_peak_bytes(1)  # Loads the kernels.
    assert measure_peak_bytes(600) < 1.1 * measure_peak_bytes(130)
