"""Class weights: one factor per class, which multiplies the weights of that class's rows."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from weka_ca.errors import InputError
from weka_ca.estimators.parameters import Constraint
from weka_ca.formatting import format_quoted_list
from weka_ca.schema import Array


def _is_valid_class_weight(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(isinstance(weight, Real) and 0 <= float(weight) < math.inf for weight in value.values())
    return value is None or (isinstance(value, str) and value == "balanced")


CLASS_WEIGHT = Constraint(
    _is_valid_class_weight, "None, balanced, or a dict from class labels to finite non-negative weights"
)


def compute_balancing_factors(class_totals: Array) -> Array:
    """Return the factors that equalize the classes' total weights and keep their sum. An empty class gets 0.

    >>> compute_balancing_factors(np.array([6.0, 0.0, 2.0])).round(2).tolist()
    [0.67, 0.0, 2.0]
    """
    mean_total = class_totals.sum() / np.count_nonzero(class_totals)
    return np.asarray(mean_total / np.where(class_totals > 0, class_totals, np.inf))


def compute_class_factors(class_weight: Any, classes: Array, labels: Array, weights: Array) -> Array:
    """Return each class's factor, by the rules of scikit-learn's ``compute_class_weight``.

    ``"balanced"`` equalizes the totals of ``weights``, so it leaves balanced weights unchanged.
    """
    if not isinstance(class_weight, Mapping):
        return compute_balancing_factors(np.bincount(labels, weights, len(classes)))
    # Keys without a class are valid if all classes have one, because a training fold may lack a class.
    unweighted = [str(label) for label in classes if label not in class_weight]
    if unweighted and len(classes) - len(unweighted) < len(class_weight):
        known_labels = set(classes)
        unknown_key = next(key for key in class_weight if key not in known_labels)
        raise InputError(
            f"class_weight has the key {unknown_key!r}, which is not a class, "
            f"and has no key for {format_quoted_list(unweighted)}"
        )
    return np.array([class_weight.get(label, 1) for label in classes], np.float64)
