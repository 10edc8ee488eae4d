"""The network component: one small neural network per fold, stopped together, and stored as lattices.

A hidden unit's input is a projection of base features, and its output is a function of that projection's bin.
So each unit becomes one derived feature and one univariate lattice, and prediction needs nothing new.
"""

from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.binning import MAX_BINS
from weka_ca.heatboost.component import Component, FittedComponent, build_univariate_component, sum_components
from weka_ca.heatboost.derived_features import DerivedFeatures
from weka_ca.heatboost.early_stopping import LOGIT_SCALES, LOSS, compute_validation_losses
from weka_ca.heatboost.loss import allocate_gradient_buffers
from weka_ca.heatboost.network import (
    BLOCK_LENGTH,
    INPUT_STEP,
    Batch,
    Examples,
    Network,
    multiply_matrices,
    predict_rows,
    run_steps,
)
from weka_ca.heatboost.network_inputs import NetworkInputs
from weka_ca.heatboost.presets import NetworkSettings
from weka_ca.heatboost.simd import allocate_aligned_zeros
from weka_ca.heatboost.threads import ThreadPool
from weka_ca.heatboost.training_set import TrainingSet
from weka_ca.schema import Array

_MAX_INPUTS = 255
_MAX_OUTPUTS = 32
# A unit's bins cover its input on this many rows, with a margin.
_MAX_RANGE_ROWS = 2048
_FIRST_CHECKPOINT, _CHECKPOINT_RATIO = 24, 1.5
# Training stops after two checkpoints without improvement, or one that is this many nats worse.
_MAX_LOSS_INCREASE = 4.0
_SCALE_PENALTY = 4 * np.log(LOGIT_SCALES) ** 2


class _Checkpoint(NamedTuple):
    losses: Array
    """The validation loss at each logit scale."""
    predictions: Array
    parameters: Array


