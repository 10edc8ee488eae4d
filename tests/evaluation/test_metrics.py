import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from weka_ca.evaluation.metrics import compute_metrics
from weka_ca.evaluation.predictions import FoldPredictions


def compute_scores(*arrays, positive_class=None):
    return compute_metrics(FoldPredictions(*arrays, 2.0, 0.5, positive_class))


@given(seed=st.integers(0, 1000), class_count=st.integers(2, 5), weighted=st.booleans())
def test_metrics_equal_scikit_learn(seed, class_count, weighted):
    rng = np.random.default_rng(seed)
    actual = np.concatenate([np.arange(class_count), rng.integers(0, class_count, 30)])
    votes = rng.integers(1, 4, (len(actual), class_count))  # Few distinct values, so that there are ties.
    probabilities = votes / votes.sum(axis=1, keepdims=True)
    predicted = probabilities.argmax(axis=1)
    weights = rng.uniform(0.1, 3, len(actual)) if weighted else np.ones(len(actual))
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        actual, predicted, average="weighted", sample_weight=weights, zero_division=0
    )
    expected = {
        "accuracy": metrics.accuracy_score(actual, predicted, sample_weight=weights),
        "balanced_accuracy": metrics.balanced_accuracy_score(actual, predicted, sample_weight=weights),
        "kappa": metrics.cohen_kappa_score(actual, predicted, sample_weight=weights),
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "auc": metrics.roc_auc_score(
            np.eye(class_count)[actual], probabilities, average="weighted", sample_weight=weights
        ),
        "log_loss": metrics.log_loss(actual, probabilities, sample_weight=weights),
        "fit_seconds": 2.0,
        "predict_seconds": 0.5,
        "average_precision": metrics.average_precision_score(
            actual == 1, probabilities[:, 1], sample_weight=weights
        ),
        "mcc": metrics.matthews_corrcoef(actual, predicted, sample_weight=weights),
        "brier": metrics.brier_score_loss(actual, probabilities, sample_weight=weights),
    }
    class_scores = metrics.precision_recall_fscore_support(
        actual, predicted, average=None, sample_weight=weights, zero_division=0
    )
    for name, values in zip(("precision", "recall", "f1"), class_scores, strict=False):
        expected[f"positive_{name}"] = values[1]
    arrays = actual, predicted, probabilities, weights
    assert compute_scores(*arrays, positive_class=1) == pytest.approx(expected, abs=1e-12)
    assert compute_scores(*arrays)["average_precision"] == pytest.approx(
        metrics.average_precision_score(
            np.eye(class_count)[actual], probabilities, average="weighted", sample_weight=weights
        )
    )


def test_mcc_counts_unclassified_rows_and_predictions_of_absent_classes():
    actual, predicted = np.array([0, 0, 0, 1, 1, 1]), np.array([0, -1, 2, 1, 1, 0])
    weights = np.array([1, 2, 0.5, 3, 0, 1])
    scores = compute_scores(actual, predicted, np.eye(4)[predicted, :3], weights)
    assert scores["mcc"] == pytest.approx(metrics.matthews_corrcoef(actual, predicted, sample_weight=weights))


def test_a_constant_prediction_scores_at_chance():
    actual, weights = np.array([0, 0, 0, 1]), np.array([0.1, 0.2, 0.3, 0.2])
    scores = compute_scores(actual, np.zeros(4, int), np.full((4, 2), (0.7, 0.3)), weights, positive_class=1)
    assert (scores["mcc"], scores["positive_precision"], scores["positive_recall"]) == (0, 0, 0)
    assert scores["average_precision"] == pytest.approx(0.25)


def test_a_fold_of_one_class_has_no_auc_or_kappa():
    scores = compute_scores(
        np.array([1, 1]), np.array([1, 1]), np.array([[0.2, 0.8], [0.4, 0.6]]), np.ones(2)
    )
    assert scores["accuracy"] == scores["balanced_accuracy"] == 1
    assert np.isnan([scores[name] for name in ("auc", "kappa", "mcc", "average_precision")]).all()


def test_an_unclassified_row_is_an_error_with_clipped_log_loss():
    scores = compute_scores(
        np.array([0, 1]), np.array([-1, 1]), np.array([[0.0, 0.0], [0.0, 1.0]]), np.ones(2)
    )
    assert scores["accuracy"] == scores["brier"] == 0.5
    assert scores["log_loss"] == pytest.approx(-np.log(0.001) / 2)


def test_a_fold_of_zero_weight_has_only_times():
    scores = compute_scores(np.array([0, 1]), np.array([0, 1]), np.eye(2), np.zeros(2))
    assert {name for name, value in scores.items() if not np.isnan(value)} == {
        "fit_seconds",
        "predict_seconds",
    }
