from itertools import pairwise

import numpy as np
import pytest

from weka_ca.heatboost.loss import allocate_gradient_buffers
from weka_ca.heatboost.sampling import (
    FIRST_GRADIENT,
    HESSIAN,
    ProbabilityCoefficients,
    allocate_gradient_sample,
    build_sampling_table,
    compute_probability_coefficients,
    concatenate_block_rows,
    gather_statistics,
    sample_block_rows,
    sum_block_magnitudes,
)

SAMPLED_ROWS = np.arange(1, 30, 2)


def make_random_buffers(n_outputs, rng):
    buffers = allocate_gradient_buffers(n_outputs, 32)
    buffers.gradients[:], buffers.hessians[:] = rng.random((2, n_outputs, 32))
    return buffers


def compute_unweighted_statistics(buffers, rng, rng_state):
    """Gather ``SAMPLED_ROWS`` with random inverse probability weights, and divide the weights out."""
    sample, n_sampled = allocate_gradient_sample(32, len(buffers.gradients), 1, 16), len(SAMPLED_ROWS)
    sample.rows[:n_sampled] = SAMPLED_ROWS
    buffers.magnitudes[:], weights = rng.random((2, 32), np.float32)
    gather_statistics(buffers, weights, ProbabilityCoefficients(1.5, 0.2, 1.0), n_sampled, rng_state, sample)
    assert not sample.statistics[:, n_sampled:].any()
    probabilities = np.minimum(1.5 * buffers.magnitudes + 0.2 * weights, 1)
    return (sample.statistics[:, :n_sampled] * probabilities[SAMPLED_ROWS]).T


def test_sample_keeps_large_gradients_and_estimates_totals_without_bias(rng, rng_state):
    weights, buffers = (np.arange(4000) >= 1000).astype(np.float32), allocate_gradient_buffers(1, 4000)
    magnitudes = weights * np.where(np.arange(4000) % 10, 0.01, 0.9).astype(np.float32)
    buffers.magnitudes[:], buffers.hessians[:] = magnitudes, weights
    sample, block_starts = allocate_gradient_sample(4000, 1, 3, 500), np.array([0, 1616, 3008, 4000])
    for totals, (start, stop) in zip(sample.block_totals, pairwise(block_starts), strict=True):
        sum_block_magnitudes(magnitudes[start:stop], weights[start:stop], totals)
    coefficients = compute_probability_coefficients(sample.block_totals, 500)
    assert coefficients.total_magnitude == pytest.approx(magnitudes.sum(), rel=1e-4)
    probabilities = coefficients.per_magnitude * magnitudes + coefficients.per_weight * weights
    assert probabilities.sum() == pytest.approx(500, rel=1e-4)
    estimated_row_counts = []
    for uniform_samples in rng.random((50, 4000), np.float32):
        sample.block_counts[:] = [
            sample_block_rows(magnitudes, weights, coefficients, uniform_samples, start, stop, sample.rows)
            for start, stop in pairwise(block_starts)
        ]
        n_sampled = concatenate_block_rows(sample, block_starts, 500)
        rows = sample.rows[:n_sampled]
        np.testing.assert_array_equal(rows, np.flatnonzero(probabilities > uniform_samples))
        assert weights[rows].all()
        assert set(np.flatnonzero(magnitudes > 0.5)) <= set(rows)
        gather_statistics(buffers, weights, coefficients, n_sampled, rng_state, sample)
        estimated_row_counts.append(sample.statistics[HESSIAN, :n_sampled].sum())
    assert np.mean(estimated_row_counts) == pytest.approx(weights.sum(), rel=0.05)


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_statistics_hold_up_to_three_gradients_unchanged(rng, rng_state, n_outputs):
    buffers = make_random_buffers(n_outputs, rng)
    statistics = compute_unweighted_statistics(buffers, rng, rng_state)
    np.testing.assert_allclose(statistics[:, FIRST_GRADIENT:], buffers.gradients.T[SAMPLED_ROWS], rtol=1e-5)


def test_statistics_of_many_outputs_are_a_full_rank_linear_map_of_the_gradients(rng, rng_state):
    buffers = make_random_buffers(7, rng)
    gradients = buffers.gradients.T[SAMPLED_ROWS]
    projected = compute_unweighted_statistics(buffers, rng, rng_state)[:, FIRST_GRADIENT:]
    projection, *_ = np.linalg.lstsq(gradients, projected)
    np.testing.assert_allclose(gradients @ projection, projected, atol=1e-4)
    assert np.linalg.matrix_rank(projection) == 3


@pytest.mark.parametrize("n_outputs", [1, 3, 7])
def test_hessian_of_a_two_class_problem_is_independent_of_the_output_count(rng, rng_state, n_outputs):
    # If only two classes have any probability, both have the hessian of the binary problem.
    buffers, binary_hessians = make_random_buffers(n_outputs, rng), rng.random(32)
    buffers.hessians[:] = 0
    buffers.hessians[[0, -1]] = binary_hessians
    statistics = compute_unweighted_statistics(buffers, rng, rng_state)
    np.testing.assert_allclose(statistics[:, HESSIAN], binary_hessians[SAMPLED_ROWS], rtol=1e-5)


def test_sampling_table_is_proportional_to_the_weights():
    table = build_sampling_table(np.array([0, 1, 0, 3, 0.0]))
    assert np.bincount(table) / len(table) == pytest.approx([0, 0.25, 0, 0.75], abs=0.01)
