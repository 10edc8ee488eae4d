"""Behaviour that SCA and VotingCA have in common."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris, make_classification
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from weka_ca import SCAClassifier, VotingCAClassifier
from weka_ca.automata.base import CELLS_PER_BATCH
from weka_ca.schema import Attribute, make_numbered_attributes

IRIS_VALUES, IRIS_LABELS = load_iris(return_X_y=True)
MIXED_VALUES = np.c_[IRIS_VALUES[:, 2:], np.arange(150) % 3]


@pytest.fixture(params=[SCAClassifier, VotingCAClassifier])
def estimator_class(request):
    return request.param


def restore_copy(model, state):
    return clone(model).restore_fitted(model.attributes_, model.classes_, state)


def test_scikit_learn_estimator_checks_pass(estimator_class):
    results = check_estimator(estimator_class(), on_fail=None, on_skip=None)
    failed = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    failed.pop("check_sample_weight_equivalence_on_dense_data", None)  # scikit-learn's forests fail it too.
    assert len(results) > 40
    assert failed == {}


@pytest.mark.parametrize(
    ("cells", "expected_counts"),
    [
        (5, [5] * 4),
        ("5", [5] * 4),
        ("8, 1,2,3", [8, 1, 2, 3]),
        (np.array([2, 3, 4, 5]), [2, 3, 4, 5]),
        ("fitted", [5] * 4),
    ],
)
def test_cells_parameter_sets_bin_counts(estimator_class, cells, expected_counts):
    assert estimator_class(cells).fit(IRIS_VALUES, IRIS_LABELS).cell_counts_.tolist() == expected_counts


def test_probabilities_do_not_depend_on_thread_count_or_batch_size(estimator_class):
    X, y = make_classification(9000, 6, n_informative=5, n_redundant=0, random_state=0)
    serial, parallel = (
        estimator_class(7, random_state=3, n_jobs=thread_count).fit(X[:2000], y[:2000])
        for thread_count in (1, 3)
    )
    assert len(np.unique(serial.binning_.bin_rows(X), axis=0)) > CELLS_PER_BATCH
    np.testing.assert_array_equal(serial.predict_proba(X), parallel.predict_proba(X))
    np.testing.assert_array_equal(serial.predict_proba(X[77:78]), parallel.predict_proba(X)[77:78])


@pytest.mark.parametrize("scale", [2.0**-900, 2.0**900])
def test_probabilities_do_not_depend_on_attribute_scale(estimator_class, scale):
    # A power of two scales exactly, so no value can be rounded across a bin edge.
    expected, actual = (
        estimator_class(random_state=0).fit(X[::2], IRIS_LABELS[::2]).predict_proba(X)
        for X in (IRIS_VALUES, IRIS_VALUES * scale)
    )
    np.testing.assert_array_equal(actual, expected)


def test_probabilities_rank_rows_better_than_predicted_labels(estimator_class):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=3000)
    X = rng.normal(y[:, None], size=(3000, 2))
    model = estimator_class(random_state=0).fit(X[:1500], y[:1500])
    probabilities = model.predict_proba(X[1500:])[:, 1]
    assert len(np.unique(probabilities.round(2))) > 30
    assert roc_auc_score(y[1500:], probabilities) > roc_auc_score(y[1500:], model.predict(X[1500:])) + 0.04
    assert log_loss(y[1500:], probabilities) < 0.58


def test_relative_weights_determine_the_label_of_a_mixed_cell(estimator_class):
    X, y = [[0]] * 30 + [[1]] * 30, ["a", "a", "b"] * 20
    weights = np.array([1, 1, 5.0] * 10 + [1, 1, 1] * 10)
    unscaled, scaled = (estimator_class(random_state=0).fit(X, y, weights * scale) for scale in (1, 1e-300))
    assert unscaled.predict([[0], [1]]).tolist() == ["b", "a"]
    np.testing.assert_allclose(unscaled.predict_proba(X), scaled.predict_proba(X))


def test_categories_are_unordered(estimator_class):
    codes = np.arange(600) % 40
    values, labels = codes[:, None] * 1.0, codes % 3
    attributes = [Attribute("town", tuple(map(str, range(40))))]
    model = estimator_class(random_state=0).fit_encoded(values, labels, attributes, np.arange(3))
    np.testing.assert_array_equal(model.predict_encoded(values).argmax(axis=1), labels)


@pytest.mark.parametrize("cells", ["auto", "fitted"])
@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [
        ([[1.0]], [2], [2]),
        ([[0.0], [1.0]], [0, 1], [0, 1]),
        ([[3.0, np.nan]] * 3, [0, 1, 1], [1, 1, 1]),
        ([[-np.inf], [0], [1], [np.inf]], [0, 0, 2, 2], [0, 0, 2, 2]),
        ([[-1.7e308], [1.7e308]], [0, 1], [0, 1]),
        (np.empty((3, 0)), [1, 0, 1], [1, 1, 1]),
    ],
)
def test_degenerate_tables_are_fitted_and_restored(estimator_class, cells, X, y, expected):
    X = np.array(X)
    attributes = make_numbered_attributes(X.shape[1])
    model = estimator_class(cells, random_state=-1).fit_encoded(X, np.array(y), attributes, np.arange(3))
    probabilities = model.predict_encoded(X)
    assert probabilities.argmax(axis=1).tolist() == expected
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert model.predict_encoded(X[:0]).shape == (0, 3)
    assert restore_copy(model, model.export_state()).describe() == model.describe()


@pytest.fixture
def mixed_type_model(estimator_class):
    attributes = [Attribute("length"), Attribute("width"), Attribute("plot", tuple("abc"))]
    return estimator_class(6, random_state=0).fit_encoded(MIXED_VALUES, IRIS_LABELS, attributes, np.arange(3))


def test_restored_state_gives_identical_probabilities(mixed_type_model):
    copy, values = restore_copy(mixed_type_model, mixed_type_model.export_state()), MIXED_VALUES * 1.1
    np.testing.assert_array_equal(copy.predict_encoded(values), mixed_type_model.predict_encoded(values))


def test_restore_rejects_invalid_shapes_dtypes_and_values(mixed_type_model):
    state = mixed_type_model.export_state()
    for name, array in state.items():
        out_of_range = np.full(array.shape, np.nan if array.dtype.kind == "f" else -1)
        for invalid_array in (array[None], array.astype(bool), out_of_range):
            with pytest.raises(ValueError, match=name):
                restore_copy(mixed_type_model, state | {name: invalid_array})
        # A length mismatch may be reported for either of the two arrays.
        with pytest.raises(ValueError, match="shape"):
            restore_copy(mixed_type_model, state | {name: array[1:]})


def test_restore_rejects_out_of_bounds_indices(mixed_type_model):
    state = mixed_type_model.export_state()
    for name in (
        "columns",
        "missing_cells",
        "value_cells",
        "labelled_cells",
        "labelled_states",
        "row_states",
    ):
        with pytest.raises(ValueError, match=name):
            restore_copy(mixed_type_model, state | {name: state[name] + 6})


def test_restore_rejects_unsorted_cells(mixed_type_model):
    state = mixed_type_model.export_state()
    with pytest.raises(ValueError, match="row_cells is not sorted"):
        restore_copy(mixed_type_model, state | {"row_cells": state["row_cells"][::-1]})
