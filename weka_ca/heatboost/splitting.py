"""Choosing a lattice's splits.

``find_splits`` is greedy and level-wise, as for an oblivious tree: each split divides all existing leaves. As
in extremely randomized trees, each candidate feature proposes one random threshold, redrawn at each depth, so
there is no histogram per feature. ``WIDTH`` candidates are scored at once, one per SIMD lane.

The *score* of a partition is the sum over its leaves of ``G ** 2 / (H + l2_regularization)``, for gradient
sum G and hessian sum H. A split's *gain* is the increase in score.

The search sums statistics as int16, which halves its cost. Sampling by magnitude makes the weighted gradients
about equal in size, so even in a sample of 2,000 rows each has some 30 quantization steps.

Each split also gets an *importance*. ``inspection`` reports these, and on a wide table ``ensemble`` selects
the features of its refit by them.

- For a greedy split, it is the gain divided by the number of leaves that the split divides.
- For a univariate lattice, it is the gain in excess of its expectation under noise.
- For the random thresholds of a refined lattice, it is 0.
"""

from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.jit import compile_helper, compile_inline
from weka_ca.heatboost.lattice import FEATURE, SPAN, THRESHOLD, assign_strides
from weka_ca.heatboost.rng import draw_index
from weka_ca.heatboost.sampling import FIRST_GRADIENT, HESSIAN, MAX_STATISTICS
from weka_ca.heatboost.simd import (
    WIDTH,
    Vector,
    allocate_aligned_zeros,
    broadcast,
    compute_abs,
    compute_floor,
    compute_maximum,
    compute_minimum,
    gather_vector,
    get_lane_indices,
    load_integers,
    load_vector,
    mask_if_equal,
    mask_if_greater,
    reduce_max,
    reduce_sum,
    store_vector,
    transpose_tile,
)
from weka_ca.heatboost.training_data import TrainingData
from weka_ca.schema import Array

MIN_UNIVARIATE_BINS = 10
# The bound on any sum of quantized statistics, before rounding. The rest of int16 is a margin for rounding.
_MAX_QUANTIZED_SUM = 30_000
# Consecutive rows of one leaf would wait for each other's stores, so with few leaves they use separate sums.
_N_REPLICAS = 4
_MAX_REPLICATED_LEAVES = 8


class SplitSearch(NamedTuple):
    """Buffers for ``find_splits``. Rows are those of the gradient sample.

    The search numbers a tree's leaves by bit mask. They become a lattice's cells only in ``assign_strides``.
    Candidates are processed in *batches* of ``WIDTH``.
    """

    features: Array
    """Int64, shape (max_candidates,): the candidate features."""
    last_bins: Array
    """Float32, shape (max_candidates,)."""
    monotonic_signs: Array
    """Float32, shape (max_candidates,)."""
    thresholds: Array
    """Int16, shape (max_candidates,): the proposals for the current depth."""
    bins_by_candidate: Array
    """Uint8, shape (n_batches, WIDTH, max_sample_size)."""
    bins_by_row: Array
    """Uint8, shape (n_batches, max_sample_size, WIDTH): one load gives a row's bins on a batch."""
    quantized_statistics: Array
    """Int16, shape (n_statistics, max_sample_size)."""
    leaf_indices: Array
    """Uint16: each row's leaf under the splits so far. Bit i is set if the row is above split i."""
    leaves: Array
    """Int32, shape (2, max_leaves, 1 + n_statistics): the index and the sums of each non-empty leaf.

    Most leaves of a deep tree are empty. Even and odd depths alternate between the two lists.
    """
    upper_sums: Array
    """Int16, one row per batch: by leaf, statistic and candidate, the sum above the candidate's threshold."""


def allocate_split_search(
    n_candidates: int, max_sample_size: int, n_statistics: int, n_splits: int
) -> SplitSearch:
    """``n_candidates`` and ``max_sample_size`` must be multiples of ``WIDTH``."""
    n_batches, max_leaves = n_candidates // WIDTH, 2**n_splits // 2
    n_upper_sums = max(max_leaves, _N_REPLICAS * _MAX_REPLICATED_LEAVES) * n_statistics * WIDTH
    return SplitSearch(
        features=np.empty(n_candidates, np.int64),
        last_bins=np.empty(n_candidates, np.float32),
        monotonic_signs=np.empty(n_candidates, np.float32),
        thresholds=np.empty(n_candidates, np.int16),
        bins_by_candidate=allocate_aligned_zeros(n_batches, WIDTH, max_sample_size, dtype=np.uint8),
        bins_by_row=allocate_aligned_zeros(n_batches, max_sample_size, WIDTH, dtype=np.uint8),
        quantized_statistics=allocate_aligned_zeros(n_statistics, max_sample_size, dtype=np.int16),
        leaf_indices=allocate_aligned_zeros(max_sample_size, dtype=np.uint16),
        leaves=np.empty((2, max_leaves, 1 + n_statistics), np.int32),
        upper_sums=allocate_aligned_zeros(n_batches, n_upper_sums, dtype=np.int16),
    )


