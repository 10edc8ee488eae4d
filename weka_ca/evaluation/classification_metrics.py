"""The formulas of the classification metrics. An unclassified row counts as an error.

A weighted score is a mean over the classes, weighted by class size, as WEKA prints it.
"""

import numpy as np

from weka_ca.evaluation.predictions import FoldPredictions
from weka_ca.evaluation.records import UNCLASSIFIED
from weka_ca.evaluation.roc import compute_auc, compute_precision_recall_area
from weka_ca.schema import Array

# Trees predict probabilities of exactly 0; without clipping, one such row would dominate the log-loss.
MIN_PROBABILITY = 0.001


def compute_accuracy(fold: FoldPredictions) -> float:
    return float(fold.class_totals.correct.sum() / fold.total_weight)


def compute_balanced_accuracy(fold: FoldPredictions) -> float:
    return fold.class_totals.mean_recall


def compute_kappa(fold: FoldPredictions) -> float:
    chance_agreement = _average_over_classes(fold, fold.class_totals.predicted) / fold.total_weight
    if chance_agreement >= 1:
        return np.nan
    return (compute_accuracy(fold) - chance_agreement) / (1 - chance_agreement)


def compute_weighted_score(name: str, fold: FoldPredictions) -> float:
    """``name`` is a field of ``ClassScores``."""
    return _average_over_classes(fold, getattr(fold.class_scores, name)[fold.class_totals.classes])


def compute_positive_score(name: str, fold: FoldPredictions) -> float:
    """``name`` is a field of ``ClassScores``."""
    if fold.positive_class is None:
        return np.nan
    return float(getattr(fold.class_scores, name)[fold.positive_class])


def compute_weighted_auc(fold: FoldPredictions) -> float:
    areas = [compute_auc(fold, index) for index in fold.class_totals.classes]
    return _average_over_classes(fold, np.array(areas))


def compute_average_precision(fold: FoldPredictions) -> float:
    """Return that of the positive class or, without one, the weighted mean."""
    if fold.positive_class is not None:
        return compute_precision_recall_area(fold, fold.positive_class)
    areas = [compute_precision_recall_area(fold, index) for index in fold.class_totals.classes]
    return _average_over_classes(fold, np.array(areas))


def compute_mcc(fold: FoldPredictions) -> float:
    """Return Matthews's correlation coefficient, which is 0 for a constant prediction."""
    totals = fold.class_totals
    if len(totals.classes) < 2:
        return np.nan
    actual = totals.actual / fold.total_weight
    predicted = np.bincount(fold.predicted - UNCLASSIFIED, fold.weights) / fold.total_weight
    if np.count_nonzero(predicted) < 2:
        return 0.0
    covariance = compute_accuracy(fold) - actual @ totals.predicted / fold.total_weight
    return float(covariance / np.sqrt((actual @ (1 - actual)) * (predicted @ (1 - predicted))))


def compute_brier_score(fold: FoldPredictions) -> float:
    """Return the squared error summed over the classes, halved if there are two, as scikit-learn does."""
    errors = fold.probabilities.astype(np.float64)
    errors[np.arange(len(fold.actual)), fold.actual] -= 1
    squared_errors = np.einsum("ij,ij->i", errors, errors)
    squared_errors[fold.predicted == UNCLASSIFIED] = 2  # The maximum.
    return float(fold.weights @ squared_errors / fold.total_weight) / (2 if errors.shape[1] == 2 else 1)


def compute_log_loss(fold: FoldPredictions) -> float:
    probabilities = fold.probabilities[np.arange(len(fold.actual)), fold.actual]
    return float(fold.weights @ -np.log(np.maximum(probabilities, MIN_PROBABILITY)) / fold.total_weight)


def _average_over_classes(fold: FoldPredictions, values: Array) -> float:
    return float((fold.class_totals.actual / fold.total_weight) @ values)
