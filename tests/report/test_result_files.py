from dataclasses import replace

import numpy as np
import pandas as pd

from tests.evaluation.synthetic import make_stub_task, simulate_scores
from tests.report.rendering import LOGIT_MARGINS
from weka_ca.report.result_files import append_fold_scores, write_fold_scores, write_result_files


def test_appending_each_fold_equals_writing_all_folds(tmp_path):
    scores = simulate_scores([make_stub_task(row_count=12)], LOGIT_MARGINS, fold_count=12)
    write_fold_scores(scores, tmp_path)
    expected = (tmp_path / "folds.csv").read_bytes()
    write_fold_scores(replace(scores, results=()), tmp_path)
    for result in scores.results:
        for fold_scores in result.fold_scores:
            append_fold_scores(result.dataset, result.classifier, fold_scores, tmp_path)
    assert (tmp_path / "folds.csv").read_bytes() == expected
    assert b"nan" not in expected  # One row per fold leaves AUC undefined.


def test_failures_file_is_deleted_once_no_fold_fails(tmp_path):
    path = tmp_path / "failures.csv"
    write_result_files(
        simulate_scores([make_stub_task()], LOGIT_MARGINS, failing=[("table", "J48")]), tmp_path
    )
    assert path.read_text().splitlines()[1:] == ["table,J48,1,10,out of memory"]
    assert path not in write_result_files(simulate_scores([make_stub_task()], LOGIT_MARGINS), tmp_path)
    assert not path.exists()


def write_predictions(output_directory, class_lists):
    tasks = [make_stub_task(f"d{index:02}", 40, classes) for index, classes in enumerate(class_lists)]
    paths = write_result_files(simulate_scores(tasks, {"J48": 1.0}, fold_count=2), output_directory)
    return pd.read_csv(output_directory / "predictions.csv"), {path.name for path in paths}


def make_distinct_classes(dataset_count, class_count):
    return [[f"{index:02}-{label}" for label in range(class_count)] for index in range(dataset_count)]


def test_few_data_sets_or_shared_labels_have_a_column_per_label(tmp_path):
    for class_lists in (make_distinct_classes(10, 10), [("no", "yes"), ("yes", "maybe", "no")] * 10):
        predictions, file_names = write_predictions(tmp_path, class_lists)
        assert (predictions.filter(regex="^p_").idxmax(axis=1) == "p_" + predictions.predicted).all()
        assert "prediction-columns.csv" not in file_names


def test_predictions_grow_linearly_with_data_sets_that_have_distinct_labels(tmp_path):
    sizes = []
    for dataset_count in (20, 60):
        write_predictions(tmp_path, make_distinct_classes(dataset_count, 3))
        sizes.append((tmp_path / "predictions.csv").stat().st_size / dataset_count)
    np.testing.assert_allclose(*sizes, rtol=0.02)


def test_numbered_probability_columns_map_to_their_labels(tmp_path):
    predictions, file_names = write_predictions(tmp_path, [("b", "a"), *make_distinct_classes(12, 4)])
    assert "prediction-columns.csv" in file_names
    labels = pd.read_csv(tmp_path / "prediction-columns.csv").set_index(["dataset", "column"]).label
    probabilities = predictions.filter(like="probability_")
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    keys = list(zip(predictions.dataset, probabilities.idxmax(axis=1), strict=True))
    assert labels[keys].tolist() == predictions.predicted.tolist()
