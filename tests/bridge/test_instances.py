"""Conversion between NumPy arrays and WEKA's ``Instances``."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from weka_ca.bridge.instances import (
    build_image_instances,
    build_instances,
    predict_distributions,
    read_instances,
)
from weka_ca.bridge.jvm import load_java_class
from weka_ca.errors import InputError
from weka_ca.schema import Attribute

TARGET = Attribute("y", ("no", "yes"))
ATTRIBUTES = (Attribute("größe"), Attribute("town", ("O'Brien", "São", "🙂")), TARGET)
VALUES = np.array([[1.5, 2, 0], [np.nan, np.nan, 1], [-np.inf, 0, 1]])


def parse_arff(text):
    return load_java_class("weka.core.Instances")(load_java_class("java.io.StringReader")(text))


@pytest.mark.parametrize("row_count", [0, 3])
def test_round_trip_preserves_data(row_count):
    values, weights = np.asfortranarray(VALUES[:row_count]), np.array([1, 0.5, 2])[:row_count]
    data = read_instances(build_instances("towns", ATTRIBUTES, values, weights))
    assert (data.name, data.attributes, data.class_index) == ("towns", ATTRIBUTES, 2)
    assert_array_equal(data.values, values)
    assert_array_equal(data.weights, weights)


def test_read_instances_supports_sparse_rows_and_strings():
    text = "@relation r\n@attribute a numeric\n@attribute s string\n@data\n{0 4,1 x},{3}\n{1 y}\n"
    data = read_instances(parse_arff(text))
    assert [data.attributes[1].values[int(index)] for index in data.values[:, 1]] == ["x", "y"]
    assert (data.values[:, 0].tolist(), data.weights.tolist(), data.class_index) == ([4, 0], [3, 1], None)


def test_read_instances_rejects_relational_attribute():
    instances = parse_arff("@relation r\n@attribute bag relational\n@attribute a real\n@end bag\n@data\n")
    with pytest.raises(InputError, match="'bag' is relational"):
        read_instances(instances)


def test_image_instances_have_path_group_and_class():
    instances = build_image_instances("slides", ["a.png", "b.png"], TARGET, np.array([1, 0]), ["p2", "p1"])
    assert [str(row) for row in instances] == ["a.png,p2,yes", "b.png,p1,no"]
    assert instances.attribute(0).isString() and instances.classIndex() == 2


@pytest.mark.parametrize(
    ("target_name", "groups", "expected_names"),
    [
        ("group", ["p1"], ["filename", "group", "class"]),
        ("group", None, ["filename", "group"]),
        ("filename", None, ["filename", "class"]),
    ],
)
def test_image_instances_rename_class_on_name_collision(target_name, groups, expected_names):
    target = TARGET._replace(name=target_name)
    instances = build_image_instances("slides", ["a.png"], target, np.array([1]), groups)
    assert [attribute.name for attribute in read_instances(instances).attributes] == expected_names
    assert instances.get(0).stringValue(instances.classIndex()) == "yes"


@pytest.mark.parametrize("class_name", ["trees.J48", "trees.RandomForest"])
def test_predict_distributions_matches_row_predictions_and_preserves_input(class_name):
    values = np.random.default_rng(0).integers(0, 2, (40, 3)).astype(float)
    instances = build_instances("random", ATTRIBUTES, values)
    classifier = load_java_class(f"weka.classifiers.{class_name}")()
    classifier.buildClassifier(instances)
    expected = [list(classifier.distributionForInstance(row)) for row in instances]
    assert_array_equal(predict_distributions(classifier, instances), expected)
    assert_array_equal(read_instances(instances).values, values)
