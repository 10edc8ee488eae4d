import pytest

from tests.harness import get_all_runs
from tests.report.experiments import run_experiment
from weka_ca.cli.main import main


def test_logging_the_same_file_twice_creates_one_comparison(store, tmp_path, capsys):
    results_path = run_experiment(tmp_path / "results.arff", ["ZeroR", "SCA"])
    assert main(["log-results", str(results_path), "--out", "report", "--experiment", "from WEKA"]) == 0
    assert "SCA ranks first" in capsys.readouterr().out
    assert "weka-ca log-results" in (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    assert main(["log-results", str(results_path), "--experiment", "from WEKA"]) == 0

    (parent,), children = get_all_runs(store)
    assert store.get_experiment(parent.info.experiment_id).name == "from WEKA"
    assert {"report.html", "results.arff"} <= {file.path for file in store.list_artifacts(parent.info.run_id)}
    assert {run.info.status for run in (parent, *children)} == {"FINISHED"}
    runs_by_key = {(run.data.params["dataset"], run.data.params["classifier"]): run for run in children}
    assert len(children) == len(runs_by_key) == 4
    baseline_run = runs_by_key["first", "ZeroR"]
    assert baseline_run.data.metrics["accuracy"] == pytest.approx(40 / 90)
    assert len(store.get_metric_history(baseline_run.info.run_id, "fold/accuracy")) == 6


def test_interrupted_experiment_exits_with_status_1(store, tmp_path):
    results_path = run_experiment(tmp_path / "results.csv", ["ZeroR", "J48"])
    results_path.write_text("\n".join(results_path.read_text().splitlines()[:-1]))
    assert main(["log-results", str(results_path)]) == 1
    assert sorted(run.info.status for run in get_all_runs(store)[1]) == ["FAILED", *["FINISHED"] * 3]


def test_invalid_input_prints_one_line_and_logs_nothing(store, tmp_path, capsys):
    (tmp_path / "iris.csv").write_text("length,class\n1,a\n")
    (tmp_path / "occupied").mkdir()
    (tmp_path / "occupied" / "tables.tex").write_text("existing content")
    results_path = run_experiment(tmp_path / "results.csv", ["ZeroR"])
    capsys.readouterr()
    for arguments, expected_message in [
        (["iris.csv"], "expected the Experimenter's per-fold classification results"),
        (["absent.arff"], "absent.arff"),
        ([str(results_path), "--out", "occupied"], "already contains tables.tex"),
    ]:
        assert main(["log-results", *arguments]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert expected_message in line
    assert get_all_runs(store) == ([], [])
