from pathlib import Path

import numpy as np
import pytest

import weka_ca
from tests.cli.models.support import (
    PROBABILITY_COLUMNS,
    ROW_COUNT,
    capture_error,
    generate_people,
    run_predict,
)
from weka_ca.cli.main import main


def test_only_selected_columns_are_required_in_any_order(model):
    people, expected = generate_people(), run_predict(model.path, "people.csv")
    assert (expected.predicted == people.income).mean() > 0.8
    assert run_predict(model.path, people[["ward", "height", "age"]].assign(remark="x")).equals(expected)


def test_column_names_match_in_another_case(models):
    people, expected = generate_people().rename(columns=str.upper), run_predict("SCA.wca", "people.csv")
    assert run_predict("SCA.wca", people).equals(expected)
    estimator = weka_ca.load_model("SCA.wca")
    assert estimator.predict(people).tolist() == expected.predicted.tolist()
    with pytest.raises(weka_ca.InputError, match=r"lacks.*age"):
        estimator.predict(people.assign(Age=1))


@pytest.mark.parametrize("ward", ["007", 7])
def test_columns_are_read_with_their_training_types(model, ward):
    rows = generate_people().query("ward == '007'")
    expected = run_predict(model.path, "people.csv")[PROBABILITY_COLUMNS].loc[rows.index]
    actual = run_predict(model.path, rows.assign(ward=ward))[PROBABILITY_COLUMNS]
    np.testing.assert_array_equal(actual, expected)


def test_unseen_nominal_value_is_treated_as_missing(model, capsys):
    row = generate_people()[:1]
    expected = run_predict(model.path, row.assign(ward="?"))
    capsys.readouterr()
    assert run_predict(model.path, row.assign(ward="west")).equals(expected)
    assert "not seen in training ('west')" in capsys.readouterr().err


def test_error_names_the_missing_columns(model, capsys):
    generate_people().drop(columns=["age", "ward"]).to_csv("incomplete.csv", index=False)
    error = capture_error(capsys, "predict", model.path, "incomplete.csv")
    assert "no columns 'age', 'ward' that the model needs" in error


def test_error_names_the_line_with_text_in_a_numeric_column(model, capsys):
    generate_people().assign(age="old").to_csv("invalid.csv", index=False)
    error = capture_error(capsys, "predict", model.path, "invalid.csv")
    assert "line 2: column 'age' was numeric in training" in error


def test_truncated_model_is_rejected(model, capsys):
    Path("short.wca").write_bytes(Path(model.path).read_bytes()[:-1])
    assert "short.wca: the model is truncated" in capture_error(capsys, "predict", "short.wca", "people.csv")


@pytest.mark.parametrize("has_column_names", [True, False])
def test_model_from_save_model_predicts_a_file(has_column_names):
    people = generate_people()
    frame = people[["age", "height"]].assign(tall=people.height > 1.8)
    X = frame if has_column_names else frame.to_numpy(float)
    estimator = weka_ca.VotingCAClassifier(random_state=0).fit(X, np.arange(ROW_COUNT) % 2)
    weka_ca.save_model(estimator, "python.wca")
    np.testing.assert_allclose(run_predict("python.wca", frame)[["p_0", "p_1"]], estimator.predict_proba(X))


def test_out_replaces_only_an_empty_file_or_unmodified_predictions(models, capsys):
    arguments = ["predict", "J48.wca", "people.csv", "--out", "existing.csv"]
    Path("existing.csv").touch()
    assert main(arguments) == main(arguments) == 0
    with_extra_column = Path("existing.csv").read_text().replace("\n", ',"remark"\n')
    Path("existing.csv").write_text(with_extra_column)
    assert "not an output of predict" in capture_error(capsys, *arguments)
    assert Path("existing.csv").read_text() == with_extra_column


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("J48.wca people.csv --out people.csv", "would overwrite"),
        ("J48.wca people.csv --out SCA.wca", "would overwrite"),
        ("J48.wca iris --out people.csv", "not an output of predict"),
        ("people.csv J48.wca", "not a weka-ca model"),
    ],
)
def test_invalid_arguments_overwrite_nothing(models, capsys, arguments, message):
    original_contents = {path: path.read_bytes() for path in (Path("people.csv"), Path("SCA.wca"))}
    assert message in capture_error(capsys, "predict", *arguments.split())
    assert {path: path.read_bytes() for path in original_contents} == original_contents
