"""Files that WEKA serialised with a released version must load, with the same options and predictions."""

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from weka_ca.bridge.instances import predict_distributions
from weka_ca.bridge.jvm import load_java_class
from weka_ca.bridge.serialization import deserialize_classifier
from weka_ca.persistence.registry import MODEL_KINDS

FIXTURES = Path(__file__).with_name("fixtures")
MODEL_PATHS = sorted(FIXTURES.glob("*/*.model"))
EXPERIMENT_PATHS = sorted(FIXTURES.glob("*/experiment.*"))


def format_fixture_id(path):
    return path.relative_to(FIXTURES).as_posix()


def read_expected(path):
    return json.loads(path.with_name("expected.json").read_text())


def format_command_line(classifier):
    return load_java_class("weka.core.Utils").toCommandLine(classifier)


def load_with_weka(path):
    classifier, _header = load_java_class("weka.core.SerializationHelper").readAll(str(path))
    return classifier


def load_with_allowlist(path):
    return deserialize_classifier(path.read_bytes())


@pytest.mark.parametrize("load_classifier", [load_with_weka, load_with_allowlist])
@pytest.mark.parametrize("path", MODEL_PATHS, ids=format_fixture_id)
def test_saved_model_keeps_options_and_probabilities(path, load_classifier):
    expected = read_expected(path)["models"][path.stem]
    classifier = load_classifier(path)
    assert format_command_line(classifier) == expected["command_line"]

    if expected["data_file"] == "images.arff":  # The stored image directory is relative.
        image_scheme = classifier.getFilter() if path.stem == "FilteredClassifier" else classifier
        image_scheme.setFolder(load_java_class("java.io.File")(str(path.with_name("images"))))
    data_source = load_java_class("weka.core.converters.ConverterUtils$DataSource")
    instances = data_source.read(str(path.with_name(expected["data_file"])))
    instances.setClassIndex(instances.numAttributes() - 1)
    # The tolerance allows for float32 rounding on another processor.
    assert_allclose(predict_distributions(classifier, instances), expected["probabilities"], 1e-4, 1e-5)


@pytest.mark.parametrize("path", EXPERIMENT_PATHS, ids=format_fixture_id)
def test_saved_experiment_keeps_options(path):
    classifiers = load_java_class("weka.experiment.Experiment").read(str(path)).getPropertyArray()
    assert list(map(format_command_line, classifiers)) == read_expected(path)["experiment_command_lines"]


@pytest.mark.parametrize("kind", MODEL_KINDS.values(), ids=MODEL_KINDS)
def test_every_model_kind_has_fixtures(kind):
    for paths in (MODEL_PATHS, EXPERIMENT_PATHS):
        assert any(kind.weka_class.encode() in path.read_bytes() for path in paths)
