"""Derived features: binned functions of the z-scores of several base features.

A *projection* is a Fisher linear discriminant, so a split on it is oblique. A *distance* is the scaled
Euclidean distance to one training row, so a split on it is radial.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.binning import MAX_BINS, BinMapper
from weka_ca.heatboost.jit import compile_helper, compile_inline, compile_kernel
from weka_ca.heatboost.rng import draw_index, draw_uniform
from weka_ca.heatboost.simd import (
    WIDTH,
    Vector,
    broadcast,
    compute_maximum,
    compute_minimum,
    compute_sqrt,
    gather_vector,
    load_vector,
    pad_length,
    reduce_sum,
    store_vector,
)
from weka_ca.heatboost.training_data import TrainingData
from weka_ca.schema import Array

_MAX_INPUTS = 64
_DISTANCE_PROBABILITY = 0.3
_MAX_CONTRAST_DRAWS = 200
# Derived features have equal-width bins. These fix a projection's standard deviation and an RMS distance.
_PROJECTION_STD_BINS = 40
_RMS_DISTANCE_BINS = 160
_BLOCK_ROWS = 4 * WIDTH


class DerivedFeatures(NamedTuple):
    """Each derived feature combines terms of the form ``coefficient * (z_score - center)``.

    A row's bin is ``128 + sum(terms)`` for a projection and ``sqrt(sum(terms ** 2))`` for a distance,
    rounded down and clipped to [0, 255].
    """

    inputs: Array
    """Int64, shape (n_inputs,): the base features that any derived feature reads."""
    is_distance: Array
    """Uint8, shape (n_derived_features,): 1 for a distance, 0 for a projection."""
    term_counts: Array
    """Int32, shape (n_derived_features,): how many leading entries of the next three arrays are used."""
    term_inputs: Array
    """Int32, shape (n_derived_features, max_terms): indices into ``inputs``."""
    coefficients: Array
    """Float32, shape (n_derived_features, max_terms)."""
    centers: Array
    """Float32, shape (n_derived_features, max_terms); 0 for a projection."""


class _ClassStatistics(NamedTuple):
    """Statistics of the inputs' z-scores over a subsample of the training rows."""

    labels: Array
    """Shape (n_rows,)."""
    residuals: Array
    """Shape (n_inputs, n_padded_rows): each z-score minus its class mean."""
    class_counts: Array
    """Shape (n_classes,)."""
    class_means: Array
    """Shape (n_classes, n_inputs)."""
    covariance: Array
    """Shape (n_inputs, n_inputs): the pooled within-class covariance."""


def fit_derived_features(
    mapper: BinMapper,
    data: TrainingData,
    rows: Array,
    sampling_weights: Array,
    n_derived_features: int,
    n_classes: int,
    rng: np.random.Generator,
    rng_state: Array,
) -> DerivedFeatures:
    """Draw random subsets of the base features, and fit a derived feature to each on ``rows``."""
    # Weighted sampling without replacement, by exponential keys. Heavier features tend to come first.
    eligible = np.flatnonzero(sampling_weights)
    keys = rng.exponential(size=len(eligible)) / sampling_weights[eligible]
    inputs = eligible[np.argsort(keys)[:_MAX_INPUTS]]
    n_inputs = len(inputs)
    statistics = _ClassStatistics(
        data.labels[rows],
        np.zeros((n_inputs, pad_length(len(rows))), np.float32),
        np.zeros(n_classes),
        np.zeros((n_classes, n_inputs)),
        np.empty((n_inputs, n_inputs)),
    )
    derived = _allocate_derived_features(inputs, n_derived_features, n_inputs)
    permutation, linear_system = np.arange(n_inputs), np.empty((n_inputs, n_inputs + 1))
    _fit_derived_features(
        mapper, data.binned, rows, statistics, permutation, linear_system, rng_state, derived
    )
    return derived


