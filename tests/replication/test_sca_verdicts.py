"""Each test starts from scores under which all claims hold, and then contradicts individual claims."""

from dataclasses import replace

import pytest

from tests.evaluation.synthetic import make_stub_task
from tests.replication.synthetic import (
    CANNOT_TELL,
    PAPER_SPEC,
    expect_failures,
    list_verdicts,
    make_results,
    mark_as_quick,
    mark_first_result_as_failed,
)
from weka_ca.replication import sca_big, sca_synthetic, sca_threshold, sca_uci
from weka_ca.workflows.study.definition import read_study

# The paper's accuracy (Table 2, rounded) and the attributes that its text names.
UCI_DATASETS = {
    "iris": (95, [3, 4]),
    "banknote": (89, [1, 2]),
    "glass": (50, [1, 2, 3, 4, 6, 7, 8, 9]),
    "heart-statlog": (78, [3, 7, 8, 9, 10, 12, 13]),
    "australian": (84, [5, 8, 10, 13, 14]),
    "haberman": (70, [2, 3]),
    "pima": (70, [2, 6, 7, 8]),
    "breast-wisconsin": (94, [1, 2, 3, 4, 5, 6, 7, 8, 9]),
}


def make_tasks(study_name):
    attributes = [f"x{number}" for number in range(1, 15)]
    return [
        make_stub_task(dataset.name, attributes=attributes) for dataset in read_study(study_name).datasets
    ]


def make_uci_results(offsets=None, common_offset=0):
    """``offsets`` gives accuracies relative to SCA's, by (data set, SPEC). NaiveBayes is best by default."""

    def get_accuracy(dataset, spec):
        default_offset = {PAPER_SPEC: 0, "NaiveBayes": 1}.get(spec, -1)
        return UCI_DATASETS[dataset][0] + common_offset + (offsets or {}).get((dataset, spec), default_offset)

    loaded_tasks = make_tasks("sca-uci")
    tasks = [task.select_attributes([n - 1 for n in UCI_DATASETS[task.name][1]]) for task in loaded_tasks]
    return replace(make_results("sca-uci", tasks, get_accuracy), loaded_tasks=loaded_tasks)


def make_sca_best_offsets(dataset_count):
    return {(dataset, "NaiveBayes"): -1 for dataset in list(UCI_DATASETS)[:dataset_count]}


@pytest.mark.parametrize(
    ("options", "failing_indices"),
    [
        ({}, []),
        ({"common_offset": -2}, []),
        ({"common_offset": -3}, [1]),
        ({"common_offset": 3}, [1]),
        ({"offsets": {("pima", "NaiveBayes"): 4.9, ("haberman", "NaiveBayes"): 20}}, []),
        ({"offsets": {("pima", "NaiveBayes"): 5.1}}, [2]),
        ({"offsets": {("pima", "NaiveBayes"): -5.1}}, [2]),
        ({"offsets": {("iris", "DecisionTable"): 0.5}}, [3]),
        ({"offsets": {("iris", "ZeroR"): 0.5}}, [3]),
        ({"offsets": {("australian", "J48"): 0.5}}, [4]),
        ({"offsets": make_sca_best_offsets(4)}, []),
        ({"offsets": make_sca_best_offsets(5)}, [5]),
    ],
)
def test_uci_verdicts_follow_the_accuracies(options, failing_indices):
    assert list_verdicts(sca_uci, make_uci_results(**options)) == expect_failures(6, *failing_indices)


def test_uci_selection_claim_fails_if_one_subset_differs():
    results = make_uci_results()
    results = replace(results, tasks=[results.loaded_tasks[0].select_attributes([1, 3]), *results.tasks[1:]])
    assert list_verdicts(sca_uci, results) == expect_failures(6, 0)
    assert sca_uci.evaluate_claims(results)[0].evidence == "On 7 of 8 data sets"


