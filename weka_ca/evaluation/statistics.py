"""Significance tests on plain arrays.

Importing ``scipy.stats`` takes longer than the rest of a report, so only the tests across data sets import
it. The t-test needs only Student's distribution, from ``scipy.special``.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from weka_ca.schema import Array

ALPHA = 0.05
# Scores that agree to this many decimals are tied; the order of summation changes later digits.
TIE_DECIMALS = 12
# WEKA treats a standard deviation below 1e-6 percentage points as zero.
_MIN_STD = 1e-8
# With ties or zeros, SciPy enumerates all sign assignments up to this many pairs, and then approximates.
_MAX_ENUMERATED_PAIRS = 13


class TTestResult(NamedTuple):
    difference: float
    margin: float
    """The half-width of the difference's 95% confidence interval; 0 if the differences are constant."""
    p_value: float


class FriedmanResult(NamedTuple):
    statistic: float
    p_value: float


class WilcoxonResult(NamedTuple):
    signed_rank_sum: float
    """Positive if the test favours the first classifier."""
    p_value: float


def run_corrected_t_test(
    differences: Array, test_train_ratio: float, test_set_weights: Array | None = None
) -> TTestResult:
    """Run Nadeau and Bengio's two-sided resampled t-test, as WEKA's PairedCorrectedTTester does.

    For a single fold the p-value is NaN, whereas WEKA calls any difference significant.

    For folds of unequal size, ``test_set_weights`` is the total weight of each distinct test set. Their
    count is then the sample size, and Kish's effective sample size determines the degrees of freedom.
    """
    fold_count = len(differences if test_set_weights is None else test_set_weights)
    if fold_count < 2:
        return TTestResult(float(differences[0]) if fold_count else np.nan, np.nan, np.nan)
    # Bessel's correction for ``fold_count`` observations; ``ddof`` is 1 unless a test set is repeated.
    mean, std = float(differences.mean()), float(differences.std(ddof=len(differences) / fold_count))
    if std < _MIN_STD:
        return TTestResult(mean, 0.0, float(round(mean, TIE_DECIMALS) == 0))
    standard_error = std * np.sqrt(1 / fold_count + test_train_ratio)
    degrees_of_freedom: float = fold_count - 1
    if test_set_weights is not None:
        degrees_of_freedom = max(test_set_weights.sum() ** 2 / (test_set_weights**2).sum() - 1, 1)
    margin = standard_error * stdtrit(degrees_of_freedom, 1 - ALPHA / 2)
    p_value = 2 * stdtr(degrees_of_freedom, -abs(mean) / standard_error)
    return TTestResult(mean, float(margin), float(p_value))


def apply_holm_correction(p_values: Sequence[float]) -> Array:
    """Apply Holm's step-down adjustment. A NaN stays NaN, but counts towards the family size."""
    unadjusted = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(unadjusted)  # NaN sorts last.
    adjusted = np.empty_like(unadjusted)
    adjusted[order] = np.minimum(np.maximum.accumulate(unadjusted[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def compute_ranks(scores: Array) -> Array:
    """Rank along the last axis, with 1 for the highest score and the mean rank for ties.

    >>> compute_ranks(np.array([0.7, 0.9, 0.7])).tolist()
    [2.5, 1.0, 2.5]
    """
    rounded = scores.round(TIE_DECIMALS)
    own, other = rounded[..., :, None], rounded[..., None, :]
    return np.asarray((other > own).sum(axis=-1) + ((other == own).sum(axis=-1) + 1) / 2)


def run_friedman_test(scores: Array) -> FriedmanResult:
    """Test whether three or more classifiers rank equally. ``scores`` is (n_datasets, n_classifiers)."""
    from scipy import stats

    rounded = scores.round(TIE_DECIMALS)
    if (rounded == rounded[:, :1]).all():  # SciPy would divide by zero.
        return FriedmanResult(0.0, 1.0)
    result = stats.friedmanchisquare(*rounded.T)
    return FriedmanResult(float(result.statistic), float(result.pvalue))


def run_wilcoxon_test(differences: Array) -> WilcoxonResult:
    """Run the two-sided signed-rank test, with the result of ``scipy.stats.wilcoxon``'s defaults."""
    from scipy import stats

    rounded = differences.round(TIE_DECIMALS)
    nonzero = rounded[rounded != 0]
    signed_ranks = np.sign(nonzero) * compute_ranks(-np.abs(nonzero))
    if len(nonzero) < 2:
        p_value = 1.0
    elif len(rounded) > _MAX_ENUMERATED_PAIRS:
        p_value = stats.wilcoxon(rounded).pvalue
    elif len(set(np.abs(nonzero))) == len(nonzero):
        p_value = stats.wilcoxon(nonzero, method="exact").pvalue
    else:  # SciPy's own enumeration re-ranks for each sign assignment, which takes seconds per pair.
        p_value = stats.permutation_test((signed_ranks,), np.sum, permutation_type="samples").pvalue
    return WilcoxonResult(float(signed_ranks.sum()), float(p_value))


def compute_min_dataset_count(pair_count: int) -> int:
    """Return the fewest data sets on which a win on every one is significant after Holm's correction."""
    return int(np.floor(np.log2(2 * pair_count / ALPHA))) + 1
