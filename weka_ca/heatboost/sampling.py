"""What one iteration's split search sees: a sample of the rows, and a few candidate features.

Rows are importance-sampled by gradient magnitude, as in CatBoost's minimal variance sampling, and weighted by
their inverse probability, so that sums over the *gradient sample* estimate sums over all training rows.

A sampled row carries at most four *statistics*, so that the search costs the same for any number of outputs.
Statistic ``HESSIAN`` is its hessian, and those from ``FIRST_GRADIENT`` are its gradients. With more than
three outputs, these are three random projections of the gradients.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from weka_ca.heatboost.intrinsics import count_trailing_zeros
from weka_ca.heatboost.jit import compile_helper, compile_inline
from weka_ca.heatboost.lattice import FEATURE
from weka_ca.heatboost.loss import GradientBuffers
from weka_ca.heatboost.rng import draw_index, draw_uniform
from weka_ca.heatboost.simd import (
    WIDTH,
    Vector,
    allocate_aligned_zeros,
    broadcast,
    compute_minimum,
    gather_vector,
    get_greater_bits,
    get_lane_indices,
    load_vector,
    mask_if_greater,
    pad_length,
    reduce_sum,
    store_vector,
)
from weka_ca.schema import Array

HESSIAN, FIRST_GRADIENT = 0, 1
MAX_STATISTICS = 4
_N_PROJECTIONS = MAX_STATISTICS - FIRST_GRADIENT
# This fraction of the mean magnitude is added to every row's, so that well-fitted rows are sampled too.
_MAGNITUDE_SMOOTHING = 0.3
_MASK_ROWS = 64

# Per iteration: the probability that derived features are excluded.
_BASE_ONLY_PROBABILITY = 0.5
# Per candidate: the probabilities of a derived feature, and of a feature from an earlier lattice.
_DERIVED_PROBABILITY = 0.6
_REUSE_PROBABILITY = 0.25


class GradientSample(NamedTuple):
    """Buffers for a gradient sample. Its size varies: ``concatenate_block_rows`` returns it."""

    block_totals: Array
    """Float64, shape (n_blocks, 2): each row block's sums of the gradient magnitudes and of the weights."""
    block_counts: Array
    """Int64, shape (n_blocks,): how many rows were drawn from each block."""
    rows: Array
    """Uint32, shape (n_rows,): the sampled rows come first. Every entry is a valid row index."""
    statistics: Array
    """Float32, shape (n_statistics, max_sample_size), times the inverse probability weights; 0 as padding."""
    gradient_projection: Array
    """Float32, shape (n_outputs, 3): the identity for up to three outputs, otherwise redrawn each time."""


class ProbabilityCoefficients(NamedTuple):
    """A row's sampling probability is linear in its gradient magnitude and its weight, up to 1."""

    per_magnitude: float
    per_weight: float
    total_magnitude: float


class FeaturePool(NamedTuple):
    """The features from which one booster draws its candidates."""

    sampling_table: Array
    """Base features, each repeated in proportion to its sampling weight."""
    univariate_features: Array
    """The base features that are eligible for a univariate lattice."""
    first_derived_feature: int
    """The booster's own derived features are contiguous from this index."""
    n_derived_features: int


def allocate_gradient_sample(n_rows: int, n_outputs: int, n_blocks: int, sample_size: int) -> GradientSample:
    max_sample_size = pad_length(min(n_rows, get_max_sample_size(sample_size)))
    return GradientSample(
        np.empty((n_blocks, 2)),
        np.empty(n_blocks, np.int64),
        np.zeros(n_rows, np.uint32),
        allocate_aligned_zeros(MAX_STATISTICS if n_outputs > 1 else 2, max_sample_size),
        np.eye(n_outputs, _N_PROJECTIONS, dtype=np.float32),
    )


def build_sampling_table(sampling_weights: Array) -> Array:
    """Repeat each feature index in proportion to its weight, so that a weighted draw is one lookup.

    The table has over eight entries per feature, which limits the rounding of the weights.
    """
    cumulative_weights, size = np.cumsum(sampling_weights), 256 + 8 * len(sampling_weights)
    quantiles = (np.arange(size) + 0.5) * (cumulative_weights[-1] / size)
    table: Array = np.searchsorted(cumulative_weights, quantiles)
    return table


@register_jitable
def get_max_sample_size(sample_size: int) -> int:
    return sample_size + sample_size // 8 + 32  # A margin for sampling variance.


@compile_helper
def sum_block_magnitudes(magnitudes: Array, weights: Array, totals: Array) -> None:
    """Fill one block's entry of ``GradientSample.block_totals``."""
    magnitude_sums, weight_sums = broadcast(0), broadcast(0)
    for row in range(0, len(magnitudes), WIDTH):
        magnitude_sums += load_vector(magnitudes, row)
        weight_sums += load_vector(weights, row)
    totals[0], totals[1] = reduce_sum(magnitude_sums), reduce_sum(weight_sums)


@compile_helper
def compute_probability_coefficients(block_totals: Array, sample_size: int) -> ProbabilityCoefficients:
    """Return coefficients with which the rows' probabilities sum to at most ``sample_size``."""
    total_magnitude, total_weight = 1e-12, 0.0
    for block in range(len(block_totals)):
        total_magnitude += block_totals[block, 0]
        total_weight += block_totals[block, 1]
    unsmoothed_size = sample_size / (1 + _MAGNITUDE_SMOOTHING)
    return ProbabilityCoefficients(
        unsmoothed_size / total_magnitude,
        _MAGNITUDE_SMOOTHING * unsmoothed_size / total_weight,
        total_magnitude,
    )


