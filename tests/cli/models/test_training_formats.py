"""A model reads each column as its training file wrote it, or reports that it cannot."""

import datetime
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException

import weka_ca
from tests.cli.models.support import capture_error, request_predictions, run_predict, run_train
from weka_ca.data.sources import load_with_test_set
from weka_ca.persistence.container import read_container
from weka_ca.persistence.metadata import decode_training_metadata


def train_on_columns(name, *options, **columns):
    pd.DataFrame(columns).to_csv(f"{name}.csv", index=False)
    return run_train(f"{name}.csv", "VotingCA", f"{name}.wca", "--select=none", "--header", *options)


def predict_in_all_paths(model, cells):
    """Return the predicted classes for the column ``x``, on which all paths must agree."""
    frame, pyfunc = pd.DataFrame({"x": cells, "unused": 1}), mlflow.pyfunc.load_model(model.uri)
    predicted = run_predict(model.path, frame).predicted.tolist()
    estimator = weka_ca.load_model(model.path)
    assert (
        estimator.predict(frame).tolist() == estimator.predict(pd.read_csv("input.csv")).tolist() == predicted
    )
    assert pyfunc.predict(frame).predicted.tolist() == predicted
    assert request_predictions(pyfunc, Path("input.csv").read_text()).predicted.tolist() == predicted
    return predicted


@pytest.fixture(scope="module")
def date_model():
    days = pd.date_range("2024-01-01", "2024-12-31", freq="3D")
    seasons = np.where(days.month > 6, "late", "early")
    return train_on_columns("dates", x=days.strftime("%d/%m/%Y"), season=seasons)


@pytest.mark.parametrize(
    "cells",
    [
        ["02/11/2024", "11/02/2024"],
        ["2-11-24", "11/02/2024 08:30"],
        ["11/25/2024", "02/25/2024"],
        ["2024-11-02", "11 Feb 2024"],
        [20241102, 20240211],
        [20241102.0, 20240211.0],
        [1730505600000, 1707609600000],
        [datetime.date(2024, 11, 2), datetime.date(2024, 2, 11)],
        [datetime.datetime(2024, 11, 2), 20240211],
    ],
)
def test_dates_keep_the_training_order(date_model, cells):
    assert predict_in_all_paths(date_model, cells) == ["late", "early"]


@pytest.mark.parametrize("cell", [45598, 1730505600, 20241302, 2024.5, True, "31/02/2024"])
def test_other_values_in_a_date_column_are_rejected(date_model, cell, capsys):
    (frame := pd.DataFrame({"x": [cell]})).to_csv("invalid.csv", index=False)
    assert "line 2: column 'x' had dates" in capture_error(capsys, "predict", date_model.path, "invalid.csv")
    with pytest.raises(weka_ca.InputError, match="row 0: column 'x' had dates"):
        weka_ca.load_model(date_model.path).predict(frame)


def test_file_in_the_other_order_requires_date_format(date_model, capsys):
    Path("other.csv").write_text("x\n02/11/2024\n11/25/2024\n")
    error = capture_error(capsys, "predict", date_model.path, "other.csv")
    assert "line 3: '11/25/2024'" in error and error.endswith("--date-format to '%m/%d/%Y'")
    predictions = run_predict(date_model.path, "other.csv", "--date-format=%m/%d/%Y")
    assert predictions.predicted.tolist() == ["early", "late"]


def test_save_model_keeps_the_formats_and_fit_replaces_them(date_model):
    weka_ca.save_model(estimator := weka_ca.load_model(date_model.path), "again.wca")
    assert Path("again.wca").stat().st_size == Path(date_model.path).stat().st_size
    assert run_predict("again.wca", pd.DataFrame({"x": ["02/11/2024"]})).predicted.tolist() == ["late"]
    weka_ca.save_model(estimator.fit(pd.DataFrame({"x": [1, 2]}), ["a", "b"]), "again.wca")
    assert decode_training_metadata(read_container(Path("again.wca"))) is None
    assert run_predict("again.wca", pd.DataFrame({"x": [1, 2]})).predicted.tolist() == ["a", "b"]


def test_unit_is_optional_and_another_unit_is_rejected(capsys):
    model = train_on_columns(
        "units", x=[f"{mass}.5 g" for mass in range(40)], y=["light"] * 20 + ["heavy"] * 20
    )
    assert predict_in_all_paths(model, ["2.5 g", "38", "39G"]) == ["light", "heavy", "heavy"]
    for cell in ("2 kg", "$2", "2024-01-02"):
        Path("invalid.csv").write_text(f"x\n{cell}\n")
        assert f"unit 'g', but contains {cell!r}" in capture_error(
            capsys, "predict", model.path, "invalid.csv"
        )


