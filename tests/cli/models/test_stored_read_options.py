"""``predict`` reads its input as ``train`` read the training file."""

from pathlib import Path

import pandas as pd
import pytest

from tests.cli.models.support import capture_error, generate_people, run_predict, run_train


def test_missing_value_markers_are_stored():
    model = run_train("people.csv", "NaiveBayes", "markers.wca", "--missing", "-999")
    row = generate_people()[:1]
    assert run_predict(model.path, row.assign(age=-999)).equals(run_predict(model.path, row.assign(age="")))


def test_decimal_mark_encoding_and_delimiter_are_stored():
    lines = ["1.100~да~a", "9.100~да~b", "1.100~нет~c", "9.100~нет~d"]
    Path("training.txt").write_text("\n".join(["pay~ok~y", *lines * 5]), "cp1251")
    options = ["--decimal=,", "--encoding=cp1251", "--delimiter=~", "--select=none"]
    model = run_train("training.txt", "IBk", "format.wca", *options)
    for encoding in ("cp1251", "utf-8"):
        Path("input.txt").write_text("pay~ok\n9.200~нет\n1.200~да\n", encoding)
        assert run_predict(model.path, "input.txt").predicted.tolist() == ["d", "a"]


@pytest.mark.parametrize("class_index", [0, 4])
def test_headerless_input_may_omit_the_class_column(capsys, class_index):
    frame = generate_people()
    frame.insert(class_index, "income", frame.pop("income"))
    frame.to_csv("headerless.data", index=False, header=False)
    model = run_train("headerless.data", "NaiveBayes", "headerless.wca", f"--target=column{class_index + 1}")
    expected = run_predict(model.path, "headerless.data").p_None[1]

    frame[1:2].drop(columns="income").to_csv("unlabelled.data", index=False, header=False)
    assert run_predict(model.path, "unlabelled.data").p_None[0] == expected
    frame.iloc[:, 2:].to_csv("narrow.data", index=False, header=False)
    assert "needs 5 columns, or 4" in capture_error(capsys, "predict", model.path, "narrow.data")


@pytest.mark.parametrize("header", [True, False])
def test_single_column_input_keeps_its_missing_rows(header):
    towns = pd.DataFrame({"town": ["New York", "San Diego", "San Diego"] * 5, "y": ["a", "b", "b"] * 5})
    towns.to_csv("towns.csv", index=False, header=header)
    model = run_train("towns.csv", "J48", "towns.wca")
    pd.DataFrame({"town": [None, *["New York"] * 20, None]}).to_csv("column.csv", index=False, header=header)
    assert run_predict(model.path, "column.csv").predicted.tolist() == ["b", *"a" * 20, "b"]