@compile_inline
def _compute_probabilities(
    magnitudes: Vector, weights: Vector, coefficients: ProbabilityCoefficients
) -> Vector:
    return compute_minimum(magnitudes * coefficients.per_magnitude + weights * coefficients.per_weight, 1)


@compile_helper
def sample_block_rows(
    magnitudes: Array,
    weights: Array,
    coefficients: ProbabilityCoefficients,
    uniform_samples: Array,
    start: int,
    stop: int,
    rows: Array,
) -> int:
    """Draw each of the rows ``start`` to ``stop`` independently, into ``rows[start:]``, and return how many.

    A row of weight 0 is never drawn.
    """
    next_index = start
    # One mask covers several vectors, because the exit from the loop over its bits is unpredictable.
    for first_row in range(start, stop, _MASK_ROWS):
        mask = 0
        for row in range(first_row, min(first_row + _MASK_ROWS, stop), WIDTH):
            probabilities = _compute_probabilities(
                load_vector(magnitudes, row), load_vector(weights, row), coefficients
            )
            mask |= get_greater_bits(probabilities, load_vector(uniform_samples, row)) << (row - first_row)
        while mask:
            rows[np.uint64(next_index)] = first_row + count_trailing_zeros(mask)
            next_index, mask = next_index + 1, mask & (mask - 1)
    return next_index - start


@compile_inline
def concatenate_block_rows(sample: GradientSample, block_starts: Array, sample_size: int) -> int:
    """Move the blocks' sampled rows to the front of ``sample.rows``, and return how many are used."""
    n_sampled = sample.block_counts[0]
    for block in range(1, len(sample.block_counts)):
        for index in range(block_starts[block], block_starts[block] + sample.block_counts[block]):
            sample.rows[n_sampled] = sample.rows[index]
            n_sampled += 1
    return int(min(n_sampled, get_max_sample_size(sample_size)))


@compile_helper
def gather_statistics(
    buffers: GradientBuffers,
    weights: Array,
    coefficients: ProbabilityCoefficients,
    n_sampled: int,
    rng_state: Array,
    sample: GradientSample,
) -> None:
    """Fill ``sample.statistics`` for ``sample.rows[:n_sampled]``."""
    gradients, hessians, magnitudes = buffers
    n_outputs, rows, statistics, projection = (
        len(gradients),
        sample.rows,
        sample.statistics,
        sample.gradient_projection,
    )
    if n_outputs > _N_PROJECTIONS:
        for output in range(n_outputs):
            for column in range(_N_PROJECTIONS):
                projection[output, column] = 2 * draw_uniform(rng_state) - 1
    for index in range(0, n_sampled, WIDTH):
        probabilities = _compute_probabilities(
            gather_vector(magnitudes, rows, index), gather_vector(weights, rows, index), coefficients
        )
        inverse_probabilities = mask_if_greater(
            broadcast(n_sampled - index), get_lane_indices(), 1 / probabilities
        )
        hessian_sum = first = second = third = broadcast(0)
        for output in range(n_outputs):
            gradient = gather_vector(gradients[output], rows, index)
            hessian_sum = hessian_sum + gather_vector(hessians[output], rows, index)
            first = first + gradient * projection[output, 0]
            second = second + gradient * projection[output, 1]
            third = third + gradient * projection[output, 2]
        if n_outputs > 1:
            # All gradients share one hessian. With two softmax outputs, half the sum is the binomial hessian.
            hessian_sum = hessian_sum * 0.5
            store_vector(second * inverse_probabilities, statistics, FIRST_GRADIENT + 1, index)
            store_vector(third * inverse_probabilities, statistics, FIRST_GRADIENT + 2, index)
        store_vector(hessian_sum * inverse_probabilities, statistics, HESSIAN, index)
        store_vector(first * inverse_probabilities, statistics, FIRST_GRADIENT, index)


@compile_helper
def sample_candidate_features(
    feature_pool: FeaturePool, earlier_splits: Array, n_splits: int, rng_state: Array, candidates: Array
) -> None:
    """Fill ``candidates``, with replacement, with base features, derived features and reused features.

    A reused feature is that of a split in the first half of an earlier lattice. ``earlier_splits`` has shape
    (n_earlier_iterations, max_splits, 4).
    """
    # Derived features were fitted to the training rows, so their gain is biased upwards.
    has_derived = draw_uniform(rng_state) >= _BASE_ONLY_PROBABILITY and feature_pool.n_derived_features > 0
    for index in range(len(candidates)):
        candidates[index] = feature_pool.sampling_table[
            draw_index(rng_state, len(feature_pool.sampling_table))
        ]
        if has_derived and draw_uniform(rng_state) < _DERIVED_PROBABILITY:
            candidates[index] = feature_pool.first_derived_feature + draw_index(
                rng_state, feature_pool.n_derived_features
            )
        if len(earlier_splits) and draw_uniform(rng_state) < _REUSE_PROBABILITY:
            iteration = draw_index(rng_state, len(earlier_splits))
            feature = earlier_splits[iteration, draw_index(rng_state, (n_splits + 1) // 2), FEATURE]
            if has_derived or feature < feature_pool.first_derived_feature:
                candidates[index] = feature
