import numpy as np
import pytest

from tests.evaluation.synthetic import make_stub_task
from weka_ca.evaluation.breakdown import compute_pooled_accuracies
from weka_ca.evaluation.predictions import ResamplePredictions
from weka_ca.evaluation.records import FoldRecord

GROUPS = np.array([0, 0, 0, 1, 2, 2])


def make_predictions(labels, weights=None):
    task = make_stub_task(row_count=6, weights=weights)
    task.labels[:] = labels
    probabilities = np.array([0.4, 0.4, 0.9, 0.2, 0.9, 0.3])
    folds = [np.array([3, 2, 0, 1]), np.array([5, 4])]
    records = [
        FoldRecord("table", "a", 1, fold, 3, test, np.column_stack([1 - probabilities, probabilities])[test])
        for fold, test in enumerate(folds, 1)
    ]
    return ResamplePredictions(task, tuple(records))


def test_pooled_accuracies_match_a_worked_example():
    # Rows 0, 1, 3 and 4 are correct. In group 0, one confident error outweighs two narrowly correct rows.
    accuracies = compute_pooled_accuracies(make_predictions([0, 0, 0, 0, 1, 1]), GROUPS)
    assert accuracies == pytest.approx(
        (4 / 6, (3 / 4 + 1 / 2) / 2, (2 / 3 + 1 + 1 / 2) / 3, 2 / 3, (1 / 2 + 1) / 2)
    )


def test_row_mask_restricts_the_scored_rows():
    predictions = make_predictions([0, 0, 0, 0, 1, 1])
    accuracies = compute_pooled_accuracies(
        predictions, GROUPS, np.array([True, True, False, False, False, True])
    )
    assert (accuracies.by_row, accuracies.by_group) == pytest.approx((2 / 3, 1 / 2))
    assert np.isnan(compute_pooled_accuracies(predictions, GROUPS, np.zeros(6, bool))).all()


def test_weights_apply_and_a_zero_weight_group_is_excluded():
    accuracies = compute_pooled_accuracies(
        make_predictions([0, 0, 0, 0, 1, 1], np.array([1, 1, 2, 0, 3, 1.0])), GROUPS
    )
    assert (accuracies.by_row, accuracies.by_group) == pytest.approx((5 / 8, (1 / 2 + 3 / 4) / 2))


def test_groups_of_mixed_classes_have_no_vote():
    accuracies = compute_pooled_accuracies(make_predictions([0, 0, 1, 0, 1, 1]), GROUPS)
    assert accuracies.by_group == pytest.approx(2.5 / 3) and np.isnan(accuracies.by_vote)
