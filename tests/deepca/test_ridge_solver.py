"""The dual solver, the streamed primal solver and a direct least-squares solution agree."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.synthetic_images import TEXTURES, generate_textures
from weka_ca import DeepCAClassifier
from weka_ca.deepca.automata.texture import TextureAutomaton
from weka_ca.deepca.blas_threads import limit_blas_threads
from weka_ca.deepca.dataset import ImageDataset
from weka_ca.deepca.heads import ridge
from weka_ca.deepca.heads.ridge_problem import PENALTY_UNIT, RidgeProblem, RidgeSettings
from weka_ca.deepca.heads.ridge_solver import NormalEquations, solve_dual
from weka_ca.deepca.preprocessing import Preprocessor
from weka_ca.deepca.targets import build_targets

IMAGES, LABELS = generate_textures(6, TEXTURES[1:])
SETTINGS = RidgeSettings(stain_weight=4.0, centre_weight=0.5, penalty=1.0)


def solve_directly(rows, indicators, weights, feature_weights, penalty):
    """Return the coefficients and the intercepts. The rows without indicators are differences."""
    n_images, n_features = len(indicators), rows.shape[1]
    design = np.column_stack([rows * np.sqrt(feature_weights), np.arange(len(rows)) < n_images])
    penalties = np.diag(np.r_[np.full(n_features, penalty), 0])
    solution = np.linalg.solve(
        (design.T * weights) @ design + penalties, (design.T * weights)[:, :n_images] @ indicators
    )
    return solution[:-1] * np.sqrt(feature_weights)[:, None], solution[-1]


def assert_models_close(actual, expected):
    for actual_array, expected_array in zip(actual, expected, strict=True):
        assert_allclose(actual_array, expected_array, atol=2e-3 * np.abs(expected_array).max())


@pytest.fixture(autouse=True)
def use_one_blas_thread():
    # OpenBLAS's parallel LU factorization overflows the main thread's stack once a JVM has reduced it.
    with limit_blas_threads():
        yield


@pytest.fixture(scope="module")
def dataset():
    labels, weights = np.unique(LABELS, return_inverse=True)[1], np.linspace(1, 3, len(IMAGES))
    _, targets = build_targets(len(IMAGES), labels, 3, np.arange(len(IMAGES)) // 4, weights)
    return ImageDataset(IMAGES, targets, Preprocessor((350, 230), False, False), n_threads=1)


@pytest.mark.parametrize(("n_images", "n_differences", "n_features"), [(30, 0, 5), (8, 12, 40), (1, 3, 4)])
def test_both_solvers_match_the_direct_solution(n_images, n_differences, n_features):
    rng = np.random.default_rng(0)
    rows = rng.normal(0.3, 1, (n_images + n_differences, n_features)).astype(np.float32)
    indicators, weights = np.eye(3)[np.arange(n_images) % 3], rng.uniform(0.1, 2, len(rows))
    feature_weights = np.resize([1, 0, 4], n_features).astype(np.float32)
    expected_coefficients, expected_intercepts = solve_directly(
        rows, indicators, weights, feature_weights, 0.5
    )

    dual_coefficients, intercepts = solve_dual((rows * feature_weights) @ rows.T, indicators, weights, 0.5)
    assert_allclose((rows * feature_weights).T @ dual_coefficients, expected_coefficients, atol=1e-3)
    assert_allclose(intercepts, expected_intercepts, atol=1e-3)

    equations = NormalEquations(n_features, 3)
    for batch in np.array_split(np.arange(n_images), min(n_images, 3)):
        equations.add_rows(rows[batch], weights[batch], indicators[batch])
    if n_differences:
        equations.add_rows(rows[n_images:], weights[n_images:])
    coefficients, intercepts = equations.solve(feature_weights, 0.5)
    assert_allclose(coefficients, expected_coefficients, atol=1e-3)
    assert_allclose(intercepts, expected_intercepts, atol=1e-3)


def test_dual_and_primal_structure_models_match_the_direct_solution(dataset):
    automaton, indices = TextureAutomaton(1, {}), np.arange(len(IMAGES))
    problem = RidgeProblem(automaton, dataset, np.random.default_rng(0))
    _, weights = problem.compute_row_weights(SETTINGS, indices)
    indicators, feature_weights = dataset.targets.compute_indicators(), problem.get_feature_weights(SETTINGS)
    expected = solve_directly(
        problem.rows, indicators, weights, feature_weights, PENALTY_UNIT * SETTINGS.penalty
    )
    assert_models_close(problem.fit_structure_model(SETTINGS), expected)
    assert_models_close(*ridge._fit_to_all_images(automaton, dataset, indices, problem, [SETTINGS]), expected)


def test_streaming_uses_every_image_once_with_its_weight(dataset, monkeypatch):
    monkeypatch.setattr(ridge, "MAX_SAMPLE_IMAGES", 5)
    automaton, sampled = TextureAutomaton(1, {}), np.array([0, 4, 5, 9, 17])
    problem = RidgeProblem(automaton, dataset.select_images(sampled), np.random.default_rng(0))
    image_rows = problem.scaler.transform(dataset.extract_features(automaton.compute_features))
    rows = np.vstack([image_rows, problem.rows[5:]])
    _, sample_row_weights = problem.compute_row_weights(SETTINGS, np.arange(5))
    weights = np.r_[dataset.targets.compute_equalized_weights(), sample_row_weights[5:]]
    penalty = PENALTY_UNIT * SETTINGS.penalty * (5 / len(IMAGES)) ** 0.5
    all_settings = [SETTINGS, SETTINGS._replace(stain_weight=0.0)]
    models = ridge._fit_to_all_images(automaton, dataset, sampled, problem, all_settings)
    for settings, model in zip(all_settings, models, strict=True):
        indicators, feature_weights = (
            dataset.targets.compute_indicators(),
            problem.get_feature_weights(settings),
        )
        assert_models_close(model, solve_directly(rows, indicators, weights, feature_weights, penalty))


def test_held_out_scores_ignore_the_labels_of_their_own_fold(dataset):
    fold_indices = np.arange(len(IMAGES)) // 6
    problem = RidgeProblem(TextureAutomaton(1, {}), dataset, np.random.default_rng(0))

    def compute_scores():
        structure_scores = problem.cross_validate_structure(SETTINGS, fold_indices)
        return np.array([structure_scores, problem.cross_validate_colours(fold_indices)])

    expected, labels = compute_scores(), problem.targets.labels
    problem.targets = problem.targets._replace(labels=np.where(fold_indices == 0, (labels + 1) % 3, labels))
    changes = np.abs(compute_scores() - expected)
    assert not changes[:, fold_indices == 0].any()
    assert (changes[:, fold_indices != 0].max(axis=(1, 2)) > 0.01).all()


def test_streamed_fit_classifies_test_images_independently_of_the_thread_count(monkeypatch):
    monkeypatch.setattr(ridge, "MAX_SAMPLE_IMAGES", 8)
    model, threaded = (DeepCAClassifier(layers=1, n_jobs=n_jobs).fit(IMAGES, LABELS) for n_jobs in (1, 3))
    assert model.score(*generate_textures(5, TEXTURES[1:], seed=1)) == 1
    np.testing.assert_equal(threaded.export_state(), model.export_state())
