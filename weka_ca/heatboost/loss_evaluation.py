"""Calling a loss's compiled methods from Python."""

from weka_ca.heatboost.jit import compile_kernel
from weka_ca.heatboost.loss import GradientBuffers, Loss
from weka_ca.heatboost.training_data import ValidationSet
from weka_ca.schema import Array


@compile_kernel
def compute_gradients(
    loss: Loss, targets: Array, weights: Array, raw_predictions: Array, buffers: GradientBuffers
) -> None:
    loss.compute_gradients(targets, weights, raw_predictions, buffers, 0, len(targets))


@compile_kernel
def compute_loss(loss: Loss, validation: ValidationSet, raw_predictions: Array, baseline: Array) -> float:
    return loss.compute_loss_and_stopping_metric(validation, raw_predictions, baseline, 1.0)[0]
