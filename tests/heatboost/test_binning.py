import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.heatboost import reference
from weka_ca.heatboost.binning import bin_rows, build_bin_mapper
from weka_ca.heatboost.nominal_features import fit_nominal_features
from weka_ca.heatboost.numeric_features import fit_numeric_features
from weka_ca.heatboost.target_encoding import TargetEncoder


def bin_column(column, categories=None):
    """Fit and apply the bins of one attribute, and check the result against the reference."""
    values, rows = np.array(column, float).reshape(-1, 1), np.arange(len(column))
    if categories is None:
        features = fit_numeric_features(0, np.sort(values[:, 0]))
    else:
        encoder = TargetEncoder((rows % 2).astype(np.uint16), np.ones(len(rows)), None, np.array([0]))
        features = fit_nominal_features(0, values[:, 0], categories, encoder)
    mapper = build_bin_mapper(features)
    binned = np.empty((len(mapper.columns), len(rows)), np.uint8)
    bin_rows(mapper, values, rows, binned, 0, len(rows))
    np.testing.assert_array_equal(binned, reference.bin_rows(mapper, values))
    return mapper, binned


@given(arrays(float, st.integers(1, 40)))
def test_few_distinct_values_get_one_bin_each(column):
    mapper, binned = bin_column(column)
    is_missing, max_float = np.isnan(column), np.finfo(float).max
    distinct, ranks = np.unique(np.clip(column[~is_missing], -max_float, max_float), return_inverse=True)
    assert np.isfinite(mapper.bin_thresholds).all()
    assert np.isfinite(mapper.bin_z_scores).all()
    if len(distinct) > 1:
        np.testing.assert_array_equal(binned[0, ~is_missing], ranks)
    if len(distinct) and is_missing.any():
        np.testing.assert_array_equal(binned[-1], is_missing)


def test_frequent_value_takes_one_bin_and_other_bins_have_equal_counts(rng):
    _, (bins,) = bin_column(np.r_[np.zeros(9000), 1 + rng.random(1020)])
    assert np.bincount(bins).tolist() == [9000] + [4] * 255


def test_bin_z_scores_are_robust_to_an_outlier(rng):
    column = np.r_[rng.normal(50, 10, 2000), 999_999]
    mapper, (bins,) = bin_column(column)
    assert np.abs(mapper.bin_z_scores[bins] - (column - 50) / 10)[:-1].mean() < 0.05


def test_nominal_attribute_gets_naturally_ordered_and_one_hot_features():
    _, binned = bin_column([0, 1, 2, 3, np.nan], ("10-19", "5-9", "old", "0-4"))
    assert binned[0].tolist() == [2, 1, 3, 0, 4]
    assert sorted(binned[1:].tolist()) == sorted(np.eye(5).tolist())
