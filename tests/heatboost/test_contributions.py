"""``HeatBoostClassifier.predict_contributions``."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.special import expit, softmax
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError

from tests.heatboost.builders import fit_mixed_table
from tests.heatboost.shapley_reference import compute_relative_error, compute_shapley_values
from weka_ca import HeatBoostClassifier, InputError, load_model, save_model
from weka_ca.heatboost import column_selection
from weka_ca.persistence.container import read_container
from weka_ca.schema import make_numbered_attributes

RELEASED_MODEL = Path(__file__).parents[1] / "persistence/fixtures/0.1.0/HeatBoost.model"


def generate_interaction_table(rng):
    """Attributes 3 and 4 are noise."""
    X = rng.normal(size=(600, 5))
    return X, X[:, 0] + 2 * X[:, 1] * X[:, 2] + 0.4 * rng.logistic(size=600) > 0


def convert_to_probabilities(contributions):
    sums = contributions.sum(axis=-1)
    return expit(np.column_stack([-sums, sums])) if sums.ndim == 1 else softmax(sums, axis=1)


@pytest.mark.parametrize(
    ("n_rows", "n_classes", "shape"), [(300, 2, (6,)), (300, 3, (3, 6)), (2500, 18, (18, 6))]
)
def test_sums_give_the_probabilities(n_rows, n_classes, shape):
    model, values = fit_mixed_table(n_rows, n_classes, max_rounds=20)
    values[0], values[1] = np.inf, -5  # Neither is a category's code.
    contributions = model.explain_encoded(values)
    assert contributions.shape == (n_rows, *shape)
    assert (contributions[..., -1] == contributions[0, ..., -1]).all()
    np.testing.assert_allclose(
        convert_to_probabilities(contributions), model.predict_encoded(values), atol=1e-5
    )


@pytest.mark.parametrize("table", ["iris", "interaction"])
def test_default_model_agrees_with_brute_force_shapley_values(rng, table):
    X, y = load_iris(return_X_y=True) if table == "iris" else generate_interaction_table(rng)
    model, rows = HeatBoostClassifier(random_state=1).fit(X, y), X[:: len(X) // 15]
    expected = compute_shapley_values(model._ensemble.predictor, rows, X)
    actual = model.predict_contributions(rows).reshape(expected.shape)
    assert compute_relative_error(actual, expected) < 0.12
    np.testing.assert_allclose(actual[..., -1], expected[..., -1], atol=0.15)


def test_constant_attribute_gets_zero_and_noise_gets_little(rng):
    X, y = generate_interaction_table(rng)
    X = np.column_stack([X, np.ones(len(X))])
    model = HeatBoostClassifier(random_state=1).fit(X, y)
    magnitudes = np.abs(model.predict_contributions(X + np.eye(6)[5])).mean(axis=0)
    assert magnitudes[5] == 0
    assert magnitudes[3:5].max() < 0.3 * magnitudes[:3].min()


def test_result_depends_on_neither_the_thread_count_nor_the_other_rows():
    model, values = fit_mixed_table(1500, 3, max_rounds=10)
    expected = model.explain_encoded(values)
    np.testing.assert_array_equal(model.set_params(n_jobs=2).explain_encoded(values), expected)
    np.testing.assert_array_equal(model.explain_encoded(values[1001:1002]), expected[1001:1002])


@pytest.mark.parametrize(
    ("observed_classes", "n_classes"), [([0], 1), ([0], 2), ([1], 2), ([1], 3), ([0, 2], 3), ([0, 1, 3], 4)]
)
def test_class_without_training_rows_has_probability_zero(rng, observed_classes, n_classes):
    labels = rng.choice(observed_classes, 80)
    values = rng.normal(labels[:, np.newaxis], size=(80, 2))
    model = HeatBoostClassifier(max_rounds=5, random_state=1)
    model.fit_encoded(values, labels, make_numbered_attributes(2), np.arange(n_classes))
    contributions = model.predict_contributions(values)
    assert contributions.shape == ((80, 3) if n_classes == 2 else (80, n_classes, 3))
    assert np.isfinite(contributions[..., :-1]).all()
    np.testing.assert_allclose(
        convert_to_probabilities(contributions), model.predict_proba(values), atol=1e-6
    )


def test_model_of_constant_attributes_has_only_a_baseline(tmp_path):
    save_model(HeatBoostClassifier().fit([[1.0]] * 4, [0, 1, 1, 1]), tmp_path / "model")
    np.testing.assert_allclose(
        load_model(tmp_path / "model").predict_contributions([[2.0]]), [[0, np.log(3)]], 1e-6
    )


def test_dataframe_is_encoded_as_for_predict_proba(rng):
    frame = pd.DataFrame({"age": rng.normal(size=200), "ward": rng.choice(["east", "west", "north"], 200)})
    model = HeatBoostClassifier(max_rounds=10, random_state=1).fit(frame, frame.ward == "east")
    with pytest.warns(UserWarning, match="ward"):
        contributions = model.predict_contributions(
            pd.DataFrame({"age": 0.0, "ward": ["east", "south", None]})
        )
    assert contributions[0, 1] > 5 * abs(contributions[0, 0])
    np.testing.assert_array_equal(contributions[1], contributions[2])


@pytest.mark.parametrize("max_columns", [400, 256])
def test_sparse_matrix_is_explained_as_its_dense_copy(rng, monkeypatch, max_columns):
    monkeypatch.setattr(column_selection, "MAX_COLUMNS", max_columns)
    X = rng.random((300, 400)) * (rng.random((300, 400)) < 0.2)
    model = HeatBoostClassifier(max_rounds=10, random_state=1).fit(csr_array(X), X[:, 390] > 0)
    contributions = model.predict_contributions(csr_array(X))
    np.testing.assert_array_equal(contributions, model.predict_contributions(X))
    np.testing.assert_allclose(convert_to_probabilities(contributions), model.predict_proba(X), atol=1e-5)
    assert np.abs(contributions[:, :-1]).mean(axis=0).argmax() == 390


def test_saved_and_pickled_models_explain_alike_and_omit_the_cache(tmp_path):
    model, values = fit_mixed_table(300, 2, max_rounds=10)
    pickled_size, expected = len(pickle.dumps(model)), model.explain_encoded(values)
    assert len(pickle.dumps(model)) == pickled_size
    save_model(model, tmp_path / "model")
    for restored in (load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(restored.explain_encoded(values), expected)


def test_refit_replaces_the_cache(rng):
    X, y = generate_interaction_table(rng)
    model = HeatBoostClassifier(max_rounds=5, random_state=1)
    model.fit(X, y).predict_contributions(X)
    contributions = model.fit(X, ~y).predict_contributions(X)
    np.testing.assert_allclose(convert_to_probabilities(contributions), model.predict_proba(X), atol=1e-6)


def test_unfitted_model_raises_not_fitted_error():
    with pytest.raises(NotFittedError):
        HeatBoostClassifier().predict_contributions([[1.0]])


def test_released_model_is_saved_without_a_background_and_asks_for_a_new_fit(tmp_path):
    save_model(load_model(RELEASED_MODEL), tmp_path / "model")
    assert not any(key.startswith("background") for key in read_container(tmp_path / "model").arrays)
    model = load_model(tmp_path / "model")
    with pytest.raises(InputError, match=r"weka-ca 0\.1\.0 fitted it; fit it again"):
        model.explain_encoded(np.zeros((1, model.n_features_in_)))
