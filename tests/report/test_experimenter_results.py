import csv
import gzip
import re

import pytest

from tests.report.experiments import run_experiment
from weka_ca.errors import InputError
from weka_ca.evaluation.analysis import analyse_scores
from weka_ca.evaluation.metrics import ACCURACY
from weka_ca.learners.spec import create_classifier
from weka_ca.report.experimenter_results import read_experimenter_results

SPECS = ["J48", "J48 -M 10", "weka.classifiers.lazy.IBk -K 3", "ZeroR"]
SHUFFLED_SPLIT, ORDER_PRESERVING_SPLIT = ("-P", "66"), ("-P", "66", "-R")


@pytest.fixture(scope="module")
def results_csv(tmp_path_factory):
    return run_experiment(tmp_path_factory.mktemp("experiment") / "results.csv", SPECS)


def read_accuracies(path):
    return {
        (result.dataset, result.classifier): result.get_values(ACCURACY).tolist()
        for result in read_experimenter_results(path).results
    }


def write_edited_copy(path, directory, edit):
    copy_path = directory / "edited.csv"
    copy_path.write_text(edit(path.read_text()))
    return copy_path


def test_csv_gives_splits_and_fold_scores(results_csv):
    scores = read_experimenter_results(results_csv)
    assert scores.metadata.datasets == ("first", "second")
    assert scores.metadata.settings == {"splits": "2 × 3-fold cross-validation"}
    baseline = scores.by_dataset["first"]["ZeroR"]
    assert baseline.compute_mean(ACCURACY) == pytest.approx(40 / 90)
    splits = [(fold["repeat"], fold["fold"], fold["n_train"]) for fold in baseline.fold_scores]
    assert splits[2:4] == [(1, 3, 60), (2, 1, 60)]


def test_arff_and_csv_give_equal_scores(results_csv, tmp_path):
    assert read_accuracies(run_experiment(tmp_path / "results.arff", SPECS)) == read_accuracies(results_csv)


def test_classifier_names_are_equivalent_specs(results_csv):
    default_tree, pruned_tree, knn, baseline = read_experimenter_results(results_csv).metadata.classifiers
    assert (default_tree, pruned_tree, baseline) == ("J48", "J48 -C 0.25 -M 10", "ZeroR")
    assert list(create_classifier(knn).getOptions()) == list(create_classifier(SPECS[2]).getOptions())


def test_row_order_line_endings_bom_and_gzip_do_not_change_scores(results_csv, tmp_path):
    header, *rows = results_csv.read_text().splitlines()
    text = "\r\n".join([header, *reversed(rows), "", ""])
    path = tmp_path / "results.csv.gz"
    path.write_bytes(gzip.compress(text.encode("utf-8-sig")))
    assert read_accuracies(path) == read_accuracies(results_csv)


@pytest.mark.parametrize(("delimiter", "decimal"), [(",", "."), (";", ",")])
def test_spreadsheet_dialect_does_not_change_scores(results_csv, tmp_path, delimiter, decimal):
    path = tmp_path / "saved.csv"
    with path.open("w", newline="") as stream:
        writer = csv.writer(stream, delimiter=delimiter, quoting=csv.QUOTE_ALL)
        for line in results_csv.read_text().splitlines():
            writer.writerow(re.sub(r"^(-?\d+)\.", rf"\1{decimal}", cell) for cell in line.split(","))
    assert read_accuracies(path) == read_accuracies(results_csv)


@pytest.mark.parametrize(
    ("options", "is_testable"), [(SHUFFLED_SPLIT, True), (ORDER_PRESERVING_SPLIT, False)]
)
def test_only_shuffled_splits_are_testable(tmp_path, options, is_testable):
    path = tmp_path / "results.csv"
    run_experiment(path, ["J48", "ZeroR"], "RandomSplitResultProducer", options, run_count=7)
    scores = read_experimenter_results(path)
    assert scores.metadata.settings == {"splits": "7 × a train/test split"}
    assert analyse_scores(scores).by_dataset["first"].is_testable == is_testable


def test_interrupted_experiment_marks_incomplete_classifier_as_failed(results_csv, tmp_path):
    path = write_edited_copy(results_csv, tmp_path, lambda text: "\n".join(text.splitlines()[:-3]))
    results = read_experimenter_results(path).results
    failures = [(result.dataset, result.classifier, result.error) for result in results if result.error]
    assert failures == [("second", "ZeroR", "the file has only 3 of its 6 folds")]


@pytest.mark.parametrize(
    ("edit", "expected_message"),
    [
        (lambda text: "length,class\n1,a\n2,b", "no column Key_Dataset"),
        (
            lambda text: text.replace("Percent_correct", "Correlation_coefficient"),
            "no column Percent_correct",
        ),
        (lambda text: text.splitlines()[0], "no results"),
        (lambda text: text[:-200], "line 49: "),
        (lambda text: text.replace("\nsecond,", "\nfirst,"), "line 8: J48 has run 1, fold 1 of first twice"),
        (
            lambda text: text.replace(",60.0,", ",sixty,", 1),
            "line 2: Number_of_training_instances must be a number, got 'sixty'",
        ),
        (
            lambda text: text.replace(",60.0,", ",?,", 1),
            "line 2: Number_of_training_instances must be positive",
        ),
        (
            lambda text: text.replace("\nfirst,1,", "\nfirst,1.5,"),
            "line 2: Key_Run and Key_Fold must be integers, got 1.5 and 1",
        ),
    ],
)
def test_malformed_file_is_rejected_with_its_location(results_csv, tmp_path, edit, expected_message):
    with pytest.raises(InputError, match=rf"edited\.csv.*{expected_message}"):
        read_experimenter_results(write_edited_copy(results_csv, tmp_path, edit))


def test_quoted_comma_after_200_unquoted_rows_is_not_a_delimiter(tmp_path):
    path = run_experiment(tmp_path / "results.csv", ["ZeroR"], options=("-X", "10"), run_count=10)
    extra_row = path.read_text().splitlines()[-1].replace("rules.ZeroR,''", "lazy.Other,'-H 10,5'")
    path.write_text(f"{path.read_text()}{extra_row}\n")
    classifiers = read_experimenter_results(path).metadata.classifiers
    assert classifiers == ("ZeroR", "weka.classifiers.lazy.Other -H 10,5")
