"""The Fisher score, which measures how well a feature separates the classes."""

import numpy as np
from scipy.sparse import csr_array

from weka_ca.deepca.targets import Targets
from weka_ca.schema import Array

# The bounds keep every feature's scale positive, and that of a perfectly separating feature finite.
MIN_FISHER_SCORE = 1e-4
MAX_FISHER_SCORE = 1e4
# A count on a small feature map has few possible values, so its within-class variance can be 0 by chance.
_VARIANCE_SMOOTHING = 3e-4


def compute_fisher_scores(features: Array, targets: Targets) -> Array:
    """Return each column's ratio of between-class to within-class variance, under balanced weights.

    Groups differ from each other regardless of class. The between-class variance that these differences
    would produce by chance is subtracted from the numerator.
    """
    weights = targets.compute_balanced_weights() / len(features)
    class_means = _compute_means_by_key(targets.labels, features, weights)
    stratum_means = _compute_means_by_key(targets.compute_strata(), features, weights)
    between_class_variance = weights @ (class_means - weights @ features) ** 2
    within_class_variance = weights @ (features - class_means) ** 2
    between_group_variance = weights @ (stratum_means - class_means) ** 2
    chance_variance = between_group_variance * (len(np.unique(targets.labels)) - 1) / targets.n_groups
    scores: Array = (between_class_variance - chance_variance) / (within_class_variance + _VARIANCE_SMOOTHING)
    return scores.clip(MIN_FISHER_SCORE, MAX_FISHER_SCORE)


def _compute_means_by_key(keys: Array, features: Array, weights: Array) -> Array:
    """Return, for each row, the weighted mean of the rows with the same key."""
    fractions = weights / np.bincount(keys, weights)[keys]
    averaging_matrix = csr_array((fractions, (keys, np.arange(len(keys)))))
    return np.asarray((averaging_matrix @ features)[keys])
