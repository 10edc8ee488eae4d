"""Sample weights and groups, from ``fit`` to every stage that learns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn.base import clone
from sklearn.utils.class_weight import compute_sample_weight

from tests.synthetic_images import generate_colour_classes, generate_image, generate_textures
from weka_ca import DeepCAClassifier, DeepCAFeatures, HeatBoostClassifier
from weka_ca.deepca.targets import build_targets

IMAGES, LABELS = generate_colour_classes(12)
PYRAMID_HEADS = ["logistic", "network", "score", "heatboost"]
CLASSIFIERS = [
    DeepCAClassifier(layers=2),
    DeepCAClassifier(layers=1, head="logistic"),
    *(DeepCAClassifier("pyramid", layers=1, head=head, epochs=60) for head in PYRAMID_HEADS),
    DeepCAClassifier("reconstruction", layers=1, patches=1, hidden="8"),
    DeepCAClassifier("paper", layers=1, patches=1, contrast="off", head="score"),
]
CLASSIFIER_IDS = ["default", "default-logistic", *PYRAMID_HEADS, "patches", "paper"]
parametrize_classifiers = pytest.mark.parametrize("classifier", CLASSIFIERS, ids=CLASSIFIER_IDS)


def compute_class_totals(labels, weights, groups=None):
    _, targets = build_targets(len(labels), labels, labels.max() + 1, groups, weights)
    totals = np.bincount(targets.labels, targets.compute_balanced_weights())
    return totals / totals[0]


@parametrize_classifiers
def test_weights_decide_between_contradictory_labels(classifier):
    images, labels = IMAGES * 2, np.concatenate([LABELS, LABELS[::-1]])
    for weights, expected in (([1, 0.01], LABELS), ([0.01, 1], LABELS[::-1])):
        model = clone(classifier).fit(images, labels, sample_weight=np.repeat(weights, len(IMAGES)))
        assert model.predict(IMAGES).tolist() == expected.tolist()


@pytest.mark.parametrize("head", PYRAMID_HEADS)
def test_weight_of_a_class_shifts_its_probability(head):
    images = [generate_image("plain", np.random.default_rng(0))] * 24
    model = DeepCAClassifier(rules="none", head=head, epochs=300, learning_rate=0.01)
    model.fit(images, LABELS, sample_weight=np.where(LABELS == "pink", 4, 1))
    assert_allclose(model.predict_proba(images[:1]), [[0.2, 0.8]], atol=0.03)


@parametrize_classifiers
def test_zero_weight_equals_omitting_the_image(classifier):
    images = [image.astype(np.uint16) for image in IMAGES]
    weights = np.random.default_rng(0).uniform(1, 3, len(images))
    weighted = clone(classifier).fit(
        ["absent.png", *(image * 257 for image in images[:4]), *images],
        [*LABELS[:5], *LABELS],
        sample_weight=[0] * 5 + weights.tolist(),
    )
    expected = clone(classifier).fit(images, LABELS, sample_weight=weights)
    assert_equal(weighted.export_state(), expected.export_state())


@pytest.mark.parametrize("classifier", CLASSIFIERS[2:-1], ids=CLASSIFIER_IDS[2:-1])
def test_balanced_class_weights_are_not_applied_twice(classifier):
    indices = [*range(0, 24, 2), 1, 3, 5]
    images, labels = [IMAGES[index] for index in indices], LABELS[indices]
    groups = np.arange(len(indices)) // 5
    weighted = clone(classifier).fit(images, labels, groups, compute_sample_weight("balanced", labels))
    assert_equal(weighted.export_state(), clone(classifier).fit(images, labels, groups).export_state())


@pytest.mark.parametrize(
    ("class_weights", "expected_ratio"), [((1, 1), 1), ((1, 2), 1), ((1, 4), 1), ((1, 12), 3), ((5, 1), 0.2)]
)
def test_class_balancing_adds_only_what_the_weights_lack(class_weights, expected_ratio):
    labels = np.repeat([0, 1], [16, 4])
    totals = compute_class_totals(labels, np.array(class_weights)[labels], groups=np.arange(20) // 3)
    assert_allclose(totals, [1, expected_ratio])


@pytest.mark.parametrize("small_weight", [1e-9, 1e-300])
def test_negligible_weights_do_not_change_the_class_totals(small_weight):
    labels = np.repeat([0, 1, 1], [16, 4, 4])
    assert_allclose(compute_class_totals(labels, np.repeat([1, 1, small_weight], [16, 4, 4])), 1, rtol=1e-6)


@pytest.mark.parametrize("preset", ["pyramid", "reconstruction"])
def test_weights_reach_the_rule_search(preset):
    textures, _ = generate_textures(6)
    images, labels = [*textures, *IMAGES[:12]], LABELS
    estimator = DeepCAFeatures(preset, layers=2, patches=1)
    rules = [
        clone(estimator).fit(images, labels, sample_weight=np.repeat(weights, 12)).automaton_.rules.tolist()
        for weights in ([1, 1e-6], [1e-6, 1])
    ]
    assert rules[0] != rules[1]


def test_weights_reach_the_learned_states():
    images = [generate_image(texture, np.random.default_rng(0)) for texture in ("plain", "dots")]

    def compute_mean_cell(images, weights):
        model = DeepCAFeatures(layers=2).fit(images, ["a"] * len(images), sample_weight=weights)
        return model.automaton_.states[1].mean

    plain_mean, dots_mean = (compute_mean_cell([image], [1]) for image in images)
    assert np.abs(plain_mean - dots_mean).max() > 0.05
    assert_allclose(compute_mean_cell(images, [1, 1e-6]), plain_mean, atol=0.01)
    assert_allclose(compute_mean_cell(images, [1e-6, 1]), dots_mean, atol=0.01)


@pytest.mark.parametrize(
    ("groups", "expected"), [(None, None), (range(24), None), ([0, *range(23)], 23), (np.arange(24) // 4, 6)]
)
def test_heatboost_head_receives_the_groups(monkeypatch, groups, expected):
    group_counts, fit_encoded = [], HeatBoostClassifier.fit_encoded

    def record_groups(self, values, labels, attributes, classes, weights, groups):
        group_counts.append(None if groups is None else len(set(groups)))
        return fit_encoded(self, values, labels, attributes, classes, weights, groups)

    monkeypatch.setattr(HeatBoostClassifier, "fit_encoded", record_groups)
    DeepCAClassifier(rules="none", head="heatboost").fit(IMAGES, LABELS, groups)
    assert group_counts == [expected]