def test_null_category_has_one_prediction_in_all_paths():
    model = train_on_columns("none", x=["None", "Mild", "Mild"] * 9, y=["hit", "miss", "miss"] * 9)
    assert predict_in_all_paths(model, ["None", "mild", None, "?"]) == ["hit", "miss", "hit", "miss"]


@pytest.mark.parametrize(
    ("cells", "read_options"),
    [(["None", "Mild", None], {"keep_default_na": False}), (["01", "1", "x"], {"dtype": str})],
)
def test_value_that_pandas_merged_with_another_is_rejected(cells, read_options):
    model = train_on_columns("merged", x=cells * 9, y=["hit", "miss", "miss"] * 9)
    Path("merged.csv").write_text(f"x\n{cells[0]}\n")
    estimator = weka_ca.load_model(model.path)
    for predict in (estimator.predict, mlflow.pyfunc.load_model(model.uri).predict):
        with pytest.raises(weka_ca.InputError, match=f"reads for.*{next(iter(read_options))}"):
            predict(pd.read_csv("merged.csv"))
    assert estimator.predict(pd.read_csv("merged.csv", **read_options)).tolist() == ["hit"]


def test_served_null_has_one_outcome_regardless_of_other_rows(monkeypatch):
    model = train_on_columns("nulls", x=["None", "Mild", None] * 9, y=["hit", "miss", "miss"] * 9)
    pyfunc = mlflow.pyfunc.load_model(model.uri)
    monkeypatch.setitem(sys.modules, "mlflow.pyfunc.scoring_server.app", None)
    for cells in ([None], [None, "Mild"], [None, "None"]):
        with pytest.raises(MlflowException, match=r"row 0: .*send '\?' for a missing value"):
            request_predictions(pyfunc, {"dataframe_records": [{"x": cell} for cell in cells]})
    output = request_predictions(pyfunc, {"dataframe_records": [{"x": "?"}, {"x": "None"}]})
    assert (
        output.predicted.tolist()
        == run_predict(model.path, pd.DataFrame({"x": ["?", "None"]})).predicted.tolist()
    )


def test_rows_with_trained_categories_are_neither_headers_nor_totals():
    regions, plans = ["north", "south", "west"] * 9, ["basic", "plus", "gold"] * 9
    model = train_on_columns("plans", region=regions, plan=plans, spend=[0.5, 1.5, 9.5] * 9, y=plans)
    rows = [["north", "basic", 10], ["north", "basic", 20], ["south", "plus", 30], ["south", "plus", 41]] * 2
    for input_rows in (
        [["west", "gold", None], *rows],
        [["east", "trial", None], *rows],
        [["west", "gold", 202], *rows],
        [*rows, ["west", "gold", 202]],
        [*rows, *rows, ["east", "trial", 25.25]],
    ):
        frame = pd.DataFrame(input_rows, columns=["region", "plan", "spend"])
        assert len(run_predict(model.path, frame)) == len(frame)
        frame.assign(y=frame.plan).to_csv("test.csv", index=False)
        assert len(load_with_test_set("plans.csv", "test.csv")[0]) == 27 + len(frame)


def test_time_of_day_has_one_prediction_in_all_paths():
    times = pd.date_range("2024-01-01", periods=40, freq="35min")
    model = train_on_columns(
        "times", x=times.strftime("%I:%M %p"), y=np.where(times.hour < 12, "early", "late")
    )
    assert predict_in_all_paths(model, ["12:07 AM", "9:07 PM", "21:07"]) == ["early", "late", "late"]


def test_thousands_point_that_pandas_read_as_a_fraction_is_rejected():
    model = train_on_columns("points", "--decimal=,", x=["1.100", "9.100"] * 9, y=["low", "high"] * 9)
    estimator = weka_ca.load_model(model.path)
    assert estimator.predict(pd.DataFrame({"x": ["9.200", 1200]})).tolist() == ["high", "low"]
    with pytest.raises(weka_ca.InputError, match=r"float 1\.1; .* use thousands"):
        estimator.predict(pd.read_csv("points.csv"))


@pytest.mark.parametrize("labels", [["0", "1"], ["TRUE", "FALSE"], ["1.0", "2.0"], ["07", "8"]])
def test_labels_have_the_type_that_pandas_reads(labels):
    model = train_on_columns("labels", "--class-weight=balanced", x=[0.5, 9.5] * 9, y=labels * 9)
    estimator, frame = weka_ca.load_model(model.path), pd.read_csv("labels.csv")
    np.testing.assert_array_equal(estimator.predict(frame), frame.y.to_numpy(), strict=True)
    assert estimator.score(frame, frame.y) == estimator.score(frame, labels * 9) == 1
    assert estimator.score(frame, frame.y.where(frame.index > 0)) == 1
    assert estimator.score(frame, frame.y[::-1]) == 0
    assert list(run_predict(model.path, "labels.csv"))[2:] == [f"p_{label}" for label in labels]
    assert decode_training_metadata(read_container(Path(model.path))).class_weight == "balanced"
