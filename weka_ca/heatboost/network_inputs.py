"""The inputs of the networks: scaled z-scores of base features, with the numeric attributes decorrelated.

Every input is linear in the z-scores, so a hidden unit's weights convert to the coefficients of a projection.
"""

import numpy as np

from weka_ca.heatboost.binning import BinMapper, FeatureKind
from weka_ca.heatboost.jit import compile_kernel
from weka_ca.heatboost.network import BLOCK_LENGTH, INPUT_STEP, multiply_matrices
from weka_ca.heatboost.simd import pad_length
from weka_ca.heatboost.training_set import Fold, TrainingSet
from weka_ca.schema import Array

_MAX_WHITENED_FEATURES = 100
# Added to the eigenvalues, so that no direction is amplified more than sevenfold.
_WHITENING_RIDGE = 0.02
# The prior weight of a numeric feature's z-score, which its embeddings largely replace.
_EMBEDDED_FEATURE_WEIGHT = 0.3
_GATHER_BLOCK_ROWS = 128


class NetworkInputs:
    """``fold_features[i]`` lists the base features that fold i reads. The whitened ones come first.

    A short training finds only directions of high variance, and whitening adds the contrasts between
    correlated attributes to those.
    """

    def __init__(self, training_set: TrainingSet, max_inputs: int) -> None:
        self._mapper, self._binned = training_set.mapper, training_set.data.binned
        weights = _compute_input_weights(training_set)
        self.scales = np.sqrt(weights)
        selections = [
            _select_features(training_set, fold, weights, max_inputs) for fold in training_set.folds
        ]
        is_whitened = np.bincount(np.concatenate(selections), minlength=len(weights)) == len(selections)
        is_whitened &= training_set.feature_kinds == FeatureKind.QUANTILES
        is_whitened &= is_whitened.sum() <= _MAX_WHITENED_FEATURES
        whitened = np.flatnonzero(is_whitened)
        self.fold_features = [
            np.append(whitened, features[~is_whitened[features]]) for features in selections
        ]
        self._transform, self._whitened_values = self._whiten_features(
            whitened, training_set.folds[0].subsample
        )

    def _whiten_features(self, features: Array, rows: Array) -> tuple[Array, Array]:
        """Return the matrix that whitens and scales ``features`` on ``rows``, and all rows' int8 inputs."""
        n_features, n_columns = len(features), pad_length(len(features))
        z_scores = np.zeros((self._binned.shape[1], n_columns), np.float32)
        bins = self._binned[features].T + self._mapper.bin_offsets[features]
        z_scores[:, :n_features] = self._mapper.bin_z_scores[bins]
        sample, transform = z_scores[rows], np.empty((n_columns, n_columns), np.float32)
        multiply_matrices(sample.T, sample, transform)
        block = transform[:n_features, :n_features]
        eigenvalues, vectors = np.linalg.eigh(block.astype(np.float64) / len(rows))
        factors = (np.maximum(eigenvalues, 0) + _WHITENING_RIDGE) ** -0.5
        block[:] = np.einsum("ik,jk->ij", vectors * factors, vectors) * self.scales[features]
        values = np.empty_like(z_scores)
        multiply_matrices(z_scores, transform / np.float32(INPUT_STEP), values)
        return block, np.rint(values[:, :n_features]).clip(-127, 127).astype(np.int8)

    def gather_inputs(self, features: Array, rows: Array) -> Array:
        """Return ``Examples.inputs`` for one of ``fold_features``."""
        n_whitened = len(self._transform)
        inputs = np.zeros((len(rows), (len(features) // BLOCK_LENGTH + 1) * BLOCK_LENGTH), np.int8)
        inputs[:, :n_whitened], inputs[:, -1] = (
            self._whitened_values.take(rows, axis=0),
            round(1 / INPUT_STEP),
        )
        factors = self.scales / np.float32(INPUT_STEP)
        _quantize_z_scores(self._mapper, self._binned, features, n_whitened, factors, rows, inputs)
        return inputs

    def convert_weights(self, features: Array, input_weights: Array) -> Array:
        """Return the weights on the z-scores of ``features`` that equal ``input_weights`` on the inputs."""
        n_whitened, weights = len(self._transform), input_weights * self.scales[features, np.newaxis]
        weights[:n_whitened] = np.einsum("ij,ju->iu", self._transform, input_weights[:n_whitened])
        return np.asarray(weights)


def _compute_input_weights(training_set: TrainingSet) -> Array:
    """Return the square of the factor on each base feature's z-score. It is 0 for one that is no input."""
    columns, kinds = training_set.mapper.columns, training_set.feature_kinds
    weights, is_embedding = np.minimum(training_set.prior_weights, 1), kinds == FeatureKind.EMBEDDING
    weights[(kinds == FeatureKind.QUANTILES) & np.isin(columns, columns[is_embedding])] = (
        _EMBEDDED_FEATURE_WEIGHT
    )
    weights[training_set.data.monotonic_signs[: len(columns)] != 0] = 0
    return np.asarray(weights, np.float32)


def _select_features(training_set: TrainingSet, fold: Fold, input_weights: Array, max_inputs: int) -> Array:
    """Return the base features that a fold's network reads."""
    is_embedding, columns = training_set.feature_kinds == FeatureKind.EMBEDDING, training_set.mapper.columns
    features = np.flatnonzero(input_weights * (is_embedding | (fold.sampling_weights > 0)))
    if len(features) <= max_inputs:
        return features
    # On a wide table, the sampling weights favour the attributes that are associated with the label.
    column_weights = np.zeros(columns.max() + 1)
    np.maximum.at(column_weights, columns, fold.sampling_weights / training_set.prior_weights)
    ranking = np.argsort(-(input_weights * column_weights[columns])[features], kind="stable")
    return np.sort(features[ranking[:max_inputs]])


@compile_kernel
def _quantize_z_scores(
    mapper: BinMapper,
    binned: Array,
    features: Array,
    first_index: int,
    factors: Array,
    rows: Array,
    inputs: Array,
) -> None:
    for start in range(0, len(rows), _GATHER_BLOCK_ROWS):
        block_rows, block_inputs = rows[start : start + _GATHER_BLOCK_ROWS], inputs[start:]
        for index in range(first_index, len(features)):
            feature = features[index]
            z_scores, bins = mapper.bin_z_scores[mapper.bin_offsets[feature] :], binned[feature]
            for row in range(len(block_rows)):
                z_score = z_scores[bins[np.uint64(block_rows[row])]]
                block_inputs[row, index] = np.rint(z_score * factors[feature])
