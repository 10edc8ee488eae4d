"""The compact form of the default automaton's features, for classifiers that cannot use thousands."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from weka_ca.deepca.scaling import MAX_MAGNITUDE, FeatureScaler
from weka_ca.deepca.texture.blocks import FeatureBlock, FeatureKind, fit_block_scaler, get_kind_mask
from weka_ca.deepca.texture.colour import LEVEL_FEATURE_NAMES
from weka_ca.estimators.state import nest_state, validate_array
from weka_ca.schema import Array

N_COMPONENTS = 64
# The second and the fourth level of the colour features. Adjacent levels are nearly redundant.
COLOUR_INDICES = np.arange(4 * len(LEVEL_FEATURE_NAMES)).reshape(4, -1)[1::2].ravel()
PROJECTION_KEY = "projection.components"

_SCALER_PREFIX = "projection"
# Relative to the largest eigenvalue. Smaller ones are rounding errors, because there are too few images.
_MIN_EIGENVALUE = 1e-6


class Projection(NamedTuple):
    """Keeps some colour features, and the principal components of the texture and stain features."""

    scaler: FeatureScaler
    components: Array
    """Float32 of shape (N_COMPONENTS, n_features). Rows beyond the rank of the training images are 0."""

    @classmethod
    def fit(cls, features: Array, blocks: Sequence[FeatureBlock]) -> Self:
        scaler = fit_block_scaler(features, np.ones(len(features)), blocks)
        is_projected = get_kind_mask(blocks, FeatureKind.TEXTURE, FeatureKind.STAIN)
        rows = (scaler.transform(features) * is_projected).astype(np.float64)
        eigenvalues, vectors = np.linalg.eigh(rows @ rows.T)
        order = np.flatnonzero(eigenvalues > _MIN_EIGENVALUE * eigenvalues[-1])[::-1][:N_COMPONENTS]
        components = np.zeros((N_COMPONENTS, features.shape[1]), np.float32)
        components[: len(order)] = (vectors[:, order] / np.sqrt(eigenvalues[order])).T @ rows
        return cls(scaler, components)

    def transform(self, features: Array) -> Array:
        """Reduce the features of one image."""
        return np.concatenate(
            [features[COLOUR_INDICES], self.components @ self.scaler.transform(features[None])[0]]
        )

    @staticmethod
    def get_output_names(feature_names: Sequence[str]) -> list[str]:
        component_names = [f"texture_component{number}" for number in range(1, N_COMPONENTS + 1)]
        return [feature_names[index] for index in COLOUR_INDICES.tolist()] + component_names

    def export_state(self) -> dict[str, Array]:
        return nest_state(_SCALER_PREFIX, self.scaler.export_state()) | {PROJECTION_KEY: self.components}

    @classmethod
    def from_state(cls, state: Mapping[str, Array], n_features: int) -> Self:
        shape = (N_COMPONENTS, n_features)
        components = validate_array(state, PROJECTION_KEY, np.float32, shape, -MAX_MAGNITUDE, MAX_MAGNITUDE)
        return cls(FeatureScaler.from_state(state, n_features, f"{_SCALER_PREFIX}."), components)
