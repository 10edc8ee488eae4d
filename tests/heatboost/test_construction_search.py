"""The searches for crosses and arithmetic pairs, on the residuals of a constant prediction."""

import numpy as np
import pytest

from weka_ca.heatboost import cross_search
from weka_ca.heatboost.arithmetic_search import PairScorer, select_arithmetic_pairs
from weka_ca.heatboost.constructed_attributes import Operation
from weka_ca.heatboost.cross_search import SCALE, Z_SCORE, CrossScorer, select_crosses
from weka_ca.heatboost.residuals import Residuals
from weka_ca.heatboost.simd import WIDTH, pad_length


def build_residuals(labels):
    """``labels`` is boolean, with one row per output."""
    labels = np.atleast_2d(labels)
    gradients, hessians = np.zeros((2, len(labels), pad_length(labels.shape[1])), np.float32)
    gradients[:, : labels.shape[1]], hessians[:, : labels.shape[1]] = 0.5 - labels, 0.25
    return Residuals(gradients, hessians)


def compute_cross_scores(operands, residuals, group_starts):
    gradients, hessians = (array[:, : len(operands)].astype(float) for array in residuals)
    is_counted = (operands == operands[:, np.newaxis]).all(axis=2)
    is_counted &= np.arange(len(operands))[:, np.newaxis] < group_starts
    steps = -(gradients @ is_counted) / (hessians @ is_counted + cross_search._L2_REGULARIZATION)
    gains, curvature = -gradients * steps, (hessians * steps**2).sum()
    return gains.sum() / np.sqrt(max((gains**2).sum(), curvature)), gains.sum() / curvature


def compute_pair_score(values, gradients, variances):
    thresholds = np.sort(np.where(np.isnan(values), -np.inf, values)[:WIDTH])
    is_in_bin = (values[:, np.newaxis] > thresholds).sum(axis=1)[:, np.newaxis] == np.arange(WIDTH + 1)
    gradient_sums, variance_sums = gradients.astype(float) @ is_in_bin, variances.astype(float) @ is_in_bin
    degrees_of_freedom = (variance_sums / (variance_sums + 1)).sum()
    chi_square = (gradient_sums**2 / (variance_sums + 1)).sum()
    return (chi_square - degrees_of_freedom) / np.sqrt(2 * degrees_of_freedom + 4)


@pytest.mark.parametrize("group_size", [1, 7])
@pytest.mark.parametrize("n_outputs", [1, 3])
def test_cross_scores_match_the_reference(rng, group_size, n_outputs):
    # Few categories and many rows make a hash collision improbable.
    values = rng.integers([2, 3, 2], size=(1100, 3)).astype(float)
    residuals = build_residuals(rng.random((n_outputs, 1100)) < 0.3 + 0.4 * (values[:, 0] == values[:, 1]))
    group_starts, crosses = np.arange(1100) // group_size * group_size, [[2], [0, 1], [0, 2], [0, 1, 2]]
    scores = CrossScorer(values, residuals, group_starts).score_crosses(crosses)
    expected = [compute_cross_scores(values[:, cross], residuals, group_starts) for cross in crosses]
    np.testing.assert_allclose(scores[:, [Z_SCORE, SCALE]], expected, atol=2e-3)


def test_removing_a_cross_lowers_its_score_and_preserves_the_callers_residuals(rng):
    values = rng.integers(4, size=(1000, 2)).astype(float)
    residuals = build_residuals(rng.random(1000) < 0.3 + 0.4 * (values.sum(axis=1) % 2))
    gradients, scorer = residuals.gradients.copy(), CrossScorer(values, residuals, np.arange(1000))
    z_score = scorer.score_crosses([[0, 1]])[0, Z_SCORE]
    scorer.remove_effect([0, 1])
    assert scorer.score_crosses([[0, 1]])[0, Z_SCORE] < 0.9 * z_score
    np.testing.assert_array_equal(residuals.gradients, gradients)


def test_best_pair_grows_into_the_planted_cross_of_three(rng):
    values = rng.integers(5, size=(4000, 6))
    effects = rng.normal(size=(5, 5, 5)) * 2 + rng.normal(size=(5, 5, 1))
    residuals = build_residuals(effects[*values[:, [1, 3, 4]].T] > rng.logistic(size=4000))
    arguments = values.astype(float), np.zeros(6, bool), residuals, np.arange(4000)
    assert select_crosses(*arguments, lambda: residuals)[0] == [1, 3, 4]
    assert select_crosses(*arguments, lambda: build_residuals(rng.random(4000) < 0.5)) == []


@pytest.mark.parametrize("n_outputs", [1, 3])
@pytest.mark.parametrize("n_rows", [70, 10_000])
def test_pair_scores_match_the_reference(rng, n_outputs, n_rows):
    values = np.column_stack([rng.normal(size=(2500, 2)), rng.integers(3, size=2500)])
    residuals = build_residuals(values[:, 0] - values[:, 1] > rng.logistic(size=(n_outputs, 2500)))
    values[rng.random(values.shape) < 0.1], values[::20, 0] = np.nan, 1e300
    scorer = PairScorer(values, residuals, rng)
    columns, gradients, variances = (array[:, :n_rows] for array in scorer._buffers[:3])
    operand_scores = [max(compute_pair_score(column, gradients, variances), 0) for column in columns]
    functions = {
        Operation.DIFFERENCE: np.subtract,
        Operation.PRODUCT: np.multiply,
        Operation.RATIO: np.divide,
    }
    pairs = [(operation, left, right) for operation in functions for left, right in [(0, 1), (0, 2), (1, 2)]]
    with np.errstate(all="ignore"):
        expected = [
            compute_pair_score(functions[operation](columns[left], columns[right]), gradients, variances)
            - max(operand_scores[left], operand_scores[right])
            for operation, left, right in pairs
        ]
    np.testing.assert_allclose(scorer.score_pairs(np.array(pairs), n_rows), expected, atol=0.01)


def test_screening_keeps_the_planted_pair_among_thousands_of_candidates(rng):
    values = rng.normal(size=(3000, 50))
    residuals = build_residuals(3 * values[:, 11] * values[:, 40] > rng.logistic(size=3000))
    assert select_arithmetic_pairs(values, residuals, rng)[0] == [Operation.PRODUCT, 11, 40]


@pytest.mark.parametrize("n_columns", [0, 1, 20])
def test_nothing_is_selected_from_noise(rng, n_columns):
    residuals, values = build_residuals(rng.random(3000) < 0.5), rng.normal(size=(3000, n_columns))
    assert select_arithmetic_pairs(values, residuals, rng) == []
    arguments = np.rint(values * 2), np.ones(n_columns, bool), residuals, np.arange(3000)
    assert select_crosses(*arguments, lambda: residuals) == []
