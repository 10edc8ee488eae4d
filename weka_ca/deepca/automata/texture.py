"""The default automaton: layers of isotropic rules, pooled into statistics that ignore location."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from weka_ca.deepca.automata.base import ImageAutomaton
from weka_ca.deepca.dataset import ImageDataset
from weka_ca.deepca.hyperparameters import MAX_LAYERS, Hyperparameters
from weka_ca.deepca.texture.blocks import (
    ALL_FEATURES,
    CENTRE_LAYERS,
    STATE_LAYERS,
    FeatureBlock,
    FeatureSelection,
    get_selection_mask,
    list_feature_blocks,
)
from weka_ca.deepca.texture.codes import compute_code_histograms
from weka_ca.deepca.texture.colour import compute_colour_features
from weka_ca.deepca.texture.grid import ROW_PADDING
from weka_ca.deepca.texture.moments import centre_channels, compute_log_covariances
from weka_ca.deepca.texture.projection import Projection
from weka_ca.deepca.texture.rules import apply_rules, convert_to_densities, get_channel_names
from weka_ca.deepca.texture.states import N_STATES, CellStates, get_state_offsets, pool_states
from weka_ca.estimators.state import nest_state, validate_array
from weka_ca.schema import Array

SHAPE_KEY = "texture.shape"

# These bound the time and the memory of a fit.
MAX_STATE_IMAGES = 128
STATE_CELL_COUNT = 8192
MAX_PROJECTION_IMAGES = 512

_STATES_PREFIX = "texture.states{}"
_PROJECTED_FEATURES = FeatureSelection(has_centre=False)
_TEXTURE_CHANNEL_COUNTS = [len(get_channel_names(index)[0]) for index in range(MAX_LAYERS)]
# Shown as red, green and blue.
_DISPLAYED_CHANNELS = [
    get_channel_names(0)[0].index(f"density_{rule}") for rule in ("spot", "gradient", "ridge")
]

# After freeing a block of this size, glibc keeps twice as much free memory instead of returning it to the
# system. Otherwise page faults on each image's temporary arrays take 40% of the time.
np.empty(24 * 2**20, np.uint8)


@dataclass(frozen=True, eq=False)
class TextureAutomaton(ImageAutomaton):
    """Its features do not change, but for rounding, when the image is flipped or turned by a right angle."""

    n_layers: int
    states: Mapping[int, CellStates]
    """By layer index. Empty if the rules are fixed."""
    projection: Projection | None = None
    """Makes the descriptor compact. If None, the descriptor has all features."""

    @classmethod
    def fit(cls, dataset: ImageDataset, hyperparameters: Hyperparameters, rng: np.random.Generator) -> Self:
        n_layers = hyperparameters.layers
        automaton = cls(
            n_layers, _learn_states(dataset, n_layers, rng) if hyperparameters.learns_states else {}
        )
        if hyperparameters.head == "ridge":
            return automaton
        # The components fit their own images best, so a sample or weights that favoured small classes would
        # give those classes larger values than they have in new images.
        indices = np.sort(rng.permutation(len(dataset.sources))[:MAX_PROJECTION_IMAGES])
        compute_features = partial(automaton.compute_features, selection=_PROJECTED_FEATURES)
        features = dataset.select_images(indices).extract_features(compute_features)
        return replace(automaton, projection=Projection.fit(features, automaton.blocks))

    @property
    def blocks(self) -> tuple[FeatureBlock, ...]:
        return list_feature_blocks(self.n_layers, bool(self.states))

    def compute_features(self, planes: Array, selection: FeatureSelection = ALL_FEATURES) -> Array:
        """Return the float32 features of ``blocks``. Those outside ``selection`` are skipped, and are 0."""
        planes = np.ascontiguousarray(planes)
        parts = compute_colour_features(planes) if selection.has_colour else []
        for index, (maps, cells) in enumerate(_iter_layers(planes, self.n_layers * selection.has_structure)):
            _, height, width = maps.shape
            parts.append(compute_code_histograms(maps[0]))
            parts += self._pool_region(index, cells, 0, 0, height, width)
            if selection.has_centre and index in CENTRE_LAYERS:
                top, left = height // 3, width // 3
                parts += self._pool_region(index, cells, top, left, height - 2 * top, width - 2 * left)
        is_selected = get_selection_mask(self.n_layers, bool(self.states), selection)
        features = np.zeros(len(is_selected), np.float32)
        features[is_selected] = np.concatenate(parts, dtype=np.float32)
        return features

    def compute_descriptor(self, planes: Array) -> Array:
        if self.projection is None:
            return self.compute_features(planes)
        return self.projection.transform(self.compute_features(planes, _PROJECTED_FEATURES))

    def get_feature_names(self) -> list[str]:
        names = [name for block in self.blocks for name in block.names]
        return self.projection.get_output_names(names) if self.projection else names

    def iter_feature_maps(self, planes: Array) -> Iterator[Array]:
        yield planes.astype(np.float32)
        for _, cells in _iter_layers(np.ascontiguousarray(planes), self.n_layers):
            channels = cells[_DISPLAYED_CHANNELS, :, :-ROW_PADDING]
            low, high = np.percentile(channels, [1, 99], axis=(1, 2), keepdims=True)
            yield 255 * np.clip((channels - low) / np.maximum(high - low, 1e-3), 0, 1)

    def format_rules(self) -> list[str]:
        return [
            f"{sum(map(len, get_channel_names(index)))} channels"
            + (f", {N_STATES} learned states" if index in self.states else "")
            for index in range(self.n_layers)
        ]

    def describe(self) -> str:
        n_features = sum(len(block.names) for block in self.blocks)
        reduction = f", reduced to {len(self.get_feature_names())}" if self.projection else ""
        return f"Automaton: isotropic rules at stride 2, pooled into {n_features:,} features{reduction}."

    def export_state(self) -> dict[str, Array]:
        state = {SHAPE_KEY: np.array([self.n_layers, bool(self.states), bool(self.projection)], np.int64)}
        for index, states in self.states.items():
            state |= nest_state(_STATES_PREFIX.format(index), states.export_state())
        return state | (self.projection.export_state() if self.projection else {})

    @classmethod
    def from_state(cls, state: Mapping[str, Array], image_size: tuple[int, int], n_classes: int) -> Self:
        shape = validate_array(state, SHAPE_KEY, np.int64, (3,), [1, 0, 0], [MAX_LAYERS, 1, 1])
        n_layers, has_states, has_projection = shape.tolist()
        states = {
            index: CellStates.from_state(state, _STATES_PREFIX.format(index), _TEXTURE_CHANNEL_COUNTS[index])
            for index in STATE_LAYERS
            if has_states and index < n_layers
        }
        automaton = cls(n_layers, states)
        if not has_projection:
            return automaton
        return replace(automaton, projection=Projection.from_state(state, len(automaton.get_feature_names())))

    def _pool_region(self, layer_index: int, cells: Array, *rectangle: int) -> list[Array]:
        n_texture = _TEXTURE_CHANNEL_COUNTS[layer_index]
        means, deviations = centre_channels(cells, *rectangle)
        features = [means, *compute_log_covariances(deviations, n_texture)]
        if states := self.states.get(layer_index):
            features.append(pool_states(means[:n_texture], deviations[:n_texture], *states))
        return features


def _iter_layers(planes: Array, n_layers: int) -> Iterator[tuple[Array, Array]]:
    """Yield the input maps and the cells of each layer."""
    maps = convert_to_densities(planes)
    for _ in range(n_layers):
        cells, next_maps = apply_rules(maps)
        yield maps, cells
        maps = next_maps


def _learn_states(dataset: ImageDataset, n_layers: int, rng: np.random.Generator) -> dict[int, CellStates]:
    """Cluster the cells of each layer, sampled so that classes and groups have equal weight."""
    layer_indices = [index for index in STATE_LAYERS if index < n_layers]
    if not layer_indices:
        return {}
    sample = dataset.sample_images(MAX_STATE_IMAGES, rng)
    weights = sample.targets.compute_balanced_weights()
    cell_counts = np.rint(STATE_CELL_COUNT * weights / weights.sum()).astype(int)
    positions = [rng.random(cell_count) for cell_count in cell_counts]

    def sample_cells(image_index: int, planes: Array) -> dict[int, Array]:
        samples = {}
        for index, (maps, cells) in enumerate(
            _iter_layers(np.ascontiguousarray(planes), layer_indices[-1] + 1)
        ):
            if index in layer_indices:
                means, deviations = centre_channels(
                    cells[: _TEXTURE_CHANNEL_COUNTS[index]], 0, 0, *maps.shape[1:]
                )
                columns = (positions[image_index] * deviations.shape[1]).astype(int)
                samples[index] = deviations[:, columns].T + get_state_offsets(means)
        return samples

    samples = sample.map_planes(sample_cells)
    return {
        index: CellStates.fit(np.vstack([cells[index] for cells in samples]), rng) for index in layer_indices
    }