def concatenate_derived_features(parts: Sequence[DerivedFeatures]) -> DerivedFeatures:
    """Concatenate ``parts`` in order, over the union of their inputs."""
    inputs = np.unique(np.concatenate([np.empty(0, np.int64), *(part.inputs for part in parts)]))
    max_terms = max((part.term_inputs.shape[1] for part in parts), default=0)
    result = _allocate_derived_features(inputs, sum(len(part.term_counts) for part in parts), max_terms)
    start = 0
    for part in parts:
        features, terms = slice(start, start + len(part.term_counts)), slice(part.term_inputs.shape[1])
        result.is_distance[features], result.term_counts[features] = part.is_distance, part.term_counts
        result.term_inputs[features, terms] = np.searchsorted(inputs, part.inputs)[part.term_inputs]
        result.coefficients[features, terms] = part.coefficients
        result.centers[features, terms] = part.centers
        start = features.stop
    return result


def compute_derived_features(
    mapper: BinMapper, derived: DerivedFeatures, binned: Array, start: int, stop: int
) -> None:
    """Fill the derived features of ``binned[:, start:stop]`` from its base features, which precede them.

    ``start`` and ``stop`` must be multiples of ``WIDTH``.
    """
    z_scores = np.zeros((len(derived.inputs), _BLOCK_ROWS), np.float32)
    _compute_derived_features(mapper, derived, binned, z_scores, start, stop)


@compile_kernel
def _compute_derived_features(
    mapper: BinMapper, derived: DerivedFeatures, binned: Array, z_scores: Array, start: int, stop: int
) -> None:
    n_base_features = len(mapper.columns)
    for block_start in range(start, stop, _BLOCK_ROWS):
        n_rows = min(_BLOCK_ROWS, stop - block_start)
        for input_index, base_feature in enumerate(derived.inputs):
            bin_z_scores = mapper.bin_z_scores[mapper.bin_offsets[base_feature] :]
            for row in range(0, n_rows, WIDTH):
                store_vector(
                    gather_vector(bin_z_scores, binned[base_feature], block_start + row),
                    z_scores,
                    input_index,
                    row,
                )
        for feature in range(len(derived.term_counts)):
            # Four vectors of rows share each term's loads, and hide the latency of each other's additions.
            is_distance = derived.is_distance[feature]
            first, second, third, fourth = broadcast(0), broadcast(0), broadcast(0), broadcast(0)
            for term in range(derived.term_counts[feature]):
                inputs = z_scores[np.uint64(derived.term_inputs[feature, term])]
                center, coefficient = derived.centers[feature, term], derived.coefficients[feature, term]
                if n_rows == WIDTH:
                    values = (load_vector(inputs, 0) - center) * coefficient
                    first += _square(values) if is_distance else values
                elif is_distance:
                    first += _square((load_vector(inputs, 0) - center) * coefficient)
                    second += _square((load_vector(inputs, WIDTH) - center) * coefficient)
                    third += _square((load_vector(inputs, 2 * WIDTH) - center) * coefficient)
                    fourth += _square((load_vector(inputs, 3 * WIDTH) - center) * coefficient)
                else:
                    first += load_vector(inputs, 0) * coefficient
                    second += load_vector(inputs, WIDTH) * coefficient
                    third += load_vector(inputs, 2 * WIDTH) * coefficient
                    fourth += load_vector(inputs, 3 * WIDTH) * coefficient
            for row in range(0, n_rows, WIDTH):
                total = compute_sqrt(first) if is_distance else first + MAX_BINS // 2
                bins = compute_minimum(compute_maximum(total, 0), MAX_BINS - 1)
                store_vector(bins, binned, n_base_features + feature, block_start + row)
                first, second, third = second, third, fourth


@compile_inline
def _square(vector: Vector) -> Vector:
    return vector * vector


def _allocate_derived_features(inputs: Array, n_features: int, max_terms: int) -> DerivedFeatures:
    return DerivedFeatures(
        inputs,
        np.zeros(n_features, np.uint8),
        np.zeros(n_features, np.int32),
        np.zeros((n_features, max_terms), np.int32),
        np.zeros((n_features, max_terms), np.float32),
        np.zeros((n_features, max_terms), np.float32),
    )


