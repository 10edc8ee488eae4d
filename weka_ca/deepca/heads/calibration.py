"""Turning the held-out scores of linear models into probabilities under equal class priors."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from weka_ca.schema import Array

# Ridge scores estimate class indicators. This scale gives about the right confidence without held-out data.
DEFAULT_SCALE = 4.0
# Scores that predict nothing still break ties between equal priors.
_SCALE_BOUNDS = (0.01, 200.0)


class Calibration(NamedTuple):
    """The logits are ``biases`` plus the sum of each model's scores times its scale."""

    scales: Array
    biases: Array
    losses: Array
    """Each image's weighted log-loss. The weights sum to 1."""

    @classmethod
    def fit(cls, scores: Array, labels: Array, weights: Array, n_groups: int) -> Self:
        """Fit to ``scores`` of shape (n_models, n_images, n_classes), ignoring the images of weight 0."""
        n_models, n_images, n_classes = scores.shape
        classes = np.unique(labels[weights > 0])
        if len(classes) < 2:
            return cls(np.full(n_models, DEFAULT_SCALE), np.zeros(n_classes), np.zeros(n_images))
        scores, fractions = scores[:, :, classes], (weights / weights.sum())[:, None]
        # Platt's smoothed targets keep the scale finite if no held-out image is misclassified.
        smoothing = 1 / (1 / np.square(fractions).sum() + 2)
        targets = fractions * ((labels[:, None] == classes) * (1 - smoothing) + smoothing / len(classes))

        def compute_log_probabilities(parameters: Array) -> Array:
            logits = np.tensordot(parameters[:n_models], scores, 1) + parameters[n_models:]
            return np.asarray(log_softmax(logits, axis=1))

        def compute_objective(parameters: Array) -> tuple[float, Array]:
            log_probabilities, biases = compute_log_probabilities(parameters), parameters[n_models:]
            errors = fractions * np.exp(log_probabilities) - targets
            # A standard normal prior on each bias, against one observation for each group.
            loss = biases @ biases / (2 * n_groups) - (targets * log_probabilities).sum()
            return loss, np.r_[np.tensordot(scores, errors, 2), errors.sum(axis=0) + biases / n_groups]

        start = np.r_[np.full(n_models, DEFAULT_SCALE), np.zeros(len(classes))]
        bounds = [_SCALE_BOUNDS] * n_models + [(None, None)] * len(classes)
        options = {"ftol": 1e-11, "gtol": 1e-7}
        parameters = minimize(compute_objective, start, jac=True, bounds=bounds, options=options).x
        biases = np.zeros(n_classes)
        biases[classes] = parameters[n_models:]
        losses = -(targets * compute_log_probabilities(parameters)).sum(axis=1)
        return cls(parameters[:n_models], biases, losses)
