"""The automaton of the ``pyramid`` preset, in which each layer halves the width and the height."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from weka_ca.deepca.automata.base import ImageAutomaton, validate_layer_count
from weka_ca.deepca.dataset import ImageDataset
from weka_ca.deepca.descriptors import FEATURE_NAMES, compute_map_descriptors
from weka_ca.deepca.fisher_score import compute_fisher_scores
from weka_ca.deepca.hyperparameters import Hyperparameters
from weka_ca.deepca.image_io import map_images
from weka_ca.deepca.layers import IDENTITY_RULE, MAX_RULE, apply_layer
from weka_ca.estimators.state import validate_array
from weka_ca.schema import Array

# The 16 point-symmetric rules that include the centre cell. They smooth along some directions without
# translating the image. Opposite neighbours are four bits apart.
SYMMETRIC_RULES = tuple(IDENTITY_RULE | pair_mask << 1 | pair_mask << 5 for pair_mask in range(16))
# Bounds the time and the memory of the rule search.
MAX_SEARCH_IMAGES = 256

_RULES_KEY = "pyramid.rules"


@dataclass(frozen=True, eq=False)
class PyramidAutomaton(ImageAutomaton):
    """Its descriptor concatenates the descriptors of the input and of every layer's feature map."""

    rules: Array
    """One rule for each layer. All channels use it, so they stay spatially aligned."""

    @classmethod
    def fit(cls, dataset: ImageDataset, hyperparameters: Hyperparameters, rng: np.random.Generator) -> Self:
        if hyperparameters.fixed_rule is not None or not hyperparameters.layers:
            return cls(np.full(hyperparameters.layers, hyperparameters.fixed_rule or 0))
        return cls(_learn_rules(dataset, hyperparameters.layers, rng))

    def iter_feature_maps(self, planes: Array) -> Iterator[Array]:
        feature_map = planes.astype(np.float32)
        yield feature_map
        for rule in self.rules:
            feature_map = _apply_strided_layer(feature_map, rule)
            yield feature_map

    def compute_descriptor(self, planes: Array) -> Array:
        return np.concatenate(list(map(compute_map_descriptors, self.iter_feature_maps(planes))))

    def get_feature_names(self) -> list[str]:
        return [f"layer{layer}_{name}" for layer in range(len(self.rules) + 1) for name in FEATURE_NAMES]

    def format_rules(self) -> list[str]:
        return [f"rule {rule}" for rule in self.rules]

    def describe(self) -> str:
        return (
            "Automaton: a pyramid over the whole image, with pooling at stride 2 "
            f"and {len(FEATURE_NAMES)} features per feature map."
        )

    def export_state(self) -> dict[str, Array]:
        return {_RULES_KEY: self.rules.astype(np.int64)}

    @classmethod
    def from_state(cls, state: Mapping[str, Array], image_size: tuple[int, int], n_classes: int) -> Self:
        rules = validate_array(state, _RULES_KEY, np.int64, (None,), 0, MAX_RULE)
        validate_layer_count(_RULES_KEY, len(rules))
        return cls(rules)


def _learn_rules(dataset: ImageDataset, n_layers: int, rng: np.random.Generator) -> Array:
    """Greedily give each layer the symmetric rule whose descriptor has the highest mean Fisher score."""
    indices = dataset.targets.sample_indices(MAX_SEARCH_IMAGES, rng)
    feature_maps, targets = dataset.load_images(indices), dataset.targets.select_images(indices)
    rules: list[int] = []
    for _ in range(n_layers):
        if rules:
            apply_last_layer = partial(_apply_strided_layer, rules=rules[-1])
            feature_maps = map_images(apply_last_layer, feature_maps, dataset.n_threads)
        descriptors = np.array(map_images(_compute_candidate_descriptors, feature_maps, dataset.n_threads))
        scores = compute_fisher_scores(descriptors.reshape(len(indices), -1), targets)
        rules.append(SYMMETRIC_RULES[scores.reshape(len(SYMMETRIC_RULES), -1).mean(axis=1).argmax()])
    return np.array(rules)


def _compute_candidate_descriptors(planes: Array) -> Array:
    """Return the descriptor of the next feature map under each symmetric rule."""
    rules_by_channel = np.outer(SYMMETRIC_RULES, np.ones(len(planes), int))
    return compute_map_descriptors(_apply_strided_layer(planes, rules_by_channel))


def _apply_strided_layer(planes: Array, rules: Array | int) -> Array:
    return apply_layer(planes, rules, stride=2)
