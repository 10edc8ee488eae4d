"""``predict --explain`` and ``predict --id-column``."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import weka_ca
from tests.cli.models.support import ROW_COUNT, capture_error, generate_people, run_predict, run_train
from weka_ca.cli.main import main
from weka_ca.workflows import explanation

RELEASED_MODELS = Path(__file__).parents[2] / "persistence" / "fixtures" / "0.1.0"


@pytest.fixture(scope="module")
def heatboost_path(working_directory):
    return run_train("people.csv", "HeatBoost -max-rounds 10", "HeatBoost.wca", "--select=cfs").path


def save_fitted_model(X, y):
    model = weka_ca.HeatBoostClassifier(max_rounds=5, random_state=0).fit(X, y)
    weka_ca.save_model(model, "python.wca")
    return model


def test_contributions_of_a_trained_model_sum_to_the_log_odds_and_are_zero_if_dropped(heatboost_path, capsys):
    people = generate_people()
    output = run_predict(heatboost_path, people[["ward", "height", "age"]], "--explain")
    assert "the log-odds of class 'None'" in capsys.readouterr().err
    assert output.iloc[:, :4].equals(run_predict(heatboost_path, "people.csv"))
    contributions = output.iloc[:, 4:]
    assert list(contributions) == [*(f"contribution_{name}" for name in people.columns[:-1]), "baseline"]
    assert not contributions.contribution_noise.any()
    np.testing.assert_allclose(expit(contributions.sum(axis=1)), output.p_None, atol=1e-5)
    expected = weka_ca.load_model(heatboost_path).predict_contributions(people)
    np.testing.assert_allclose(contributions.iloc[:, 1:], expected, atol=1e-12)


def test_each_of_several_classes_has_its_columns_and_no_names_collide(monkeypatch, capsys):
    monkeypatch.setattr(explanation, "MAX_BATCH_VALUES", 100)
    frame = generate_people()[["age", "height"]].set_axis(["b_c", "c"], axis=1)
    model = save_fitted_model(frame, np.resize(["a", "a_b", "=z"], ROW_COUNT))
    output = run_predict("python.wca", frame, "--explain")
    assert "duplicate names to 'contribution_a_b_c_2'" in capsys.readouterr().err
    assert list(output)[5:] == [
        *("contribution_=z_b_c", "contribution_=z_c", "baseline_=z"),
        *("contribution_a_b_c", "contribution_a_c", "baseline_a"),
        *("contribution_a_b_b_c", "contribution_a_b_c_2", "baseline_a_b"),
    ]
    contributions = output.iloc[:, 5:].to_numpy().reshape(-1, 3, 3)
    np.testing.assert_allclose(contributions, model.predict_contributions(frame), atol=1e-12)
    np.testing.assert_allclose(softmax(contributions.sum(axis=2), axis=1), output.iloc[:, 2:5], atol=1e-5)


def test_model_without_selected_attributes_has_only_a_baseline(monkeypatch):
    monkeypatch.setattr("weka_ca.learners.preprocessing.select_by_cfs", lambda *arguments, **keywords: ())
    generate_people().sort_values("income")[20:].to_csv("imbalanced.csv", index=False)
    model = run_train("imbalanced.csv", "HeatBoost", "empty.wca", "--select=cfs")
    output = run_predict(model.path, "imbalanced.csv", "--explain")
    assert not output.contribution_noise.any()
    np.testing.assert_allclose(expit(output.baseline), output.p_None)


def test_other_classifiers_cannot_be_explained(model, capsys):
    error = capture_error(capsys, "predict", model.path, "people.csv", "--explain")
    assert f"need a HeatBoost model, but the classifier is {Path(model.path).stem!r}" in error


@pytest.mark.parametrize(
    ("name", "option", "message"),
    [
        ("HeatBoost", "--explain", "HeatBoost.model: the model has no statistics of its training data"),
        ("DeepCA", "--explain", "for images, use weka-ca plot activation"),
        ("DeepCA", "--id-column=age", "--id-column applies only to tables"),
    ],
)
def test_released_and_image_models_are_rejected_before_reading(capsys, name, option, message):
    assert message in capture_error(
        capsys, "predict", str(RELEASED_MODELS / f"{name}.model"), "absent.csv", option
    )


@pytest.mark.parametrize(
    ("name", "expected_name"),
    [("patient", "patient"), ("row", "row_2"), ("baseline", "baseline_2"), ("=id", "'=id")],
)
def test_id_column_is_copied_as_text_under_a_unique_name(heatboost_path, name, expected_name):
    people = generate_people()[:4].assign(**{name: ["007", "=1+1", "NA", "-5"]})
    for _ in range(2):  # The second run replaces the output of the first.
        output = run_predict(heatboost_path, people, "--explain", f"--id-column={name}")
    assert list(output)[:3] == ["row", expected_name, "predicted"]
    assert output[expected_name].tolist() == ["007", "'=1+1", "NA", "-5"]
    assert output.drop(columns=expected_name).equals(run_predict(heatboost_path, people, "--explain"))


def test_id_column_may_be_typed_or_an_attribute(model):
    people = generate_people().assign(number=np.arange(ROW_COUNT) + 2**60, day=pd.Timestamp("2024-11-02"))
    people.to_parquet("typed.parquet")
    for name in ("number", "age"):
        assert run_predict(model.path, "typed.parquet", f"--id-column={name}")[name].equals(people[name])
    assert run_predict(model.path, "typed.parquet", "--id-column=day").day[0].startswith("2024-11-02")


def test_id_column_is_skipped_when_columns_are_matched_in_order():
    frame = generate_people()[["age", "noise", "height"]]
    model = save_fitted_model(frame[["age", "height"]].to_numpy(), np.arange(ROW_COUNT) % 2)
    expected = model.predict_proba(frame[["age", "height"]].to_numpy())
    np.testing.assert_allclose(
        run_predict("python.wca", frame, "--id-column=noise")[["p_0", "p_1"]], expected
    )
    output = run_predict("python.wca", frame[["age", "height"]], "--id-column=age")
    np.testing.assert_allclose(output[["age", "p_0", "p_1"]], np.column_stack([frame.age, expected]))


def test_absent_id_column_is_rejected(heatboost_path, capsys):
    error = capture_error(capsys, "predict", heatboost_path, "people.csv", "--id-column=wart")
    assert "no column 'wart' for --id-column; did you mean 'ward'?" in error


def test_plots_of_a_trained_model_know_its_dropped_attributes(heatboost_path, capsys):
    assert main(["plot", "waterfall", "people.csv", "--model", heatboost_path, "--out", "plot.svg"]) == 0
    assert "noise = " not in Path("plot.svg").read_text(encoding="utf-8")
    error = capture_error(
        capsys, "plot", "effect", "people.csv", "--model", heatboost_path, "--attribute=noise"
    )
    assert "'noise' has no effect, because feature selection removed it" in error
