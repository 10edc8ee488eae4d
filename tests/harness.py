"""Data, process and MLflow helpers that several test packages use."""

import csv
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np

from weka_ca.data.task import TableTask
from weka_ca.schema import Attribute

COMMAND = [sys.executable, "-m", "weka_ca"]
REGRESSION_ONLY_SPEC = "weka.classifiers.functions.LinearRegression"  # Fails on every nominal class.


def make_task(class_sizes=(40, 30, 20), seed=0, name="blobs", **fields):
    """Overlapping classes in three numeric attributes and a nominal one, with noise and missing values."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(len(class_sizes)), class_sizes)).astype(np.int32)
    numbers = (rng.normal(size=(len(labels), 4)) + labels[:, None] * [1.2, -0.8, 0.5, 0]).round(3)
    colours = np.where(rng.random(len(labels)) < 0.5, labels % 3, rng.integers(0, 3, len(labels)))
    values = np.column_stack([numbers, colours])
    values[rng.random(values.shape) < 0.03] = np.nan
    attributes = (*map(Attribute, ("a", "b", "c", "noise")), Attribute("colour", ("red", "green", "blue")))
    target = Attribute("class", tuple(f"k{label}" for label in range(len(class_sizes))))
    return TableTask(name, name, attributes, values, target, labels, np.arange(len(labels)), **fields)


def write_arff(task, directory):
    attributes = [*task.attributes, task.target]
    lines = [f"@relation {task.name}"]
    lines += [
        f"@attribute {a.name} " + (f"{{{','.join(a.values)}}}" if a.values else "real") for a in attributes
    ]
    lines.append("@data")
    for index, row in enumerate(np.column_stack([task.values, task.labels])):
        cells = [
            "?" if np.isnan(cell) else attribute.values[int(cell)] if attribute.values else str(cell)
            for attribute, cell in zip(attributes, row, strict=True)
        ]
        lines.append(",".join(cells if task.weights is None else [*cells, f"{{{task.weights[index]}}}"]))
    path = directory / f"{task.name}.arff"
    path.write_text("\n".join(lines) + "\n")
    return path


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def select_columns(rows, reference_rows):
    """Drop the columns that ``reference_rows``, from an earlier release, lack."""
    return [{column: row[column] for column in reference_rows[0]} for row in rows]


def read_scores(directory):
    """Read ``folds.csv`` without the time columns."""
    rows = read_rows(directory / "folds.csv")
    return [{key: cell for key, cell in row.items() if not key.endswith("_seconds")} for row in rows]


def run_cli(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )


@contextmanager
def start_process(*arguments, **options):
    """Start a process, and terminate it when the block exits."""
    process = subprocess.Popen(
        list(map(str, arguments)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )
    try:
        yield process
    finally:
        process.terminate()
        process.communicate(timeout=60)


def wait_until(condition, timeout=120):
    """Return the first truthy result of ``condition``."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition was still false after {timeout} s"
        time.sleep(0.02)
    return result


def wait_for_folds(directory, count):
    folds = directory / "folds.csv"
    wait_until(lambda: folds.exists() and folds.read_text().count("\n") > count)


def get_all_runs(client):
    """Return the parent runs and the child runs in a store."""
    runs = client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
    children = [run for run in runs if "mlflow.parentRunId" in run.data.tags]
    return [run for run in runs if "mlflow.parentRunId" not in run.data.tags], children
