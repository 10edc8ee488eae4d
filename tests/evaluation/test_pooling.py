"""Scores and tests where folds differ in their classes or sizes."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from tests.evaluation.synthetic import make_imbalanced_task, make_stub_task, simulate_resampling
from weka_ca.evaluation.analysis import Untestable, analyse_scores
from weka_ca.evaluation.breakdown import compute_pooled_accuracies
from weka_ca.evaluation.metrics import (
    ACCURACY,
    AUC,
    BALANCED_ACCURACY,
    FIT_SECONDS,
    LOG_LOSS,
    MCC,
    POSITIVE_PRECISION,
)
from weka_ca.evaluation.pooling import compute_pseudo_values
from weka_ca.evaluation.records import FoldRecord
from weka_ca.evaluation.scores import ComparisonMetadata
from weka_ca.evaluation.scoring import ScoreTableBuilder
from weka_ca.evaluation.statistics import run_corrected_t_test
from weka_ca.report.conclusions import build_conclusions

UNEQUAL_FOLD_SIZES = (300, 200, *[10] * 8)


def make_single_class_groups(class_sizes):
    """A task whose folds are groups of ten rows with one class."""
    return make_imbalanced_task(class_sizes, groups=(np.arange(sum(class_sizes)) // 10).astype(str))


def get_pooled_rows(result):
    (pooled,) = result.predictions.iterate_pooled_repeats()
    return pooled


@pytest.mark.parametrize(
    ("task", "fold_count"),
    [
        (make_imbalanced_task((94, 6)), 10),
        (make_imbalanced_task((20, 10)), 30),
        (make_single_class_groups((70, 30)), 10),
    ],
    ids=["rare class", "leave-one-out", "groups"],
)
def test_scores_equal_scikit_learn_on_pooled_predictions(task, fold_count):
    (result,) = simulate_resampling([task], {"a": 4}, fold_count).results
    pooled = get_pooled_rows(result)
    assert len(pooled.actual) == len(task)
    expected = [
        metrics.balanced_accuracy_score(pooled.actual, pooled.predicted),
        metrics.roc_auc_score(pooled.actual, pooled.probabilities[:, 1]),
        metrics.matthews_corrcoef(pooled.actual, pooled.predicted),
    ]
    assert list(map(result.compute_mean, (BALANCED_ACCURACY, AUC, MCC))) == pytest.approx(expected)
    assert compute_pooled_accuracies(result.predictions, None).balanced_by_row == pytest.approx(expected[0])


def test_repeats_are_pooled_separately():
    task = make_imbalanced_task((94, 6))
    tables = [simulate_resampling([task], {"a": 1}, seed=seed) for seed in (1, 2)]
    records = [
        replace(record, repeat=repeat)
        for repeat, table in enumerate(tables, 1)
        for record in table.results[0].predictions.records
    ]
    (result,) = ScoreTableBuilder(tables[0].metadata, [task], records).build_table().results
    assert result.get_defined_values(AUC).tolist() == [table.results[0].compute_mean(AUC) for table in tables]


def test_complete_folds_are_averaged_except_for_the_positive_class():
    (result,) = simulate_resampling([make_imbalanced_task((180, 20))], {"a": 2}).results
    assert result.compute_mean(AUC) == pytest.approx(result.get_values(AUC).mean())
    pooled = get_pooled_rows(result)
    precision = metrics.precision_score(pooled.actual, pooled.predicted)
    assert result.get_values(POSITIVE_PRECISION).mean() < precision
    assert result.compute_mean(POSITIVE_PRECISION) == pytest.approx(precision)


def test_pseudo_values_of_a_mean_over_rows_are_the_fold_scores():
    (result,) = simulate_resampling([make_imbalanced_task((60, 40))], {"a": 1}).results
    assert compute_pseudo_values(result.predictions, ACCURACY) == pytest.approx(result.get_values(ACCURACY))


@pytest.mark.parametrize(
    ("class_sizes", "metric", "is_testable"),
    [
        ((96, 4), "auc", False),
        ((95, 5), "auc", True),
        ((168, 30, 2), "auc", True),
        ((168, 30, 2), "balanced_accuracy", False),
        ((168, 30, 2), "accuracy", True),
    ],
)
def test_a_test_needs_the_decisive_classes_in_five_folds(class_sizes, metric, is_testable):
    scores = simulate_resampling([make_imbalanced_task(class_sizes)], {"a": 9, "ZeroR": None}, metric=metric)
    analysis = analyse_scores(scores)
    ranking = analysis.by_dataset["table"]
    assert ranking.untestable_reason is (None if is_testable else Untestable.CLASS_IN_FEW_FOLDS)
    assert [pair.is_significant for pair in ranking.pairs] == [True] * is_testable
    assert ("No significance test was run" in " ".join(build_conclusions(analysis))) != is_testable


@pytest.mark.parametrize(
    "task", [make_single_class_groups((50, 50)), make_imbalanced_task((95, 5))], ids=["groups", "rare class"]
)
def test_noise_rarely_beats_the_biased_baseline(task):
    rankings = (
        analyse_scores(simulate_resampling([task], {"a": 0, "ZeroR": None}, metric="auc", seed=seed))
        for seed in range(60)
    )
    assert np.mean([analysis.by_dataset["table"].pairs[0].is_significant for analysis in rankings]) <= 0.05


def test_conclusions_explain_scores_below_chance():
    scores = simulate_resampling([make_single_class_groups((50, 50))], {"a": 0, "ZeroR": None}, metric="auc")
    assert scores.results[1].compute_mean(AUC) == 0
    text = " ".join(build_conclusions(analyse_scores(scores)))
    assert "AUC is computed from each repeat's pooled predictions" in text
    assert "No score is above the chance level of 0.500" in text and "significantly" not in text


def make_fold_scores(fold_sizes, fold_accuracies, is_grouped=True, repeats=1):
    """A score table in which each classifier of ``fold_accuracies`` has the given accuracy in each fold."""
    fold_indices = np.repeat(np.arange(len(fold_sizes)), fold_sizes)
    task = make_stub_task(
        row_count=len(fold_indices), groups=fold_indices.astype(str) if is_grouped else None
    )
    task.labels[:] = np.arange(len(task)) % 2
    records = []
    for spec, accuracies in fold_accuracies.items():
        for fold, accuracy in enumerate(accuracies):
            test = np.flatnonzero(fold_indices == fold)
            is_wrong = np.arange(len(test)) >= round(accuracy * len(test))
            probabilities = np.eye(2)[task.labels[test] ^ is_wrong]
            records += [
                FoldRecord(
                    task.name, spec, repeat, fold + 1, len(task) - len(test), test, probabilities, 0.1, 0.01
                )
                for repeat in range(1, repeats + 1)
            ]
    metadata = ComparisonMetadata((task.name,), tuple(fold_accuracies))
    return ScoreTableBuilder(metadata, [task], records).build_table()


def test_unequal_grouped_folds_are_ranked_by_pooled_accuracy():
    scores = make_fold_scores(UNEQUAL_FOLD_SIZES, {"a": [0.5, 0.5, *[1] * 8], "b": [0.7] * 10})
    result, analysis = scores.results[0], analyse_scores(scores)
    assert result.get_values(ACCURACY).mean() == pytest.approx(0.9)
    assert result.compute_mean(ACCURACY) == pytest.approx(330 / 580)
    assert result.compute_mean(BALANCED_ACCURACY) == pytest.approx(330 / 580)
    assert result.compute_mean(LOG_LOSS) == pytest.approx(250 / 580 * np.log(1000))
    assert result.compute_mean(FIT_SECONDS) == pytest.approx(0.1)
    text = " ".join(build_conclusions(analysis))
    assert "b has the highest accuracy, 70.00%" in text and "The test folds differ in size" in text


@pytest.mark.parametrize(("fold_sizes", "is_grouped"), [(UNEQUAL_FOLD_SIZES, False), ((52, *[50] * 9), True)])
def test_ungrouped_and_nearly_equal_folds_keep_the_mean_and_the_weka_test(fold_sizes, is_grouped):
    scores = make_fold_scores(fold_sizes, {"a": [0.5, 0.5, *[1] * 8], "b": [0.7] * 10}, is_grouped)
    first, second = (result.get_values(ACCURACY) for result in scores.results)
    (pair,) = analyse_scores(scores).by_dataset["table"].pairs
    assert scores.results[0].compute_mean(ACCURACY) == pytest.approx(0.9)
    assert pair.p_value == pytest.approx(run_corrected_t_test(first - second, 1 / 9).p_value)


def test_repeats_of_unequal_folds_add_no_evidence():
    fold_accuracies = {"a": [0.9, 0.8, *[0.5] * 8], "b": [0.7] * 10}
    tables = (make_fold_scores(UNEQUAL_FOLD_SIZES, fold_accuracies, repeats=count) for count in (1, 5))
    single, repeated = (analyse_scores(table).by_dataset["table"].pairs[0] for table in tables)
    assert repeated.difference == pytest.approx(470 / 580 - 0.7)
    assert repeated.p_value == pytest.approx(single.p_value)


@pytest.mark.parametrize(("lead", "min_rate", "max_rate"), [(0, 0, 0.03), (0.45, 0.8, 1)])
def test_two_dominant_groups_keep_the_significance_level_and_some_power(lead, min_rate, max_rate):
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(100):
        accuracies = 0.5 + lead + rng.normal(0, 0.02 if lead else 0.2, 10)
        scores = make_fold_scores(UNEQUAL_FOLD_SIZES, {"a": accuracies, "b": [0.5] * 10})
        verdicts.append(analyse_scores(scores).by_dataset["table"].pairs[0].is_significant)
    assert min_rate <= np.mean(verdicts) <= max_rate


def make_unbalanced_folds():
    """Ten folds that have both classes, at 2:1 or 1:2."""
    groups = np.concatenate([np.repeat(np.arange(10), sizes * 5) for sizes in ([40, 20], [20, 40])])
    return make_imbalanced_task((300, 300), groups=groups.astype(str))


@pytest.mark.parametrize(
    ("task", "fold_count", "baseline_accuracy"),
    [
        (make_single_class_groups((50, 50)), 10, 0),
        (make_unbalanced_folds(), 10, 1 / 3),
        (make_imbalanced_task((20, 20)), 40, 0),
    ],
    ids=["one class per fold", "unbalanced folds", "leave-one-out"],
)
@pytest.mark.parametrize("logit_margin", [0, 6], ids=["noise", "signal"])
def test_a_lead_in_accuracy_must_also_hold_against_chance(task, fold_count, baseline_accuracy, logit_margin):
    scores = simulate_resampling([task], {"a": logit_margin, "ZeroR": None}, fold_count)
    analysis = analyse_scores(scores)
    (pair,) = analysis.by_dataset["table"].pairs
    first, second = (result.get_values(ACCURACY) for result in scores.results)
    assert second.mean() == pytest.approx(baseline_accuracy)
    assert pair.p_value == pytest.approx(run_corrected_t_test(first - second, 1 / (fold_count - 1)).p_value)
    assert pair.p_value < 0.05 and pair.is_significant == bool(logit_margin)
    assert "can bias a score to below chance (50.00%)" in " ".join(build_conclusions(analysis))


@pytest.mark.parametrize("task", [make_single_class_groups((70, 30)), make_imbalanced_task((70, 26, 4))])
def test_accuracy_has_no_chance_floor_if_the_baseline_is_unbiased(task):
    scores = simulate_resampling([task], {"a": -4, "ZeroR": None})
    ranking = analyse_scores(scores).by_dataset["table"]
    assert np.isnan(ranking.chance_score) and ranking.pairs[0].is_significant
