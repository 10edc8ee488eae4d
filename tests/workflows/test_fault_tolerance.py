"""No results are lost to a signal, a full disk, a full heap, a server failure or a lost Dask worker."""

import os
import signal
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

import weka_ca
from tests.harness import (
    COMMAND,
    get_all_runs,
    make_task,
    read_rows,
    read_scores,
    run_cli,
    start_process,
    wait_for_folds,
    wait_until,
    write_arff,
)
from weka_ca.errors import InputError, RepeatedInterrupt
from weka_ca.tracking.server import run_server
from weka_ca.tracking.store import get_tracking_uri, open_store

SLOW_SPECS = ["ZeroR", "RandomForest", "MLP -N 5000"]  # Slow enough to outlast the loading of MLflow.
SLOW_ARGUMENTS = [argument for spec in SLOW_SPECS for argument in ("--classifier", spec)]


@pytest.fixture(scope="module")
def expected_scores(tmp_path_factory):
    directory = tmp_path_factory.mktemp("uninterrupted")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        return read_scores(
            weka_ca.compare(write_arff(make_task(), directory), SLOW_SPECS, out=directory / "out").folder
        )


def assert_resume_succeeds(arff_path, store, expected_scores):
    weka_ca.compare(arff_path, SLOW_SPECS, out="out", resume=True)
    assert read_scores(Path("out")) == expected_scores
    parents, children = get_all_runs(store)
    assert [run.info.status for run in parents + children] == ["FINISHED"] * 4
    assert all(len(store.get_metric_history(child.info.run_id, "fold/accuracy")) == 10 for child in children)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_comparison_resumes_with_the_same_scores(
    store, arff_path, expected_scores, signal_number
):
    with start_process(
        *COMMAND, "compare", arff_path, *SLOW_ARGUMENTS, "--out", "out", "--jobs", 1
    ) as process:
        wait_for_folds(Path("out"), 11)
        wait_until(lambda: get_all_runs(store)[0])
        process.send_signal(signal_number)
        stdout, stderr = process.communicate(timeout=60)
    stored_rows = read_rows(Path("out/folds.csv"))
    assert 10 <= len(stored_rows) < 30
    if signal_number != signal.SIGKILL:
        assert process.returncode == 130
        assert "--resume" in stderr and "Traceback" not in stderr
        assert [run.info.status for run in get_all_runs(store)[0]] == ["KILLED"]
        assert len(stored_rows) in (10, 20)
        assert stdout.startswith("Incomplete") and "ZeroR" in stdout
        assert "MLP -N 5000 had not finished" in Path("out/report.html").read_text()
    assert_resume_succeeds(arff_path, store, expected_scores)
    assert all(row in read_rows(Path("out/folds.csv")) for row in stored_rows)


def test_an_interrupt_reports_only_the_classifiers_that_finished_all_folds(store):
    def interrupt_j48(completed_count, total_count):
        if completed_count == 9:
            raise KeyboardInterrupt

    tasks = [make_task((20, 20), name="small"), make_task(name="large")]
    specs = ["MLP", "J48", "ZeroR"]
    options = {"folds": 2, "select": "none", "jobs": 1, "out": "out"}
    with pytest.raises(KeyboardInterrupt, match="--resume") as interrupt:
        weka_ca.compare(tasks, specs, on_fold=interrupt_j48, **options)
    comparison = interrupt.value.comparison
    assert comparison.scores.is_interrupted and not comparison.failed
    assert set(comparison.analysis.overall.classifiers) == {"J48", "ZeroR"}
    assert comparison.scores.omitted == {
        "small": {"MLP": "interrupted after 1 of 2 folds"},
        "large": {"MLP": "interrupted after 0 of 2 folds"},
    }
    for name in ("folds.csv", "predictions.csv"):
        assert {row["classifier"] for row in read_rows(Path("out", name))} == {"J48", "ZeroR"}
    fold_counts = []
    resumed = weka_ca.compare(
        tasks, resume=True, on_fold=lambda *counts: fold_counts.append(counts), **options
    )
    assert fold_counts == [(9, 12), (10, 12), (11, 12), (12, 12)]
    assert not resumed.scores.is_interrupted and not resumed.scores.omitted
    assert "had not finished" not in Path("out/report.html").read_text()


def test_a_second_ctrl_c_writes_no_report(store, arff_path, monkeypatch):
    def interrupt_j48(completed_count, total_count):
        if completed_count == 3:
            signal.raise_signal(signal.SIGINT)

    def interrupt_export(status):
        if status.startswith("Interrupted"):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr("weka_ca.evaluation.interrupts._DEBOUNCE_SECONDS", -1)
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    callbacks = {"on_fold": interrupt_j48, "on_status": interrupt_export}
    try:
        with pytest.raises(RepeatedInterrupt, match="--resume"):
            weka_ca.compare(
                arff_path, ["ZeroR", "J48"], folds=2, select="none", jobs=1, out="out", **callbacks
            )
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert not Path("out/report.html").exists()


