import numpy as np
import pytest
from scipy.optimize import minimize

from tests.heatboost import reference
from tests.heatboost.planted_tables import build_training_set, generate_planted_table
from weka_ca.heatboost import additive_model
from weka_ca.heatboost.additive_model import fit_additive_model
from weka_ca.heatboost.binning import FeatureKind
from weka_ca.heatboost.simd import WIDTH

PENALTY = 8.0


def build_design_matrix(training_set, fold):
    """Return the fold's design matrix, of shape (n_coefficients, n_rows), and the relative penalties."""
    is_term = (fold.sampling_weights > 0) & (training_set.feature_kinds != FeatureKind.CATEGORY_INDICATOR)
    features = np.flatnonzero(is_term)
    terms = additive_model._create_terms(training_set, features, np.ones((len(features), WIDTH)))
    design, penalties = [], []
    for term, feature in enumerate(features):
        basis = terms.basis[slice(*terms.knot_offsets[term : term + 2])]
        knots = training_set.data.binned[feature] >> terms.shifts[term]
        if terms.is_nominal[term]:
            design += [*basis[knots, :2].T, *np.eye(len(basis))[:, knots]]
            penalties += [0, 1, *[1] * len(basis)]
        else:
            design += [*basis[knots, : len(basis)].T]
            penalties += [*np.arange(min(basis.shape)) ** 2]
    return np.array(design, float), np.array(penalties)


def fit_penalized_glm(training_set, fold):
    """Return the raw predictions of all rows at the optimum."""
    (design, penalties), targets = build_design_matrix(training_set, fold), training_set.data.targets
    baseline, one_hot = training_set.baseline[:, np.newaxis], np.eye(training_set.n_labels)[:, targets]

    def compute_objective(parameters):
        coefficients = parameters.reshape(len(baseline), -1)
        log_probabilities = reference.compute_log_probabilities(baseline + coefficients @ design)
        loss = -(log_probabilities * one_hot * fold.row_weights).sum()
        gradients = ((np.exp(log_probabilities) - one_hot) * fold.row_weights)[-len(baseline) :]
        slopes = PENALTY * penalties * coefficients
        return loss + (slopes * coefficients).sum() / 2, (gradients @ design.T + slopes).ravel()

    optimum = minimize(compute_objective, np.zeros(len(baseline) * len(design)), jac=True, method="L-BFGS-B")
    return baseline + optimum.x.reshape(len(baseline), -1) @ design


@pytest.mark.parametrize("n_classes", [2, 3])
def test_backfitting_converges_to_the_penalized_optimum(monkeypatch, n_classes):
    monkeypatch.setattr(additive_model, "_PENALTIES", np.array([PENALTY]))
    monkeypatch.setattr(additive_model, "_SWEEPS_PER_PENALTY", 300)
    monkeypatch.setattr(additive_model, "_ROUGHNESS_RANGE", (1, 1))
    training_set, _ = build_training_set(*generate_planted_table(400, n_classes))
    predictions = fit_additive_model(training_set).validation_predictions
    for index in (0, 5):
        is_in_fold = training_set.validation_folds == index
        expected = fit_penalized_glm(training_set, training_set.folds[index])
        np.testing.assert_allclose(
            reference.compute_log_probabilities(
                predictions[:, is_in_fold] + training_set.baseline[:, np.newaxis]
            ),
            reference.compute_log_probabilities(expected[:, training_set.validation_rows[is_in_fold]]),
            atol=0.01,
        )


def test_validation_rows_reach_no_cell_value_of_a_constrained_model(monkeypatch):
    monkeypatch.setattr(additive_model, "_PENALTIES", np.array([PENALTY]))
    monkeypatch.setattr(additive_model, "_ROUGHNESS_RANGE", (1, 1))
    (values, labels), constraints = generate_planted_table(400), np.array([0, 0, -1, 0, 0], np.int8)
    first, second = (
        fit_additive_model(build_training_set(values, labels, validation, constraints=constraints)[0])
        for validation in [(values, labels), (values + np.array([0, 0, 2, 0, 0]), 1 - labels)]
    )
    np.testing.assert_equal(first.component.lattices, second.component.lattices)
