import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from weka_ca.evaluation.statistics import (
    ALPHA,
    apply_holm_correction,
    compute_min_dataset_count,
    compute_ranks,
    run_corrected_t_test,
    run_friedman_test,
    run_wilcoxon_test,
)


@pytest.mark.parametrize("fold_count", [2, 10, 100])
def test_uncorrected_t_test_equals_scipy(fold_count):
    differences = np.random.default_rng(fold_count).normal(0.01, 0.03, fold_count)
    actual, expected = run_corrected_t_test(differences, 0), stats.ttest_1samp(differences, 0)
    assert actual.p_value == pytest.approx(expected.pvalue, rel=1e-12)
    assert actual.difference + actual.margin == pytest.approx(expected.confidence_interval().high, rel=1e-9)


def test_t_test_handles_constant_differences_and_a_single_fold():
    assert run_corrected_t_test(np.array([0.1 + 0.2 - 0.3, 0, 0]), 0.1).p_value == 1
    assert run_corrected_t_test(np.array([0.3 - 0.2, 0.1, 0.1]), 0.1).p_value == 0
    assert np.isnan(run_corrected_t_test(np.array([0.2]), 0.5).p_value)


def test_holm_correction_matches_a_worked_example():
    np.testing.assert_allclose(
        apply_holm_correction([0.01, 0.04, 0.03, 0.005, 0.9]), [0.04, 0.09, 0.09, 0.025, 0.9]
    )
    np.testing.assert_allclose(apply_holm_correction([0.6, np.nan, 0.01]), [1, np.nan, 0.03])
    assert len(apply_holm_correction([])) == 0


@given(st.lists(st.integers(0, 5), min_size=1, max_size=9))
def test_ranks_equal_scipy(scores):
    np.testing.assert_array_equal(compute_ranks(np.array(scores) / 5), stats.rankdata(np.negative(scores)))


def test_rounding_errors_break_no_tie():
    assert compute_ranks(np.array([0.1 + 0.2, 0.3, 0.9])).tolist() == [2.5, 2.5, 1]


def test_friedman_test_matches_a_worked_example():
    # Rank sums of 6, 10 and 14 over five data sets: 12 / (5 * 3 * 4) * 332 - 3 * 5 * 4.
    scores = np.array([[3, 2, 1], [3, 2, 1], [3, 2, 1], [2, 3, 1], [3, 1, 2]]) / 4
    assert run_friedman_test(scores) == pytest.approx((6.4, np.exp(-3.2)))
    assert run_friedman_test(np.ones((5, 3))) == (0, 1)


@pytest.mark.parametrize(
    "differences",
    [
        [1, 2, 3, 4, 5, -6, 7],
        [0, 2, 3, 4, 5, -6, 7],
        [0, 2, 2, -2, 5, 5, 7],
        [*range(1, 20), -25],
        [0, 3, 3, -3, *range(4, 16)],
    ],
    ids=["plain", "a zero", "ties", "many", "many with ties"],
)
def test_wilcoxon_test_equals_scipy(differences):
    actual = run_wilcoxon_test(np.array(differences) / 100)
    assert actual.p_value == pytest.approx(stats.wilcoxon(differences).pvalue, rel=1e-12)
    assert actual.signed_rank_sum > 0 > run_wilcoxon_test(np.array(differences) / -100).signed_rank_sum


def test_wilcoxon_p_value_is_1_for_equal_classifiers():
    assert run_wilcoxon_test(np.zeros(20)) == (0, 1)


@pytest.mark.parametrize("pair_count", [1, 3, 15, 36])
def test_min_dataset_count_is_the_first_that_can_reach_significance(pair_count):
    min_count = compute_min_dataset_count(pair_count)
    p_at_minimum, p_below_minimum = (
        pair_count * run_wilcoxon_test(np.arange(1.0, n + 1)).p_value for n in (min_count, min_count - 1)
    )
    assert p_at_minimum < ALPHA <= p_below_minimum
