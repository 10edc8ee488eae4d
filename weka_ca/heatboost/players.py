"""The players of a lattice's Shapley game, and their distributions in the background.

A *player* is a column of the extended table, with all its base features, or a derived feature. The columns
come first. A derived feature's levels are its bins.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from weka_ca.heatboost.background import Background
from weka_ca.heatboost.binning import MAX_BINS
from weka_ca.heatboost.clustering import N_COMPONENTS
from weka_ca.heatboost.jit import compile_kernel
from weka_ca.heatboost.levels import compute_level_bins, compute_offsets, find_levels, get_group
from weka_ca.heatboost.predictor import Predictor
from weka_ca.heatboost.simd import broadcast, compute_maximum, load_vector, reduce_sum, store_vector
from weka_ca.schema import Array

_MIN_STD_BINS = 0.01


class Players(NamedTuple):
    columns: Array
    """Int64, shape (n_columns,), increasing."""
    feature_players: Array
    """Int64, shape (n_features,): the player of each base and derived feature."""
    level_offsets: Array
    """Int64, shape (n_players + 1,): each player's slice of the next two arrays."""
    level_probabilities: Array
    """Float32, shape (n_levels, N_COMPONENTS): conditional on the component."""
    level_weights: Array
    """Float32, shape (n_levels,): the probabilities in the whole mixture."""
    bin_offsets: Array
    """Int64, shape (n_features + 1,): each feature's slice of ``level_bins``."""
    level_bins: Array
    """Uint8: the feature's bin at each level of its player."""
    component_weights: Array
    """Float32, shape (N_COMPONENTS,)."""


def build_players(predictor: Predictor, background: Background) -> Players:
    mapper, n_derived_features = predictor.bin_mapper, len(background.derived_moments)
    levels = find_levels(mapper)
    base_players = np.searchsorted(levels.columns, mapper.columns)
    feature_players = np.append(base_players, len(levels.columns) + np.arange(n_derived_features))
    level_counts = np.append(np.diff(levels.level_offsets), np.full(n_derived_features, MAX_BINS))
    level_bins = [
        compute_level_bins(mapper, feature, finest_feature)
        for feature, finest_feature in enumerate(levels.finest_features[base_players].tolist())
    ]
    probabilities = np.empty((level_counts.sum(), N_COMPONENTS), np.float32)
    _fill_level_probabilities(
        levels.level_offsets,
        levels.group_offsets,
        background.level_weights,
        background.group_weights,
        probabilities,
    )
    probabilities[levels.level_offsets[-1] :] = _compute_bin_probabilities(background.derived_moments)
    return Players(
        levels.columns,
        feature_players,
        compute_offsets(level_counts),
        probabilities,
        np.einsum("lc,c->l", probabilities, background.component_weights),
        compute_offsets(level_counts[feature_players]),
        np.concatenate([*level_bins, np.tile(np.arange(MAX_BINS, dtype=np.uint8), n_derived_features)]),
        background.component_weights,
    )


@compile_kernel
def _fill_level_probabilities(
    level_offsets: Array,
    group_offsets: Array,
    level_weights: Array,
    group_weights: Array,
    probabilities: Array,
) -> None:
    """Divide each level's weight among the components as its group's is, and normalize each component."""
    for column in range(len(level_offsets) - 1):
        start, stop, totals = level_offsets[column], level_offsets[column + 1], broadcast(0)
        for level in range(start, stop):
            weights = load_vector(
                group_weights, group_offsets[column] + get_group(level - start, stop - start), 0
            )
            weights = weights / max(reduce_sum(weights), 1e-30) * level_weights[level]
            store_vector(weights, probabilities, level, 0)
            totals += weights
        for level in range(start, stop):
            store_vector(
                load_vector(probabilities, level, 0) / compute_maximum(totals, 1e-30), probabilities, level, 0
            )


def _compute_bin_probabilities(moments: Array) -> Array:
    """Discretize each derived feature's normal distributions. The first and last bins include the tails."""
    edges = np.r_[-np.inf, np.arange(MAX_BINS - 1) + 0.5, np.inf].astype(np.float32)[:, np.newaxis]
    cumulative = ndtr((edges - moments[:, :1]) / np.maximum(moments[:, 1:], _MIN_STD_BINS))
    return np.reshape(np.diff(cumulative, axis=1), (-1, N_COMPONENTS))
