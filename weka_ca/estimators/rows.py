"""Labelled rows of an encoded table: the training rows, and a validation set."""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils.validation import column_or_1d

from weka_ca.errors import InputError
from weka_ca.estimators.validation import validate_weights
from weka_ca.schema import Array


class LabelledRows(NamedTuple):
    values: Any
    """An encoded table, of shape (n_rows, n_attributes)."""
    labels: Array
    """Int32 indices into ``classes_``."""
    weights: Array

    def drop_zero_weights(self) -> Self:
        if self.weights.all():
            return self
        is_kept = self.weights > 0
        return type(self)(self.values[is_kept], self.labels[is_kept], self.weights[is_kept])


def build_training_rows(values: Any, labels: Array, weights: Any) -> LabelledRows:
    """Validate ``weights``, which may be None."""
    if len(labels) == 0:
        raise InputError("the training data has no labelled rows")
    return LabelledRows(values, labels.astype(np.int32), validate_weights(weights, len(labels)))


def build_validation_rows(values: Any, y_val: Any, weights: Any, classes: Array) -> LabelledRows:
    """Validate ``y_val`` and ``weights``, which may be None, against the encoded ``X_val``."""
    try:
        targets = column_or_1d(y_val, warn=True)
    except ValueError as error:
        raise InputError(f"y_val must have one label per row, but has shape {np.shape(y_val)}") from error
    if len(targets) != values.shape[0]:
        raise InputError(f"X_val has {values.shape[0]:,} rows, but y_val has {len(targets):,} labels")
    if len(targets) == 0:
        raise InputError("X_val has no rows")
    class_indices = {label: index for index, label in enumerate(classes.tolist())}
    try:
        labels = np.array([class_indices[label] for label in targets.tolist()], np.int32)
    except KeyError as error:
        raise InputError(f"y_val has the label {error.args[0]!r}, which is not in y") from None
    return LabelledRows(values, labels, validate_weights(weights, len(labels), "sample_weight_val"))