def fit_networks(
    training_set: TrainingSet, settings: NetworkSettings, rng: np.random.Generator, thread_pool: ThreadPool
) -> FittedComponent | None:
    """Returns None if there are too many outputs, or monotonic constraints leave a fold no input."""
    folds, n_base_features = training_set.folds, len(training_set.mapper.columns)
    if training_set.loss.n_outputs > _MAX_OUTPUTS:
        return None
    inputs = NetworkInputs(
        training_set, min(settings.max_input_values // len(training_set.data.targets), _MAX_INPUTS)
    )
    if not all(map(len, inputs.fold_features)):
        return None
    seeds = rng.integers(2**63, size=len(folds))
    trainers = thread_pool.map_items(
        lambda fold: _NetworkTrainer(training_set, inputs, fold, settings, seeds[fold]), range(len(folds))
    )

    def run_to_checkpoint(stop: int) -> tuple[Array, list[_Checkpoint]]:
        checkpoints = thread_pool.map_items(lambda trainer: trainer.run_to_checkpoint(stop), trainers)
        return np.sum([checkpoint.losses for checkpoint in checkpoints], axis=0) + _SCALE_PENALTY, checkpoints

    n_steps, n_failures = _FIRST_CHECKPOINT, 0
    best_losses, best_checkpoints = run_to_checkpoint(n_steps)
    while n_steps < trainers[0].max_steps and n_failures < 2:
        n_steps = min(int(n_steps * _CHECKPOINT_RATIO), trainers[0].max_steps)
        losses, checkpoints = run_to_checkpoint(n_steps)
        if (increase := losses.min() - best_losses.min()) < 0:
            best_losses, best_checkpoints, n_failures = losses, checkpoints, 0
        else:
            n_failures += 2 if increase > _MAX_LOSS_INCREASE else 1
    scale = float(LOGIT_SCALES[best_losses.argmin()])
    _, predictions, parameters = zip(*best_checkpoints, strict=True)
    parts = list(map(_NetworkTrainer.convert_network, trainers, parameters, strict=True))
    return FittedComponent(
        sum_components(parts, [scale / len(parts)] * len(parts), n_base_features),
        (np.concatenate(predictions, axis=1) - training_set.baseline[:, np.newaxis]) * scale,
    )


class _NetworkTrainer:
    """One fold's network."""

    def __init__(
        self,
        training_set: TrainingSet,
        inputs: NetworkInputs,
        fold_index: int,
        settings: NetworkSettings,
        seed: int,
    ) -> None:
        rng, n_outputs, n_units = np.random.default_rng(seed), training_set.loss.n_outputs, settings.n_units
        self._training_set, self._settings = training_set, settings
        self._rng_state, self._n_steps = rng.bit_generator.random_raw(1), 0
        fold, features = training_set.folds[fold_index], inputs.fold_features[fold_index]
        self._inputs, self._features = inputs, features
        rows = rng.permutation(np.flatnonzero(fold.row_weights))
        batch_size = 32 if len(rows) < 2000 else 64 if len(rows) < 8000 else 128
        self.max_steps = min(settings.max_epochs * max(len(rows), 400) // batch_size, settings.max_steps)
        # Repeating the first rows at the end gives every row the same probability of being in a batch.
        rows = np.resize(rows, len(rows) + batch_size - 1)
        self._examples = Examples(
            inputs.gather_inputs(features, rows), training_set.data.targets[rows], fold.row_weights[rows]
        )
        first_row, targets, _ = fold.validation
        self._validation = fold.validation._replace(first_row=0)
        self._validation_inputs = inputs.gather_inputs(features, first_row + np.arange(len(targets)))

        n_features, n_inputs = len(self._features), self._examples.inputs.shape[1]
        self._network = Network(*allocate_aligned_zeros(5, n_inputs + n_outputs, n_units))
        deviation = 0.5 / np.sqrt((inputs.scales[features] ** 2).sum())
        self._network.parameters[:n_features] = rng.standard_normal((n_features, n_units)) * deviation
        self._network.parameters[n_inputs - 1] = rng.standard_normal(n_units) * 0.3
        self._batch = Batch(
            allocate_aligned_zeros(batch_size, n_inputs),
            allocate_aligned_zeros(batch_size, n_units),
            allocate_aligned_zeros(n_outputs, batch_size),
            allocate_gradient_buffers(n_outputs, batch_size),
        )

    def run_to_checkpoint(self, stop: int) -> _Checkpoint:
        network, batch, loss, baseline = (
            self._network,
            self._batch,
            self._training_set.loss,
            self._training_set.baseline,
        )
        learning_rate, start, self._n_steps = self._settings.learning_rate, self._n_steps, stop
        run_steps(network, self._examples, loss, baseline, batch, learning_rate, self._rng_state, start, stop)
        predictions = np.empty((len(baseline), len(self._validation_inputs)), np.float32)
        predict_rows(network.averages, self._validation_inputs, baseline, batch, predictions)
        losses = np.empty((2, len(LOGIT_SCALES)))
        compute_validation_losses(loss, self._validation, predictions, baseline, losses)
        return _Checkpoint(losses[LOSS], predictions, network.averages.copy())

    def convert_network(self, parameters: Array) -> Component:
        """Return the lattices that approximate the network with these ``parameters``."""
        inputs, n_features, n_units = self._examples.inputs, len(self._features), parameters.shape[1]
        input_weights, biases = parameters[:n_features], parameters[inputs.shape[1] - 1]
        n_rows = min(len(inputs) // BLOCK_LENGTH * BLOCK_LENGTH, _MAX_RANGE_ROWS)
        projections = np.empty((n_rows, n_units), np.float32)
        multiply_matrices(inputs[:n_rows, :n_features] * np.float32(INPUT_STEP), input_weights, projections)
        bin_widths = (1.4 * np.abs(projections).max(axis=0) + 1e-3) / (MAX_BINS // 2)
        coefficients = (self._inputs.convert_weights(self._features, input_weights) / bin_widths).T
        derived = DerivedFeatures(
            self._features,
            np.zeros(n_units, np.uint8),
            np.full(n_units, n_features, np.int32),
            np.tile(np.arange(n_features, dtype=np.int32), (n_units, 1)),
            coefficients,
            np.zeros_like(coefficients),
        )
        midpoints = np.arange(MAX_BINS, dtype=np.float32) - (MAX_BINS - 1) / 2
        activations = np.maximum(midpoints * bin_widths[:, np.newaxis] + biases[:, np.newaxis], 0)
        values = activations[:, :, np.newaxis] * parameters[inputs.shape[1] :].T[:, np.newaxis]
        features = len(self._training_set.mapper.columns) + np.arange(n_units)
        offsets = np.arange(n_units + 1) * MAX_BINS
        return build_univariate_component(features, offsets, values.reshape(offsets[-1], -1), derived)
