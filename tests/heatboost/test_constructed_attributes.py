import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.heatboost import reference
from weka_ca.heatboost import construction
from weka_ca.heatboost.constructed_attributes import Operation, extend_table
from weka_ca.heatboost.construction import Construction, build_constructed_attributes, fit_construction

SPECIAL_VALUES = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1e300, -1e-300, 1.0, 2.0]


def fit_cross(table, columns):
    """Return the constructed attributes with only this cross, and the rows' training codes."""
    cross = Construction(Operation.CROSS, columns)
    keys, codes = fit_construction(table, np.arange(len(table)), cross)
    return build_constructed_attributes([cross], [keys]), codes


def test_cross_matches_a_fraction_of_either_precision_and_keeps_large_integers_apart():
    table = np.array([[0.1, 2**40], [0.1, 2**40 + 1], [0.7, 2**40]])
    constructed, codes = fit_cross(table, [0, 1])
    table[:, 0] = table[:, 0].astype(np.float32)
    assert sorted(codes) == [0, 1, 2]
    assert_array_equal(extend_table(constructed, table)[:, 2], codes)


def test_extended_table_matches_the_reference_and_the_training_values(rng):
    table, rows = rng.choice(SPECIAL_VALUES, size=(300, 4)), rng.permutation(300)[:150]
    constructions = [Construction(operation, [3, 1]) for operation in Operation]
    constructions += [Construction(Operation.CROSS, [2]), Construction(Operation.CROSS, [0, 1, 3])]
    keys, training_values = zip(*(fit_construction(table, rows, item) for item in constructions), strict=True)
    constructed = build_constructed_attributes(constructions, keys)
    extended = extend_table(constructed, table)
    assert_array_equal(extended, reference.extend_table(constructed, table))
    assert_array_equal(extended[rows, 4:].T, training_values)


def test_cross_merges_all_nans_and_both_zeros_and_no_other_values():
    nan_with_payload = np.uint64(0x7FF8_0000_0000_0123).view(np.float64)
    table = np.array([*SPECIAL_VALUES, nan_with_payload]).reshape(-1, 1)
    _, codes = fit_cross(table, [0])
    assert codes[0] == codes[1]
    assert codes[2] == codes[3] == codes[-1]
    assert len(set(codes)) == len(table) - 3


def test_cross_has_one_category_per_ordered_combination():
    table = np.indices((30, 30, 30), float).reshape(3, -1).T.copy()
    assert len(fit_cross(table, [0, 1, 2])[0].keys) == len(table)


@pytest.mark.parametrize("n_categories", [1, 2, 7])
def test_unseen_combination_is_missing(n_categories):
    table = np.indices((20, 20), float).reshape(2, -1).T.copy()
    constructed, codes = fit_cross(table[:n_categories], [0, 1])
    assert_array_equal(extend_table(constructed, table)[:, -1], [*codes, *[np.nan] * (400 - n_categories)])


def test_rarest_categories_beyond_the_limit_are_missing(monkeypatch):
    monkeypatch.setattr(construction, "_MAX_CROSS_CATEGORIES", 3)
    table = np.repeat(np.arange(5.0), [2, 9, 1, 7, 8]).reshape(-1, 1)
    constructed, codes = fit_cross(table, [0])
    assert_array_equal(codes == 3, np.isin(table[:, 0], [0, 2]))
    assert_array_equal(extend_table(constructed, table)[:, -1], np.where(codes == 3, np.nan, codes))
