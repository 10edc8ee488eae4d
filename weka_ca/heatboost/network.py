"""Training a neural network with one hidden layer of rectified linear units, by AdamW on minibatches."""

from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.jit import compile_helper, compile_inline, compile_kernel
from weka_ca.heatboost.loss import GradientBuffers, Loss
from weka_ca.heatboost.rng import draw_index
from weka_ca.heatboost.simd import (
    WIDTH,
    broadcast,
    compute_maximum,
    compute_sqrt,
    load_vector,
    mask_if_greater,
    reduce_sum,
    store_vector,
)
from weka_ca.schema import Array

BLOCK_LENGTH = 4
"""The input count and the batch size are multiples of this."""
INPUT_STEP = 1 / 31
"""Inputs are stored as int8 multiples of this, which covers the range of a z-score."""
WEIGHT_DECAY = 0.3
FIRST_MOMENT_DECAY, SECOND_MOMENT_DECAY = 0.9, 0.99


class Examples(NamedTuple):
    inputs: Array
    """Int8, shape (n_rows, n_inputs). The last input is 1, so its weights are the biases."""
    targets: Array
    weights: Array


class Network(NamedTuple):
    """Float32 arrays of shape (n_inputs + n_outputs, n_units): the input weights, then the output weights."""

    parameters: Array
    averages: Array
    """A running mean of ``parameters`` that favours recent steps. It is the fitted model."""
    gradients: Array
    first_moments: Array
    second_moments: Array


class Batch(NamedTuple):
    """Float32 scratch space. ``batch_size`` is a multiple of ``WIDTH``."""

    inputs: Array
    """Shape (batch_size, n_inputs)."""
    activations: Array
    """Shape (batch_size, n_units): the units' values before rectification."""
    raw_predictions: Array
    """Shape (n_outputs, batch_size)."""
    gradient_buffers: GradientBuffers


@compile_kernel
def run_steps(
    network: Network,
    examples: Examples,
    loss: Loss,
    baseline: Array,
    batch: Batch,
    learning_rate: float,
    rng_state: Array,
    start: int,
    stop: int,
) -> None:
    """Take steps ``start`` to ``stop``, each on a random range of ``examples``."""
    (batch_size, n_inputs), buffers = batch.inputs.shape, batch.gradient_buffers
    for step in range(start + 1, stop + 1):
        first = draw_index(rng_state, len(examples.inputs) - batch_size + 1)
        last = first + batch_size
        _propagate_forward(network.parameters, examples.inputs[first:last], baseline, batch)
        loss.compute_gradients(
            examples.targets[first:last],
            examples.weights[first:last],
            batch.raw_predictions,
            buffers,
            0,
            batch_size,
        )
        _backpropagate_outputs(
            network.parameters[n_inputs:], buffers.gradients, batch.activations, network.gradients[n_inputs:]
        )
        multiply_matrices(batch.inputs.T, batch.activations, network.gradients)
        _update_parameters(network, step, learning_rate)


@compile_kernel
def predict_rows(parameters: Array, inputs: Array, baseline: Array, batch: Batch, predictions: Array) -> None:
    """Fill ``predictions``, of shape (n_outputs, n_rows), with the raw predictions of the int8 ``inputs``."""
    for first in range(0, len(inputs), len(batch.inputs)):
        batch_inputs = inputs[first : first + len(batch.inputs)]
        _propagate_forward(parameters, batch_inputs, baseline, batch)
        for output in range(len(baseline)):
            for row in range(len(batch_inputs)):
                predictions[output, first + row] = batch.raw_predictions[output, row]


@compile_helper
def _propagate_forward(parameters: Array, inputs: Array, baseline: Array, batch: Batch) -> None:
    n_inputs, activations = inputs.shape[1], batch.activations
    for row in range(len(inputs)):
        source, destination = inputs[row], batch.inputs[row]
        for index in range(n_inputs):
            destination[index] = np.float32(source[index]) * np.float32(INPUT_STEP)
    multiply_matrices(batch.inputs, parameters, activations)
    for output in range(len(baseline)):
        for row in range(len(activations)):
            total = broadcast(0)
            for unit in range(0, activations.shape[1], WIDTH):
                rectified = compute_maximum(load_vector(activations, row, unit), 0)
                total += rectified * load_vector(parameters, n_inputs + output, unit)
            batch.raw_predictions[output, row] = baseline[output] + reduce_sum(total)


@compile_kernel
def multiply_matrices(left: Array, right: Array, product: Array) -> None:
    """Multiply ``left`` by the leading rows of ``right``, into the leading rows of ``product``.

    ``left`` has a multiple of ``BLOCK_LENGTH`` rows, and ``right`` a multiple of ``WIDTH`` columns. BLAS is
    no faster at this size, and its rounding depends on its thread count.
    """
    for row in range(0, len(left), BLOCK_LENGTH):
        for column in range(0, right.shape[1], WIDTH):
            first = second = third = fourth = broadcast(0)
            for inner in range(left.shape[1]):
                vector, top, index = load_vector(right, inner, column), np.uint64(row), np.uint64(inner)
                first = first + vector * left[top, index]
                second = second + vector * left[top + np.uint64(1), index]
                third = third + vector * left[top + np.uint64(2), index]
                fourth = fourth + vector * left[top + np.uint64(3), index]
            store_vector(first, product, row, column)
            store_vector(second, product, row + 1, column)
            store_vector(third, product, row + 2, column)
            store_vector(fourth, product, row + 3, column)


@compile_inline
def _backpropagate_outputs(
    output_weights: Array, gradients: Array, activations: Array, weight_gradients: Array
) -> None:
    """Fill ``weight_gradients``, and replace ``activations`` by the gradients with respect to them."""
    for unit in range(0, activations.shape[1], WIDTH):
        for output in range(len(gradients)):
            total = broadcast(0)
            for row in range(len(activations)):
                total += compute_maximum(load_vector(activations, row, unit), 0) * gradients[output, row]
            store_vector(total, weight_gradients, output, unit)
        for row in range(len(activations)):
            total = broadcast(0)
            for output in range(len(gradients)):
                total += load_vector(output_weights, output, unit) * gradients[output, row]
            activation = load_vector(activations, row, unit)
            store_vector(mask_if_greater(activation, 0, total), activations, row, unit)


@compile_inline
def _update_parameters(network: Network, step: int, learning_rate: float) -> None:
    parameters, averages, gradients, first_moments, second_moments = network
    bias_correction = np.sqrt(1 - SECOND_MOMENT_DECAY**step) / (1 - FIRST_MOMENT_DECAY**step)
    step_size, retention = learning_rate * bias_correction, 1 - learning_rate * WEIGHT_DECAY
    for row in range(len(parameters)):
        for unit in range(0, parameters.shape[1], WIDTH):
            # The offset keeps an inactive unit's numbers from becoming denormal, which is slow.
            gradient = load_vector(gradients, row, unit) + 1e-12
            first = gradient + (load_vector(first_moments, row, unit) - gradient) * FIRST_MOMENT_DECAY
            square = gradient * gradient
            second = square + (load_vector(second_moments, row, unit) - square) * SECOND_MOMENT_DECAY
            value = load_vector(parameters, row, unit) * retention
            value -= first * step_size / compute_sqrt(second + 1e-6)
            average = load_vector(averages, row, unit)
            store_vector(first, first_moments, row, unit)
            store_vector(second, second_moments, row, unit)
            store_vector(value, parameters, row, unit)
            store_vector(average + (value - average) * (5 / (step + 4)), averages, row, unit)
