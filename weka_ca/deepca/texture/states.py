"""The learned rule: a soft assignment of each cell to one of a few states, by the nearest prototype.

The pooled features are each state's frequency and the mean residual of its cells, as in a Fisher vector.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from numba import njit
from scipy.cluster.vq import vq

from weka_ca.estimators.state import validate_array
from weka_ca.schema import Array

N_STATES = 16
# Added to the eigenvalues of the correlation matrix, so that whitening does not amplify noise.
_WHITENING_RIDGE = 0.1
_MIN_STANDARD_DEVIATION = 1e-3
_MAX_STORED_MAGNITUDE = 1e6
_KMEANS_ITERATIONS = 20


class CellStates(NamedTuple):
    """Prototypes in the space ``(cell - mean) @ whitening``. All arrays are float32."""

    mean: Array
    whitening: Array
    prototypes: Array
    """Of shape (N_STATES, n_channels)."""

    @classmethod
    def fit(cls, cells: Array, rng: np.random.Generator) -> Self:
        """Cluster at least ``N_STATES`` cells, of shape (n_cells, n_channels), by k-means."""
        mean = cells.mean(axis=0, dtype=np.float64)
        std = np.maximum(cells.std(axis=0, dtype=np.float64), _MIN_STANDARD_DEVIATION)
        z_scores = (cells - mean) / std
        eigenvalues, vectors = np.linalg.eigh(z_scores.T @ z_scores / len(cells))
        # Symmetric whitening keeps each axis close to one channel, after which its features are named.
        whitening = (vectors / np.sqrt(eigenvalues + _WHITENING_RIDGE)) @ vectors.T / std[:, None]
        prototypes = _fit_centroids((cells - mean) @ whitening, rng)
        return cls(*(np.ascontiguousarray(array, np.float32) for array in (mean, whitening, prototypes)))

    def export_state(self) -> dict[str, Array]:
        return self._asdict()

    @classmethod
    def from_state(cls, state: Mapping[str, Array], prefix: str, n_channels: int) -> Self:
        shapes = ((n_channels,), (n_channels, n_channels), (N_STATES, n_channels))
        limits = (-_MAX_STORED_MAGNITUDE, _MAX_STORED_MAGNITUDE)
        return cls(
            *(
                validate_array(state, f"{prefix}.{field}", np.float32, shape, *limits)
                for field, shape in zip(cls._fields, shapes, strict=True)
            )
        )


def _fit_centroids(points: Array, rng: np.random.Generator) -> Array:
    """Run Lloyd's algorithm. SciPy's ``kmeans2`` would warn of an empty cluster, which is harmless here."""
    centroids = points[rng.choice(len(points), N_STATES, replace=False)]
    for _ in range(_KMEANS_ITERATIONS):
        assignments, _ = vq(points, centroids)
        for index in np.unique(assignments):
            centroids[index] = points[assignments == index].mean(axis=0)
    return centroids


@njit(cache=True, nogil=True)
def get_state_offsets(means: Array) -> Array:
    """Return what to add to deviations from ``means`` to get the cells that the states classify.

    The first channel, density, stays relative to its mean, so that illumination does not change a state.
    """
    offsets = means.copy()
    offsets[0] = 0
    return offsets


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def pool_states(means: Array, deviations: Array, mean: Array, whitening: Array, prototypes: Array) -> Array:
    """Return each state's scaled mean residuals and then the square root of its frequency, flattened.

    ``means`` and ``deviations`` are the output of ``centre_channels``, and the others a ``CellStates``.
    """
    n_channels, n_cells = deviations.shape
    offsets = get_state_offsets(means) - mean
    directions = prototypes @ whitening.T
    weights = directions @ deviations
    biases = directions @ offsets - np.float32(0.5) * (prototypes * prototypes).sum(axis=1)
    frequencies = _apply_softmax(weights, biases) / np.float32(n_cells)
    sums = weights @ deviations.T
    for state in range(N_STATES):
        for channel in range(n_channels):
            sums[state, channel] = sums[state, channel] / n_cells + frequencies[state] * offsets[channel]
    sums = sums @ whitening
    features = np.empty((N_STATES, n_channels + 1), np.float32)
    for state in range(N_STATES):
        # The constant damps the residuals of a state that few cells have.
        frequency, scale = frequencies[state], 1 / np.sqrt(frequencies[state] + np.float32(0.01))
        for channel in range(n_channels):
            features[state, channel] = scale * (sums[state, channel] - frequency * prototypes[state, channel])
        features[state, n_channels] = np.sqrt(frequency)
    return features.ravel()


@njit(inline="always")
def _apply_softmax(scores: Array, biases: Array) -> Array:
    """Replace each column of ``scores + biases`` by weights that sum to 1. Return the sum of each row."""
    n_cells = scores.shape[1]
    maxima, totals = np.full(n_cells, -1e30, np.float32), np.zeros(n_cells, np.float32)
    for state in range(len(scores)):
        row, bias = scores[state], biases[state]
        for cell in range(n_cells):
            row[cell] += bias
            maxima[cell] = max(maxima[cell], row[cell])
    for row in scores:
        for cell in range(n_cells):
            # (1 + x / 16) ** 16 replaces exp(x), which does not vectorize. The floor avoids denormals.
            weight = max(np.float32(1) + np.float32(1 / 16) * (row[cell] - maxima[cell]), np.float32(0.25))
            for _ in range(4):
                weight *= weight
            row[cell] = weight
            totals[cell] += weight
    for cell in range(n_cells):
        totals[cell] = np.float32(1) / totals[cell]
    row_sums = np.empty(len(scores), np.float32)
    for state in range(len(scores)):
        row, row_sum = scores[state], np.float32(0)
        for cell in range(n_cells):
            row[cell] *= totals[cell]
            row_sum += row[cell]
        row_sums[state] = row_sum
    return row_sums
