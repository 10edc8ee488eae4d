"""The interface of the heads, and the base class of those that store an MLP."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

import numpy as np

from weka_ca.deepca.automata.base import ImageAutomaton
from weka_ca.deepca.dataset import ImageDataset
from weka_ca.deepca.heads.mlp import MLP
from weka_ca.deepca.hyperparameters import Hyperparameters
from weka_ca.deepca.representations import DescriptorRepresentation, Representation
from weka_ca.deepca.scaling import FeatureScaler
from weka_ca.schema import Array


class Head[Model](ABC):
    """A scaler and a model that classify the samples of one representation of an image."""

    name: ClassVar[str]
    """The value of the ``head`` parameter."""

    def __init__(self, automaton: ImageAutomaton, scaler: FeatureScaler, model: Model) -> None:
        self.automaton = automaton
        self.representation = self.make_representation(automaton)
        self.scaler = scaler
        self.model = model

    @staticmethod
    def make_representation(automaton: ImageAutomaton) -> Representation:
        """Return the representation that this type of head classifies."""
        return DescriptorRepresentation(automaton)

    @classmethod
    @abstractmethod
    def fit(
        cls,
        automaton: ImageAutomaton,
        dataset: ImageDataset,
        hyperparameters: Hyperparameters,
        rng: np.random.Generator,
    ) -> Self:
        """Fit the head to the output of a fitted automaton."""

    def predict_proba(self, planes: Array) -> Array:
        """Return the class probabilities of one preprocessed image: the mean over its samples."""
        total = sum(
            self._predict_scaled(self.scaler.transform(samples)).sum(axis=0)
            for samples in self.representation.iter_samples(planes)
        )
        return np.asarray(total / self.representation.samples_per_image)

    @abstractmethod
    def describe(self, class_names: Sequence[str]) -> str:
        """Describe the fitted head in plain text."""

    def export_state(self) -> dict[str, Array]:
        return self.scaler.export_state() | self._export_model()

    @classmethod
    def from_state(cls, state: Mapping[str, Array], automaton: ImageAutomaton, n_classes: int) -> Self:
        """Invert ``export_state``. Raise ValueError for invalid arrays."""
        n_features = cls.make_representation(automaton).n_features
        scaler = FeatureScaler.from_state(state, n_features)
        return cls(automaton, scaler, cls._restore_model(state, n_features, n_classes))

    @abstractmethod
    def _predict_scaled(self, samples: Array) -> Array:
        """Return class probabilities for scaled samples of shape (n_samples, n_features)."""

    @abstractmethod
    def _export_model(self) -> dict[str, Array]: ...

    @staticmethod
    @abstractmethod
    def _restore_model(state: Mapping[str, Array], n_features: int, n_classes: int) -> Model: ...


class MLPHead(Head[MLP]):
    """A head whose model is an MLP. Linear heads use one with a single layer."""

    def _predict_scaled(self, samples: Array) -> Array:
        return self.model.predict_proba(samples)

    def _export_model(self) -> dict[str, Array]:
        return self.model.export_state()

    @staticmethod
    def _restore_model(state: Mapping[str, Array], n_features: int, n_classes: int) -> MLP:
        return MLP.from_state(state, n_features, n_classes)