@compile_kernel
def _fit_derived_features(
    mapper: BinMapper,
    binned: Array,
    rows: Array,
    statistics: _ClassStatistics,
    permutation: Array,
    linear_system: Array,
    rng_state: Array,
    derived: DerivedFeatures,
) -> None:
    _compute_class_statistics(mapper, binned, derived.inputs, rows, statistics)
    n_inputs, labels = len(derived.inputs), statistics.labels
    for feature in range(len(derived.term_counts)):
        is_distance = draw_uniform(rng_state) < _DISTANCE_PROBABILITY
        # The number of terms is log-uniform from min_terms to n_inputs.
        min_terms = max(2.0, 0.3 * n_inputs) if is_distance else 2.0
        log_range = np.log((n_inputs + 1) / min_terms)
        n_terms = min(n_inputs, int(min_terms * np.exp(draw_uniform(rng_state) * log_range)))
        derived.is_distance[feature], derived.term_counts[feature] = is_distance, n_terms
        term_inputs = derived.term_inputs[feature, :n_terms]
        coefficients = derived.coefficients[feature, :n_terms]
        _draw_term_inputs(permutation, rng_state, term_inputs)
        row = contrast_row = draw_index(rng_state, len(labels))
        if is_distance:
            bins_per_unit = _fit_distance(
                statistics, term_inputs, row, coefficients, derived.centers[feature]
            )
        else:
            for _ in range(_MAX_CONTRAST_DRAWS):
                if labels[contrast_row] == labels[row]:
                    contrast_row = draw_index(rng_state, len(labels))
            is_local = draw_uniform(rng_state) < 0.5
            bins_per_unit = _fit_projection(
                statistics, term_inputs, row, contrast_row, is_local, linear_system, coefficients
            )
        for term in range(n_terms):
            coefficients[term] *= bins_per_unit


@compile_inline
def _draw_term_inputs(permutation: Array, rng_state: Array, term_inputs: Array) -> None:
    """Fill ``term_inputs`` with distinct inputs by a partial Fisher-Yates shuffle of ``permutation``."""
    n_inputs, n_terms = len(permutation), len(term_inputs)
    # Half of the features use only the leading inputs, which tend to have the highest sampling weights.
    n_eligible = min(n_inputs, 2 * n_terms) if draw_uniform(rng_state) < 0.5 else n_inputs
    for index in range(n_eligible):
        permutation[index] = index
    for term in range(n_terms):
        index = term + draw_index(rng_state, n_eligible - term)
        permutation[term], permutation[index] = permutation[index], permutation[term]
        term_inputs[term] = permutation[term]


@compile_helper
def _compute_class_statistics(
    mapper: BinMapper, binned: Array, inputs: Array, rows: Array, statistics: _ClassStatistics
) -> None:
    labels, residuals, class_counts, class_means, covariance = statistics
    n_rows = len(labels)
    for label in labels:
        class_counts[label] += 1
    for index, base_feature in enumerate(inputs):
        bins, bin_z_scores = binned[base_feature], mapper.bin_z_scores[mapper.bin_offsets[base_feature] :]
        for row in range(n_rows):
            residuals[index, row] = bin_z_scores[bins[np.uint64(rows[row])]]
    # With the inputs innermost, consecutive additions go to different sums and need not wait for each other.
    for row in range(n_rows):
        class_sums = class_means[labels[row]]
        for index in range(len(inputs)):
            class_sums[index] += residuals[index, row]
    for index in range(len(inputs)):
        for label in range(len(class_counts)):
            class_means[label, index] /= max(class_counts[label], 1.0)
        for row in range(n_rows):
            residuals[index, row] -= class_means[labels[row], index]
        # Likewise, four covariances are summed at once. At the diagonal, the last one is repeated.
        for other in range(0, index + 1, 4):
            others = other, min(other + 1, index), min(other + 2, index), min(other + 3, index)
            first, second, third, fourth = broadcast(0), broadcast(0), broadcast(0), broadcast(0)
            for row in range(0, n_rows, WIDTH):
                values = load_vector(residuals, index, row)
                first += values * load_vector(residuals, others[0], row)
                second += values * load_vector(residuals, others[1], row)
                third += values * load_vector(residuals, others[2], row)
                fourth += values * load_vector(residuals, others[3], row)
            sums = reduce_sum(first), reduce_sum(second), reduce_sum(third), reduce_sum(fourth)
            for lane in range(4):
                covariance[index, others[lane]] = covariance[others[lane], index] = sums[lane] / n_rows


