import numpy as np
import pytest
from numba import njit

from weka_ca.heatboost import simd
from weka_ca.heatboost.intrinsics import count_trailing_zeros
from weka_ca.heatboost.simd import WIDTH, allocate_aligned_zeros, load_vector, pad_length, store_vector


def apply_all_operations(floats, integers, results):
    left, right = load_vector(floats, 0, 3), load_vector(integers, 1)
    store_vector(2 - left * right / (left + 40), results, 0, 0)
    store_vector(simd.mask_if_greater(left, right, 5) + simd.mask_if_equal(right, 2, left), results, 1, 0)
    store_vector(simd.compute_maximum(left, right) * simd.compute_minimum(left, 0.5), results, 2, 0)
    store_vector(simd.compute_sqrt(simd.compute_abs(left)) + simd.compute_floor(left), results, 3, 0)
    reductions = simd.get_lane_indices() * simd.reduce_sum(right) + simd.broadcast(simd.reduce_max(left))
    store_vector(reductions, results, 4, 0)
    store_vector(simd.compute_abs(left) * 3, integers, 4)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.uint16])
def test_compiled_intrinsics_match_their_python_bodies(rng, dtype):
    floats, integers = rng.normal(0, 4, (2, 20)).astype(np.float32), rng.integers(-3, 4, 20).astype(dtype)
    outputs = []
    for function in (apply_all_operations, njit(apply_all_operations)):
        modified_integers, results = integers.copy(), np.empty((5, WIDTH), np.float32)
        function(floats, modified_integers, results)
        outputs.append(np.concatenate([modified_integers, results.ravel()]))
    np.testing.assert_allclose(*outputs, rtol=1e-6)


def apply_integer_and_memory_operations(tile, indices, transposed, sums, floats):
    simd.transpose_tile(tile, 3, transposed)
    addends = simd.mask_if_greater(simd.load_integers(tile, 2, 1), 100, -7)
    store_vector(simd.load_integers(sums, 1) + addends, sums, 0)
    store_vector(simd.gather_vector(tile[1], indices, 2), floats, 0)
    simd.add_to_items(floats, 1, 0.5, 2)
    simd.add_to_items(floats, 13, 1, 2, 3, 4)
    differences = simd.gather_integers(tile[3], indices, 1) - simd.load_integers(tile, 4, 0)
    store_vector(simd.compute_minimum(simd.compute_maximum(differences, 0), 99) * differences, sums, 20)
    bits = simd.get_greater_bits(load_vector(floats, 0), simd.broadcast(128))
    return bits, count_trailing_zeros(bits << 20)


def test_compiled_integer_and_memory_intrinsics_match_their_python_bodies(rng):
    tile, indices = (
        rng.integers(256, size=(WIDTH, 20), dtype=np.uint8),
        rng.integers(20, size=20, dtype=np.uint32),
    )
    outputs = []
    for function in (apply_integer_and_memory_operations, njit(apply_integer_and_memory_operations)):
        arrays = np.zeros((20, WIDTH), np.uint8), np.arange(-9, 31, dtype=np.int16), np.zeros(20, np.float32)
        outputs.append(np.concatenate([function(tile, indices, *arrays), *map(np.ravel, arrays)]))
    np.testing.assert_array_equal(*outputs)


def test_lengths_are_padded_to_whole_vectors():
    assert [pad_length(length) for length in (0, 1, 16, 17)] == [0, 16, 16, 32]


def test_aligned_arrays_are_zero_and_start_on_a_cache_line():
    arrays = [allocate_aligned_zeros(size, 3) for size in range(1, 20)]
    assert all(array.ctypes.data % 64 == 0 and not array.any() for array in arrays)
