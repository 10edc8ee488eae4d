"""Division of a derived feature's Shapley value among the columns that it reads.

A projection, or the square of a distance, is a sum of one *addend* per column. Let m_i be addend i's
deviation from its background mean, s the sum of the m_i, and q_i = m_i ** 2 + Var(m_i). Of the feature's
value v, column i gets::

    slope * m_i + (v - slope * s) * q_i / sum(q)

The shares add up to v for any slope, and no term divides by s, which is near 0 where addends cancel.

The slope is that of the feature's main effect, averaged along the path from the background to the row. At
fraction t of that path, each column has the row's value with probability t, so the sum is about normal with
mean ``t * s`` and variance ``(1 - t) ** 2 * Var(s) + t * (1 - t) * sum(q)``. This gives the Shapley values
of a linear effect, and their limit for many small addends. The part of v that is due to interactions adds a
regularized secant slope.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.binning import MAX_BINS, BinMapper
from weka_ca.heatboost.derived_features import DerivedFeatures
from weka_ca.heatboost.jit import compile_helper, compile_inline, compile_kernel
from weka_ca.heatboost.levels import find_run_starts
from weka_ca.heatboost.players import Players
from weka_ca.heatboost.predictor import Predictor
from weka_ca.heatboost.simd import (
    WIDTH,
    Vector,
    allocate_aligned_zeros,
    broadcast,
    compute_abs,
    compute_floor,
    compute_maximum,
    compute_minimum,
    compute_sqrt,
    gather_vector,
    load_vector,
    store_vector,
)
from weka_ca.schema import Array

# The slopes are tabulated over s and over the spread sqrt(sum(q)), both in standard deviations of s. Each
# grid is uniform in x / (_GRID_SCALE + |x|), so it covers all values and is finest near 0.
_GRID_SCALE = 2.0
_N_SUM_NODES, _N_SPREAD_NODES = 64, 12
_N_QUADRATURE_NODES = 24
_SECANT_REGULARIZATION = 0.3
_MIN_VARIANCE = 1e-12


class Addends(NamedTuple):
    """The addends of all derived features. An addend is the sum of a feature's terms on one column."""

    feature_offsets: Array
    """Int64, shape (n_derived_features + 1,): each feature's slice of the addends."""
    players: Array
    """Int64, shape (n_addends,): the player of the addend's column."""
    means: Array
    """Float32, shape (n_addends,): in the background, as are the ``variances``."""
    variances: Array
    term_offsets: Array
    """Int64, shape (n_addends + 1,): each addend's slice of the next three arrays."""
    term_inputs: Array
    coefficients: Array
    centers: Array


class DerivedAttribution(NamedTuple):
    features: Array
    """Int64: the derived features that the lattices use. The next three arrays have a row for each."""
    inverse_stds: Array
    """Float32: the reciprocal standard deviation of s."""
    main_effects: Array
    """Float32, shape (n_features, MAX_BINS, n_outputs), with a mean of 0 in the background."""
    slopes: Array
    """Float32, shape (n_features, _N_SUM_NODES * _N_SPREAD_NODES, n_outputs)."""


class Scratch(NamedTuple):
    """Buffers whose last dimension is the ``WIDTH`` rows of a tile."""

    z_scores: Array
    deviations: Array
    squares: Array
    nodes: Array
    row_offsets: Array
    """Uint32: each row's offset in the players' sums, which the caller sets."""
    effect_offsets: Array
    slope_offsets: Array


def build_addends(predictor: Predictor, players: Players) -> Addends:
    mapper, derived = predictor.bin_mapper, predictor.derived_features
    is_term = np.arange(derived.term_inputs.shape[1]) < derived.term_counts[:, np.newaxis]
    features, terms = np.nonzero(is_term & (derived.coefficients != 0))
    term_players = players.feature_players[derived.inputs[derived.term_inputs[features, terms]]]
    order = np.lexsort((term_players, features))
    features, terms, term_players = features[order], terms[order], term_players[order]
    starts = np.flatnonzero(find_run_starts(features) | find_run_starts(term_players))
    addends = Addends(
        np.searchsorted(features[starts], np.arange(len(derived.term_counts) + 1)),
        term_players[starts],
        np.empty(len(starts), np.float32),
        np.empty(len(starts), np.float32),
        np.append(starts, len(terms)),
        derived.term_inputs[features, terms],
        derived.coefficients[features, terms],
        derived.centers[features, terms],
    )
    _fill_moments(
        players, derived.inputs, derived.is_distance, mapper.bin_offsets, mapper.bin_z_scores, addends
    )
    return addends


