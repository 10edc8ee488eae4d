"""Resuming brings the child runs up to date, whatever was lost or has changed."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from mlflow import MlflowClient

import weka_ca
from tests.harness import get_all_runs, make_task
from weka_ca.evaluation.scores import ComparisonMetadata
from weka_ca.tracking.run_data import ChildRunData, MetricPoint
from weka_ca.tracking.runs import ComparisonRun
from weka_ca.tracking.store import open_store

POINTS = [MetricPoint("auc", 0.75, 0), MetricPoint("fold/auc", 0.5, 1), MetricPoint("fold/auc", 1.0, 2)]
CHILD = ChildRunData(
    dataset="table",
    classifier="J48",
    run_name="J48",
    error=None,
    params={"seed": "1"},
    metrics=POINTS,
    tags={"metric": "auc"},
    artifacts={"a.csv": "é,b\r\n"},
    data_digest="0123",
)


def log_child(**changes):
    """Log as a new process would, and return the only child run."""
    store = open_store()
    parent = ComparisonRun.open_parent(store, "abc", "title", ComparisonMetadata(("table",), ("J48",)))
    parent.log_child(replace(CHILD, **changes))
    _, (child,) = get_all_runs(store.client)
    return child


def read_history(store, run, key):
    points = store.get_metric_history(run.info.run_id, key)
    return [(point.step, point.value) for point in sorted(points, key=lambda p: (p.step, p.timestamp))]


def read_artifacts(run):
    directory = Path(run.info.artifact_uri.removeprefix("file://"))
    return {path: path.read_bytes() for path in directory.iterdir()}


def test_resuming_restores_deleted_artifacts(store):
    weka_ca.compare(make_task(), "ZeroR", select="cfs", folds=2, out="out")
    _, (child,) = get_all_runs(store)
    expected = read_artifacts(child)
    assert {"confusion_matrix.csv", "selected_attributes.json"} <= {path.name for path in expected}
    shutil.rmtree("mlruns")
    weka_ca.compare(make_task(), folds=2, out="out", resume=True)
    _, (resumed,) = get_all_runs(store)
    assert read_artifacts(resumed) == expected
    assert resumed.info == child.info
    assert len(read_history(store, resumed, "fold/accuracy")) == 2


def test_only_a_truncated_artifact_is_written_again(store):
    (path,) = expected = read_artifacts(log_child())
    modification_time = path.stat().st_mtime_ns
    log_child()
    assert path.stat().st_mtime_ns == modification_time
    path.write_bytes(b"")
    assert read_artifacts(log_child()) == expected


def test_a_finished_child_gets_new_metrics_tags_and_params_once(store):
    first = log_child()
    store.set_tag(first.info.run_id, "mlflow.note.content", "the user's note")
    new_points = [MetricPoint("mcc", 0.1, 0), MetricPoint("fold/mcc", 0.2, 1), MetricPoint("fold/mcc", 0, 2)]
    for _ in range(2):
        run = log_child(metrics=POINTS + new_points, tags={"metric": "mcc"}, params={"seed": "1", "x": "y"})
    assert run.info == first.info
    assert (run.data.tags["metric"], run.data.tags["mlflow.note.content"]) == ("mcc", "the user's note")
    assert run.data.params == {"seed": "1", "x": "y"}
    assert read_history(store, run, "fold/mcc") == [(1, 0.2), (2, 0)]
    assert read_history(store, run, "fold/auc") == [(1, 0.5), (2, 1)]
    assert len(run.inputs.dataset_inputs) == 1


def test_a_changed_metric_replaces_the_previous_value_even_if_it_is_lower(store):
    log_child()
    lower_points = [MetricPoint("auc", 0.5, 0), MetricPoint("fold/auc", 0.0, 1), POINTS[2]]
    for _ in range(2):
        run = log_child(metrics=lower_points)
    assert run.data.metrics["auc"] == 0.5
    assert read_history(store, run, "fold/auc") == [(1, 0.5), (1, 0), (2, 1)]
    assert log_child().data.metrics["auc"] == 0.75


@pytest.mark.parametrize("step", ["log_inputs", "log_batch", "log_text", "set_terminated"])
def test_a_child_is_completed_after_an_interrupt_before_any_step(store, monkeypatch, step):
    parent = ComparisonRun.open_parent(open_store(), "abc", "title", ComparisonMetadata(("table",), ("J48",)))

    def raise_interrupt(*_arguments, **_options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(MlflowClient, step, raise_interrupt)
        parent.log_child(CHILD)
    run = log_child()
    assert run.info.status == "FINISHED"
    assert read_history(store, run, "fold/auc") == [(1, 0.5), (2, 1)]
    assert [content.decode() for content in read_artifacts(run).values()] == ["é,b\r\n"]
    assert len(run.inputs.dataset_inputs) == 1
