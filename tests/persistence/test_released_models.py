"""Models that earlier releases stored must load and reproduce their recorded outputs."""

from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest

import weka_ca
from tests.persistence.estimator_fixtures import compute_outputs, load_inputs
from tests.persistence.synthetic import CLASSES
from weka_ca.cli.main import main
from weka_ca.persistence.container import read_container
from weka_ca.persistence.metadata import decode_training_metadata
from weka_ca.persistence.registry import MODEL_KINDS, find_estimator_kind

FIXTURES = Path(__file__).with_name("fixtures")
SAVED_MODELS = sorted(FIXTURES.glob("*/*.model"))
# DeepCA's networks use float32, whose sums differ between processors.
TOLERANCE = {"rtol": 1e-4, "atol": 1e-5}


def format_test_id(path):
    return str(path.relative_to(FIXTURES))


@pytest.mark.parametrize("path", SAVED_MODELS, ids=format_test_id)
def test_saved_estimator_reproduces_its_outputs(path):
    estimator = weka_ca.load_model(path)
    outputs = compute_outputs(estimator, load_inputs(path))
    np.testing.assert_allclose(outputs, np.load(path.with_suffix(".npy")), **TOLERANCE)
    assert estimator.classes_.tolist() == CLASSES.tolist()


def test_every_kind_has_a_saved_estimator():
    assert {find_estimator_kind(weka_ca.load_model(path)).name for path in SAVED_MODELS} == set(MODEL_KINDS)


@pytest.mark.parametrize("directory", sorted(FIXTURES.glob("*/train/*")), ids=format_test_id)
def test_trained_model_reproduces_its_predictions(directory, tmp_path, monkeypatch):
    monkeypatch.chdir(directory)
    assert main(["predict", "model", "inputs", "--out", str(tmp_path / "actual.csv")]) == 0
    actual, expected = pd.read_csv(tmp_path / "actual.csv"), pd.read_csv("expected.csv")
    pd.testing.assert_frame_equal(actual, expected, **TOLERANCE)


def test_trained_automaton_loads_with_its_selection_and_metadata():
    path = FIXTURES / "0.1.0/train/SCA/model"
    selected_names = [attribute.name for attribute in weka_ca.load_model(path).attributes_]
    assert selected_names == ["height", "girth", "soil", "planted"]
    metadata = decode_training_metadata(read_container(path))
    assert (metadata.dataset, metadata.classifier, metadata.select) == ("trees", "SCA", "cfs")
    assert (metadata.target, metadata.offered) == ("species", [*selected_names, "noise"])


@pytest.mark.parametrize("is_saved_again", [False, True])
def test_version_1_read_options_apply_to_dataframes(is_saved_again, tmp_path):
    directory = FIXTURES / "0.1.0/train/SCA"
    model = weka_ca.load_model(directory / "model")
    if is_saved_again:
        weka_ca.save_model(model, tmp_path / "model")
        assert decode_training_metadata(read_container(tmp_path / "model")).reading["delimiter"] == "~"
        model = weka_ca.load_model(tmp_path / "model")
    # The frame has -999, decimal commas and day-first dates.
    probabilities = model.predict_proba(pd.read_csv(directory / "inputs", sep="~"))
    expected = pd.read_csv(directory / "expected.csv").filter(like="p_")
    np.testing.assert_allclose(probabilities, expected, **TOLERANCE)


@pytest.mark.parametrize("directory", sorted(FIXTURES.glob("*/mlflow")), ids=format_test_id)
def test_logged_mlflow_model_reproduces_its_predictions(directory):
    actual = mlflow.pyfunc.load_model(str(directory / "model")).predict(pd.read_csv(directory / "inputs"))
    pd.testing.assert_frame_equal(actual, pd.read_csv(directory / "expected.csv"), **TOLERANCE)