def test_ctrl_c_does_not_wait_for_the_store(tmp_path, monkeypatch, arff_path, expected_scores):
    monkeypatch.chdir(tmp_path)
    with (
        FileLock("mlflow.db.lock"),  # As while another comparison creates the store.
        start_process(
            *COMMAND, "compare", arff_path, *SLOW_ARGUMENTS, "--out", "out", "--jobs", 1
        ) as process,
    ):
        wait_for_folds(Path("out"), 11)
        process.send_signal(signal.SIGINT)
        _, stderr = process.communicate(timeout=60)
    assert process.returncode == 130
    assert Path("out/report.html").exists()
    assert "--resume" in stderr and "Traceback" not in stderr
    assert_resume_succeeds(arff_path, open_store().client, expected_scores)


def test_a_full_disk_loses_no_completed_fold(store, arff_path, expected_scores):
    with start_process(
        *COMMAND, "compare", arff_path, *SLOW_ARGUMENTS, "--out", "out", "--jobs", 1
    ) as process:
        wait_for_folds(Path("out"), 4)
        psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (1, 1))  # Every later write fails.
        _, stderr = process.communicate(timeout=60)
    assert process.returncode == 2
    assert "--resume" in stderr and "Traceback" not in stderr
    assert len(read_rows(Path("out/folds.csv"))) >= 4
    assert_resume_succeeds(arff_path, store, expected_scores)


def test_concurrent_comparisons_can_create_the_same_store(arff_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        arguments = [*COMMAND, "compare", arff_path, "--classifier", "ZeroR", "--folds", 2]
        for process in [stack.enter_context(start_process(*arguments)) for _ in range(3)]:
            assert process.wait(120) == 0, process.stderr.read()
    parents, children = get_all_runs(open_store().client)
    assert [run.info.status for run in parents + children] == ["FINISHED"] * 6


def test_an_unreachable_server_fails_the_comparison_before_any_fold(arff_path, tmp_path):
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        uri = f"http://user:secret@127.0.0.1:{closed_socket.getsockname()[1]}"
        process = run_cli(
            "compare", arff_path, "--out", "out", cwd=tmp_path, env=os.environ | {"MLFLOW_TRACKING_URI": uri}
        )
    assert process.returncode == 2
    (line,) = (line for line in process.stderr.splitlines() if not line.startswith("[0:"))
    assert "MLflow store" in line and "secret" not in line
    assert not (tmp_path / "out").exists()


def test_a_server_failure_during_the_run_loses_no_results(store, arff_path, expected_scores, monkeypatch):
    store_uri = get_tracking_uri()
    with ExitStack() as server:
        address, _ = server.enter_context(run_server(store_uri, 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        comparison = weka_ca.compare(arff_path, SLOW_SPECS, out="out", on_fold=lambda *_: server.close())
    assert "MLflow store" in comparison.tracking_error
    assert read_scores(Path("out")) == expected_scores
    assert Path("out/report.html").exists()
    with run_server(store_uri, 0) as (address, _):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        assert_resume_succeeds(arff_path, open_store().client, expected_scores)


def test_out_of_memory_folds_are_retried_serially(store, tmp_path):
    arff_path = write_arff(make_task((1500, 1500)), tmp_path)
    # SMO takes 64 bytes for each entry of its kernel cache.
    fits_alone, never_fits = (f'SMO -K "RBFKernel -C {entries}"' for entries in (1000003, 50000017))
    specs = [argument for spec in (fits_alone, never_fits) for argument in ("--classifier", spec)]
    process = run_cli(
        "compare", arff_path, *specs, "--folds", 2, "--jobs", 4, "--heap", "128m", "--out", "out"
    )
    assert process.returncode == 1, process.stderr
    assert "one at a time" in process.stderr
    assert [row["classifier"] for row in read_rows(Path("out/folds.csv"))] == [fits_alone] * 2
    assert all("OutOfMemoryError" in row["cause"] for row in read_rows(Path("out/failures.csv")))


def test_dask_gives_the_same_scores_after_losing_a_worker(store, arff_path, expected_scores, tmp_path):
    from distributed import Client

    dask = [sys.executable, "-m", "dask"]
    common_arguments = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common_arguments += ["--scheduler-file", tmp_path / "scheduler.json"]
    with ExitStack() as stack:
        stack.enter_context(start_process(*dask, "scheduler", "--port", 0, *common_arguments))
        worker = [*dask, "worker", "--nthreads", 1, "--no-nanny", *common_arguments]
        first_worker, _ = (stack.enter_context(start_process(*worker)) for _ in range(2))
        client = stack.enter_context(Client(scheduler_file=tmp_path / "scheduler.json", set_as_default=False))
        wait_until(lambda: len(client.nthreads()) == 2)

        def kill_worker(completed_count, total_count):
            if completed_count == 8:
                first_worker.kill()

        weka_ca.compare(
            arff_path, SLOW_SPECS, out="out", scheduler=client.scheduler.address, on_fold=kill_worker
        )
        assert len(client.nthreads()) == 1
        assert all(client.run(lambda: sys.modules["jpype"].isJVMStarted()).values())
        plugins = client.run(lambda dask_worker: [name for name in dask_worker.plugins if "weka-ca" in name])
        assert list(plugins.values()) == [[]]
    assert read_scores(Path("out")) == expected_scores


def test_an_invalid_scheduler_address_is_rejected(store, arff_path):
    with pytest.raises(InputError, match="cannot connect to the Dask scheduler"):
        weka_ca.compare(arff_path, "ZeroR", scheduler="nonsense://127.0.0.1")
