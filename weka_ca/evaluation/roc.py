"""ROC curves, and the areas under them and under precision-recall curves, one class against the rest.

scikit-learn's functions take a second to import and milliseconds per call, more than most fits.
"""

import numpy as np

from weka_ca.evaluation.predictions import FoldPredictions, ResamplePredictions
from weka_ca.schema import Array

# Denser near 0, where the curves of good classifiers bend.
FALSE_POSITIVE_RATES = np.linspace(0, 1, 51) ** 2


def compute_auc(fold: FoldPredictions, positive_class: int) -> float:
    """Return the area under the ROC curve, or NaN if the fold has no other class."""
    positives, negatives = _sum_weights_by_threshold(fold, positive_class)
    pair_weight = positives.sum() * negatives.sum()
    return float(positives @ (np.cumsum(negatives) - negatives / 2) / pair_weight) if pair_weight else np.nan


def compute_precision_recall_area(fold: FoldPredictions, positive_class: int) -> float:
    """Return the average precision, without interpolation, or NaN unless the fold has both kinds of rows."""
    positives, negatives = (weights[::-1] for weights in _sum_weights_by_threshold(fold, positive_class))
    if not (positives.any() and negatives.any()):
        return np.nan
    steps = np.flatnonzero(positives)
    precisions = positives.cumsum()[steps] / (positives + negatives).cumsum()[steps]
    return float(positives[steps] @ precisions / positives.sum())


def compute_mean_roc_curve(predictions: ResamplePredictions) -> Array | None:
    """Return the true positive rate at ``FALSE_POSITIVE_RATES``, or None if it is undefined.

    It is the positive class's curve or, without one, the weighted mean. It is averaged as the AUC metric is.
    """
    curves = map(_compute_fold_curve, predictions.iterate_complete_samples())
    defined_curves = [curve for curve in curves if curve is not None]
    return np.asarray(np.mean(defined_curves, axis=0)) if defined_curves else None


def compute_positive_class_auc(predictions: ResamplePredictions) -> float:
    """Return the exact area under ``compute_mean_roc_curve``, for predictions with a positive class."""
    assert predictions.positive_class is not None
    samples = predictions.iterate_complete_samples()
    return float(np.nanmean([compute_auc(sample, predictions.positive_class) for sample in samples]))


def _compute_fold_curve(fold: FoldPredictions) -> Array | None:
    tested_classes, positive_class = np.flatnonzero(fold.class_weights).tolist(), fold.positive_class
    if len(tested_classes) < 2 or positive_class not in (None, *tested_classes):
        return None
    classes = tested_classes if positive_class is None else [positive_class]
    weights = fold.class_weights[classes]
    return np.asarray(weights @ [_compute_class_curve(fold, index) for index in classes] / weights.sum())


def _compute_class_curve(fold: FoldPredictions, positive_class: int) -> Array:
    true_positives, false_positives = (
        np.append(0, weights[::-1].cumsum()) for weights in _sum_weights_by_threshold(fold, positive_class)
    )
    rates = false_positives / false_positives[-1], true_positives / true_positives[-1]
    return np.asarray(np.interp(FALSE_POSITIVE_RATES, *rates))


def _sum_weights_by_threshold(fold: FoldPredictions, positive_class: int) -> tuple[Array, Array]:
    """Return the weight of the positive and of the negative rows at each distinct probability, ascending."""
    # The inverse of np.unique, without its overhead, which dominates with many classes.
    probabilities = np.ascontiguousarray(fold.probabilities[:, positive_class])
    order = probabilities.argsort()
    ascending, threshold_indices = probabilities[order], np.zeros(len(order), np.intp)
    threshold_indices[order[1:]] = (ascending[1:] != ascending[:-1]).cumsum()
    is_positive = fold.actual == positive_class
    return (
        np.bincount(threshold_indices, fold.weights * is_positive),
        np.bincount(threshold_indices, fold.weights * ~is_positive),
    )
