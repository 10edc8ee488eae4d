"""Folds give the same predictions as WEKA's command line."""

import re
from dataclasses import replace

import numpy as np
import pytest

from tests.harness import REGRESSION_ONLY_SPEC, make_task, run_cli, write_arff
from weka_ca.bridge.jvm import load_java_class
from weka_ca.evaluation.pools import ThreadPool
from weka_ca.evaluation.resampling import ResamplingConfig, make_splits
from weka_ca.evaluation.runner import Job, run_folds
from weka_ca.learners.learner import Learner, get_default_specs
from weka_ca.learners.spec import SHORT_NAMES

RARE_CLASS_TASK = make_task((40, 30, 20, 3))
ATTRIBUTE_SELECTED_CLASSIFIER = "weka.classifiers.meta.AttributeSelectedClassifier"


def run_specs(task, specs, resampling, select="none", jobs=2, time_limit=None):
    learners = tuple(Learner(spec, select, time_limit) for spec in specs)
    fold_jobs = [Job(task, split, learners) for split in make_splits(task, resampling)]
    return sorted(run_folds(fold_jobs, ThreadPool(jobs)), key=lambda record: record.key)


def compute_confusion(task, records):
    assert [record.error for record in records] == [None] * len(records)
    confusion = np.zeros((len(task.classes),) * 2)
    for record in records:
        weights = 1 if task.weights is None else task.weights[record.test]
        np.add.at(confusion, (task.labels[record.test], record.predicted), weights)
    return confusion.tolist()


def parse_confusion(output):
    table = output.rpartition("=== Confusion Matrix ===")[2]
    return [
        [float(count) for count in row.split()] for row in re.findall(r"^([\d. ]+)\|", table, re.MULTILINE)
    ]


def build_weka_arguments(name, select, *options):
    if select == "cfs":
        return [ATTRIBUTE_SELECTED_CLASSIFIER, *map(str, options), "-o", "-v", "-W", SHORT_NAMES[name]]
    return [SHORT_NAMES[name], *map(str, options), "-o", "-v"]


def run_weka_evaluation(weka_class, *options):
    # This is the method behind every classifier's main().
    return parse_confusion(
        load_java_class("weka.classifiers.Evaluation").evaluateModel(weka_class, list(options))
    )


@pytest.mark.parametrize("select", ["none", "cfs"])
@pytest.mark.parametrize("name", get_default_specs([RARE_CLASS_TASK]))
def test_cross_validation_equals_weka(name, select, tmp_path):
    arguments = build_weka_arguments(
        name, select, "-t", write_arff(RARE_CLASS_TASK, tmp_path), "-x", 10, "-s", 7
    )
    records = run_specs(RARE_CLASS_TASK, [name], ResamplingConfig(seed=7), select)
    assert compute_confusion(RARE_CLASS_TASK, records) == run_weka_evaluation(*arguments)


def test_cross_validation_equals_that_of_a_separate_weka_process(tmp_path):
    weka = run_cli("weka", *build_weka_arguments("SCA", "cfs", "-t", write_arff(RARE_CLASS_TASK, tmp_path)))
    records = run_specs(RARE_CLASS_TASK, ["SCA"], ResamplingConfig(), "cfs")
    assert compute_confusion(RARE_CLASS_TASK, records) == parse_confusion(weka.stdout)


def test_weighted_cross_validation_equals_weka(tmp_path):
    task = replace(
        RARE_CLASS_TASK, weights=np.random.default_rng(0).choice([1.0, 2.0, 9.0], len(RARE_CLASS_TASK))
    )
    arguments = build_weka_arguments("J48", "none", "-t", write_arff(task, tmp_path))
    records = run_specs(task, ["J48"], ResamplingConfig())
    assert compute_confusion(task, records) == run_weka_evaluation(*arguments)


def test_cfs_uses_row_weights():
    task = make_task((200, 200))
    is_heavy = np.arange(len(task)) % 5 == 0
    task.values[is_heavy, 3] = 9 * task.labels[is_heavy]  # The noise attribute now separates the heavy rows.
    task.values[is_heavy, :3] = 0
    (unweighted,) = run_specs(task, ["ZeroR"], ResamplingConfig(holdout=0.1), "cfs")
    (weighted,) = run_specs(
        replace(task, weights=np.where(is_heavy, 1, 1e-6)), ["ZeroR"], ResamplingConfig(holdout=0.1), "cfs"
    )
    assert "a" in unweighted.selected
    assert "noise" in weighted.selected and "a" not in weighted.selected


def test_holdout_equals_weka_percentage_split(tmp_path):
    arguments = build_weka_arguments(
        "RandomForest", "none", "-t", write_arff(RARE_CLASS_TASK, tmp_path), "-split-percentage", 66
    )
    records = run_specs(RARE_CLASS_TASK, ["RandomForest"], ResamplingConfig(holdout=0.34))
    assert compute_confusion(RARE_CLASS_TASK, records) == run_weka_evaluation(*arguments)


def test_test_rows_do_not_leak_into_the_fit():
    task, resampling = make_task((60, 60)), ResamplingConfig(n_train=80)
    values, labels = task.values.copy(), task.labels.copy()
    labels[80:] = 1 - labels[80:]
    values[81:, 3] = 1000 * labels[81:]  # A leak would select this attribute, and widen the bins.
    specs = get_default_specs([RARE_CLASS_TASK])
    before, after = (
        run_specs(task, specs, resampling, "cfs"),
        run_specs(replace(task, values=values, labels=labels), specs, resampling, "cfs"),
    )
    for expected, actual in zip(before, after, strict=True):
        assert actual.selected == expected.selected
        assert actual.probabilities[0].tolist() == expected.probabilities[0].tolist()


def test_predictions_do_not_depend_on_the_thread_count():
    serial, parallel = (
        run_specs(RARE_CLASS_TASK, ["SCA", "RandomForest"], ResamplingConfig(folds=4), jobs=jobs)
        for jobs in (1, 3)
    )
    np.testing.assert_equal([r.probabilities for r in serial], [r.probabilities for r in parallel])


def test_a_failing_classifier_does_not_affect_the_others():
    records = run_specs(RARE_CLASS_TASK, ["J48", REGRESSION_ONLY_SPEC], ResamplingConfig(folds=2))
    assert [record.error for record in records[:2]] == [None, None]
    assert all("Cannot handle multi-valued nominal class" in record.error for record in records[2:])


def test_the_time_limit_fails_only_the_slow_fits():
    records = run_specs(
        RARE_CLASS_TASK, ["MLP -N 100000000", "SCA", "ZeroR"], ResamplingConfig(folds=2), time_limit=1
    )
    assert [record.error for record in records[2:]] == [None] * 4
    for record in records[:2]:
        assert record.error.startswith("TimeoutError") and "time limit of 1 s" in record.error
