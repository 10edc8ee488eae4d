"""The paper's automaton: size-preserving layers over patches, and a score matrix for each class."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from weka_ca.deepca.automata.base import ImageAutomaton, validate_layer_count
from weka_ca.deepca.automata.rule_search import learn_rule_vectors
from weka_ca.deepca.dataset import ImageDataset
from weka_ca.deepca.hyperparameters import MAX_PATCHES, Hyperparameters
from weka_ca.deepca.layers import MAX_RULE, apply_layer
from weka_ca.deepca.representations import PatchRepresentation, Representation
from weka_ca.deepca.targets import Targets
from weka_ca.estimators.state import validate_array
from weka_ca.schema import Array

PATCH_SIZE = 64
PATCH_SHAPE = (3, PATCH_SIZE, PATCH_SIZE)
CHANNEL_NAMES = ("red", "green", "blue")
# Patches are extracted on demand in batches of this size, so memory does not grow with their number.
PATCH_BATCH_SIZE = 32
MAX_SEARCH_PATCHES = 512

_ORIGINS_KEY = "patches.corners"
_RULES_KEY = "patches.rules"
_AS_PUBLISHED_KEY = "patches.as_printed"
_SCORE_MATRICES_KEY = "patches.score_matrices"


@dataclass(frozen=True, eq=False)
class PatchAutomaton(ImageAutomaton):
    """Its descriptor holds statistics of the feature maps, averaged over the image's patches."""

    patch_origins: Array
    """The top-left (row, column) of each patch. All images share them, so prediction is deterministic."""
    rules: Array
    """The distinct rule vectors of all classes, of shape (n_vectors, n_layers, 3)."""
    as_published: bool
    score_matrices: Array
    """Each class's mean last feature map, of shape (n_classes, *PATCH_SHAPE); zero for an absent class."""

    @classmethod
    def fit(cls, dataset: ImageDataset, hyperparameters: Hyperparameters, rng: np.random.Generator) -> Self:
        max_origin = _get_max_origin(hyperparameters.image_size)
        automaton = cls(
            patch_origins=rng.integers(0, max_origin + 1, (hyperparameters.patches or 1, 2)),
            rules=np.full((1, hyperparameters.layers, 3), hyperparameters.fixed_rule or 0),
            as_published=hyperparameters.as_published,
            score_matrices=np.empty((0, *PATCH_SHAPE), np.float32),
        )
        if hyperparameters.fixed_rule is None and hyperparameters.layers:
            automaton = replace(automaton, rules=automaton._learn_rules(dataset, hyperparameters.layers, rng))
        return replace(automaton, score_matrices=automaton._compute_score_matrices(dataset))

    def compute_image_weights(self, targets: Targets) -> Array:
        """Return the training weights. The paper does not balance classes or groups."""
        return (
            targets.compute_normalized_weights() if self.as_published else targets.compute_balanced_weights()
        )

    def extract_patches(self, images: Sequence[Array], patch_indices: Array) -> Array:
        """Return one patch of each image, as float32 of shape (n_images, *PATCH_SHAPE)."""
        patches = np.empty((len(images), *PATCH_SHAPE), np.float32)
        origins = self.patch_origins[patch_indices].tolist()
        for patch, planes, (row, column) in zip(patches, images, origins, strict=True):
            patch[:] = planes[:, row : row + PATCH_SIZE, column : column + PATCH_SIZE]
        return patches

    def iter_feature_maps(self, planes: Array) -> Iterator[Array]:
        """Each rule vector runs as its own branch, and a feature map is the maximum over the branches."""
        inputs = planes.astype(np.float32, copy=False)
        yield inputs
        branches = [inputs] * len(self.rules)
        for layer_rules in self.rules.swapaxes(0, 1):
            branches = [
                apply_layer(branch, rules, as_published=self.as_published)
                for branch, rules in zip(branches, layer_rules, strict=True)
            ]
            yield reduce(np.maximum, branches)

    def compute_last_maps(self, patches: Array) -> Array:
        """Return the last feature map of each patch, without keeping the earlier ones in memory."""
        return reduce(lambda _, feature_maps: feature_maps, self.iter_feature_maps(patches))

    def iter_last_maps(self, planes: Array) -> Iterator[Array]:
        """Yield the last feature maps of one image's patches, in batches."""
        return map(self.compute_last_maps, self._iter_patch_batches(planes))

    def compute_descriptor(self, planes: Array) -> Array:
        """Return each map's mean and standard deviation, and the last map's RMSE to each score matrix."""
        batch_sums = []
        for patches in self._iter_patch_batches(planes):
            moments = []
            for maps in self.iter_feature_maps(patches):
                moments += [maps.mean(axis=(2, 3)), maps.std(axis=(2, 3))]
            errors = [np.square(maps - matrix).mean(axis=(2, 3)) ** 0.5 for matrix in self.score_matrices]
            batch_sums.append(np.hstack(moments + errors).sum(axis=0, dtype=np.float64))
        return np.asarray(np.sum(batch_sums, axis=0) / len(self.patch_origins))

    def get_feature_names(self) -> list[str]:
        layers = range(self.rules.shape[1] + 1)
        prefixes = [f"layer{layer}_{moment}" for layer in layers for moment in ("mean", "deviation")]
        prefixes += [f"class{label}_error" for label in range(len(self.score_matrices))]
        return [f"{prefix}_{channel}" for prefix in prefixes for channel in CHANNEL_NAMES]

    def make_output_representation(self) -> Representation:
        return PatchRepresentation(self)

    def format_rules(self) -> list[str]:
        return [
            "rules " + " and ".join("/".join(map(str, channel_rules)) for channel_rules in layer_rules)
            for layer_rules in self.rules.swapaxes(0, 1)
        ]

    def describe(self) -> str:
        return (
            f"Automaton: {len(self.patch_origins)} patches of {PATCH_SIZE} x {PATCH_SIZE} per image, "
            f"with rules for {'/'.join(CHANNEL_NAMES)}."
        )

    def export_state(self) -> dict[str, Array]:
        return {
            _ORIGINS_KEY: self.patch_origins.astype(np.int64),
            _RULES_KEY: self.rules.astype(np.int64),
            _AS_PUBLISHED_KEY: np.array([self.as_published], np.int64),
            _SCORE_MATRICES_KEY: self.score_matrices,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Array], image_size: tuple[int, int], n_classes: int) -> Self:
        origins = validate_array(state, _ORIGINS_KEY, np.int64, (None, 2), 0, _get_max_origin(image_size))
        if not 1 <= len(origins) <= MAX_PATCHES:
            raise ValueError(f"{_ORIGINS_KEY} has {len(origins)} patches; expected 1 to {MAX_PATCHES:,}")
        rules = validate_array(state, _RULES_KEY, np.int64, (None, None, 3), 0, MAX_RULE)
        if not 1 <= len(rules) <= n_classes:
            raise ValueError(f"{_RULES_KEY} has {len(rules)} rule vectors; expected 1 to {n_classes}")
        validate_layer_count(_RULES_KEY, rules.shape[1])
        (as_published,) = validate_array(state, _AS_PUBLISHED_KEY, np.int64, (1,), 0, 1)
        matrices = validate_array(state, _SCORE_MATRICES_KEY, np.float64, (n_classes, *PATCH_SHAPE), 0, 256)
        return cls(origins, rules, bool(as_published), matrices.astype(np.float32))

    def _learn_rules(self, dataset: ImageDataset, n_layers: int, rng: np.random.Generator) -> Array:
        images, targets = dataset.load_all_images(), dataset.targets
        n_patches = len(images) * len(self.patch_origins)
        flat_indices = rng.choice(n_patches, min(n_patches, MAX_SEARCH_PATCHES), replace=False)
        image_indices, patch_indices = np.divmod(flat_indices, len(self.patch_origins))
        patches = self.extract_patches([images[index] for index in image_indices], patch_indices)
        labels, weights = targets.labels[image_indices], self.compute_image_weights(targets)[image_indices]
        return learn_rule_vectors(patches, labels, weights, n_layers, self.as_published)

    def _compute_score_matrices(self, dataset: ImageDataset) -> Array:
        targets, weights = dataset.targets, self.compute_image_weights(dataset.targets)
        sums = np.zeros((targets.n_classes, *PATCH_SHAPE))
        for planes, label, weight in zip(dataset.load_all_images(), targets.labels, weights, strict=True):
            for last_maps in self.iter_last_maps(planes):
                sums[label] += weight * last_maps.sum(axis=0)
        class_weights = np.bincount(targets.labels, weights, targets.n_classes) * len(self.patch_origins)
        means: Array = sums / np.where(class_weights > 0, class_weights, 1)[:, None, None, None]
        return means.astype(np.float32)

    def _iter_patch_batches(self, planes: Array) -> Iterator[Array]:
        patch_indices = np.arange(len(self.patch_origins))
        for start in range(0, len(patch_indices), PATCH_BATCH_SIZE):
            batch = patch_indices[start : start + PATCH_BATCH_SIZE]
            yield self.extract_patches([planes] * len(batch), batch)


def _get_max_origin(image_size: tuple[int, int]) -> Array:
    """Return the largest (row, column) at which a patch fits into an image of this (width, height)."""
    width, height = image_size
    return np.array([height - PATCH_SIZE, width - PATCH_SIZE])
