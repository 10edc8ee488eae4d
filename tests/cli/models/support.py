"""Data and command wrappers for the tests of ``train`` and ``predict``."""

import io
import json
from contextlib import redirect_stdout
from typing import NamedTuple

import numpy as np
import pandas as pd

from weka_ca.cli.main import main

CLASSES = ["<=50K", "None"]
PROBABILITY_COLUMNS = [f"p_{label}" for label in CLASSES]
ROW_COUNT = 120


class TrainedModel(NamedTuple):
    path: str
    uri: str


def generate_people():
    """Return a table in which ``age``, ``height`` and ``ward`` are informative, and ``noise`` is not."""
    rng = np.random.default_rng(0)
    labels = np.arange(ROW_COUNT) % 2
    return pd.DataFrame(
        {
            "noise": rng.random(ROW_COUNT).round(3),
            "age": rng.integers(20, 50, ROW_COUNT) + 15 * labels,
            "height": (rng.normal(1.7, 0.1, ROW_COUNT) + 0.15 * labels).round(2),
            "ward": np.where(rng.random(ROW_COUNT) < 0.8, np.take(["007", "east"], labels), "2"),
            "income": np.take(CLASSES, labels),
        }
    )


def run_train(source, spec, model_path, *options):
    with redirect_stdout(io.StringIO()) as stdout:
        assert main(["train", source, "--classifier", spec, "--out", model_path, *options]) == 0
    return TrainedModel(model_path, uri=stdout.getvalue().split()[-1])


def run_predict(model_path, source, *options):
    """Return the predictions for ``source``, which is a path or a DataFrame to write as CSV."""
    if isinstance(source, pd.DataFrame):
        source.to_csv("input.csv", index=False)
        source = "input.csv"
    assert main(["predict", model_path, source, "--out", "output/predictions.csv", *options]) == 0
    return pd.read_csv("output/predictions.csv", keep_default_na=False)


def capture_error(capsys, *arguments):
    """Return the one-line error of a command that must exit with status 2."""
    capsys.readouterr()
    assert main(list(arguments)) == 2
    (line,) = capsys.readouterr().err.splitlines()
    return line


def request_predictions(pyfunc, body):
    """Pass CSV text or JSON data through the request handler of ``mlflow models serve``."""
    from mlflow.pyfunc.scoring_server import invocations

    data, content_type = (
        (body, "text/csv") if isinstance(body, str) else (json.dumps(body), "application/json")
    )
    response = invocations(data, content_type, pyfunc, pyfunc.metadata.get_input_schema()).response
    return pd.DataFrame(json.loads(response)["predictions"])