@compile_helper
def _fit_distance(
    statistics: _ClassStatistics, term_inputs: Array, row: int, coefficients: Array, centers: Array
) -> float:
    """Center a distance on ``row``. Returns the factor that converts it to bins."""
    labels, residuals, _, class_means, covariance = statistics
    mean_square = 0.0
    for term, index in enumerate(term_inputs):
        centers[term] = residuals[index, row] + class_means[labels[row], index]
        coefficients[term] = 1 / np.sqrt(covariance[index, index] + 0.1)  # 0.1 bounds the coefficient.
        mean_square += coefficients[term] * coefficients[term] * (1 + centers[term] * centers[term])
    return float(_RMS_DISTANCE_BINS / np.sqrt(mean_square))


@compile_helper
def _fit_projection(
    statistics: _ClassStatistics,
    term_inputs: Array,
    row: int,
    contrast_row: int,
    is_local: bool,
    linear_system: Array,
    coefficients: Array,
) -> float:
    """Fit the discriminant between two rows if ``is_local``, and otherwise between their class means.

    Returns the factor that converts the projection to bins.
    """
    labels, residuals, class_counts, class_means, covariance = statistics
    n_terms = len(term_inputs)
    for term, index in enumerate(term_inputs):
        for other in range(term + 1):
            linear_system[term, other] = covariance[index, term_inputs[other]]
        linear_system[term, term] += 0.003 + 2 * n_terms / len(labels)  # Ridge regularization.
        linear_system[term, -1] = class_means[labels[row], index] - class_means[labels[contrast_row], index]
        if is_local:
            linear_system[term, -1] += residuals[index, row] - residuals[index, contrast_row]
    solve_cholesky(linear_system, n_terms)
    # The projection's variance is its within-class variance plus its between-class variance.
    variance = 1e-12
    for term, index in enumerate(term_inputs):
        coefficients[term] = linear_system[term, -1]
        for other in range(n_terms):
            variance += coefficients[term] * covariance[index, term_inputs[other]] * linear_system[other, -1]
    for label in range(len(class_counts)):
        mean = 0.0
        for term, index in enumerate(term_inputs):
            mean += coefficients[term] * class_means[label, index]
        variance += mean * mean * class_counts[label] / len(labels)
    return float(_PROJECTION_STD_BINS / np.sqrt(max(variance, 1e-12)))


@compile_helper
def solve_cholesky(system: Array, size: int) -> None:
    """Solve a positive definite system in place, without the allocation that ``np.linalg`` needs.

    The matrix is the lower triangle of ``system[:size, :size]``. The solution replaces the right-hand side,
    which is the last column.
    """
    rhs = system.shape[1] - 1
    for row in range(size):
        for column in range(row + 1):
            value = system[row, column]
            for inner in range(column):
                value -= system[row, inner] * system[column, inner]
            if column == row:
                system[row, column] = np.sqrt(max(value, 1e-6))
            else:
                system[row, column] = value / system[column, column]
        for inner in range(row):
            system[row, rhs] -= system[row, inner] * system[inner, rhs]
        system[row, rhs] /= system[row, row]
    for row in range(size - 1, -1, -1):
        for inner in range(row + 1, size):
            system[row, rhs] -= system[inner, row] * system[inner, rhs]
        system[row, rhs] /= system[row, row]
