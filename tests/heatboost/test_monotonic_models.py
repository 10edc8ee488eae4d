"""``monotonic_cst`` holds exactly in a fitted model, whatever its components."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from weka_ca import HeatBoostClassifier, load_model, save_model
from weka_ca.heatboost.lattice import SPAN


def generate_table(rng, n_rows, n_attributes=4):
    """The labels violate the constraints [1, -1] in a main effect, a product and a difference."""
    X = rng.normal(size=(n_rows, n_attributes))
    a, b, c, d = X.T[:4]
    logits = 2 * (a - b) + 2 * np.sin(5 * a) + 2 * a * c + 2 * c * d + np.cos(4 * (a - b))
    X[:, :4][rng.random((n_rows, 4)) < 0.05] = np.nan
    return X, logits > rng.logistic(size=n_rows)


def check_monotonicity(model, X, signs):
    """Vary each constrained attribute over a grid, in several rows of ``X``."""
    grid, rows = (
        np.r_[-1e300, np.linspace(-4, 4, 600), 1e300],
        np.vstack([X[:11], np.full(X.shape[1], np.nan)]),
    )
    for column in np.flatnonzero(signs):
        table = rows.repeat(len(grid), axis=0)
        table[:, column] = np.tile(grid, len(rows))
        steps = signs[column] * np.diff(model.predict_proba(table)[:, 1].reshape(len(rows), -1))
        assert steps.min() >= 0
        assert column > 1 or steps.sum(axis=1).mean() > 0.1


@pytest.mark.parametrize("signs", [[1, -1, 0, 0], [1, -1, 1, -1]], ids=str)
@pytest.mark.parametrize("n_rows", [300, 2500])
def test_constraints_hold_with_missing_values(rng, preset, signs, n_rows):
    X, y = generate_table(rng, n_rows + 1000)
    model = HeatBoostClassifier(preset=preset, max_rounds=30, monotonic_cst=signs, random_state=1)
    check_monotonicity(model.fit(X[:n_rows], y[:n_rows]), X, signs)
    assert roc_auc_score(y[n_rows:], model.predict_proba(X[n_rows:])[:, 1]) > 0.75


def test_constraints_hold_with_univariate_and_refined_lattices(rng):
    (X, y), signs = generate_table(rng, 20_000), [1, -1, 0, 0]
    model = HeatBoostClassifier(max_rounds=40, monotonic_cst=signs, random_state=1).fit(X, y)
    spans = model._ensemble.predictor.lattices.splits[..., SPAN]
    assert spans.max() > 1
    assert np.count_nonzero(spans, axis=1).max() > 12
    check_monotonicity(model, X, signs)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("n_attributes", "n_constrained"), [(2, 2), (150, 2), (150, 150)])
def test_constraints_hold_when_no_informative_feature_is_unconstrained(
    rng, tmp_path, preset, n_attributes, n_constrained
):
    X = rng.normal(size=(400, n_attributes))
    signs = np.resize([1, -1], n_attributes) * (np.arange(n_attributes) < n_constrained)
    model = HeatBoostClassifier(preset=preset, max_rounds=30, monotonic_cst=signs, random_state=1)
    save_model(model.fit(X, (X[:, 0] > -0.5) & (X[:, 1] < 0.5)), tmp_path / "model")
    check_monotonicity(load_model(tmp_path / "model"), X, signs[:4])
