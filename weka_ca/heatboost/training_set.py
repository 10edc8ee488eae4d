"""What all components of an ensemble are fitted to: the binned table, and its division into folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.binning import BinMapper
from weka_ca.heatboost.constructed_attributes import ConstructedAttributes
from weka_ca.heatboost.loss import Loss
from weka_ca.heatboost.training_data import TrainingData, ValidationSet
from weka_ca.schema import Array

_MAX_VALIDATION_PREDICTIONS = 5_000_000


class Fold(NamedTuple):
    """One division into training and validation rows. A component fits one model per fold."""

    row_weights: Array
    """0 for the validation rows."""
    validation: ValidationSet
    subsample: Array
    """Some of the training rows, for screening and derived features."""
    sampling_weights: Array
    """By base feature. It is 0 for the other folds' target encodings."""


@dataclass(frozen=True)
class TrainingSet:
    data: TrainingData
    """The table's rows in random order, then the user's validation rows."""
    folds: Sequence[Fold]
    is_cross_validated: bool
    """False if every fold validates on the user's validation rows, which must never be trained on."""
    mapper: BinMapper
    """The base features, then a copy of each target encoding for every fold but the first."""
    original_features: Array
    """For each feature of ``mapper``, its own index or that of the feature that it copies."""
    prior_weights: Array
    feature_kinds: Array
    n_attributes: int
    constructed: ConstructedAttributes
    loss: Loss
    baseline: Array
    n_labels: int
    has_several_components: bool

    @property
    def is_stackable(self) -> bool:
        """Whether validation predictions are needed, to weight components, and are few enough to keep."""
        n_rows = sum(len(fold.validation.targets) for fold in self.folds)
        return self.has_several_components and n_rows * self.loss.n_outputs <= _MAX_VALIDATION_PREDICTIONS

    @cached_property
    def validation(self) -> ValidationSet:
        """All folds' validation sets, concatenated. *Validation predictions* are in this order."""
        _, targets, weights = zip(*(fold.validation for fold in self.folds), strict=True)
        return ValidationSet(0, np.concatenate(targets), np.concatenate(weights))

    @cached_property
    def validation_rows(self) -> Array:
        """The index in ``data`` of each row of ``validation``."""
        sets = [fold.validation for fold in self.folds]
        return np.concatenate([first_row + np.arange(len(weights)) for first_row, _, weights in sets])

    @cached_property
    def validation_folds(self) -> Array:
        """The fold of each row of ``validation``."""
        return np.arange(len(self.folds)).repeat([len(fold.validation.weights) for fold in self.folds])
