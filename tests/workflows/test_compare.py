import json
import os
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import weka_ca
from tests.harness import (
    REGRESSION_ONLY_SPEC,
    get_all_runs,
    make_task,
    read_rows,
    read_scores,
    run_cli,
    write_arff,
)
from tests.synthetic_images import generate_textures, save_image
from weka_ca.errors import InputError
from weka_ca.evaluation.metrics import METRICS

METRIC_NAMES = [metric.name for metric in METRICS]


def get_task(comparison):
    return comparison.scores.results[0].predictions.task


def test_default_comparison_runs_every_classifier_on_the_built_in_datasets(store):
    process = run_cli("compare", "--folds", 2, "--out", "out")
    assert process.returncode == 0, process.stderr
    names = [
        "SCA",
        "VotingCA",
        "HeatBoost",
        "NaiveBayes",
        "J48",
        "RandomForest",
        "MLP",
        "DecisionTable",
        "ZeroR",
    ]
    means = pd.read_csv("out/folds.csv").groupby(["classifier", "dataset"]).accuracy.mean().unstack()
    assert sorted(means.index) == sorted(names)
    assert list(means.columns) == ["breast_cancer", "iris", "wine"]
    assert (means.drop("ZeroR") > means.loc["ZeroR"] + 0.2).all(axis=None)
    assert all(name in process.stdout for name in names)
    assert "54/54" in process.stderr
    (parent,), children = get_all_runs(store)
    assert len(children) == 27
    assert {run.info.status for run in [parent, *children]} == {"FINISHED"}


def test_result_files_and_mlflow_agree(store, arff_path):
    comparison = weka_ca.compare(arff_path, ["J48 -U", "NaiveBayes"], folds=3, repeats=2, out="out")
    folds, predictions = pd.read_csv("out/folds.csv"), pd.read_csv("out/predictions.csv")
    pd.testing.assert_frame_equal(comparison.folds, folds)
    assert list(folds.columns) == [
        "dataset",
        "classifier",
        "repeat",
        "fold",
        "n_train",
        "n_test",
        *METRIC_NAMES,
    ]
    assert predictions.actual.tolist() == [f"k{label}" for label in make_task().labels[predictions.row]]
    assert (predictions[["p_k0", "p_k1", "p_k2"]].idxmax(axis=1) == "p_" + predictions.predicted).all()
    is_correct = (predictions.actual == predictions.predicted).groupby(
        [predictions[key] for key in folds.columns[1:4]]
    )
    assert is_correct.mean().tolist() == pytest.approx(folds.accuracy.tolist())

    (parent,), children = get_all_runs(store)
    assert parent.info.run_id == comparison.run_id
    logged = {artifact.path for artifact in store.list_artifacts(parent.info.run_id)}
    assert {"folds.csv", "predictions.csv", "selection.csv", "report.html"} <= logged
    assert sorted(child.data.params["classifier"] for child in children) == ["J48 -U", "NaiveBayes"]
    for child in children:
        expected = folds[folds.classifier == child.data.params["classifier"]]
        means = dict(expected[METRIC_NAMES].mean().dropna())  # Three classes have no positive class.
        assert {name: child.data.metrics[name] for name in means} == pytest.approx(means)
        history = store.get_metric_history(child.info.run_id, "fold/accuracy")
        assert [m.value for m in sorted(history, key=lambda m: m.step)] == pytest.approx(
            expected.accuracy.tolist()
        )
        assert child.data.params["data_sha256"] == get_task(comparison).digest
        assert child.data.tags["version.weka"].startswith("3.9")
        artifacts = Path(store.download_artifacts(child.info.run_id, ""))
        confusion_matrix = pd.read_csv(artifacts / "confusion_matrix.csv", index_col=0)
        assert confusion_matrix.sum(axis=1).tolist() == [80, 60, 40]
        assert all(
            "a" in fold["attributes"]
            for fold in json.loads((artifacts / "selected_attributes.json").read_text())
        )


def test_reported_command_reproduces_the_scores(store, arff_path):
    first = weka_ca.compare(
        arff_path, ["J48 -M 5"], holdout=0.3, repeats=2, seed=4, ignore=("a",), out="first"
    )
    assert run_cli(*shlex.split(first.scores.metadata.command)[1:], "--out", "second").returncode == 0
    assert read_scores(Path("second")) == read_scores(Path("first"))


def test_a_failed_classifier_gives_a_failed_run_and_exit_status_1(store, arff_path):
    process = run_cli(
        "compare", arff_path, "--classifier", REGRESSION_ONLY_SPEC, "--classifier", "J48", "--out", "out"
    )
    assert process.returncode == 1
    assert "Cannot handle multi-valued nominal class" in process.stderr
    assert {row["classifier"] for row in read_rows(Path("out/folds.csv"))} == {"J48"}
    assert len(read_rows(Path("out/failures.csv"))) == 10
    children = {child.data.params["classifier"]: child for child in get_all_runs(store)[1]}
    assert children["J48"].info.status == "FINISHED"
    assert children[REGRESSION_ONLY_SPEC].info.status == "FAILED"
    assert "Cannot handle" in children[REGRESSION_ONLY_SPEC].data.tags["error"]


