from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import weka_ca
from tests.harness import REGRESSION_ONLY_SPEC, get_all_runs, make_task, read_rows, write_arff
from weka_ca.errors import InputError
from weka_ca.evaluation.journal import Journal


def test_resuming_adds_a_classifier_without_running_the_others_again(store, arff_path):
    weka_ca.compare(arff_path, "J48", folds=3, out="out")
    before = read_rows(Path("out/folds.csv"))
    comparison = weka_ca.compare(arff_path, "ZeroR", folds=3, out="out", resume=True, jobs=1)
    after = read_rows(Path("out/folds.csv"))
    assert after[:3] == before  # Including the times.
    assert [row["classifier"] for row in after[3:]] == ["ZeroR"] * 3
    assert "--classifier J48 --classifier ZeroR" in comparison.scores.metadata.command
    parents, children = get_all_runs(store)
    assert (len(parents), len(children)) == (1, 2)


def test_journal_stores_only_successful_folds(store, arff_path):
    assert weka_ca.compare(arff_path, ["ZeroR", REGRESSION_ONLY_SPEC], folds=2, out="out").failed
    with closing(Journal(Path("out/journal.db"))) as journal:
        assert [record.classifier for record in journal.read_records()] == ["ZeroR"] * 2


def test_resuming_retries_failed_folds_in_the_same_run(store, arff_path):
    assert weka_ca.compare(arff_path, "MLP -N 30000", folds=2, time_limit=0.001).failed
    assert not weka_ca.compare(arff_path, folds=2, resume=True).failed
    (parent,), (child,) = get_all_runs(store)
    assert parent.info.status == child.info.status == "FINISHED"
    assert "error" not in child.data.tags
    assert not list(Path().glob("**/failures.csv"))  # Neither in the results nor among the artifacts.


def test_a_classifier_that_failed_every_fold_can_be_dropped_on_resume(store, arff_path):
    assert weka_ca.compare(arff_path, ["ZeroR", REGRESSION_ONLY_SPEC], folds=2).failed
    assert weka_ca.compare(arff_path, folds=2, resume=True).failed
    comparison = weka_ca.compare(arff_path, "J48", folds=2, resume=True)
    assert comparison.scores.metadata.classifiers == ("ZeroR", "J48")


def test_a_resumed_comparison_lists_every_version_that_ran_it(store, arff_path, monkeypatch):
    weka_ca.compare(arff_path, "ZeroR", folds=2)
    monkeypatch.setattr("weka_ca.evaluation.versions.__version__", "99.0")
    versions = weka_ca.compare(arff_path, "J48", folds=2, resume=True).scores.metadata.versions
    assert versions["weka-ca"] == f"{weka_ca.__version__}, 99.0"
    assert "," not in versions["weka"]


def test_earlier_results_are_neither_overwritten_nor_mixed_with_others(store, arff_path, tmp_path):
    weka_ca.compare(arff_path, "ZeroR", folds=3, out="out")
    before = Path("out/folds.csv").read_bytes()
    for change, message in [
        ({"resume": False}, "already contains results"),
        ({"folds": 4}, "was 3-fold cross-validation, not 4-fold"),
        ({"seed": 2}, "'seed' was 1, not 2"),
        ({"select": "none"}, "'select' was auto"),
        ({"class_weight": "balanced"}, "'class_weight' was unset, not balanced"),
        ({"ignore": ("a",)}, "data of blobs has changed"),
        ({"classifiers": "ZeroR", "experiment": "other"}, "experiment 'weka-ca', not 'other'"),
        ({"data": "iris"}, "its data was blobs, not iris"),
    ]:
        with pytest.raises(InputError, match=message):
            weka_ca.compare(**{"data": arff_path, "folds": 3, "out": "out", "resume": True} | change)
    write_arff(make_task(seed=1), tmp_path)
    with pytest.raises(InputError, match="data of blobs has changed"):
        weka_ca.compare(arff_path, folds=3, out="out", resume=True)
    assert Path("out/folds.csv").read_bytes() == before
    assert [parent.info.status for parent in get_all_runs(store)[0]] == ["FINISHED"]


def test_resuming_keeps_the_selection_requires_the_class_weight_and_allows_another_metric(store, arff_path):
    options = {"folds": 2, "out": "out", "resume": True}
    weka_ca.compare(arff_path, "J48", select="none", class_weight="balanced", **options)
    with pytest.raises(InputError, match="'class_weight' was balanced, not unset"):
        weka_ca.compare(arff_path, **options)
    comparison = weka_ca.compare(arff_path, "ZeroR", class_weight="balanced", metric="kappa", **options)
    assert comparison.scores.metadata.settings["select"] == "none"
    assert "--select none" in comparison.scores.metadata.command
    assert not Path("out/selection.csv").exists()
    assert comparison.analysis.by_dataset["blobs"].metric.name == "kappa"


@pytest.mark.parametrize(
    ("leak", "earlier_options", "expected_arguments"),
    [
        ("index", {"keep": "id"}, "--keep=id"),
        ("copies", {"group": "none"}, "--group none"),
        ("subjects", {"group": "none", "keep": "patient_id"}, "--group none --keep=patient_id"),
    ],
)
def test_the_resume_error_names_the_options_that_turn_leak_detection_off(
    store, leak, earlier_options, expected_arguments
):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(100, 4)), columns=list("abcd"))
    table["class"] = rng.choice(["no", "yes"], len(table))
    table = table if leak == "index" else pd.concat([table] * 3, ignore_index=True)
    if leak != "copies":
        table["a"] += rng.normal(0, 0.01, len(table))
        table.insert(0, "id" if leak == "index" else "patient_id", 1000 + np.arange(len(table)) % 100)
    options = {"folds": 2, "select": "none", "out": "out", "resume": True}
    weka_ca.compare(table, "ZeroR", **earlier_options, **options)
    with pytest.raises(InputError, match=f"; add {expected_arguments} to read"):
        weka_ca.compare(table, **options)
    with pytest.raises(InputError, match="cannot resume") as error:  # No option restores changed data.
        weka_ca.compare(table.assign(b=table["b"] + 1), **options)
    assert "; add" not in str(error.value)


def test_the_resume_error_names_a_category_code_that_was_excluded(store):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=400), "source_id": rng.integers(1, 25, 400)})
    table["class"] = rng.choice(["no", "yes"], len(table))
    options = {"folds": 2, "select": "none", "out": "out", "resume": True}
    weka_ca.compare(table, "ZeroR", ignore="source_id", **options)
    with pytest.raises(InputError, match="; add --ignore=source_id to read"):
        weka_ca.compare(table, **options)


def test_a_project_run_becomes_the_parent_also_on_resume(store, arff_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "0")
    for spec in ("ZeroR", "J48"):
        project_run = store.create_run("0").info.run_id
        store.log_param(project_run, "select", "'cfs'")  # `mlflow run` logs its parameters shell-quoted.
        monkeypatch.setenv("MLFLOW_RUN_ID", project_run)
        assert weka_ca.compare(arff_path, spec, folds=2, out="out", resume=True).run_id == project_run
    (parent,), children = get_all_runs(store)
    assert [child.data.tags["mlflow.parentRunId"] for child in children] == [parent.info.run_id] * 2
