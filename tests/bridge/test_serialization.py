"""Java serialisation of WEKA classifiers, and the allowlist that restricts loading."""

import pytest
from numpy.testing import assert_array_equal

from tests.harness import make_task
from weka_ca.bridge.instances import predict_distributions
from weka_ca.bridge.jvm import load_java_class
from weka_ca.bridge.serialization import deserialize_classifier, serialize_classifier
from weka_ca.errors import InputError
from weka_ca.learners.spec import BASELINES, create_classifier

OTHER_CLASSIFIERS = (
    *("bayes.BayesNet", "functions.Logistic", "functions.SMO", "functions.SimpleLogistic"),
    *("lazy.IBk", "lazy.KStar", "rules.JRip", "rules.PART", "rules.OneR"),
    *("trees.LMT", "trees.REPTree", "trees.HoeffdingTree"),
    *("meta.AdaBoostM1", "meta.Bagging", "meta.LogitBoost", "meta.Stacking", "meta.Vote"),
    *("meta.AttributeSelectedClassifier", "meta.FilteredClassifier", "meta.MultiClassClassifier"),
    *("meta.RandomSubSpace", "meta.CVParameterSelection", "meta.ClassificationViaRegression"),
)


@pytest.mark.parametrize("spec", [*BASELINES, *(f"weka.classifiers.{name}" for name in OTHER_CLASSIFIERS)])
def test_round_trip_preserves_predictions(spec):
    instances, classifier = make_task((12, 10, 10)).to_instances(), create_classifier(spec)
    classifier.buildClassifier(instances)
    restored = deserialize_classifier(serialize_classifier(classifier))
    assert_array_equal(
        predict_distributions(restored, instances), predict_distributions(classifier, instances)
    )


@pytest.mark.parametrize(
    ("class_name", "arguments"),
    [
        ("java.net.URI", ["file:///model"]),
        ("weka.core.SerializedObject", ["nested"]),
        ("weka.classifiers.misc.SerializedClassifier", []),
        ("weka.core.converters.ArffLoader", []),
    ],
)
def test_deserialize_rejects_nested_disallowed_class(class_name, arguments):
    container = load_java_class("java.util.ArrayList")()
    container.add(load_java_class(class_name)(*arguments))
    with pytest.raises(InputError, match="not safe to load"):
        deserialize_classifier(serialize_classifier(container))


def test_deserialize_rejects_non_classifier():
    with pytest.raises(InputError, match="no WEKA classifier"):
        deserialize_classifier(serialize_classifier(load_java_class("java.util.ArrayList")()))


def test_deserialize_rejects_truncated_content():
    with pytest.raises(InputError, match="cannot read"):
        deserialize_classifier(serialize_classifier(create_classifier("J48"))[:-9])
