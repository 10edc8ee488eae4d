from dataclasses import replace

import numpy as np
import pytest

from tests.evaluation.synthetic import make_stub_task
from tests.replication.synthetic import (
    CANNOT_TELL,
    expect_failures,
    list_verdicts,
    make_results,
    mark_as_quick,
)
from weka_ca.replication import deepca_breakhis, deepca_sensitivity
from weka_ca.replication.breakhis_coverage import build_coverage_table, compute_coverage

COMPLETE_CLASS_SIZES = {"40X": (625, 1370), "100X": (644, 1437), "200X": (623, 1390), "400X": (588, 1232)}


def make_tasks(class_sizes):
    return [
        replace(make_stub_task(name, sum(sizes), ("benign", "malignant")), labels=np.repeat([0, 1], sizes))
        for name, sizes in class_sizes.items()
    ]


def make_breakhis_results(by_case=(89, 95, 97), by_image=(89, 95, 97), class_sizes=COMPLETE_CLASS_SIZES):
    """``by_case`` and ``by_image`` are the accuracies with one, two and three hidden layers."""

    def make_part_results(accuracies):
        return make_results(
            "deepca-breakhis", make_tasks(class_sizes), lambda dataset, spec: accuracies[spec.count(",")]
        )

    return replace(
        make_part_results(by_case), variant_scores={"by-image": make_part_results(by_image).scores}
    )


@pytest.mark.parametrize(
    ("by_case", "by_image", "failing_indices"),
    [
        ((89, 95, 97), (89, 95, 97), []),
        ((89, 95, 95.5), (89, 95, 97), [1]),
        ((60, 65, 70), (89, 94, 95), [1]),  # Either split may reproduce the published mean.
        ((60, 65, 70), (89, 93, 94), [0, 1]),
        ((96, 95, 97), (89, 95, 97), [2]),
        ((89, 98, 97), (89, 95, 97), [2]),
    ],
)
def test_breakhis_verdicts_follow_the_network_accuracies(by_case, by_image, failing_indices):
    results = make_breakhis_results(by_case, by_image)
    assert list_verdicts(deepca_breakhis, results) == expect_failures(3, *failing_indices)


@pytest.mark.parametrize(
    "class_sizes", [COMPLETE_CLASS_SIZES | {"400X": (588, 1231)}, {"100X": COMPLETE_CLASS_SIZES["100X"]}]
)
def test_subset_of_breakhis_decides_no_claim(class_sizes):
    results = make_breakhis_results(class_sizes=class_sizes)
    assert list_verdicts(deepca_breakhis, results) == [CANNOT_TELL] * 3


def test_coverage_table_classifies_each_magnification():
    results = make_breakhis_results(class_sizes={"40X": (625, 1370), "100X": (173, 173), "400X": (25, 230)})
    table = build_coverage_table(compute_coverage(results, list(COMPLETE_CLASS_SIZES)))
    assert [row[-1] for row in table.cells] == [
        "Complete",
        "Subset",
        "Too few: skipped",
        "Too few to rely on",
    ]
    assert "NOT COMPARABLE" in table.note


def make_sensitivity_results(best_options="-layers 5 -hidden 64", class_sizes=COMPLETE_CLASS_SIZES["100X"]):
    def get_accuracy(dataset, spec):
        return 90 if spec.endswith(best_options) else 80 if spec.endswith("-layers 5 -hidden 64") else 70

    return make_results("deepca-sensitivity", make_tasks({"100X": class_sizes}), get_accuracy)


@pytest.mark.parametrize(
    ("best_options", "failing_indices"),
    [("-layers 5 -hidden 64", []), ("-layers 4 -hidden 64", [0]), ("-layers 5 -hidden 128", [1])],
)
def test_sensitivity_verdicts_follow_the_best_setting(best_options, failing_indices):
    results = make_sensitivity_results(best_options)
    assert list_verdicts(deepca_sensitivity, results) == expect_failures(2, *failing_indices)


def test_subset_of_breakhis_decides_no_sensitivity_claim():
    assert (
        list_verdicts(deepca_sensitivity, make_sensitivity_results(class_sizes=(173, 173)))
        == [CANNOT_TELL] * 2
    )


@pytest.mark.parametrize(
    ("module", "make_study_results"),
    [(deepca_breakhis, make_breakhis_results), (deepca_sensitivity, make_sensitivity_results)],
)
def test_quick_run_decides_no_claim(module, make_study_results):
    assert set(list_verdicts(module, mark_as_quick(make_study_results()))) == {CANNOT_TELL}
