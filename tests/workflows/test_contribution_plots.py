"""``weka-ca plot waterfall`` and ``weka-ca plot effect``."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from weka_ca import HeatBoostClassifier, load_model, save_model
from weka_ca.cli.main import main
from weka_ca.data.options import DEFAULT_OPTIONS
from weka_ca.workflows.plot.effect import compute_effect
from weka_ca.workflows.plot.effect_figure import MAX_CATEGORIES, assign_categories, compute_curve
from weka_ca.workflows.plot.explained_table import load_explained_table
from weka_ca.workflows.plot.waterfall import compute_waterfall

RELEASED_MODELS = Path(__file__).parents[1] / "persistence" / "fixtures" / "0.1.0"


def generate_patients():
    """``age`` decides ``outcome``. Row 0 has no age, and row 1 no outcome."""
    rng = np.random.default_rng(0)
    age = rng.integers(20, 80, 200).astype(float)
    return pd.DataFrame(
        {
            "age": np.append(np.nan, age[1:]),
            "ward": rng.choice(["east", "west", None], 200),
            "admitted": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 1500, 200), "D"),
            "stay": pd.to_timedelta(rng.integers(1, 99, 200), "h"),
            "$cost$": rng.random(200),
            "outcome": np.where(np.arange(200) == 1, None, np.where(age > 50, "yes", "no")),
        }
    )


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    directory, patients = tmp_path_factory.mktemp("contributions"), generate_patients()
    patients.to_parquet(directory / "patients.parquet")
    X, ages = patients.iloc[2:, :-1], patients.age[2:]
    for name, y in [("binary", patients.outcome[2:]), ("multiclass", (ages // 8).astype(int))]:
        save_model(HeatBoostClassifier(max_rounds=10, random_state=0).fit(X, y), directory / name)
    return directory


@pytest.fixture(autouse=True)
def working_directory(input_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(input_directory, tmp_path, dirs_exist_ok=True))


def load_table(model_name):
    return load_explained_table("patients.parquet", Path(model_name), DEFAULT_OPTIONS, Path("plot.png"))


def plot_texts(plot, *arguments):
    """Plot to an SVG file, and return its lines of text, which matplotlib writes as comments."""
    assert main(["plot", plot, "patients.parquet", *arguments, "--out", "plot.svg"]) == 0
    return re.findall(r"<!-- (.*) -->", Path("plot.svg").read_text(encoding="utf-8"))


@pytest.mark.parametrize(("class_name", "sign"), [("yes", 1), ("no", -1)])
def test_waterfall_leads_from_the_baseline_to_the_log_odds(class_name, sign):
    (expected,) = sign * load_model("binary").predict_contributions(generate_patients().iloc[5:6, :-1])
    waterfall = compute_waterfall(load_table("binary"), 5, class_name, 2)
    labels, shares = zip(*waterfall.bars, strict=True)
    assert (labels[0], labels[2]) == (f"age = {generate_patients().age[5]:g}", "3 other attributes")
    assert [waterfall.baseline, shares[0], sum(shares)] == pytest.approx(
        [expected[-1], expected[0], sum(expected[:-1])]
    )


@pytest.mark.parametrize(("model_name", "noun"), [("binary", "Log-odds"), ("multiclass", "Logit")])
def test_waterfall_shows_the_prediction_and_the_values_as_text(model_name, noun):
    row, model = generate_patients().iloc[:1, :-1], load_model(model_name)
    texts, (predicted,) = plot_texts("waterfall", "--model", model_name), model.predict(row)
    assert {
        f"Row 0: predicted “{predicted}” ({model.predict_proba(row).max():.1%})",
        f"{noun} of “{predicted}”",
        "age = missing",
        f"admitted = {row.admitted[0]:%Y-%m-%d}",
        f"stay = {row.stay[0].to_pytimedelta()}",
        f"$cost$ = {row['$cost$'][0]:g}",
    } <= set(texts)


def test_waterfall_without_a_model_fits_heatboost_and_counts_unlabelled_rows(capsys):
    texts = plot_texts("waterfall", "--classifier", "HeatBoost -max-rounds 10", "--row", "199")
    assert f"age = {generate_patients().age[199]:g}" in texts
    assert main(["plot", "waterfall", "patients.parquet", "--row", "1"]) == 2
    assert "row 1 has no class" in capsys.readouterr().err


def test_effect_defaults_to_the_strongest_attribute_and_the_second_class():
    attribute, _, values, contributions = compute_effect(load_table("binary"), None, [])
    assert (attribute.name, list(contributions)) == ("age", ["yes"])
    assert contributions["yes"][values > 60].min() > 0 > contributions["yes"][values < 40].max()


@pytest.mark.parametrize(
    ("attribute_name", "expected_texts"),
    [
        ("age", {"missing", "50"}),
        ("ward", {"east", "west", "missing"}),
        ("admitted", {"2023"}),
        ("stay", {"0:00:00"}),
    ],
)
def test_effect_labels_its_axis_by_the_attribute_type(attribute_name, expected_texts):
    texts = plot_texts("effect", "--model", "binary", "--attribute", attribute_name)
    assert {f"Effect of {attribute_name}", "Log-odds of “yes”", *expected_texts} <= set(texts)


@pytest.mark.parametrize(("options", "panel_count"), [([], 6), (["--class=3", "--class=9", "--class=3"], 2)])
def test_effect_has_one_panel_per_class(options, panel_count):
    texts = plot_texts("effect", "--model", "multiclass", *options)
    assert sum(text.startswith("Logit of") for text in texts) == panel_count
    assert f"{panel_count} of 8 classes are shown" in " ".join(texts)


def test_curve_averages_each_of_few_values_or_equal_frequency_intervals():
    np.testing.assert_array_equal(
        compute_curve(np.array([3.0, 1, 3]), np.array([2.0, 7, 4])), [[1, 3], [7, 3]]
    )
    values = np.arange(400.0)
    np.testing.assert_allclose(compute_curve(values, -values), np.outer([1, -1], np.arange(40) * 10 + 4.5))


def test_weakest_categories_share_a_position_and_missing_values_are_last():
    values = np.append(np.nan, np.arange(MAX_CATEGORIES + 2))
    positions, names = assign_categories(values, values.astype(str), np.nan_to_num(values))
    assert positions.tolist() == [MAX_CATEGORIES, *[MAX_CATEGORIES - 1] * 3, *range(MAX_CATEGORIES - 1)]
    assert [names[0], *names[-2:]] == ["3.0", "3 others", "missing"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("waterfall --model binary --row 200", "--row must be from 0 to 199, not 200"),
        ("waterfall --model binary --top 0", "--top must be from 1 to 50, not 0"),
        ("waterfall --model binary --class maybe", "--class must be one of 'no', 'yes', not 'maybe'"),
        ("waterfall --model binary --target ward", "--target applies only to a fit"),
        ("waterfall --model binary --out plot.gif", "--out must end in"),
        ("waterfall --classifier J48", "--classifier must be HeatBoost"),
        ("effect --model binary --attribute outcome", "--attribute must be one of 'age'"),
        (f"effect --model {RELEASED_MODELS}/SCA.model", "the classifier is 'SCA'"),
        (f"effect --model {RELEASED_MODELS}/HeatBoost.model", "fit it again"),
    ],
    ids=range(9),
)
def test_invalid_arguments_are_rejected(capsys, arguments, message):
    assert main(["plot", *arguments.split(), "patients.parquet"]) == 2
    assert message in capsys.readouterr().err


def test_output_does_not_overwrite_the_model(capsys):
    content = Path(shutil.copy("binary", "model.png")).read_bytes()
    assert main(["plot", "effect", "patients.parquet", "--model", "model.png", "--out", "model.png"]) == 2
    assert "would overwrite the model file" in capsys.readouterr().err
    assert Path("model.png").read_bytes() == content
