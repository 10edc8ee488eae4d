"""The training set as kernels read it: shuffled, binned, and padded to a multiple of ``WIDTH`` rows."""

from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.simd import WIDTH, pad_length
from weka_ca.schema import Array

# ``uniform_samples`` is this much longer than the padded rows, so a slice of one per row has many offsets.
_UNIFORM_SAMPLE_MARGIN = 4096


class TrainingData(NamedTuple):
    """Shared by all boosters, and read-only while they iterate. ``n_rows`` includes the padding."""

    binned: Array
    """Uint8, shape (n_features, n_rows): the base features, then each booster's derived features."""
    last_bins: Array
    """Shape (n_features,): each feature's highest bin index."""
    targets: Array
    """Shape (n_rows,): what the loss is evaluated against."""
    labels: Array
    """Uint16, shape (n_rows,): the discretized targets, which for a classifier equal the targets."""
    weights: Array
    """Float32, shape (n_rows,): mean 1 / design effect over the real rows, and 0 for padding."""
    uniform_samples: Array
    """Float32 in [0, 1). A slice at a random offset supplies many random numbers for one draw."""
    monotonic_signs: Array
    """Int8, shape (n_features,): 1 if a single output may only rise with the bin, -1 if only fall, or 0."""


class ValidationSet(NamedTuple):
    """A contiguous range of ``TrainingData`` rows, widened to multiples of ``WIDTH`` at both ends."""

    first_row: int
    targets: Array
    weights: Array
    """0 for the rows that the widening added."""


def build_training_data(
    binned: Array,
    last_bins: Array,
    targets: Array,
    labels: Array,
    weights: Array,
    rng: np.random.Generator,
    monotonic_signs: Array | None = None,
) -> TrainingData:
    """Pad ``targets``, ``labels`` and ``weights`` to the row count of ``binned``, which is already padded.

    ``monotonic_signs`` covers the leading features. The others are unconstrained.
    """
    n_padded_rows = binned.shape[1]
    signs = np.zeros(len(last_bins), np.int8)
    if monotonic_signs is not None:
        signs[: len(monotonic_signs)] = monotonic_signs

    def pad_rows(values: Array) -> Array:
        return np.concatenate([values, np.zeros(n_padded_rows - len(values), values.dtype)])

    return TrainingData(
        binned,
        last_bins,
        pad_rows(targets),
        pad_rows(labels),
        pad_rows(weights.astype(np.float32)),
        rng.random(n_padded_rows + _UNIFORM_SAMPLE_MARGIN, np.float32),
        signs,
    )


def hold_out_rows(data: TrainingData, start: int, stop: int) -> tuple[Array, ValidationSet]:
    """Return the training weights, which are 0 from ``start`` to ``stop``, and those rows' validation set."""
    training_weights = data.weights.copy()
    training_weights[start:stop] = 0
    rows = slice(start // WIDTH * WIDTH, pad_length(stop))
    validation_weights = data.weights[rows] - training_weights[rows]
    return training_weights, ValidationSet(rows.start, data.targets[rows], validation_weights)
