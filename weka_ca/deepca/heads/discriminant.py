"""Linear discriminant analysis of class scores.

Least squares on class indicators masks the middle of ordered classes, such as grades: its score is never the
largest. The vector of all scores still separates the classes.
"""

import numpy as np

from weka_ca.schema import Array

# Relative to the mean within-class variance. The scores sum to a constant, so their covariance is singular.
_SHRINKAGE = 0.01


def fit_discriminant(scores: Array, labels: Array, weights: Array) -> tuple[Array, Array]:
    """Return the matrix and the biases that map ``scores`` of shape (n_images, n_classes) to logits."""
    n_classes = scores.shape[1]
    memberships = np.eye(n_classes)[labels] * weights[:, None]
    means = memberships.T @ scores / np.maximum(memberships.sum(axis=0), 1e-300)[:, None]
    residuals = scores - means[labels]
    covariance = residuals.T * weights @ residuals / weights.sum()
    ridge = _SHRINKAGE * np.trace(covariance) / n_classes + 1e-6
    matrix = np.linalg.solve(covariance + ridge * np.eye(n_classes), means.T)
    return matrix, -0.5 * (means * matrix.T).sum(axis=1)
