import numpy as np
import pytest

from tests.synthetic_images import TEXTURES, generate_colour_classes, generate_textures
from weka_ca import DeepCAClassifier, InputError
from weka_ca.deepca.heads.logistic import CANDIDATE_PENALTIES, select_penalty
from weka_ca.deepca.targets import Targets


def test_score_head_predicts_the_class_with_the_nearest_score_matrix():
    train_images, labels = generate_textures(3, TEXTURES)
    model = DeepCAClassifier("reconstruction", patches=1, head="score").fit(train_images, labels)

    def compute_last_maps(images):
        all_planes = map(model.preprocessor_.load_planes, images)
        return np.array([next(model.automaton_.iter_last_maps(planes)) for planes in all_planes])

    train_maps = compute_last_maps(train_images)
    class_means = np.concatenate([train_maps[labels == label].mean(axis=0) for label in model.classes_])
    np.testing.assert_allclose(model.automaton_.score_matrices, class_means, atol=1e-3)

    test_images, _ = generate_textures(5, TEXTURES, seed=1)
    nearest = np.square(compute_last_maps(test_images) - class_means).mean(axis=(2, 3, 4)).argmin(axis=1)
    assert len(set(nearest)) > 1
    assert model.predict(test_images).tolist() == model.classes_[nearest].tolist()


def test_penalty_is_weakened_for_a_class_signal_but_not_for_group_effects():
    rng, image_indices = np.random.default_rng(0), np.arange(400)
    cases = image_indices // 20
    labels = cases % 2
    case_effects = rng.normal(size=(20, 30))[cases] + rng.normal(0, 0.1, (400, 30))
    class_signal = rng.normal(size=(400, 1)) + rng.normal(0, 0.1, (400, 2)) + labels[:, None] * [0.4, -0.4]
    grouped, ungrouped = (Targets(labels, groups, np.ones(400), 2) for groups in (cases, image_indices))

    assert select_penalty(class_signal, grouped, rng) == min(CANDIDATE_PENALTIES)
    assert select_penalty(case_effects, grouped, rng) == max(CANDIDATE_PENALTIES)
    assert select_penalty(case_effects, ungrouped, rng) == min(CANDIDATE_PENALTIES)


def test_diverging_network_raises_an_error_that_names_the_learning_rate():
    with pytest.raises(InputError, match="lower learning_rate from 10"):
        DeepCAClassifier("paper", patches=4, epochs=5, learning_rate=10).fit(*generate_colour_classes(3))
