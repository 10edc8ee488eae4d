"""The weights of an ensemble's components, from their validation predictions."""

from collections.abc import Sequence

import numpy as np

from weka_ca.heatboost.loss import allocate_gradient_buffers
from weka_ca.heatboost.loss_evaluation import compute_gradients
from weka_ca.heatboost.training_set import TrainingSet
from weka_ca.schema import Array

_PRIOR_STRENGTH = 7.0  # In nats.
_N_NEWTON_STEPS = 3
_MIN_RELATIVE_WEIGHT = 0.15


def fit_component_weights(
    training_set: TrainingSet, validation_predictions: Sequence[Array], prior_weights: Sequence[float]
) -> Array:
    """Return weights that sum to 1, and minimize the validation loss plus a Dirichlet prior.

    On a small table they stay near ``prior_weights``. One that falls far below its prior becomes 0.
    """
    priors = np.array(prior_weights) / sum(prior_weights)
    if len(priors) == 1 or not training_set.is_stackable:
        return np.asarray(priors)
    predictions, validation = np.array(validation_predictions), training_set.validation
    buffers = allocate_gradient_buffers(*predictions.shape[1:])
    weights, pseudocounts = priors.copy(), priors * _PRIOR_STRENGTH
    for _ in range(_N_NEWTON_STEPS):
        # einsum avoids BLAS, whose rounding depends on its thread count.
        mixture = np.einsum("c,cor->or", weights.astype(np.float32), predictions)
        differences = predictions - mixture
        mixture += training_set.baseline[:, np.newaxis]
        compute_gradients(training_set.loss, validation.targets, validation.weights, mixture, buffers)
        gradient = np.einsum("cor,or->c", differences, buffers.gradients) - pseudocounts / weights
        hessian = np.einsum("cor,dor->cd", differences * buffers.hessians, differences)
        inverse = np.linalg.inv(hessian + np.diag(pseudocounts / weights**2))
        # The Lagrange multiplier keeps the sum constant.
        multiplier = (inverse @ gradient).sum() / inverse.sum()
        weights = np.maximum(weights - inverse @ (gradient - multiplier), weights / 3)
        weights /= weights.sum()
    weights[weights < _MIN_RELATIVE_WEIGHT * priors] = 0
    return np.asarray(weights / weights.sum())
