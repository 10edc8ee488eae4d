"""The significance test for a univariate lattice, which has one cell per bin of one feature.

Such a lattice captures a sharp step or a single informative value, which random thresholds seldom hit. It
overfits easily, so the best of a few candidate features must have a significant gain.
"""

from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.binning import MAX_BINS
from weka_ca.heatboost.histogram import add_vectors
from weka_ca.heatboost.jit import compile_helper, compile_inline
from weka_ca.heatboost.lattice import FEATURE, SPAN
from weka_ca.heatboost.loss import GradientBuffers
from weka_ca.heatboost.rng import draw_index
from weka_ca.heatboost.simd import WIDTH, add_to_items, allocate_aligned_zeros, store_vector
from weka_ca.heatboost.training_data import TrainingData
from weka_ca.schema import Array

UNIVARIATE_L2_REGULARIZATION = 5.0
_MIN_Z_SCORE = 3.0
_MAX_CANDIDATES = 4
_MAX_OUTPUTS = 2
_GAIN_PENALTY = 2.0
# Consecutive rows of one bin would wait for each other's stores, so they use separate replicas of the sums.
_N_REPLICAS = 4


class UnivariateTest(NamedTuple):
    """Each array has one entry per candidate."""

    features: Array
    first_outputs: Array
    """The test covers at most two consecutive outputs."""
    gains: Array
    z_scores: Array
    bin_sums: Array
    """Float32: by replica and bin, the sums of gradients, hessians, squared gradients and 0."""


def allocate_univariate_test() -> UnivariateTest:
    features, first_outputs = np.empty((2, _MAX_CANDIDATES), np.int64)
    gains, z_scores = np.empty((2, _MAX_CANDIDATES))
    return UnivariateTest(
        features,
        first_outputs,
        gains,
        z_scores,
        allocate_aligned_zeros(_MAX_CANDIDATES, _N_REPLICAS, 4 * MAX_BINS + WIDTH),
    )


@compile_inline
def draw_univariate_candidates(
    features: Array, n_outputs: int, rng_state: Array, test: UnivariateTest
) -> int:
    """Draw a few of ``features`` as candidates, and return how many."""
    n_candidates, start = min(len(features), _MAX_CANDIDATES), draw_index(rng_state, len(features))
    for candidate in range(n_candidates):
        test.features[candidate] = features[(start + candidate) % len(features)]
        test.first_outputs[candidate] = draw_index(rng_state, n_outputs)
    return n_candidates


@compile_helper
def score_univariate_candidate(
    candidate: int, data: TrainingData, buffers: GradientBuffers, test: UnivariateTest
) -> None:
    """Set the candidate's gain on all training rows, in excess of its expectation under noise, and z-score.

    The gain is reduced by a fixed penalty, so that a feature with negligible gradients is not significant.
    """
    feature, n_outputs = test.features[candidate], len(buffers.gradients)
    replicas, bin_sums = test.bin_sums[candidate], test.bin_sums[candidate, 0]
    bins, n_sums = data.binned[feature], 4 * (data.last_bins[feature] + 1)
    excess_gain, variance = -_GAIN_PENALTY, 1e-9
    for offset in range(min(n_outputs, _MAX_OUTPUTS)):
        output = (test.first_outputs[candidate] + offset) % n_outputs
        gradients, hessians = buffers.gradients[output], buffers.hessians[output]
        for replica in range(_N_REPLICAS):
            for index in range(0, n_sums, WIDTH):
                store_vector(0, replicas, replica, index)
        for first_row in range(0, len(bins), _N_REPLICAS):
            for replica in range(_N_REPLICAS):
                row = np.uint64(first_row + replica)
                gradient = gradients[row]
                add_to_items(
                    replicas[replica],
                    4 * int(np.int64(bins[row])),
                    gradient,
                    hessians[row],
                    gradient * gradient,
                    0,
                )
        for replica in range(1, _N_REPLICAS):
            add_vectors(replicas[replica], bin_sums, n_sums)
        for index in range(0, n_sums, 4):
            inverse_curvature = 1 / (bin_sums[index + 1] + UNIVARIATE_L2_REGULARIZATION)
            # With independent zero-mean gradients, the score is null_score times a chi-square variable.
            null_score = bin_sums[index + 2] * inverse_curvature
            excess_gain += bin_sums[index] * bin_sums[index] * inverse_curvature - null_score
            variance += 2 * null_score * null_score
    test.gains[candidate], test.z_scores[candidate] = excess_gain, excess_gain / np.sqrt(variance)


@compile_inline
def select_univariate_candidate(
    test: UnivariateTest, n_candidates: int, last_bins: Array, splits: Array, importances: Array
) -> bool:
    """If a candidate is significant, set ``splits`` to the best one's lattice and return True."""
    best_z_score = _MIN_Z_SCORE
    for candidate in range(n_candidates):
        if test.z_scores[candidate] > best_z_score:
            best_z_score, importances[0] = test.z_scores[candidate], test.gains[candidate]
            splits[0, SPAN] = last_bins[test.features[candidate]]
            # The unused entries name the feature too, because later iterations reuse their features.
            for split in range(len(splits)):
                splits[split, FEATURE] = test.features[candidate]
    return best_z_score > _MIN_Z_SCORE
