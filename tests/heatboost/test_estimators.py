import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris, make_classification, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.utils.estimator_checks import parametrize_with_checks

from weka_ca import HeatBoostClassifier, InputError
from weka_ca.heatboost.lattice import SPAN
from weka_ca.schema import Attribute


def fit_model(X, y, sample_weight=None, **parameters):
    return HeatBoostClassifier(**{"random_state": 1, **parameters}).fit(X, y, sample_weight)


def fit_on_split(X, y, **parameters):
    """Fit to 60% of the rows. Returns the model and the test rows."""
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.4, random_state=0, stratify=y)
    return fit_model(X_train, y_train, **parameters), X_test, y_test


def compute_test_accuracy(X, y, **parameters):
    model, X_test, y_test = fit_on_split(X, y, **parameters)
    return model.score(X_test, y_test)


def has_same_state(model, other_model):
    state, other_state = model.export_state(), other_model.export_state()
    return all(np.array_equal(state[key], other_state[key]) for key in state)


@pytest.fixture(scope="module")
def large_table():
    return make_classification(6000, 12, n_informative=6, n_classes=3, random_state=0)


@parametrize_with_checks(
    [HeatBoostClassifier()],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "copies of a row are held out separately"
        for kind in ("dense", "sparse")
    },
)
def test_passes_scikit_learn_checks(estimator, check):
    check(estimator)


def test_learns_a_nonlinear_boundary_and_ten_classes():
    assert compute_test_accuracy(*make_moons(1000, noise=0.2, random_state=0)) > 0.95
    assert compute_test_accuracy(*load_digits(return_X_y=True)) > 0.96


def test_learns_an_oblique_boundary(rng):
    X = rng.normal(size=(1500, 10))
    assert compute_test_accuracy(X, X.sum(axis=1) > 0) > 0.96


def test_learns_parity(rng):
    X = rng.integers(2, size=(1500, 8))
    assert compute_test_accuracy(X, X[:, :4].sum(axis=1) % 2) > 0.98


def test_learns_from_twenty_rows_and_one_attribute():
    model = fit_model(np.arange(20.0).reshape(-1, 1), np.arange(20) >= 10)
    assert model.predict([[-5], [3], [16], [99]]).tolist() == [False, False, True, True]


def test_separates_singleton_classes():
    X = np.arange(10.0).reshape(5, 2)
    assert fit_model(X, list("abcde")).predict(X).tolist() == list("abcde")


def test_finds_three_informative_attributes_among_600(rng):
    X = rng.normal(size=(1500, 600))
    model, X_test, y_test = fit_on_split(X, X[:, 7] + X[:, 300] ** 2 - X[:, 599] > 1)
    assert model.score(X_test, y_test) > 0.9
    assert set(np.argsort(model.feature_importances_)[-3:]) == {7, 300, 599}


def test_learns_isolated_informative_values(rng):
    amounts = rng.integers(200, size=(8000, 2))
    assert compute_test_accuracy(amounts, amounts[:, 0] % 7 == 0) > 0.99


def test_ranks_a_rare_class():
    X, y = make_classification(5000, weights=[0.98], flip_y=0, class_sep=1.5, random_state=0)
    model, X_test, y_test = fit_on_split(X, y)
    assert roc_auc_score(y_test, model.predict_proba(X_test)[:, 1]) > 0.9


def test_stops_early_on_noise_and_stays_near_the_baseline(rng):
    X, y = rng.normal(size=(1500, 10)), rng.random(1500) < 0.3
    model, X_test, y_test = fit_on_split(X, y)
    # The lattices of the additive model and the networks have one split each.
    assert np.count_nonzero(model.export_state()["lattices.cuts"][:, 1, SPAN]) < 300
    assert (
        log_loss(y_test, model.predict_proba(X_test))
        < log_loss(y_test, np.full(len(y_test), y.mean())) + 0.01
    )


def test_stops_early_when_the_gradients_vanish(rng):
    X = rng.integers(2, size=(1000, 3))
    model = fit_model(X, X[:, 0], max_rounds=5000)
    assert model.n_lattices_ < 2000
    assert model.predict_proba(X).max(axis=1).min() > 0.99


