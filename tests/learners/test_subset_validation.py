"""The rule of ``--select auto``."""

from dataclasses import replace

import numpy as np
import pytest

from tests.learners.selection_tasks import build_task, draw_values, make_additive_task, make_parity_task
from weka_ca.learners.learner import Learner
from weka_ca.learners.selection import select_by_cfs
from weka_ca.learners.subset_rejection import SubsetRejection
from weka_ca.learners.subset_validation import validate_subset
from weka_ca.learners.validation_folds import assign_folds, get_group_indices, sample_rows


def find_rejection(task, rows=None):
    return Learner("ZeroR", "auto").fit_preprocessing(task, rows).subset_rejection


@pytest.mark.parametrize(("order", "min_accuracy"), [(2, 0.95), (3, 0.9)])
def test_an_interaction_that_cfs_misses_reaches_the_classifier(order, min_accuracy):
    training, test = (make_parity_task(1000, 8, order, seed) for seed in (0, 1))
    fitted = Learner("HeatBoost", "auto").fit(training)
    assert fitted.preprocessing.subset_rejection is SubsetRejection.LOSES_SIGNAL
    assert fitted.selected_attributes == Learner("ZeroR", "cfs").fit(training).selected_attributes
    predicted = fitted.predict_probabilities(test).probabilities.argmax(axis=1)
    assert (predicted == test.labels).mean() > min_accuracy


def test_a_subset_that_keeps_the_signal_is_used():
    fitted = Learner("NaiveBayes", "auto").fit(make_additive_task())
    assert [attribute.name for attribute in fitted.attributes] == ["x0", "x1"]


def test_lost_signal_is_detected_where_it_cannot_change_the_accuracy():
    values = draw_values(3000, 5)
    risk = 0.02 + 0.1 * (values[:, 0] > 0) + 0.25 * (values[:, 1] * values[:, 2] > 0.3)  # Always below 0.5.
    task = build_task(values, np.random.default_rng(1).random(len(risk)) < risk)
    assert 0 in select_by_cfs(task)
    assert find_rejection(task) is SubsetRejection.LOSES_SIGNAL


def test_a_subset_that_cfs_fitted_to_noise_does_not_pass_validation():
    task = build_task(draw_values(60, 400), np.arange(60) % 2)
    assert len(select_by_cfs(task)) >= 5
    assert find_rejection(task) is not None


def test_validation_keeps_groups_together():
    """x0 predicts the class. The other attributes identify the subject, which helps only within a group."""
    rng = np.random.default_rng(0)
    subjects, labels = np.repeat(np.arange(100), 5), np.repeat(np.arange(100) % 2, 5)
    signal = 2 * labels + rng.normal(size=len(labels))
    task = build_task(np.column_stack([signal, draw_values(100, 4, seed=1)[subjects]]), labels)
    assert validate_subset(task, (0,)) is SubsetRejection.LOSES_SIGNAL
    assert validate_subset(replace(task, groups=subjects.astype(str)), (0,)) is None


def test_validation_uses_the_row_weights():
    values = draw_values(600, 6)
    is_parity_row = values[:, 5] > 0
    task = build_task(values, np.where(is_parity_row, values[:, 1] * values[:, 2], values[:, 0]) > 0)
    assert find_rejection(task) is SubsetRejection.LOSES_SIGNAL
    assert find_rejection(replace(task, weights=np.where(is_parity_row, 1e-6, 1))) is None


def test_the_test_rows_do_not_reach_the_decision():
    additive, parity = make_additive_task(), make_parity_task(900, 12)
    task = additive.append_rows(parity)
    assert find_rejection(task) is SubsetRejection.LOSES_SIGNAL
    assert find_rejection(task, np.arange(len(additive))) is None


@pytest.mark.parametrize(
    "task",
    [
        build_task(draw_values(1, 3), [0]),
        build_task(draw_values(30, 3), [0] * 30),
        build_task(draw_values(30, 3), [0] * 29 + [1]),
        build_task(np.full((30, 3), np.nan), np.arange(30) % 2),
        replace(make_additive_task(), groups=np.full(300, "only")),
        replace(make_additive_task(), groups=make_additive_task().labels.astype(str)),
    ],
    ids=["one row", "one class", "rare class", "no values", "one group", "one group per class"],
)
@pytest.mark.parametrize("subset", [(), (0,)])
def test_all_attributes_are_used_where_validation_finds_no_signal(task, subset):
    assert validate_subset(task, subset) is SubsetRejection.INCONCLUSIVE


def test_a_subset_of_all_attributes_needs_no_validation():
    assert validate_subset(build_task(draw_values(1, 2), [0]), (0, 1)) is None


def test_a_sample_keeps_small_classes_and_the_class_totals():
    labels = np.repeat([0, 1, 3], [900, 10, 300])
    task = build_task(draw_values(len(labels), 1), labels, weights=np.arange(len(labels)) + 1.0)
    sample = sample_rows(task, 100, np.random.default_rng(0))
    assert np.bincount(sample.labels).tolist() == [45, 10, 0, 45]
    np.testing.assert_allclose(np.bincount(sample.labels, sample.weights), np.bincount(labels, task.weights))


def test_inner_folds_are_stratified_and_divide_no_group():
    subjects = np.random.default_rng(0).permutation(np.repeat(np.arange(20), 3))
    task = build_task(draw_values(60, 1), subjects < 5, groups=subjects.astype(str))
    fold_indices = assign_folds(get_group_indices(task), task.labels, 5)
    assert len(set(zip(subjects, fold_indices, strict=True))) == 20
    assert np.bincount(2 * fold_indices + task.labels).tolist() == [9, 3] * 5
