"""``--select auto`` and ``--select both``, from the workflows to their files and MLflow runs."""

import json
from pathlib import Path

import numpy as np

import weka_ca
from tests.harness import get_all_runs, read_rows, write_arff
from tests.learners.selection_tasks import make_additive_task, make_parity_task
from weka_ca.workflows.train import train


def get_accuracies(comparison):
    return comparison.folds.groupby(["dataset", "classifier"])["accuracy"].mean()


def test_auto_decides_for_each_fold_and_reports_it_after_resuming(store):
    paths = [write_arff(task, Path()) for task in (make_parity_task(1000), make_additive_task(1000))]
    weka_ca.compare(paths, "HeatBoost", folds=2, out="out")
    comparison = weka_ca.compare(paths, "NaiveBayes", folds=2, out="out", resume=True)
    assert get_accuracies(comparison)["parity", "HeatBoost"] > 0.95

    rows = read_rows(Path("out/selection.csv"))
    assert {(row["dataset"], row["fold"], row["used"]) for row in rows} == {
        *(("parity", fold, "false") for fold in "12"),
        *(("additive", fold, "true") for fold in "12"),
    }
    (parent,), children = get_all_runs(store)
    summary = "subset was used in 2 of 4 training folds"
    assert summary in Path("out/report.html").read_text()
    assert summary in parent.data.tags["mlflow.note.content"]
    assert len(children) == 4
    for run in children:
        is_used = run.data.params["dataset"] == "additive"
        assert run.data.metrics["cfs_subset_used"] == is_used
        artifact = Path(store.download_artifacts(run.info.run_id, "selected_attributes.json", "."))
        decisions = [(fold["used"], fold["rejection"]) for fold in json.loads(artifact.read_text())]
        assert decisions == [(is_used, None if is_used else "loses_signal")] * 2


def test_both_ranks_each_learner_with_and_without_cfs(store):
    path = write_arff(make_parity_task(), Path())
    weka_ca.compare(path, "HeatBoost", folds=2, select="both", out="out")
    comparison = weka_ca.compare(path, "J48 -U", folds=2, out="out", resume=True)
    labels = ("HeatBoost", "HeatBoost + CFS", "J48 -U", "J48 -U + CFS")
    assert comparison.scores.metadata.classifiers == labels
    accuracies = get_accuracies(comparison)["parity"]
    assert accuracies["HeatBoost"] > 0.9 and accuracies["HeatBoost + CFS"] < 0.6
    _, children = get_all_runs(store)
    usage = {run.data.params["classifier"]: run.data.metrics.get("cfs_subset_used") for run in children}
    assert usage == dict(zip(labels, (None, 1, None, 1), strict=True))


def test_train_keeps_the_attributes_of_an_interaction_by_default(store):
    training, test = (make_parity_task(1000, seed=seed) for seed in (0, 1))
    result = train(write_arff(training, Path()), "HeatBoost", Path("parity.model"))
    assert "uses all 6 attributes" in result.task.notes[-1] and "loses signal" in result.task.notes[-1]
    predicted = weka_ca.load_model("parity.model").predict_encoded(test.values).argmax(axis=1)
    assert np.mean(predicted == test.labels) > 0.95
