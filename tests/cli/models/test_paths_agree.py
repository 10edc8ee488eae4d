"""Property: every prediction path gives a row the probabilities that WEKA gives its true encoding."""

import csv
import datetime
import io
import json
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest

import weka_ca
from tests.cli.models.support import request_predictions, run_predict, run_train
from weka_ca.bridge.instances import predict_distributions, time_fit
from weka_ca.data.options import ReadOptions
from weka_ca.data.sources import load_task, load_with_test_set
from weka_ca.learners.spec import create_classifier

ROW_COUNT = 80
EPOCH = datetime.date(1970, 1, 1)
CATEGORY_SETS = (
    ("TRUE", "FALSE"),
    ("007", "012", "x1"),
    ("None", "Mild", "Severe"),
    ("EU", "NA", "AS"),
    ("1.10", "a", "b", "c", "d"),
    ("Yes", "No"),
)
LABEL_SETS = (("0", "1"), ("TRUE", "FALSE"), ("0.5", "1.5"), ("None", "some"))


def generate_number_column(rng, template, decimal):
    numbers = rng.integers(90_000, 400_000, ROW_COUNT) / 100
    marks = str.maketrans(",.", ".,") if decimal == "," else {}
    return [template.format(number).translate(marks) for number in numbers], numbers


def generate_date_column(rng, date_format):
    days = rng.integers(19_000, 20_000, ROW_COUNT)
    return [(EPOCH + datetime.timedelta(int(day))).strftime(date_format) for day in days], days * 86_400_000.0


def generate_columns(rng):
    """Return each column's texts and its true values. Half of the numeric columns have missing values."""
    decimal = rng.choice([".", ","])
    templates = ["{:.2f}", "{:,.2f}", rng.choice(["{:.2f} kg", "CHF {:,.2f}", "{:.2f} €"])]
    columns = [generate_number_column(rng, template, decimal) for template in templates]
    date_formats = [
        "%d/%m/%Y",
        "%m/%d/%Y",
        rng.choice(["%d.%m.%y", "%Y-%m-%d", "%d %b %Y", "%m-%d-%y %H:%M"]),
    ]
    columns += [generate_date_column(rng, date_format) for date_format in date_formats]
    for texts, values in columns[rng.integers(2) :: 2]:
        for row in rng.choice(ROW_COUNT, 10):
            texts[row], values[row] = rng.choice(["", "?", "NA", "-999", "n/a"]), np.nan
    for categories in CATEGORY_SETS:
        codes = np.r_[: len(categories), rng.integers(len(categories), size=ROW_COUNT - len(categories))]
        columns.append(([categories[code] for code in codes], codes.astype(float)))
    for row in rng.integers(2, ROW_COUNT, 8):
        for texts, values in (columns[6], columns[-1]):
            texts[row], values[row] = "", np.nan
    return {f"c{index}": column for index, column in enumerate(columns)}


def format_csv(rows):
    writer = csv.DictWriter(stream := io.StringIO(), rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return stream.getvalue()


@pytest.mark.filterwarnings("error::UserWarning:weka_ca")
@pytest.mark.parametrize(("seed", "spec"), list(enumerate(["HeatBoost", "HeatBoost", "SCA", "NaiveBayes"])))
def test_all_prediction_paths_agree(seed, spec):
    rng = np.random.default_rng(seed)
    columns, classes = generate_columns(rng), LABEL_SETS[(seed + 1) % len(LABEL_SETS)]
    true_values = np.column_stack([values for _, values in columns.values()])
    scores = np.nansum((true_values - np.nanmean(true_values, 0)) / np.nanstd(true_values, 0), axis=1)
    rows = [{name: str(texts[row]) for name, (texts, _) in columns.items()} for row in range(ROW_COUNT)]
    labelled_rows = [row | {"y": classes[int(score > 0)]} for row, score in zip(rows, scores, strict=True)]
    Path("training.csv").write_text(format_csv(labelled_rows))
    trained = run_train("training.csv", spec, "agree.wca", "--select=none", "--missing=-999")
    pyfunc = mlflow.pyfunc.load_model(trained.uri)
    estimator = None if spec == "NaiveBayes" else weka_ca.load_model(trained.path)
    options = ReadOptions(missing=("-999",))
    task = load_task("training.csv", options)
    np.testing.assert_array_equal(task.values, true_values)
    classifier, instances = create_classifier(spec), task.to_instances()
    time_fit(classifier, instances)
    expected = predict_distributions(classifier, instances)
    assert len(np.unique(expected, axis=0)) > 5

    # One row has no neighbours that could reveal a column's type or format.
    for indices in [np.arange(ROW_COUNT), rng.choice(ROW_COUNT, 3), *rng.choice(ROW_COUNT, (4, 1))]:
        records = [rows[index] for index in indices]
        Path("input.csv").write_text(text := format_csv(records))
        frame = pd.read_csv("input.csv")
        outputs = {
            "predict": run_predict(trained.path, "input.csv"),
            "pyfunc": pyfunc.predict(frame),
            "CSV request": request_predictions(pyfunc, text),
            "records": request_predictions(pyfunc, {"dataframe_records": records}),
            "instances": request_predictions(pyfunc, {"instances": records}),
            "inputs": request_predictions(pyfunc, {"inputs": pd.DataFrame(records).to_dict("list")}),
            "split": request_predictions(
                pyfunc, {"dataframe_split": json.loads(frame.to_json(orient="split"))}
            ),
        }
        outputs = {name: output.filter(like="p_") for name, output in outputs.items()}
        if estimator:
            tables = {
                "pandas": frame,
                "strings": pd.DataFrame(records),
                "categoricals": frame.astype("category"),
                "nullable": pd.read_csv("input.csv", dtype_backend="numpy_nullable"),
                "Arrow-backed": pd.read_csv("input.csv", dtype_backend="pyarrow"),
                "array": frame.to_numpy(),
                "pyarrow": pa.csv.read_csv("input.csv"),
                "Polars": pl.read_csv("input.csv"),
            }
            outputs |= {name: estimator.predict_proba(table) for name, table in tables.items()}
        for name, probabilities in outputs.items():
            np.testing.assert_allclose(probabilities, expected[indices], err_msg=f"{name}: {text}")
        Path("test.csv").write_text(format_csv([labelled_rows[index] for index in indices]))
        combined, _ = load_with_test_set("training.csv", "test.csv", options)
        np.testing.assert_array_equal(combined.values[ROW_COUNT:], true_values[indices])

    if estimator:
        frame = pd.read_csv("training.csv")
        assert estimator.score(frame, frame.y) == np.mean(expected.argmax(axis=1) == task.labels)