def test_files_are_written_when_every_classifier_fails(store, arff_path):
    assert weka_ca.compare(arff_path, REGRESSION_ONLY_SPEC, folds=2, out="out").failed
    assert list(pd.read_csv("out/predictions.csv").columns[4:]) == [
        "row",
        "actual",
        "predicted",
        "p_k0",
        "p_k1",
        "p_k2",
    ]
    assert "Cannot handle" in Path("out/report.html").read_text()


def test_report_contains_the_notes_on_the_data_and_on_the_splits(store):
    task = make_task((30, 30, 3), notes=("Two rows have no label.",))
    weka_ca.compare(task, "ZeroR", folds=5, out="out")
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert "Two rows have no label." in report
    assert "k2 (3)" in report


def test_formula_like_text_is_escaped_in_result_files(store):
    labels = np.tile(["=1+1", "<=50K", "None", 'say "é"'], 10)
    frame = pd.DataFrame({"@x": np.tile([1.0, 2, 3, 4], 10), "label": labels})
    weka_ca.compare(frame, "J48", folds=2, out="out")
    rows = read_rows(Path("out/predictions.csv"))
    assert {row["predicted"] for row in rows} == {"'=1+1", "<=50K", "None", 'say "é"'}
    assert {row["attribute"] for row in read_rows(Path("out/selection.csv"))} == {"'@x"}
    assert get_all_runs(store)[1][0].info.status == "FINISHED"


def test_predictions_keep_file_row_indices_and_folds_keep_groups_together(store):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=60), "subject": np.arange(60) // 5, "y": ["no", "yes"] * 30})
    frame.loc[[0, 7], "y"] = None
    comparison = weka_ca.compare(frame, "ZeroR", folds=3, group="subject", out="out")
    predictions = pd.read_csv("out/predictions.csv")
    assert sorted(predictions.row) == [row for row in range(60) if row not in (0, 7)]
    assert predictions.actual.tolist() == frame.y[predictions.row].tolist()
    assert (predictions.groupby(predictions.row // 5).fold.nunique() == 1).all()
    assert [attribute.name for attribute in get_task(comparison).attributes] == ["x"]


def test_a_supplied_test_set_is_tested_and_never_trained_on(store, arff_path, tmp_path):
    test = write_arff(make_task((5, 5, 5), seed=1, name="later"), tmp_path)
    folds = weka_ca.compare(arff_path, "ZeroR", test=test).folds
    assert folds[["n_train", "n_test"]].to_numpy().tolist() == [[90, 15]]


def test_undecodable_file_names_and_a_legacy_file_store_are_handled(store):
    Path("mlruns/0").mkdir(parents=True)
    Path("mlruns/0/meta.yaml").write_text("name: Default")
    (csv_path := Path(os.fsdecode(b"caf\xe9.csv"))).write_text("x,row\n1,a\n2,a\n8,b\n9,b\n")
    assert not weka_ca.compare(csv_path, "J48", folds=2).failed
    assert get_all_runs(store)[1][0].data.params["dataset"] == r"caf\xe9"


def test_default_output_directories_are_unique(store, arff_path):
    assert len({weka_ca.compare(arff_path, "ZeroR", folds=2).folder for _ in range(3)}) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classifiers": "DeepCA"}, "classifies images"),
        ({"classifiers": "J49"}, "J49"),
        ({"classifiers": "SCA -threshold 200"}, "threshold"),
        ({"select": "best"}, "auto, cfs, none or both"),
        ({"jobs": 0}, "jobs"),
        ({"time_limit": 0}, "time_limit must be above 0 seconds, not 0"),
        ({"resume": True}, "nothing to resume"),
        ({"out": "mlflow.db"}, "is a file"),
    ],
)
def test_an_invalid_option_is_rejected_without_side_effects(store, arff_path, options, message):
    with pytest.raises(InputError, match=message):
        weka_ca.compare(arff_path, **options)
    assert get_all_runs(store) == ([], [])
    assert not Path("weka-ca-results").exists()


def test_a_store_error_on_opening_cancels_the_folds_and_removes_the_directory(store, arff_path):
    store.delete_experiment(store.create_experiment("deleted"))
    with pytest.raises(InputError, match="'deleted' is deleted"):
        weka_ca.compare(arff_path, "MLP -N 100000000", experiment="deleted", out="out")
    assert not Path("out").exists()


def test_images_are_split_by_case_and_baselines_get_their_features(store, tmp_path):
    images, labels = generate_textures(8, ("across", "dots"))
    for index, (pixels, label) in enumerate(zip(images, labels, strict=True)):
        kind, case = ("B_A", "M_DC")[label == labels[0]], 1000 * (label == labels[0]) + index % 4
        save_image(tmp_path / "slides" / f"SOB_{kind}-14-{case}AB-100-{index:03}.png", pixels)
    comparison = weka_ca.compare(tmp_path / "slides", ["DeepCA", "NaiveBayes"], folds=2)
    task = get_task(comparison)
    assert comparison.scores.metadata.settings["splits"] == "2-fold cross-validation by group"
    assert (comparison.folds.groupby("classifier").accuracy.mean() > 0.8).all()
    for result in comparison.scores.results:
        first_fold, second_fold = result.predictions.records
        assert not set(task.groups[first_fold.test]) & set(task.groups[second_fold.test])
        assert (first_fold.selected is None) == (result.classifier == "DeepCA")