@compile_kernel
def _fill_moments(
    players: Players,
    inputs: Array,
    is_distance: Array,
    bin_offsets: Array,
    bin_z_scores: Array,
    addends: Addends,
) -> None:
    for feature in range(len(is_distance)):
        for addend in range(addends.feature_offsets[feature], addends.feature_offsets[feature + 1]):
            player = addends.players[addend]
            mean = mean_square = 0.0
            weights = players.level_weights[players.level_offsets[player] : players.level_offsets[player + 1]]
            for level, weight in enumerate(weights):
                total = 0.0
                for term in range(addends.term_offsets[addend], addends.term_offsets[addend + 1]):
                    base_feature = inputs[addends.term_inputs[term]]
                    level_bin = players.level_bins[players.bin_offsets[base_feature] + level]
                    value = (
                        bin_z_scores[bin_offsets[base_feature] + level_bin] - addends.centers[term]
                    ) * addends.coefficients[term]
                    total += value * value if is_distance[feature] else value
                mean, mean_square = mean + weight * total, mean_square + weight * total * total
            addends.means[addend] = mean
            addends.variances[addend] = max(mean_square - mean * mean, _MIN_VARIANCE)


def build_derived_attribution(
    features: Array, main_effects: Array, is_distance: Array, players: Players, addends: Addends
) -> DerivedAttribution:
    """Tabulate the slopes of ``features``. ``main_effects`` is from ``build_tables``."""
    main_effects, n_outputs = main_effects[features], main_effects.shape[2]
    inverse_stds = np.empty(len(features), np.float32)
    slopes = np.empty((len(features), _N_SUM_NODES * _N_SPREAD_NODES, n_outputs), np.float32)
    half_bins = np.arange(2 * MAX_BINS) / 2
    for index, feature in enumerate(features.tolist()):
        weights = players.level_weights[players.level_offsets[len(players.columns) + feature] :][:MAX_BINS]
        main_effects[index] -= weights @ main_effects[index]
        sums = half_bins**2 if is_distance[feature] else half_bins - MAX_BINS // 2
        centers, edges = sums[1::2], sums[2::2]
        inverse_stds[index] = max(float(weights @ (centers - weights @ centers) ** 2), 1) ** -0.5
        mean = addends.means[slice(*addends.feature_offsets[feature : feature + 2])].sum(dtype=float)
        # Each step of the main effect is assigned to the nearest node of the grid of s.
        nodes = np.searchsorted(
            _compute_nodes(np.linspace(-1, 1, _N_SUM_NODES + 1)[1:-1]), (edges - mean) * inverse_stds[index]
        )
        steps = np.zeros((_N_SUM_NODES, n_outputs), np.float32)
        np.add.at(steps, nodes, np.diff(main_effects[index], axis=0))
        slopes[index] = _compute_path_densities() @ (steps * inverse_stds[index])
    return DerivedAttribution(features, inverse_stds, main_effects, slopes)


def _compute_nodes(grid_positions: Array) -> Array:
    return np.asarray(_GRID_SCALE * grid_positions / (1 - np.abs(grid_positions)))


@cache
def _compute_path_densities() -> Array:
    """Return the mean density along the path, which is a unit step's slope, by s, spread and threshold."""
    thresholds = _compute_nodes((2 * np.arange(_N_SUM_NODES) + 1) / _N_SUM_NODES - 1)
    spreads = _compute_nodes((np.arange(_N_SPREAD_NODES) + 0.5) / _N_SPREAD_NODES)[:, np.newaxis]
    sums, densities = (
        thresholds[:, np.newaxis, np.newaxis],
        np.zeros((_N_SUM_NODES, _N_SPREAD_NODES, _N_SUM_NODES)),
    )
    for node, weight in zip(*np.polynomial.legendre.leggauss(_N_QUADRATURE_NODES), strict=True):
        t = (node + 1) / 2
        variances = (1 - t) ** 2 + t * (1 - t) * spreads**2
        densities += (
            weight
            / 2
            * np.exp(-((thresholds - t * sums) ** 2) / (2 * variances))
            / np.sqrt(2 * np.pi * variances)
        )
    return densities.reshape(-1, _N_SUM_NODES).astype(np.float32)


