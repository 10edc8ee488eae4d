"""The pyfunc model that ``train`` logs."""

import io
import os
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import psutil
import requests

from tests.cli.models.support import PROBABILITY_COLUMNS, ROW_COUNT, generate_people, run_predict
from tests.harness import start_process, wait_until


def assert_predictions_equal(actual, expected):
    assert actual.predicted.tolist() == expected.predicted.tolist()
    np.testing.assert_allclose(actual[PROBABILITY_COLUMNS], expected[PROBABILITY_COLUMNS])


@contextmanager
def serve_model(model_uri, session):
    """Run ``mlflow models serve`` on a free local port, and yield its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", model_uri, "--env-manager", "local"]
    # MLflow looks uvicorn up on PATH.
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def is_ready():
        assert server.poll() is None, server.stderr.read()
        with suppress(requests.ConnectionError):
            return session.get(f"{url}/ping", timeout=120).ok

    with start_process(*command, "--host", "127.0.0.1", "--port", port, env=environment) as server:
        try:
            wait_until(is_ready)
            yield url
        finally:
            for child in psutil.Process(server.pid).children(recursive=True):
                child.terminate()


def test_run_contains_the_model_file_and_no_pickle(model):
    model_info = mlflow.models.get_model_info(model.uri)
    run = mlflow.get_run(model_info.run_id)
    assert run.info.status == "FINISHED"
    assert (run.data.params["dataset"], run.data.params["select"]) == ("people", "cfs")
    assert model_info.signature.inputs.input_names() == ["age", "height", "ward"]
    directory = Path(mlflow.artifacts.download_artifacts(model.uri))
    assert (directory / "data" / "model.wca").read_bytes() == Path(model.path).read_bytes()
    assert not list(directory.rglob("*.pkl"))


def test_pyfunc_accepts_categorical_missing_and_integer_columns(model):
    pyfunc, people = mlflow.pyfunc.load_model(model.uri), generate_people()
    with_categorical = people[::-1].astype({"ward": "category"})
    with_missing_values = people.assign(age=people.age.where(people.index > 5), ward=None)
    for frame in (people, with_categorical, with_missing_values, people[:1].assign(ward=7)):
        predictions = pyfunc.predict(frame)
        assert predictions.index.equals(frame.index)
        assert_predictions_equal(predictions, run_predict(model.path, frame))


def test_served_predictions_equal_those_of_predict(model):
    records = [{"age": 25, "height": 2, "ward": "007"}, {"age": None, "height": 1.9, "ward": "east"}]
    session = requests.Session()
    session.trust_env = False  # Ignore proxy settings.
    with serve_model(model.uri, session) as url:
        response = session.post(f"{url}/invocations", json={"dataframe_records": records}, timeout=120)
        flagged, rejected = (
            session.post(
                f"{url}/invocations",
                data=f"age,height,ward\n{rows}",
                headers={"Content-Type": "text/csv"},
                timeout=120,
            )
            for rows in ("25,?,EAST\n25,2,west", "old,2,east")
        )
    assert [row["warnings"] for row in flagged.json()["predictions"]] == [
        None,
        "column 'ward' has a value not seen in training, which is read as missing",
    ]
    assert rejected.status_code == 400
    assert "column 'age' was numeric in training, but contains 'old'" in rejected.json()["message"]
    assert list(response.json()["predictions"][0]) == ["predicted", *PROBABILITY_COLUMNS]
    expected = run_predict(model.path, pd.DataFrame(records))
    assert_predictions_equal(pd.DataFrame(response.json()["predictions"]), expected)


def test_automaton_predicts_to_stdout_and_as_pyfunc_without_a_jvm(models):
    script = (
        "import sys, mlflow, pandas, jpype; from weka_ca.cli.main import main; "
        "main(['predict', 'SCA.wca', 'people.csv']); "
        "mlflow.pyfunc.load_model(sys.argv[1]).predict(pandas.read_csv('people.csv')); "
        "sys.exit(jpype.isJVMStarted())"
    )
    stdout = subprocess.check_output([sys.executable, "-c", script, models["SCA"].uri], text=True)
    assert pd.read_csv(io.StringIO(stdout)).shape == (ROW_COUNT, 4)
