from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

import weka_ca
from tests.cli.models.support import (
    PROBABILITY_COLUMNS,
    ROW_COUNT,
    capture_error,
    generate_people,
    run_predict,
    run_train,
)
from weka_ca.bridge.instances import predict_distributions, time_fit
from weka_ca.data.sources import load_task
from weka_ca.learners.spec import create_classifier
from weka_ca.persistence.container import read_container
from weka_ca.persistence.metadata import decode_training_metadata


def predict_in_weka(spec, source):
    instances, classifier = load_task(source).to_instances(), create_classifier(spec)
    time_fit(classifier, instances)
    return predict_distributions(classifier, instances)


@pytest.mark.parametrize(
    "spec", ["VotingCA -cells 5", "SCA -S 7 -threshold 20", "HeatBoost", "RandomForest -I 5"]
)
def test_predictions_equal_those_of_the_classifier_in_weka(spec):
    model = run_train("people.csv", spec, "all.wca", "--select", "none")
    predictions = run_predict(model.path, "people.csv")
    assert list(predictions) == ["row", "predicted", *PROBABILITY_COLUMNS]
    assert predictions.row.tolist() == list(range(ROW_COUNT))
    np.testing.assert_allclose(predictions[PROBABILITY_COLUMNS], predict_in_weka(spec, "people.csv"))


def test_trained_automaton_loads_in_python(capsys):
    model = run_train("people.csv", "SCA", "selected.wca", "--select=cfs")
    assert "CFS selected 3 of 4 attributes: 'age', 'height', 'ward'." in capsys.readouterr().err
    estimator = weka_ca.load_model(model.path)
    assert [attribute.name for attribute in estimator.attributes_] == ["age", "height", "ward"]
    metadata = decode_training_metadata(read_container(Path(model.path)))
    assert metadata.offered == ["noise", "age", "height", "ward"]
    expected = run_predict(model.path, "people.csv").predicted
    assert estimator.predict(generate_people()).tolist() == expected.tolist()


@pytest.mark.parametrize("value", [1, "same", None])
def test_cfs_keeps_one_attribute_if_none_is_informative(value):
    frame = pd.DataFrame({"a": value, "b": value, "y": ["common", "common", "rare"] * 10})
    frame.to_csv("constant.csv", index=False)
    model = run_train("constant.csv", "VotingCA", "constant.wca", "--header", "--select=cfs")
    assert len(weka_ca.load_model(model.path).attributes_) == 1
    assert set(run_predict(model.path, "constant.csv").predicted) == {"common"}


@pytest.mark.parametrize("spec", ["SCA", "MLP"])
def test_empty_selection_predicts_as_zeror(spec, monkeypatch, capsys):
    # No data is known to cause this: the locally predictive pass of CFS always adds an attribute.
    monkeypatch.setattr("weka_ca.learners.preprocessing.select_by_cfs", lambda *arguments, **keywords: ())
    frame = generate_people().sort_values("income")[20:]
    frame.to_csv("imbalanced.csv", index=False)
    model = run_train("imbalanced.csv", spec, "priors.wca", "--select=cfs")
    assert "CFS selected no attributes" in capsys.readouterr().err

    predictions = run_predict(model.path, frame[["noise"]])
    pyfunc_predictions = mlflow.pyfunc.load_model(model.uri).predict(frame[["noise"]])
    np.testing.assert_allclose(pyfunc_predictions[PROBABILITY_COLUMNS], predictions[PROBABILITY_COLUMNS])
    expected = predict_in_weka("ZeroR", "imbalanced.csv")
    np.testing.assert_allclose(predictions[PROBABILITY_COLUMNS], expected)
    with pytest.raises(weka_ca.InputError, match="needs Java"):
        weka_ca.load_model(model.path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("people.csv --classifier J48 --out people.csv", "is not a weka-ca model"),
        ("people.csv --classifier J48 --out .", "is a directory"),
        ("people.csv --classifier J49 --out new.wca", "no such classifier"),
        ("people.csv --classifier DeepCA --out new.wca", "'DeepCA' requires images"),
        ("people.csv --classifier weka.classifiers.trees.M5P --out new.wca", "failed on people"),
        ("iris --classifier weka.classifiers.misc.InputMappedClassifier --out new.wca", "cannot be saved"),
    ],
)
def test_invalid_arguments_write_nothing(capsys, arguments, message):
    original_content = Path("people.csv").read_bytes()
    assert message in capture_error(capsys, "train", *arguments.split())
    assert Path("people.csv").read_bytes() == original_content
    assert not Path("new.wca").exists()
