import numpy as np
from numba import njit

from weka_ca.heatboost.table_intrinsics import add_half_vector, prefetch_item


def add_with_prefetch(values, sums):
    prefetch_item(values, 10**9)
    add_half_vector(values, 3, np.float32(0.25), sums, 1, 2)
    return sums


def test_compiled_intrinsics_equal_their_python_bodies(rng):
    values, sums = rng.integers(-(2**15), 2**15, 20, np.int16), rng.random((2, 12), np.float32)
    expected = add_with_prefetch(values, sums.copy())
    assert np.count_nonzero(expected != sums) == 8
    np.testing.assert_array_equal(njit(add_with_prefetch)(values, sums), expected)
