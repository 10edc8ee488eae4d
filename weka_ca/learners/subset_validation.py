"""The rule of ``--select auto``: cross-validate CFS against all attributes on the training rows."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from weka_ca.bridge.instances import predict_distributions
from weka_ca.data.task import Task
from weka_ca.learners.selection import WorkBudget, WorkBudgetError, select_by_cfs
from weka_ca.learners.spec import create_classifier, find_automata
from weka_ca.learners.subset_rejection import SubsetRejection
from weka_ca.learners.training_data import build_training_instances
from weka_ca.learners.validation_folds import assign_folds, get_group_indices, sample_rows
from weka_ca.schema import Array

VALIDATOR_SPEC = "HeatBoost"

_FOLD_COUNT = 3
_SUFFICIENT_VALIDATION_GROUPS = 4000
# The validator's time grows with the product of rows and classes.
_MAX_ROWS, _MAX_ROW_CLASS_PRODUCT, _MAX_CLASSES = 20_000, 500_000, 500
# The subset may add this to the sum of the rows' Brier scores: as much as one confident error. A tolerance
# in standard errors would pass losses of a point of accuracy on tables of several hundred rows.
_TOTAL_LOSS_TOLERANCE = 2
# Per row, that tolerance is clipped to these fractions of the gain of all attributes over the class priors.
_MIN_TOLERANCE, _MAX_TOLERANCE = 0.002, 0.02
# A gain over the class priors counts as signal from this many standard errors.
_MIN_GAIN_Z = 2
# A loss of this many standard errors, on at least this many groups, makes further folds unnecessary.
_DECISIVE_LOSS_Z, _MIN_DECISIVE_GROUPS = 4, 100


class _ValidationScores(NamedTuple):
    """One entry per validation row. The first three arrays are the Brier scores of three models."""

    prior: Array
    all_attributes: Array
    subset: Array
    weights: Array
    group_indices: Array

    def estimate_mean(self, differences: Array) -> tuple[float, float]:
        """Return the weighted mean and its standard error, with the groups as independent units."""
        fractions = self.weights / self.weights.sum()
        mean = float((fractions * differences).sum())
        group_residuals = np.bincount(self.group_indices, fractions * (differences - mean))
        return mean, math.sqrt(np.square(group_residuals).sum())


def find_required_automata(specs: Sequence[str], select: str | None) -> list[str]:
    """Return the WEKA class names of the automata that ``specs`` and the selection method will fit."""
    return find_automata([*specs, VALIDATOR_SPEC] if select in (None, "auto") else specs)


def validate_subset(task: Task, subset: tuple[int, ...]) -> SubsetRejection | None:
    """Return why all attributes should replace ``subset``, which CFS selected from ``task``, or None."""
    if len(subset) == len(task.attributes):
        return None
    rejection: SubsetRejection | None = SubsetRejection.INCONCLUSIVE
    for scores in _accumulate_scores(task, subset):
        rejection, group_count = _find_rejection(scores), len(np.unique(scores.group_indices))
        loss, loss_error = scores.estimate_mean(scores.subset - scores.all_attributes)
        is_decisive = rejection is SubsetRejection.LOSES_SIGNAL and loss > _DECISIVE_LOSS_Z * loss_error
        if group_count >= (_MIN_DECISIVE_GROUPS if is_decisive else _SUFFICIENT_VALIDATION_GROUPS):
            break
    return rejection


def _find_rejection(scores: _ValidationScores) -> SubsetRejection | None:
    loss, _ = scores.estimate_mean(scores.subset - scores.all_attributes)
    gain, gain_error = scores.estimate_mean(scores.prior - scores.all_attributes)
    tolerance = max(_TOTAL_LOSS_TOLERANCE / len(scores.weights), _MIN_TOLERANCE * gain)
    if loss > min(tolerance, _MAX_TOLERANCE * gain):
        has_signal = gain > _MIN_GAIN_Z * gain_error
        return SubsetRejection.LOSES_SIGNAL if has_signal else SubsetRejection.INCONCLUSIVE
    # Without signal, equal scores prove nothing: with all rows, a classifier may still find an interaction.
    subset_gain, subset_gain_error = scores.estimate_mean(scores.prior - scores.subset)
    return None if subset_gain > _MIN_GAIN_Z * subset_gain_error else SubsetRejection.INCONCLUSIVE


def _accumulate_scores(task: Task, subset: tuple[int, ...]) -> Iterator[_ValidationScores]:
    """After each inner fold, yield the scores of all folds so far. Yield nothing if none can run."""
    class_count = len(np.unique(task.labels))
    max_row_count = min(_MAX_ROWS, _MAX_ROW_CLASS_PRODUCT // class_count)
    sample = sample_rows(task, max_row_count, np.random.default_rng(1))
    group_indices = get_group_indices(sample)
    fold_indices = assign_folds(group_indices, sample.labels, _FOLD_COUNT)
    if not fold_indices.any() or class_count > _MAX_CLASSES:
        return
    # An inner fold's own priors would be a weak baseline where its groups lack a class.
    priors = np.bincount(sample.labels, sample.row_weights, len(task.classes)) / sample.row_weights.sum()
    classifier, budget, fold_scores = create_classifier(VALIDATOR_SPEC), WorkBudget(), []
    for fold_index in range(fold_indices.max() + 1):
        validation_rows = np.flatnonzero(fold_indices == fold_index)
        training = sample.select_rows(np.flatnonzero(fold_indices != fold_index))
        validation = sample.select_rows(validation_rows)
        try:
            # CFS chose ``subset`` with the validation rows' labels, so scoring it would be optimistic.
            inner_subset = select_by_cfs(training, budget)
        except WorkBudgetError:
            return
        if set(inner_subset) > set(subset):  # Otherwise the loss of the extra attributes would go unmeasured.
            inner_subset = subset
        predictions = (
            priors,
            _fit_and_predict(classifier, training, validation),
            _fit_and_predict(
                classifier, *(part.select_attributes(inner_subset) for part in (training, validation))
            ),
        )
        brier_scores = [_compute_brier_scores(probabilities, validation) for probabilities in predictions]
        fold_scores.append((*brier_scores, validation.row_weights, group_indices[validation_rows]))
        yield _ValidationScores(*map(np.concatenate, zip(*fold_scores, strict=True)))


def _compute_brier_scores(probabilities: Array, task: Task) -> Array:
    is_actual_class = task.labels[:, None] == np.arange(len(task.classes))
    return np.asarray(np.square(probabilities - is_actual_class).sum(axis=1))


def _fit_and_predict(classifier: Any, training: Task, validation: Task) -> Array:
    classifier.buildClassifier(build_training_instances(classifier, training))
    return predict_distributions(classifier, validation.to_instances())
