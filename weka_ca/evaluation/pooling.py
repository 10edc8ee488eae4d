"""Inputs of the t-test where folds differ in their classes or sizes: pseudo-values and chance levels.

A pooled metric has no value per fold. Its jackknife pseudo-values stand in for them: they measure how the
pooled score changes when one fold is left out, and equal the fold scores for a row mean on equal folds.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from weka_ca.evaluation.metrics import ACCURACY, RECALL, Averaging, Metric, compute_metric
from weka_ca.evaluation.predictions import FoldPredictions, ResamplePredictions
from weka_ca.schema import Array

# The variance comes from the folds that contain a class, and fewer than this underestimate it too often.
MIN_FOLDS_PER_CLASS = 5
# A score at most this far below chance is not attributed to the held-out class bias.
MAX_NEGLIGIBLE_BIAS = 0.02


def has_enough_folds_per_class(predictions: ResamplePredictions, metric: Metric) -> bool:
    """Whether the classes that decide ``metric`` are in every fold, or in ``MIN_FOLDS_PER_CLASS`` folds."""
    if metric.averaging is Averaging.ROWS:
        return True
    for presence in predictions.class_presence:
        fold_counts = presence.sum(axis=0)
        # Every metric needs two classes. In a mean weighted by class size, rarer ones matter little.
        decisive_count = np.sort(fold_counts)[-2]
        if metric.averaging is Averaging.EQUAL_CLASSES:
            decisive_count = fold_counts[fold_counts > 0].min(initial=decisive_count)
        elif metric.averaging is Averaging.POSITIVE_CLASS:
            decisive_count = min(decisive_count, fold_counts[predictions.positive_class])
        if decisive_count < min(len(presence), MIN_FOLDS_PER_CLASS):
            return False
    return True


def compute_pseudo_values(predictions: ResamplePredictions, metric: Metric) -> Array:
    """Return one value per fold. In each repeat their mean is the pooled score."""
    return np.concatenate([_jackknife_folds(folds, metric) for folds in predictions.iterate_repeats()])


def compute_chance_score(predictions: ResamplePredictions, metric: Metric) -> float:
    """Return the score of a constant prediction, or NaN if the held-out class bias cannot affect ``metric``.

    A fold that holds much of a class leaves little of it for training. A learner that follows the class
    frequencies is then systematically wrong across folds, and scores below this level.
    """
    if metric in (ACCURACY, RECALL):  # Weighted recall equals accuracy.
        return _compute_chance_accuracy(predictions)
    if metric.has_chance_level and predictions.needs_pooling:
        return compute_constant_score(predictions, metric)
    return np.nan


def compute_constant_score(predictions: ResamplePredictions, metric: Metric) -> float:
    """Return the score of predicting the largest class for all test rows of the first repeat."""
    pooled = next(predictions.iterate_pooled_repeats())
    constant = replace(
        pooled,
        predicted=np.full_like(pooled.predicted, pooled.class_weights.argmax()),
        probabilities=np.broadcast_to(1.0, pooled.probabilities.shape),
    )
    return compute_metric(metric, constant)


def compute_test_set_weights(predictions: ResamplePredictions, test_set_ids: Sequence[int]) -> Array:
    """Return the weight of each distinct test set, summed over the repeats that have it."""
    return np.bincount(test_set_ids, np.concatenate(predictions.fold_class_weights).sum(axis=1))


def _compute_chance_accuracy(predictions: ResamplePredictions) -> float:
    """Return the largest class's fraction, or NaN if predicting each training set's largest class attains it.

    The bias needs no missing class: folds with two of three groups in one class already cause it.
    """
    task, test_weights = predictions.task, np.concatenate(predictions.fold_class_weights)
    if len(test_weights) == 1:  # A supplied test set may have other class frequencies than training.
        return np.nan
    training_weights = np.bincount(task.labels, task.row_weights, test_weights.shape[1]) - test_weights
    correct_weights = test_weights[np.arange(len(test_weights)), training_weights.argmax(axis=1)]
    chance_accuracy = float(test_weights.sum(axis=0).max() / test_weights.sum())
    bias = chance_accuracy - correct_weights.sum() / test_weights.sum()
    return chance_accuracy if bias > MAX_NEGLIGIBLE_BIAS else np.nan


def _jackknife_folds(folds: Sequence[FoldPredictions], metric: Metric) -> Array:
    pooled = FoldPredictions.pool_folds(folds)
    fold_indices = np.repeat(np.arange(len(folds)), [len(fold.actual) for fold in folds])
    partial_scores = np.array(
        [compute_metric(metric, pooled.select_rows(fold_indices != index)) for index in range(len(folds))]
    )
    deviations = (len(folds) - 1) * (partial_scores.mean() - partial_scores)
    return np.asarray(compute_metric(metric, pooled) + deviations)
