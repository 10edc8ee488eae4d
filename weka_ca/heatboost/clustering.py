"""K-means on the most used base features, which assigns training rows to the background's components."""

import numpy as np

from weka_ca.heatboost.jit import compile_helper, compile_kernel
from weka_ca.heatboost.lattice import FEATURE, SPAN
from weka_ca.heatboost.predictor import Predictor
from weka_ca.heatboost.simd import (
    WIDTH,
    get_lane_indices,
    load_vector,
    mask_if_equal,
    reduce_max,
    reduce_sum,
    store_vector,
)
from weka_ca.schema import Array

N_COMPONENTS = WIDTH
"""One component per SIMD lane. Some may be empty."""
MIN_COMPONENT_ROWS = 5
"""The statistics of a smaller component would disclose its rows."""

_N_CENTROID_UPDATES = 2
_MIN_UPDATE_ROWS = 200
_EXCLUDED_SCORE = -1e30


def cluster_rows(predictor: Predictor, binned: Array, weights: Array) -> Array:
    """Return the component of each row, as uint8. ``binned`` needs only the base features."""
    mapper, derived, lattices = predictor.bin_mapper, predictor.derived_features, predictor.lattices
    usage, components = (
        np.zeros(len(mapper.columns) + len(derived.term_counts)),
        np.empty(len(weights), np.uint8),
    )
    _sum_feature_usage(
        lattices.splits, lattices.scales, derived.inputs, derived.term_counts, derived.term_inputs, usage
    )
    points = np.zeros((len(weights), WIDTH), np.float32)
    n_dimensions = _fill_points(
        binned, mapper.bin_offsets, mapper.bin_z_scores, usage[: len(mapper.columns)], points
    )
    _run_k_means(
        points, n_dimensions, weights, np.zeros((2, N_COMPONENTS + 1, WIDTH), np.float32), components
    )
    return components


@compile_kernel
def _sum_feature_usage(
    splits: Array, scales: Array, inputs: Array, term_counts: Array, term_inputs: Array, usage: Array
) -> None:
    """Add each lattice's scale to its splits' features, and a derived feature's total to its inputs."""
    for index in range(len(splits)):
        for split in range(splits.shape[1]):
            usage[splits[index, split, FEATURE]] += scales[index] * (splits[index, split, SPAN] > 0)
    for feature, n_terms in enumerate(term_counts):
        usage_per_term = usage[len(usage) - len(term_counts) + feature] / n_terms
        for term in range(n_terms):
            usage[inputs[term_inputs[feature, term]]] += usage_per_term


@compile_kernel
def _fill_points(binned: Array, bin_offsets: Array, bin_z_scores: Array, usage: Array, points: Array) -> int:
    """Store the z-scores of the most used features, scaled by their ``usage``. Returns how many there are."""
    n_dimensions, max_usage = min(len(usage), WIDTH), 1e-30
    for dimension in range(n_dimensions):
        feature = 0
        for other in range(len(usage)):
            feature = other if usage[other] > usage[feature] else feature
        max_usage = max(max_usage, usage[feature])
        scale, usage[feature] = np.float32(np.sqrt(usage[feature] / max_usage)), -1
        z_scores, bins = bin_z_scores[bin_offsets[feature] :], binned[feature]
        for row in range(len(points)):
            points[row, dimension] = z_scores[bins[row]] * scale
    return n_dimensions


@compile_kernel
def _run_k_means(points: Array, n_dimensions: int, weights: Array, buffers: Array, components: Array) -> None:
    n_rows = len(points)
    # The last row of ``sums`` holds the components' weights, and that of ``centroids`` their score offsets.
    sums, centroids = buffers[0], buffers[1]
    n_components = min(max(n_rows // (2 * MIN_COMPONENT_ROWS), 1), N_COMPONENTS)
    for component in range(n_components):
        store_vector(
            load_vector(points, (2 * component + 1) * n_rows // (2 * n_components), 0), sums, component, 0
        )
        sums[-1, component] = 1
    _update_centroids(sums, centroids)
    step = max(n_rows // _MIN_UPDATE_ROWS, 1)
    for update in range(_N_CENTROID_UPDATES):
        for row in range(update % step, n_rows, step):
            component = _find_nearest(points, row, n_dimensions, centroids)
            total = load_vector(sums, component, 0) + load_vector(points, row, 0) * weights[row]
            store_vector(total, sums, component, 0)
            sums[-1, component] += weights[row]
        _update_centroids(sums, centroids)

    row_counts = sums[-1]
    for row in range(n_rows):
        components[row] = _find_nearest(points, row, n_dimensions, centroids)
        row_counts[components[row]] += 1
    min_rows = min(MIN_COMPONENT_ROWS, n_rows)
    for component in range(N_COMPONENTS):
        if row_counts[component] < min_rows:
            centroids[-1, component] = _EXCLUDED_SCORE
    for row in range(n_rows):
        if row_counts[components[row]] < min_rows:
            components[row] = _find_nearest(points, row, n_dimensions, centroids)


@compile_helper
def _update_centroids(sums: Array, centroids: Array) -> None:
    """Store the means of ``sums`` as the columns of ``centroids``, and clear ``sums``."""
    for component in range(N_COMPONENTS):
        weight = sums[-1, component]
        store_vector(load_vector(sums, component, 0) / (weight + 1e-30), sums, component, 0)
        mean = load_vector(sums, component, 0)
        centroids[-1, component] = -reduce_sum(mean * mean) / 2 if weight else _EXCLUDED_SCORE
        for dimension in range(WIDTH):
            centroids[dimension, component] = sums[component, dimension]
    for index in range(len(sums)):
        store_vector(0, sums, index, 0)


@compile_helper
def _find_nearest(points: Array, row: int, n_dimensions: int, centroids: Array) -> int:
    scores = load_vector(centroids, WIDTH, 0)
    for dimension in range(n_dimensions):
        scores += load_vector(centroids, dimension, 0) * points[row, dimension]
    return int(reduce_max(mask_if_equal(scores, reduce_max(scores), get_lane_indices())))
