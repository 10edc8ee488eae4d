import numpy as np
import pytest

from weka_ca.heatboost.bin_lookup import convert_to_codes, find_nominal_bins, find_numeric_bins
from weka_ca.heatboost.binning import MAX_THRESHOLD


@pytest.mark.parametrize("zero", [0.0, -0.0])
@pytest.mark.parametrize("n_positive_thresholds", [0, 1, 100, 252])
def test_numeric_bins_count_the_smaller_thresholds(rng, zero, n_positive_thresholds):
    thresholds = np.r_[-1e308, -5e-324, zero, np.sort(rng.random(n_positive_thresholds)), MAX_THRESHOLD]
    values = np.r_[np.nan, -np.nan, 0.0, -0.0, 5e-324, -np.inf, thresholds, rng.random(50)]
    bins = np.empty(len(values), np.uint8)
    find_numeric_bins(values, thresholds, 1, bins)
    expected = np.where(np.isnan(values), 1, (values[:, np.newaxis] > thresholds).sum(axis=1))
    np.testing.assert_array_equal(bins, expected)


def test_missing_values_and_unknown_categories_get_the_missing_bin():
    values, codes = np.array([2, 0, np.nan, -1, 3, 1e300, 1]), np.empty(7, np.uint32)
    is_unknown, bins = np.empty((2, 7), np.uint8)
    convert_to_codes(values, 3, codes, is_unknown)
    find_nominal_bins(codes, is_unknown, np.array([200, 5, 7], np.uint8), 9, bins)
    assert bins.tolist() == [7, 200, 9, 9, 9, 9, 5]
