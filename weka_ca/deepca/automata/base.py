"""The interface of DeepCA's feature extractors."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np

from weka_ca.deepca.dataset import ImageDataset
from weka_ca.deepca.hyperparameters import MAX_LAYERS, Hyperparameters
from weka_ca.deepca.representations import DescriptorRepresentation, Representation
from weka_ca.schema import Array


class ImageAutomaton(ABC):
    """A fitted stack of layers. ``planes`` is one preprocessed image, of shape (3, height, width)."""

    @classmethod
    @abstractmethod
    def fit(cls, dataset: ImageDataset, hyperparameters: Hyperparameters, rng: np.random.Generator) -> Self:
        """Learn the rules from ``dataset``."""

    @abstractmethod
    def iter_feature_maps(self, planes: Array) -> Iterator[Array]:
        """Yield the input as float32, and then the output of each layer."""

    @abstractmethod
    def compute_descriptor(self, planes: Array) -> Array:
        """Return the image's feature vector."""

    @abstractmethod
    def get_feature_names(self) -> list[str]:
        """Return the name of each descriptor feature. Users' models store them, so they must not change."""

    def make_output_representation(self) -> Representation:
        """Return the representation that the ``network`` and ``score`` heads classify."""
        # The size of the last feature map varies with the image, so it cannot be a head's input.
        return DescriptorRepresentation(self)

    @abstractmethod
    def format_rules(self) -> list[str]:
        """Return the rules of each layer as text."""

    @abstractmethod
    def describe(self) -> str:
        """Describe the architecture in one line."""

    @abstractmethod
    def export_state(self) -> dict[str, Array]:
        """Return the fitted state as numeric arrays."""

    @classmethod
    @abstractmethod
    def from_state(cls, state: Mapping[str, Array], image_size: tuple[int, int], n_classes: int) -> Self:
        """Invert ``export_state``. Raise ValueError for invalid arrays."""


def validate_layer_count(key: str, n_layers: int) -> None:
    """Raise ValueError if the stored array ``key`` has more layers than a fit can produce."""
    if n_layers > MAX_LAYERS:
        raise ValueError(f"{key} has {n_layers} layers; expected at most {MAX_LAYERS}")