@compile_helper
def gather_candidate_bins(
    data: TrainingData, candidates: Array, rows: Array, n_sampled: int, search: SplitSearch
) -> None:
    """Copy the bins of ``rows[:n_sampled]``, padded, on the features ``candidates`` into ``search``."""
    for candidate, feature in enumerate(candidates):
        search.monotonic_signs[candidate] = data.monotonic_signs[feature]
        search.last_bins[candidate] = data.last_bins[feature]
        bins, sampled_bins = (
            data.binned[feature],
            search.bins_by_candidate[candidate // WIDTH, candidate % WIDTH],
        )
        for index in range(0, n_sampled, WIDTH):
            store_vector(gather_vector(bins, rows, index), sampled_bins, index)
    for batch in range(len(candidates) // WIDTH):
        for index in range(0, n_sampled, WIDTH):
            transpose_tile(search.bins_by_candidate[batch], index, search.bins_by_row[batch])


@compile_helper
def find_splits(
    candidates: Array,
    statistics: Array,
    n_sampled: int,
    l2_regularization: float,
    uniform_samples: Array,
    rng_state: Array,
    search: SplitSearch,
    splits: Array,
    importances: Array,
) -> None:
    """For each entry of ``splits``, select the candidate threshold with the highest gain on the sample.

    ``statistics`` is that of a ``GradientSample``. Strides are not set. A split that duplicates an earlier
    one is left unused.
    """
    n_statistics, root = len(statistics), search.leaves[0, 0]
    quantized_l2, score_unit = quantize_statistics(
        statistics,
        n_sampled,
        l2_regularization,
        uniform_samples,
        rng_state,
        search.quantized_statistics,
        root[1:],
    )
    root[0], n_listed, parent_score = 0, 1, 0.0
    for statistic in range(FIRST_GRADIENT, n_statistics):
        parent_score += float(root[1 + statistic]) * root[1 + statistic] / (root[1 + HESSIAN] + quantized_l2)
    for index in range(0, n_sampled, WIDTH):
        store_vector(0, search.leaf_indices, index)

    for depth in range(len(splits)):
        n_leaves, leaves = 1 << depth, search.leaves[depth % 2][:n_listed]
        best_score, best_batch, best_lane = -1.0, 0, 0
        for batch in range(len(candidates) // WIDTH):
            thresholds, bins = search.thresholds[batch * WIDTH :], search.bins_by_row[batch][:n_sampled]
            store_vector(
                _draw_thresholds(
                    bins, load_vector(search.last_bins, batch * WIDTH), uniform_samples, rng_state
                ),
                thresholds,
                0,
            )
            upper_sums, signs = search.upper_sums[batch], load_vector(search.monotonic_signs, batch * WIDTH)
            sample = (
                search.bins_by_row[batch],
                search.quantized_statistics,
                search.leaf_indices[: -(-n_sampled // WIDTH) * WIDTH],
            )
            # A constant statistic count lets LLVM unroll the inner loops.
            if n_statistics == 2:
                scores = _score_thresholds(
                    2, sample, thresholds, signs, n_leaves, leaves, quantized_l2, upper_sums
                )
            else:
                scores = _score_thresholds(
                    MAX_STATISTICS, sample, thresholds, signs, n_leaves, leaves, quantized_l2, upper_sums
                )
            if reduce_max(scores) > best_score:
                best_score, best_batch = reduce_max(scores), batch
                best_lane = int(reduce_max(mask_if_equal(scores, best_score, get_lane_indices())))

        best_candidate = best_batch * WIDTH + best_lane
        feature, threshold = candidates[best_candidate], search.thresholds[best_candidate]
        splits[depth, FEATURE], splits[depth, THRESHOLD], splits[depth, SPAN] = feature, threshold, 1
        importances[depth] = max(best_score - parent_score, 0.0) * score_unit / n_leaves
        parent_score = best_score
        for earlier in range(depth):
            if splits[earlier, FEATURE] == feature and splits[earlier, THRESHOLD] == threshold:
                splits[depth, SPAN] = importances[depth] = 0
        if depth + 1 < len(splits):
            upper_sums, children = search.upper_sums[best_batch][best_lane:], search.leaves[1 - depth % 2]
            if n_statistics == 2:
                n_listed = _divide_leaves(2, leaves, upper_sums, n_leaves, children)
            else:
                n_listed = _divide_leaves(MAX_STATISTICS, leaves, upper_sums, n_leaves, children)
            for index in range(0, n_sampled, WIDTH):
                split_bins = load_integers(search.bins_by_candidate, best_batch, best_lane, index)
                offsets = mask_if_greater(split_bins, threshold, n_leaves)
                store_vector(load_integers(search.leaf_indices, index) + offsets, search.leaf_indices, index)


@compile_helper
def quantize_statistics(
    statistics: Array,
    n_sampled: int,
    l2_regularization: float,
    uniform_samples: Array,
    rng_state: Array,
    quantized: Array,
    totals: Array,
) -> tuple[float, float]:
    """Fill ``quantized`` by unbiased stochastic rounding, and ``totals`` with each statistic's sum.

    The scales keep the sum of any subset of the rows within int16. Returns ``l2_regularization`` in quantized
    units, and the factor that converts a score back.
    """
    hessian_bound, gradient_bound = l2_regularization, 1e-12
    for statistic in range(len(statistics)):
        positive_sums, negative_sums = broadcast(0), broadcast(0)
        for index in range(0, n_sampled, WIDTH):
            values = load_vector(statistics, statistic, index)
            positive_sums += compute_maximum(values, 0)
            negative_sums -= compute_minimum(values, 0)
        if statistic == HESSIAN:
            hessian_bound += reduce_sum(positive_sums)
        else:
            gradient_bound = max(gradient_bound, max(reduce_sum(positive_sums), reduce_sum(negative_sums)))
    hessian_scale, gradient_scale = _MAX_QUANTIZED_SUM / hessian_bound, _MAX_QUANTIZED_SUM / gradient_bound
    for statistic in range(len(statistics)):
        scale, sums = hessian_scale if statistic == HESSIAN else gradient_scale, broadcast(0)
        offset = draw_index(rng_state, len(uniform_samples) - n_sampled - WIDTH)
        for index in range(0, n_sampled, WIDTH):
            dither = load_vector(uniform_samples, offset + index)
            values = compute_floor(load_vector(statistics, statistic, index) * scale + dither)
            store_vector(values, quantized, statistic, index)
            sums += values
        totals[statistic] = reduce_sum(sums)
    return l2_regularization * hessian_scale, hessian_scale / (gradient_scale * gradient_scale)


@compile_inline
def _draw_thresholds(bins: Array, last_bins: Vector, uniform_samples: Array, rng_state: Array) -> Vector:
    """Draw a threshold for each candidate of a batch, uniformly between the bins of two sampled rows."""
    start = load_vector(bins, draw_index(rng_state, len(bins)), 0)
    end = load_vector(bins, draw_index(rng_state, len(bins)), 0)
    fractions = load_vector(uniform_samples, draw_index(rng_state, len(uniform_samples) - WIDTH))
    return compute_minimum(compute_floor(start + (end - start) * fractions), last_bins - 1)


@compile_helper
def _score_thresholds(
    n_statistics: int,
    sample: tuple[Array, Array, Array],
    thresholds: Array,
    signs: Vector,
    n_leaves: int,
    leaves: Array,
    l2_regularization: float,
    upper_sums: Array,
) -> Vector:
    """Fill ``upper_sums`` for ``leaves``, and return the score that each split of a batch would give."""
    bins, statistics, leaf_indices = sample
    leaf_size, threshold_vector = n_statistics * WIDTH, load_integers(thresholds, 0)
    replica_size = n_leaves * leaf_size if n_leaves <= _MAX_REPLICATED_LEAVES else 0
    for index in range(0, _N_REPLICAS * replica_size, WIDTH):
        store_vector(0, upper_sums, index)
    for position in range(len(leaves)):
        for statistic in range(n_statistics):
            store_vector(0, upper_sums, leaves[position, 0] * leaf_size + statistic * WIDTH)

    for first_row in range(0, len(leaf_indices), _N_REPLICAS):
        for replica in range(_N_REPLICAS):
            row = first_row + replica
            row_bins, offset = (
                load_integers(bins, row, 0),
                replica * replica_size + leaf_indices[np.uint64(row)] * leaf_size,
            )
            for statistic in range(n_statistics):
                index = offset + statistic * WIDTH
                addend = mask_if_greater(row_bins, threshold_vector, statistics[statistic, np.uint64(row)])
                store_vector(load_integers(upper_sums, index) + addend, upper_sums, index)
    for index in range(0, replica_size, WIDTH):
        sums = load_integers(upper_sums, index)
        for replica in range(1, _N_REPLICAS):
            sums += load_integers(upper_sums, replica * replica_size + index)
        store_vector(sums, upper_sums, index)

    scores, l2 = broadcast(0), broadcast(l2_regularization)
    is_constrained = n_statistics == 2 and reduce_max(compute_abs(signs)) > 0
    for position in range(len(leaves)):
        offset = leaves[position, 0] * leaf_size
        upper_hessian = load_vector(upper_sums, offset + HESSIAN * WIDTH)
        hessian = leaves[position, 1 + HESSIAN] + l2
        lower_hessian, upper_hessian = hessian - upper_hessian, upper_hessian + l2
        upper_gradient = load_vector(upper_sums, offset + FIRST_GRADIENT * WIDTH)
        lower_gradient = leaves[position, 1 + FIRST_GRADIENT] - upper_gradient
        upper_squares, lower_squares = upper_gradient * upper_gradient, lower_gradient * lower_gradient
        for statistic in range(FIRST_GRADIENT + 1, n_statistics):
            upper_gradient = load_vector(upper_sums, offset + statistic * WIDTH)
            lower_gradient = leaves[position, 1 + statistic] - upper_gradient
            upper_squares += upper_gradient * upper_gradient
            lower_squares += lower_gradient * lower_gradient
        score = (upper_squares * lower_hessian + lower_squares * upper_hessian) / (
            upper_hessian * lower_hessian
        )
        if is_constrained:
            # A leaf whose halves are in the wrong order will be pooled again, so it gains nothing.
            gradient = upper_gradient + lower_gradient
            decrease = upper_gradient * lower_hessian - lower_gradient * upper_hessian
            gain = compute_maximum(score - gradient * gradient / hessian, 0)
            score -= mask_if_greater(signs * decrease, 0, gain)
        scores += score
    return scores


@compile_helper
def _divide_leaves(
    n_statistics: int, leaves: Array, upper_sums: Array, n_leaves: int, children: Array
) -> int:
    """List the non-empty halves of ``leaves`` in ``children``, and return how many there are.

    ``upper_sums`` starts at the chosen candidate's lane. A leaf counts as empty if all its sums are 0.
    """
    n_children = np.uint64(0)
    for position in range(len(leaves)):
        leaf = leaves[position, 0]
        for is_upper in range(2):
            # The compaction is branchless: the next child overwrites an empty one.
            children[n_children, 0], nonzero_bits = leaf + is_upper * n_leaves, 0
            for statistic in range(n_statistics):
                upper_sum = upper_sums[np.uint64((leaf * n_statistics + statistic) * WIDTH)]
                child_sum = upper_sum if is_upper else leaves[position, 1 + statistic] - upper_sum
                children[n_children, 1 + statistic] = child_sum
                nonzero_bits |= child_sum
            n_children += np.uint64(nonzero_bits != 0)
    return int(np.int64(n_children))


@compile_helper
def add_random_thresholds(
    data: TrainingData,
    rows: Array,
    n_greedy_splits: int,
    max_refined_cells: int,
    rng_state: Array,
    splits: Array,
    shape: Array,
) -> None:
    """Refine ``splits[:n_greedy_splits]``: split their features again, at random ``rows``' bins.

    If the data have a low intrinsic dimension, a dozen splits on as many features leave most cells empty.
    Many splits on few features populate their cells and resolve a finer boundary. ``shape`` is scratch space.
    """
    _, n_cells = assign_strides(splits, shape)
    for split in range(n_greedy_splits, len(splits)):
        feature = splits[split, FEATURE] = splits[split % n_greedy_splits, FEATURE]
        row = rows[draw_index(rng_state, len(rows))]
        threshold = min(data.binned[feature, row], data.last_bins[feature] - 1)
        length, is_new = 1, True
        for earlier in range(split):
            if splits[earlier, FEATURE] == feature and splits[earlier, SPAN]:
                length += 1
                is_new &= splits[earlier, THRESHOLD] != threshold
        if is_new and n_cells + n_cells // length <= max_refined_cells:
            splits[split, THRESHOLD], splits[split, SPAN] = threshold, 1
            n_cells += n_cells // length