def allocate_scratch(predictor: Predictor) -> Scratch:
    n_inputs, max_terms = (
        len(predictor.derived_features.inputs),
        predictor.derived_features.term_inputs.shape[1],
    )
    addends, offsets = allocate_aligned_zeros(2, max_terms, WIDTH), np.zeros((3, WIDTH), np.uint32)
    return Scratch(
        allocate_aligned_zeros(n_inputs, WIDTH), addends[0], addends[1], np.zeros(WIDTH, np.int16), *offsets
    )


@compile_helper
def add_derived_shares(
    mapper: BinMapper,
    derived: DerivedFeatures,
    addends: Addends,
    attribution: DerivedAttribution,
    binned: Array,
    start: int,
    sums: Array,
    feature_stride: int,
    scratch: Scratch,
    shares: Array,
) -> None:
    """Add to ``shares[output, column_player, lane]``, for the rows of ``binned`` from ``start``.

    A derived feature's value is ``sums[feature * feature_stride + row_offset + output]``.
    """
    z_scores, deviations, squares, nodes, row_offsets, effect_offsets, slope_offsets = scratch
    n_outputs = len(shares)
    for index, base_feature in enumerate(derived.inputs):
        bin_z_scores = mapper.bin_z_scores[mapper.bin_offsets[base_feature] :]
        store_vector(gather_vector(bin_z_scores, binned[base_feature], start), z_scores, index, 0)
    for index, feature in enumerate(attribution.features):
        first, last = addends.feature_offsets[feature], addends.feature_offsets[feature + 1]
        players, means, variances = (
            addends.players[first:last],
            addends.means[first:last],
            addends.variances[first:last],
        )
        term_offsets, is_distance = addends.term_offsets[first:], derived.is_distance[feature]
        total, spread_square = broadcast(0), broadcast(_MIN_VARIANCE**2)
        for addend in range(len(players)):
            deviation = broadcast(-means[addend])
            for term in range(np.uint64(term_offsets[addend]), np.uint64(term_offsets[addend + 1])):
                z_score = load_vector(z_scores, addends.term_inputs[term], 0)
                value = (z_score - addends.centers[term]) * addends.coefficients[term]
                deviation += value * value if is_distance else value
            square = deviation * deviation + variances[addend]
            store_vector(deviation, deviations, addend, 0)
            store_vector(square, squares, addend, 0)
            total, spread_square = total + deviation, spread_square + square

        inverse_std, inverse_spread_square = attribution.inverse_stds[index], 1 / spread_square
        sum_nodes = _find_nodes((_compute_grid_position(total * inverse_std) + 1) * 0.5, _N_SUM_NODES)
        spread_nodes = _find_nodes(
            _compute_grid_position(compute_sqrt(spread_square) * inverse_std), _N_SPREAD_NODES
        )
        store_vector(sum_nodes * _N_SPREAD_NODES + spread_nodes, nodes, 0)
        secant_factor = total / (total * total + spread_square * _SECANT_REGULARIZATION)
        bins = binned[len(mapper.columns) + feature][start:]
        for lane in range(WIDTH):
            effect_offsets[lane], slope_offsets[lane] = (
                bins[lane] * n_outputs,
                np.int32(nodes[lane]) * n_outputs,
            )
        effects = attribution.main_effects[index].reshape(MAX_BINS * n_outputs)
        slopes = attribution.slopes[index].reshape(_N_SUM_NODES * _N_SPREAD_NODES * n_outputs)

        for output in range(n_outputs):
            feature_value = gather_vector(sums[feature * feature_stride + output :], row_offsets, 0)
            interaction = feature_value - gather_vector(effects[output:], effect_offsets, 0)
            slope = gather_vector(slopes[output:], slope_offsets, 0) + interaction * secant_factor
            remainder, output_shares = (feature_value - slope * total) * inverse_spread_square, shares[output]
            for addend in range(len(players)):
                share = slope * load_vector(deviations, addend, 0) + remainder * load_vector(
                    squares, addend, 0
                )
                player = players[addend]
                store_vector(load_vector(output_shares, player, 0) + share, output_shares, player, 0)


@compile_inline
def _compute_grid_position(values: Vector) -> Vector:
    return values / (compute_abs(values) + _GRID_SCALE)


@compile_inline
def _find_nodes(fractions: Vector, n_nodes: int) -> Vector:
    """Map ``fractions`` from [0, 1] to indices below ``n_nodes``, even if they are NaN."""
    return compute_floor(compute_minimum(compute_maximum(fractions * n_nodes, 0), n_nodes - 1))
