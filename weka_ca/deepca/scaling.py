"""Centring, clipping and scaling of a head's input features."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from weka_ca.deepca.fisher_score import compute_fisher_scores
from weka_ca.deepca.targets import Targets
from weka_ca.estimators.state import validate_array
from weka_ca.schema import Array

# An unseen stain can make one feature an outlier. Clipping its z-score bounds its effect.
MAX_Z_SCORE = 4.0
# Stored scales and weights up to this magnitude cannot overflow in the deepest network.
MAX_MAGNITUDE = 1e9
_MIN_STANDARD_DEVIATION = 1e-4
# The stored key and the lower bound of each field of FeatureScaler, in order.
_STATE_LOWER_BOUNDS = {"scaling.centre": -MAX_MAGNITUDE, "scaling.reach": 0, "scaling.gain": 0}


class FeatureScaler(NamedTuple):
    """Computes ``clip(x - mean, -clip_limit, clip_limit) * scale``. Each field is a float32 vector."""

    mean: Array
    clip_limit: Array
    scale: Array

    @classmethod
    def from_values(cls, mean: Array, clip_limit: Array | float, scale: Array | float) -> Self:
        """Broadcast the values to one shape, and convert them to float32."""
        return cls(*(array.astype(np.float32) for array in np.broadcast_arrays(mean, clip_limit, scale)))

    @classmethod
    def from_fisher_scores(cls, features: Array, targets: Targets) -> Self:
        """Scale each feature to a variance proportional to its Fisher score. The mean variance is 1."""
        weights, scores = targets.compute_balanced_weights(), compute_fisher_scores(features, targets)
        mean = np.average(features, axis=0, weights=weights)
        std = np.average((features - mean) ** 2, axis=0, weights=weights) ** 0.5
        target_std = np.sqrt(scores / scores.mean())
        return cls.from_values(mean, MAX_Z_SCORE * std, target_std / np.maximum(std, _MIN_STANDARD_DEVIATION))

    def transform(self, samples: Array) -> Array:
        """Flatten and scale samples of shape (n_samples, ...) to float32 of shape (n_samples, n_features)."""
        scaled = np.subtract(samples.reshape(len(samples), -1), self.mean, dtype=np.float32)
        np.minimum(scaled, self.clip_limit, out=scaled)
        np.maximum(scaled, -self.clip_limit, out=scaled)
        scaled *= self.scale
        return np.asarray(scaled)

    def export_state(self) -> dict[str, Array]:
        return dict(zip(_STATE_LOWER_BOUNDS, self, strict=True))

    @classmethod
    def from_state(cls, state: Mapping[str, Array], n_features: int, prefix: str = "") -> Self:
        arrays = (
            validate_array(state, prefix + key, np.float64, (n_features,), lower_bound, MAX_MAGNITUDE)
            for key, lower_bound in _STATE_LOWER_BOUNDS.items()
        )
        return cls.from_values(*arrays)