def make_synthetic_results(accuracies=None, seconds=None):
    """Both arguments override the values of individual data sets."""
    accuracies, seconds = {"2d-30c": 85} | (accuracies or {}), {"2d-30c": 4} | (seconds or {})
    return make_results(
        "sca-synthetic",
        make_tasks("sca-synthetic"),
        lambda dataset, spec: accuracies.get(dataset, 95) if spec == PAPER_SPEC else 50,
        lambda dataset, spec: seconds.get(dataset, 1) if spec == PAPER_SPEC else 50,
    )


@pytest.mark.parametrize(
    ("options", "failing_indices"),
    [
        ({}, []),
        ({"accuracies": {"2d-30c": 94.5}}, [0]),
        ({"seconds": {"2d-30c": 0.9}}, [1]),
        ({"accuracies": {"7d-5c": 93.1}, "seconds": {"3d-5c": 2.9}}, []),
        ({"accuracies": {"7d-5c": 92.9}}, [2]),
        ({"seconds": {"3d-5c": 3.1}}, [3]),
    ],
)
def test_synthetic_verdicts_follow_the_trends(options, failing_indices):
    results = make_synthetic_results(**options)
    assert list_verdicts(sca_synthetic, results) == expect_failures(4, *failing_indices)


def make_threshold_results(accuracy_at_80=84, seconds_at_80=5):
    return make_results(
        "sca-threshold",
        [make_stub_task("iris")],
        lambda dataset, spec: accuracy_at_80 if spec.endswith("-threshold 80") else 90,
        lambda dataset, spec: seconds_at_80 if spec.endswith("-threshold 80") else 1,
    )


@pytest.mark.parametrize(
    ("options", "failing_indices"),
    [
        ({}, []),
        ({"seconds_at_80": 1.5}, [0]),
        ({"accuracy_at_80": 89.7}, [1]),  # The drop is within the folds' noise.
        ({"accuracy_at_80": 96}, [1]),
    ],
)
def test_threshold_verdicts_follow_the_extreme_thresholds(options, failing_indices):
    results = make_threshold_results(**options)
    assert list_verdicts(sca_threshold, results) == expect_failures(2, *failing_indices)


def make_big_results(dataset="separable", accuracy=69.5, seconds=10):
    """Set SCA's accuracy and time on ``dataset``. The worst peer, MLP, has 70%, and ZeroR is no peer."""
    other_accuracies = {"MLP": 70, "ZeroR": 10, "VotingCA": 20}
    return make_results(
        "sca-big",
        make_tasks("sca-big"),
        lambda *key: accuracy if key == (dataset, PAPER_SPEC) else other_accuracies.get(key[1], 80),
        lambda *key: seconds if key == (dataset, PAPER_SPEC) else {"NaiveBayes": 1}.get(key[1], 10),
    )


@pytest.mark.parametrize(
    ("options", "failing_indices"),
    [
        ({}, []),
        ({"dataset": "separable", "accuracy": 68.5}, [0]),
        ({"dataset": "separable", "seconds": 1.5}, [1]),
        ({"dataset": "overlapping", "accuracy": 68.5}, [2]),
        ({"dataset": "overlapping", "seconds": 0.5}, [3]),
    ],
)
def test_big_data_verdicts_compare_sca_with_its_peers(options, failing_indices):
    assert list_verdicts(sca_big, make_big_results(**options)) == expect_failures(4, *failing_indices)


@pytest.mark.parametrize(
    ("module", "make_study_results"),
    [
        (sca_uci, make_uci_results),
        (sca_synthetic, make_synthetic_results),
        (sca_threshold, make_threshold_results),
        (sca_big, make_big_results),
    ],
)
@pytest.mark.parametrize("mark_results", [mark_as_quick, mark_first_result_as_failed])
def test_a_quick_run_or_a_failed_fold_decides_no_claim(module, make_study_results, mark_results):
    assert set(list_verdicts(module, mark_results(make_study_results()))) == {CANNOT_TELL}
