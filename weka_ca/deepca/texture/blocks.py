"""The layout of the default automaton's features: named blocks, each of one kind."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from weka_ca.deepca.scaling import MAX_Z_SCORE, FeatureScaler
from weka_ca.deepca.texture.codes import CANONICAL_CODES, CODE_NAMES, LEVEL_NAMES
from weka_ca.deepca.texture.colour import LEVEL_FEATURE_NAMES, N_COLOUR_LEVELS
from weka_ca.deepca.texture.rules import get_channel_names
from weka_ca.deepca.texture.states import N_STATES
from weka_ca.schema import Array

# The first layer has too many cells for the cost of states, and after the fourth there are too few.
STATE_LAYERS = range(1, 4)
CENTRE_LAYERS = range(3)
# A feature that varies less is constant but for rounding.
_MIN_STANDARD_DEVIATION = 1e-4


class FeatureKind(Enum):
    COLOUR = auto()
    """Absolute colours."""
    TEXTURE = auto()
    """The structure of the grey image."""
    STAIN = auto()
    """How colour varies with that structure."""
    CENTRE_TEXTURE = auto()
    CENTRE_STAIN = auto()


class FeatureBlock(NamedTuple):
    kind: FeatureKind
    weight: float
    """The total variance to which the block is scaled, relative to other blocks."""
    names: Sequence[str]


class FeatureSelection(NamedTuple):
    """The features that a model needs. The centre is a part of the structure."""

    has_colour: bool = True
    has_structure: bool = True
    has_centre: bool = True


ALL_FEATURES = FeatureSelection()


@cache
def list_feature_blocks(n_layers: int, has_states: bool) -> tuple[FeatureBlock, ...]:
    """Return the blocks in the order of the features. The colour features come first."""
    levels = range(1, N_COLOUR_LEVELS + 1)
    colour_names = [f"colour{level}_{name}" for level in levels for name in LEVEL_FEATURE_NAMES]
    blocks = [FeatureBlock(FeatureKind.COLOUR, 1, colour_names)]
    for index in range(n_layers):
        prefix, pools_states = f"layer{index + 1}", has_states and index in STATE_LAYERS
        codes = product(CODE_NAMES, LEVEL_NAMES, CANONICAL_CODES)
        code_names = [f"{prefix}_{name}_{level}_{code:08b}" for name, level, code in codes]
        blocks.append(FeatureBlock(FeatureKind.TEXTURE, 0.5, code_names))
        blocks += _iter_region_blocks(index, pools_states, prefix, FeatureKind.TEXTURE, FeatureKind.STAIN)
        if index in CENTRE_LAYERS:
            kinds = (FeatureKind.CENTRE_TEXTURE, FeatureKind.CENTRE_STAIN)
            blocks += _iter_region_blocks(index, pools_states, f"{prefix}_centre", *kinds)
    return tuple(blocks)


def get_kind_mask(blocks: Sequence[FeatureBlock], *kinds: FeatureKind) -> Array:
    """Return whether each feature has one of ``kinds``."""
    return np.repeat([block.kind in kinds for block in blocks], [len(block.names) for block in blocks])


@cache
def get_selection_mask(n_layers: int, has_states: bool, selection: FeatureSelection) -> Array:
    kinds = [FeatureKind.COLOUR] if selection.has_colour else []
    if selection.has_structure:
        kinds += [FeatureKind.TEXTURE, FeatureKind.STAIN]
        kinds += [FeatureKind.CENTRE_TEXTURE, FeatureKind.CENTRE_STAIN] if selection.has_centre else []
    return get_kind_mask(list_feature_blocks(n_layers, has_states), *kinds)


def fit_block_scaler(features: Array, weights: Array, blocks: Sequence[FeatureBlock]) -> FeatureScaler:
    """Standardize each feature, and scale each block to its weight. The texture blocks' weights sum to 1."""
    fractions = (weights / weights.sum()).astype(np.float32)
    mean = features[0] + fractions @ (features - features[0])
    std = np.sqrt(fractions @ np.square(features - mean), dtype=np.float64)
    std[std < _MIN_STANDARD_DEVIATION] = 0
    texture_weight = sum(block.weight for block in blocks if block.kind is FeatureKind.TEXTURE)
    scales = []
    block_stds = np.split(std, np.cumsum([len(block.names) for block in blocks])[:-1])
    for block, block_std in zip(blocks, block_stds, strict=True):
        # The offset keeps rare codes and states from being amplified to the variance of common ones.
        scale = (block_std > 0) / np.maximum(block_std + 0.05 * block_std.mean(), _MIN_STANDARD_DEVIATION)
        variance = max(np.square(scale * block_std).sum(), 1)
        scales.append(scale * np.sqrt(block.weight / texture_weight / variance))
    return FeatureScaler.from_values(mean, MAX_Z_SCORE * std, np.concatenate(scales))


def _iter_region_blocks(
    layer_index: int, has_states: bool, prefix: str, texture_kind: FeatureKind, stain_kind: FeatureKind
) -> Iterator[FeatureBlock]:
    texture, colour = get_channel_names(layer_index)
    channels = texture + colour
    covariance_names = [
        [f"{prefix}_covariance_{name}_{other}" for other in channels[:row]] + [f"{prefix}_variance_{name}"]
        for row, name in enumerate(channels)
    ]
    yield FeatureBlock(texture_kind, 0.25, [f"{prefix}_mean_{name}" for name in texture])
    yield FeatureBlock(stain_kind, 0.1, [f"{prefix}_mean_{name}" for name in colour])
    yield FeatureBlock(texture_kind, 1, [name for row in covariance_names[: len(texture)] for name in row])
    yield FeatureBlock(stain_kind, 0.5, [name for row in covariance_names[len(texture) :] for name in row])
    if has_states:
        states = product(range(1, N_STATES + 1), [*texture, "frequency"])
        yield FeatureBlock(texture_kind, 0.5, [f"{prefix}_state{state}_{name}" for state, name in states])
