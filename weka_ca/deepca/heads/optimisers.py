"""The optimisers of the network head. They update an MLP in place."""

from abc import ABC, abstractmethod

import numpy as np
from numba import njit

from weka_ca.deepca.heads.mlp import MLP
from weka_ca.schema import Array

MOMENTUM = 0.9
ADAM_BETA1 = 0.9
ADAM_BETA2 = 0.999
ADAM_EPSILON = 1e-8


class Optimiser(ABC):
    def __init__(self, model: MLP, learning_rate: float, batch_size: int) -> None:
        self.model = model
        self.learning_rate = learning_rate
        self.batch_size = batch_size

    @abstractmethod
    def train_block(self, inputs: Array, labels: Array, sample_weights: Array) -> None:
        """Take one step for each batch of ``batch_size`` consecutive rows."""


class MomentumSGD(Optimiser):
    """Stochastic gradient descent with momentum.

    At the paper's batch size of 1, each step would rewrite all 786,432 weights of the first layer. A step
    adds an outer product with its inputs to those weights, so its effect on a later row depends only on the
    dot product of the two rows. ``train_block`` therefore computes the same steps from the block's Gram
    matrix, and writes the first layer once.
    """

    def __init__(self, model: MLP, learning_rate: float, batch_size: int) -> None:
        super().__init__(model, learning_rate, batch_size)
        self.velocities = [np.zeros_like(parameter) for parameter in model.parameters]

    def train_block(self, inputs: Array, labels: Array, sample_weights: Array) -> None:
        first_weights, *other_parameters = self.model.parameters
        first_velocity, *other_velocities = self.velocities
        step_indices = np.arange(len(inputs)) // self.batch_size
        n_steps = step_indices[-1] + 1
        # n steps after an update is added to the velocity, decay[n] of it remains there, and
        # cumulative_decay[n] times it has been added to the weights.
        decay = (MOMENTUM ** np.arange(n_steps + 1)).astype(np.float32)
        cumulative_decay = decay.cumsum()

        # The projection that each row would have at its step if the block added no updates.
        base_projections = inputs @ first_weights + (cumulative_decay[step_indices, None] - 1) * (
            inputs @ first_velocity
        )
        # The effect of the update from row j on the projection of a later row i.
        step_lags = np.maximum(step_indices[:, None] - step_indices - 1, 0)
        weighted_gram = inputs @ inputs.T * cumulative_decay[step_lags]
        projection_updates = np.zeros_like(base_projections)
        for start in range(0, len(inputs), self.batch_size):
            batch = slice(start, start + self.batch_size)
            projections = base_projections[batch] + weighted_gram[batch, :start] @ projection_updates[:start]
            # With -learning_rate folded into the weights, the gradients are the updates.
            step_weights = sample_weights[batch] * (-self.learning_rate / len(projections))
            projection_updates[batch], other_updates = self.model.compute_gradients(
                projections, labels[batch], step_weights
            )
            for parameter, velocity, update in zip(
                other_parameters, other_velocities, other_updates, strict=True
            ):
                velocity *= MOMENTUM
                velocity += update
                parameter += velocity

        remaining_steps = n_steps - 1 - step_indices[:, None]
        first_weights += (cumulative_decay[n_steps] - 1) * first_velocity
        first_weights += inputs.T @ (cumulative_decay[remaining_steps] * projection_updates)
        first_velocity *= decay[n_steps]
        first_velocity += inputs.T @ (decay[remaining_steps] * projection_updates)


class Adam(Optimiser):
    """Kingma and Ba's Adam, with the bias correction folded into the step size."""

    def __init__(self, model: MLP, learning_rate: float, batch_size: int) -> None:
        super().__init__(model, learning_rate, batch_size)
        self.moments = [np.zeros((2, parameter.size), np.float32) for parameter in model.parameters]
        self.n_steps = 0

    def train_block(self, inputs: Array, labels: Array, sample_weights: Array) -> None:
        for start in range(0, len(inputs), self.batch_size):
            batch = slice(start, start + self.batch_size)
            projections = inputs[batch] @ self.model.weights[0]
            projection_gradients, other_gradients = self.model.compute_gradients(
                projections, labels[batch], sample_weights[batch] / len(projections)
            )
            gradients = [inputs[batch].T @ projection_gradients, *other_gradients]
            self.n_steps += 1
            step_size = (
                self.learning_rate * (1 - ADAM_BETA2**self.n_steps) ** 0.5 / (1 - ADAM_BETA1**self.n_steps)
            )
            for parameter, gradient, moments in zip(
                self.model.parameters, gradients, self.moments, strict=True
            ):
                _apply_adam_step(
                    parameter.reshape(-1), gradient.reshape(-1), moments[0], moments[1], step_size
                )


OPTIMISER_TYPES: dict[str, type[Optimiser]] = {"sgdm": MomentumSGD, "adam": Adam}


@njit(cache=True, nogil=True, error_model="numpy")
def _apply_adam_step(
    parameters: Array, gradients: Array, first_moments: Array, second_moments: Array, step_size: float
) -> None:
    for index in range(len(parameters)):
        gradient = gradients[index]
        first_moments[index] += np.float32(1 - ADAM_BETA1) * (gradient - first_moments[index])
        second_moments[index] += np.float32(1 - ADAM_BETA2) * (gradient * gradient - second_moments[index])
        denominator = np.sqrt(second_moments[index]) + np.float32(ADAM_EPSILON)
        parameters[index] -= np.float32(step_size) * first_moments[index] / denominator