def test_learns_from_missingness(rng):
    X, y = rng.normal(size=(400, 3)), rng.random(400) < 0.5
    X[y, 1], X[:, 2] = np.nan, np.nan
    model, X_test, y_test = fit_on_split(X, y)
    assert model.score(X_test, y_test) == 1
    assert "is missing" in model.describe()


def test_learns_a_high_cardinality_nominal_and_ignores_an_identifier(rng):
    shop, n_rows = rng.integers(2000, size=20_000), 20_000
    frame = pd.DataFrame({"id": np.arange(n_rows).astype(str), "shop": shop.astype(str)})
    model, X_test, y_test = fit_on_split(frame, rng.integers(3, size=2000)[shop])
    assert model.score(X_test, y_test) > 0.97
    assert model.feature_importances_[0] < 0.1


def test_probabilities_are_invariant_to_the_order_of_category_codes(rng):
    codes, names = rng.integers(6, size=300), np.array(["a2", "a10", "b", "c", "7", "-1"])
    labels, predictions = (codes + rng.integers(2, size=300)) % 3, []
    for order in (np.arange(6), rng.permutation(6)):
        values, attributes = (
            np.argsort(order)[codes, np.newaxis].astype(float),
            [Attribute("x", tuple(names[order]))],
        )
        model = HeatBoostClassifier(random_state=1).fit_encoded(values, labels, attributes, np.arange(3))
        predictions.append(model.predict_encoded(values))
    np.testing.assert_array_equal(*predictions)


def test_accepts_infinite_values_and_treats_unknown_codes_as_missing(rng):
    values = np.column_stack([rng.normal(size=200), rng.integers(3, size=200)])
    values[:4, 0] = np.inf, -np.inf, 1e308, -1e308
    attributes = [Attribute("size"), Attribute("kind", ("a", "b", "c"))]
    model = HeatBoostClassifier(random_state=1).fit_encoded(
        values, values[:, 0] > 0, attributes, np.arange(2)
    )
    probabilities = model.predict_encoded(
        np.array([[np.inf, code] for code in (np.nan, 3, -1, 1e300, -np.inf)])
    )
    assert (probabilities == probabilities[0]).all()
    assert probabilities[0, 1] > 0.9


@pytest.mark.parametrize("unit", [1e-300, 1e300, [1e-9, 0.3, 1, 2.54, 1000, 1e12]], ids=str)
def test_probabilities_are_invariant_to_the_unit_of_each_attribute(unit):
    X, y = make_classification(600, 6, n_informative=4, n_classes=3, class_sep=2, random_state=0)
    model, X_test, y_test = fit_on_split(X, y)
    scaled_model, scaled_X_test, _ = fit_on_split(X * unit, y)
    assert model.score(X_test, y_test) > 0.85
    np.testing.assert_allclose(
        scaled_model.predict_proba(scaled_X_test), model.predict_proba(X_test), atol=1e-6
    )


def test_weights_shift_the_probabilities_and_their_scale_does_not(rng):
    X, y = rng.normal(size=(1000, 2)), np.arange(1000) % 2
    weights = np.where(y, 9.0, 1.0)
    assert fit_model(X, y, weights).predict_proba(X)[:, 1].mean() == pytest.approx(0.9, abs=0.02)
    assert has_same_state(fit_model(X, y, weights), fit_model(X, y, weights * 2.0**-900))


def test_unobserved_classes_get_zero_probability():
    X, y = load_iris(return_X_y=True)
    attributes = [Attribute(name) for name in "abcd"]
    model = HeatBoostClassifier(random_state=1).fit_encoded(
        X[:100], y[:100] * 2 + 1, attributes, np.arange(5)
    )
    probabilities = model.predict_encoded(X[:100])
    assert not probabilities[:, [0, 2, 4]].any()
    assert (probabilities.argmax(axis=1) == y[:100] * 2 + 1).all()


