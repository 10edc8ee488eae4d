import numpy as np
import pytest

from tests.automata.reference import compute_paper_bin
from weka_ca.automata.binning.statistics import compute_attribute_statistics, exclude_outliers
from weka_ca.schema import Attribute

NUMERIC = Attribute("x")


def make_column(values):
    return np.array(values, np.float64).reshape(-1, 1)


def compute_bins(training_values, query_values, bin_count, attribute=NUMERIC):
    statistics = compute_attribute_statistics(make_column(training_values), [attribute])
    return (
        statistics.build_binning(np.array([bin_count])).bin_rows(make_column(query_values)).ravel().tolist()
    )


@pytest.mark.parametrize("bin_count", [2, 7, 10, 256])
def test_numeric_bins_follow_equation_1(bin_count):
    queries = np.arange(-50, 90) / 10
    expected = [compute_paper_bin(value, -3.5, 6.5, bin_count) - 1 for value in queries]
    assert compute_bins([-3.5, 0.2, 6.5], queries, bin_count) == expected


def test_missing_values_map_to_the_median_and_infinities_to_the_outer_bins():
    training_values = [0, 7.5, 7.6, np.nan, np.inf, 7.7, 10]
    assert compute_bins(training_values, [np.nan, -np.inf, np.inf], 10) == [7, 0, 9]


def test_full_float64_range_does_not_overflow():
    assert compute_bins([-1.7e308, 1.7e308], [-1e308, -1, 1e308], 4) == [0, 1, 3]


def test_constant_and_all_missing_attributes_get_no_axis():
    values = np.array([[1, np.nan, 0, 0], [1, np.nan, 0, 1]])
    attributes = [NUMERIC, NUMERIC, Attribute("nominal", ("a", "b")), NUMERIC]
    binning = compute_attribute_statistics(values, attributes).build_binning(np.full(4, 5))
    assert binning.attribute_indices.tolist() == [3]


def test_unseen_categories_map_to_the_missing_value_bin_or_else_to_the_mode():
    attribute, queries = Attribute("nominal", tuple("abcd")), [2, 0, 1, np.nan, 99, -1]
    assert compute_bins([0, 2, 2], queries, 2, attribute) == [0, 1, 0, 0, 0, 0]
    assert compute_bins([0, 2, 2, np.nan], queries, 2, attribute) == [0, 1, 2, 2, 2, 2]


def test_rare_categories_beyond_the_bin_limit_share_the_last_bin():
    codes = [*range(1000), 999, 999]
    bins = compute_bins(codes, codes, 2, Attribute("nominal", tuple(map(str, range(1000)))))
    assert (bins[-1], len(set(bins)), bins.count(255)) == (0, 256, 1000 - 255)


def test_bounds_exclude_an_outlier_but_include_a_small_distant_class():
    values, labels = make_column([*np.linspace(0, 1, 200), -1e9, 50, 51]), np.r_[[0] * 201, 1, 1]
    statistics = exclude_outliers(compute_attribute_statistics(values, [NUMERIC]), values, labels)
    assert -1 < statistics.lower_bounds[0] <= 0
    assert statistics.upper_bounds[0] == 51
