"""A multilayer perceptron with ReLU activations and a softmax output. With one layer it is a linear model."""

from collections.abc import Mapping, Sequence
from itertools import count, pairwise, takewhile
from typing import NamedTuple, Self

import numpy as np

from weka_ca.deepca.scaling import MAX_MAGNITUDE
from weka_ca.estimators.state import validate_array
from weka_ca.schema import Array

_WEIGHTS_KEY = "head.weights{}"
_BIASES_KEY = "head.biases{}"


class MLP(NamedTuple):
    """The first layer has by far the most weights, so the optimisers multiply by them separately.

    ``projections`` is that product, ``inputs @ weights[0]``.
    """

    weights: list[Array]
    """For each layer, float32 of shape (n_inputs, n_outputs)."""
    biases: list[Array]

    @classmethod
    def from_layer_sizes(cls, layer_sizes: Sequence[int], rng: np.random.Generator) -> Self:
        """Initialize with Glorot uniform weights. ``layer_sizes`` includes the input and the output layer."""
        shapes = list(pairwise(layer_sizes))
        weights = [
            (rng.uniform(-1, 1, shape) * (6 / sum(shape)) ** 0.5).astype(np.float32) for shape in shapes
        ]
        return cls(weights, [np.zeros(n_outputs, np.float32) for _, n_outputs in shapes])

    @classmethod
    def from_coefficients(cls, coefficients: Array, intercepts: Array) -> Self:
        """Build a linear model from ``coefficients`` of shape (n_features, n_classes)."""
        return cls([np.ascontiguousarray(coefficients, np.float32)], [intercepts.astype(np.float32)])

    @property
    def layer_sizes(self) -> list[int]:
        return [len(self.weights[0]), *map(len, self.biases)]

    @property
    def parameters(self) -> list[Array]:
        """All weights and then all biases."""
        return self.weights + self.biases

    def mask_classes(self, class_indices: Array) -> None:
        """Set the output biases so that these classes get probability 0."""
        self.biases[-1][class_indices] = -MAX_MAGNITUDE

    def predict_proba(self, inputs: Array) -> Array:
        """Return float64 class probabilities for float32 inputs of shape (n_samples, n_features)."""
        projections = (inputs @ self.weights[0]).astype(np.float64)
        return _compute_softmax(self._compute_activations(projections)[-1])

    def compute_gradients(
        self, projections: Array, labels: Array, sample_weights: Array
    ) -> tuple[Array, list[Array]]:
        """Return the weighted cross-entropy's gradients for ``projections`` and for ``parameters[1:]``."""
        *hidden_activations, logits = self._compute_activations(projections)
        deltas = _compute_softmax(logits)
        deltas[np.arange(len(labels)), labels] -= 1
        deltas *= sample_weights[:, None]
        weight_gradients, bias_gradients = [], [deltas.sum(axis=0)]
        for activations, weights in zip(hidden_activations[::-1], self.weights[:0:-1], strict=True):
            weight_gradients.append(np.dot(activations.T, deltas))
            deltas = deltas @ weights.T * (activations > 0)
            bias_gradients.append(deltas.sum(axis=0))
        return deltas, weight_gradients[::-1] + bias_gradients[::-1]

    def export_state(self) -> dict[str, Array]:
        state = {_WEIGHTS_KEY.format(layer): weights for layer, weights in enumerate(self.weights)}
        return state | {_BIASES_KEY.format(layer): biases for layer, biases in enumerate(self.biases)}

    @classmethod
    def from_state(
        cls, state: Mapping[str, Array], n_features: int, n_classes: int, prefix: str = ""
    ) -> Self:
        def read_parameter(key: str, shape: tuple[int | None, ...]) -> Array:
            array = validate_array(state, prefix + key, np.float64, shape, -MAX_MAGNITUDE, MAX_MAGNITUDE)
            return array.astype(np.float32)

        weights, biases, n_units = [], [], n_features
        for layer in takewhile(lambda layer: prefix + _WEIGHTS_KEY.format(layer) in state, count()):
            weights.append(read_parameter(_WEIGHTS_KEY.format(layer), (n_units, None)))
            n_units = weights[-1].shape[1]
            biases.append(read_parameter(_BIASES_KEY.format(layer), (n_units,)))
        if not weights:
            raise ValueError(f"{prefix}{_WEIGHTS_KEY.format(0)} is missing")
        if n_units != n_classes:
            raise ValueError(f"the head has {n_units} outputs, but the model has {n_classes} classes")
        return cls(weights, biases)

    def validate_linearity(self) -> Self:
        """Raise ValueError if a stored model that must be linear has hidden layers."""
        if len(self.weights) > 1:
            raise ValueError(f"a linear head has {len(self.weights)} layers; expected 1")
        return self

    def _compute_activations(self, projections: Array) -> list[Array]:
        """Return the output of each hidden layer, and then the logits."""
        activations = [projections + self.biases[0]]
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            np.maximum(activations[-1], 0, out=activations[-1])
            activations.append(activations[-1] @ weights + biases)
        return activations


def _compute_softmax(logits: Array) -> Array:
    exponentials = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(exponentials / exponentials.sum(axis=1, keepdims=True))