@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [
        ([[1.0], [2.0]], ["a", "a"], [1]),
        ([[5.0, np.nan]] * 4, ["a", "b", "b", "b"], [0.25, 0.75]),
        ([[5.0]] * 4, ["a", "b", "c", "c"], [0.25, 0.25, 0.5]),
    ],
)
def test_constant_data_give_the_class_frequencies(X, y, expected):
    model = fit_model(X, y)
    np.testing.assert_allclose(model.predict_proba(X)[0], expected, rtol=1e-6)
    assert not model.feature_importances_.any()
    assert "No lattices" in model.describe()


def test_single_row_prediction_equals_batch_prediction(large_table):
    model, X = fit_model(*large_table, max_rounds=20), large_table[0]
    np.testing.assert_allclose(model.predict_proba(X[[4097]])[0], model.predict_proba(X)[4097], rtol=1e-12)


@pytest.mark.parametrize("n_jobs", [2, 3, 16])
def test_model_and_probabilities_are_independent_of_the_thread_count(large_table, n_jobs):
    serial, parallel = (
        fit_model(*large_table, max_rounds=20),
        fit_model(*large_table, max_rounds=20, n_jobs=n_jobs),
    )
    assert has_same_state(serial, parallel)
    np.testing.assert_array_equal(
        serial.predict_proba(large_table[0]), parallel.predict_proba(large_table[0])
    )
    assert not has_same_state(serial, fit_model(*large_table, max_rounds=20, random_state=2))


def test_concurrent_fits_give_identical_models(large_table):
    models = []
    threads = [
        threading.Thread(target=lambda: models.append(fit_model(*large_table, max_rounds=20, n_jobs=2)))
        for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [has_same_state(model, fit_model(*large_table, max_rounds=20)) for model in models] == [True] * 4


FORK_SCRIPT = """
from multiprocessing import get_context
from sklearn.datasets import make_classification
from weka_ca import HeatBoostClassifier

def fit_model():
    HeatBoostClassifier(max_rounds=4, n_jobs=2).fit(*make_classification(6000, random_state=0))

fit_model()
child = get_context("fork").Process(target=fit_model, daemon=True)
child.start()
child.join(60)
print(child.exitcode)
"""


def test_forked_child_can_fit_with_threads():
    # Use a subprocess, because this process may hold a JVM, which does not survive a fork.
    assert subprocess.run([sys.executable, "-c", FORK_SCRIPT], capture_output=True, text=True).stdout == "0\n"


@pytest.mark.parametrize(
    "parameters",
    [
        {"cuts": 1},
        {"cuts": 12},
        {"diffusion": 0},
        {"diffusion": 0.5},
        {"learning_rate": 0.5},
        {"max_rounds": 3},
    ],
)
def test_extreme_parameter_values_change_the_model_and_still_learn(parameters):
    X, y = load_iris(return_X_y=True)
    assert compute_test_accuracy(X, y, **parameters) > 0.9
    assert not has_same_state(fit_model(X, y), fit_model(X, y, **parameters))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_rounds", -1),
        ("max_rounds", 2.5),
        ("cuts", 13),
        ("learning_rate", np.nan),
        ("diffusion", 0.6),
        ("diffusion", "a"),
        ("n_jobs", 0),
    ],
)
def test_fit_rejects_an_invalid_parameter_by_name(name, value):
    with pytest.raises(InputError, match=name):
        fit_model([[0], [1]], [0, 1], **{name: value})


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_fit_rejects_too_many_classes():
    with pytest.raises(InputError, match="at most 2,000 classes"):
        fit_model(np.zeros((2001, 1)), np.arange(2001))


@pytest.mark.parametrize("seed", range(4))
def test_description_lists_the_informative_splits(rng, seed):
    frame = pd.DataFrame(
        {
            "age": rng.integers(20, 30, 600),
            "town": rng.choice(list("pqrs"), 600),
            "noise": rng.random(600),
        }
    )
    model = fit_model(frame, (frame.age > 24) & (frame.town != "q"), random_state=seed)
    lines = {line.split()[0]: line for line in model.describe().splitlines() if line.startswith("  ")}
    assert lines["age"].endswith("> 24.5")
    assert lines["town"].endswith("is q")
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.feature_importances_[2] < 0.05


def test_importances_require_a_fitted_model():
    with pytest.raises(NotFittedError):
        _ = HeatBoostClassifier().feature_importances_
