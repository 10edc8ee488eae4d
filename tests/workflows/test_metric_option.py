"""``--metric`` and ``--positive-class`` through the real workflows and MLflow."""

import json

import pandas as pd
import pytest
from sklearn import metrics

import weka_ca
from tests.harness import get_all_runs, make_task, read_rows
from tests.report.experiments import run_experiment
from weka_ca.cli.main import main

OPTIONS = {"classifiers": ["ZeroR", "NaiveBayes"], "select": "none", "folds": 5, "out": "results"}


def get_sort_order(store, run_id):
    tags = store.get_experiment(store.get_run(run_id).info.experiment_id).tags
    state = json.loads(json.loads(tags[f"mlflow.sharedViewState.{run_id}"])["state"])
    return state["orderByKey"], state["orderByAsc"]


def get_child(store, dataset):
    expected = {"dataset": dataset, "classifier": "NaiveBayes"}
    return next(run.data for run in get_all_runs(store)[1] if expected.items() <= run.data.params.items())


def test_resuming_with_another_metric_ranks_again_without_refitting(store, tmp_path):
    tasks = [make_task((96, 4), name="rare"), make_task((30, 30), name="even")]
    comparison = weka_ca.compare(tasks, **OPTIONS)
    predictions = pd.read_csv("results/predictions.csv").query("dataset == 'rare' & classifier != 'ZeroR'")
    pooled_auc = metrics.roc_auc_score(
        pd.get_dummies(predictions.actual), predictions[["p_k0", "p_k1"]], average="weighted"
    )
    rare, even = get_child(store, "rare"), get_child(store, "even")
    assert get_sort_order(store, comparison.run_id) == ("metrics.`ranking_score`", False)
    assert rare.metrics["ranking_score"] == rare.metrics["auc"] == pytest.approx(pooled_auc)
    assert even.metrics["ranking_score"] == even.metrics["accuracy"]
    fit_seconds = [row["fit_seconds"] for row in read_rows(tmp_path / "results" / "folds.csv")]

    comparison = weka_ca.compare(tasks, **OPTIONS, resume=True, metric="brier", positive_class="k0")
    assert [row["fit_seconds"] for row in read_rows(tmp_path / "results" / "folds.csv")] == fit_seconds
    assert get_sort_order(store, comparison.run_id) == ("metrics.`brier`", True)
    rare = get_child(store, "rare")
    assert (rare.tags["ranking_metric"], rare.tags["positive_class"]) == ("brier", "k0")
    assert rare.metrics["ranking_score"] == rare.metrics["brier"] < pooled_auc
    assert rare.metrics["average_precision"] == pytest.approx(
        metrics.average_precision_score(predictions.actual == "k0", predictions.p_k0)
    )


def test_an_unknown_positive_class_fails_before_any_output(store, tmp_path):
    with pytest.raises(weka_ca.InputError, match="'k9' is not a class: blobs has 'k0', 'k1', 'k2'"):
        weka_ca.compare(make_task(), **OPTIONS, positive_class="k9")
    assert not (tmp_path / "results").exists()


def test_imported_results_are_ranked_by_the_given_metric(store, tmp_path, capsys):
    results_path = run_experiment(tmp_path / "results.arff", ["ZeroR", "J48"])
    assert main(["log-results", str(results_path), "--metric", "kappa"]) == 0
    assert "J48 ranks first, with a mean rank of 1.00 and a mean kappa of" in capsys.readouterr().out
    (parent,), _ = get_all_runs(store)
    assert get_sort_order(store, parent.info.run_id) == ("metrics.`kappa`", False)
