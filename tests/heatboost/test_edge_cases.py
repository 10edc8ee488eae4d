"""Degenerate and extreme inputs give a valid model under each preset, without a warning."""

import copy

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from tests.heatboost.planted_tables import generate_planted_table
from weka_ca import HeatBoostClassifier

pytestmark = pytest.mark.filterwarnings("error", "ignore:The number of unique classes")

N_ROWS = 300
RNG = np.random.default_rng(0)
VALUES = RNG.normal(size=(N_ROWS, 4))
LABELS = (VALUES[:, 0] * VALUES[:, 1] > 0).astype(int)
ROWS = np.arange(N_ROWS)
FRAME = pd.DataFrame(VALUES, columns=list("abcd")).assign(town=(ROWS % 40).astype(str), id=ROWS.astype(str))
MAX_FLOAT = np.finfo(float).max


def fit_and_check(X, y, preset, parameters=None, **arguments):
    """Return the probabilities of the training rows."""
    model = HeatBoostClassifier(
        **{"preset": preset, "max_rounds": 8, "random_state": 1, **(parameters or {})}
    )
    probabilities = model.fit(X, y, **arguments).predict_proba(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert np.isfinite(model.feature_importances_).all()
    assert "nan" not in model.describe()
    restored = copy.copy(model)
    restored.restore_state(model.export_state())
    np.testing.assert_array_equal(restored.predict_proba(X), probabilities)
    return probabilities


@pytest.mark.parametrize("n_rows", [2, 3, 7, 8, 9, 16, 17, 20])
@pytest.mark.parametrize("n_classes", [1, 2, 3])
def test_few_rows(preset, n_rows, n_classes):
    probabilities = fit_and_check(FRAME[:n_rows], ROWS[:n_rows] % n_classes, preset)
    assert probabilities.shape == (n_rows, min(n_rows, n_classes))


@pytest.mark.parametrize(
    "labels",
    [0 * ROWS, ROWS == 5, ROWS != 5, np.where(ROWS == 5, 2, LABELS), ROWS % 20, ROWS % 120],
    ids=["one class", "one positive", "one negative", "class of one row", "20 classes", "120 classes"],
)
def test_degenerate_classes(preset, labels):
    assert (fit_and_check(FRAME, labels, preset) > 0).all()


@pytest.mark.parametrize(
    "values",
    [
        VALUES * 1e300,
        VALUES * 1e-300,
        VALUES * 5e-324,
        VALUES * [1e300, 1e-300, 1e300, 1],
        VALUES * [1, 1, 0, np.nan],
        VALUES * [1, 0, 0, 0],
        np.where(VALUES > 0, 1, np.nan),
        np.sign(VALUES) * MAX_FLOAT,
        np.where(abs(VALUES) > 1.5, VALUES * np.inf, VALUES),
        np.where(RNG.random(VALUES.shape) < 0.3, 0, VALUES),
        np.where(RNG.random(VALUES.shape) < 0.95, np.nan, VALUES),
        RNG.normal(size=(N_ROWS, 2000)),
        csr_array(np.tile(VALUES, 30) * (RNG.random((N_ROWS, 120)) < 0.1)),
    ],
    ids=[
        *["1e300", "1e-300", "denormal", "mixed scales", "constant and missing", "one feature"],
        *["only missingness", "largest float", "infinite", "zeros", "mostly missing", "wide", "sparse"],
    ],
)
def test_extreme_values(preset, values):
    assert (fit_and_check(values, LABELS, preset) > 0).all()


@pytest.mark.parametrize(
    "arguments",
    [
        {"sample_weight": np.where(ROWS == 0, 1e300, 1e-300)},
        {"sample_weight": np.where(LABELS, 1e30, 1)},
        {"sample_weight": 10 ** RNG.uniform(-30, 30, N_ROWS)},
        {"sample_weight": ROWS < 2},
        {"groups": 0 * ROWS},
        {"groups": ROWS % 2},
        {"groups": ROWS % 3},
        {"groups": LABELS},
        {"groups": np.maximum(ROWS, 140)},
        {"X_val": FRAME[:1], "y_val": LABELS[:1]},
        {"X_val": FRAME, "y_val": 1 - LABELS, "groups": ROWS % 7, "sample_weight_val": 2.0**ROWS},
    ],
    ids=[
        *["one heavy row", "one heavy class", "wide weights", "two weighted rows", "one group", "two groups"],
        *["three groups", "group per class", "one large group", "one validation row", "inverted validation"],
    ],
)
def test_extreme_weights_groups_and_validation_sets(preset, arguments):
    assert fit_and_check(FRAME, LABELS, preset, **arguments).shape == (N_ROWS, 2)


@pytest.mark.parametrize(
    "parameters",
    [
        {"max_rounds": 1},
        {"max_rounds": 3, "cuts": 1},
        {"cuts": 12},
        {"learning_rate": 0.001},
        {"learning_rate": 0.5, "diffusion": 0, "max_rounds": 40},
    ],
    ids=str,
)
def test_parameters_at_their_limits(preset, parameters):
    values, labels = generate_planted_table(600)
    assert fit_and_check(values, labels, preset, parameters)[:, 1] @ (labels - labels.mean()) > 0


def test_sparse_and_dense_input_give_the_same_constructed_attributes_and_predictions(preset):
    values, labels = generate_planted_table(2000)
    dense, sparse = (
        HeatBoostClassifier(preset=preset, max_rounds=4, random_state=1).fit(X, labels)
        for X in (values, csr_array(values))
    )
    assert "Constructed attributes" in sparse.describe()
    np.testing.assert_array_equal(sparse.predict_proba(csr_array(values)), dense.predict_proba(values))
