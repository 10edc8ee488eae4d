"""Creating and training WEKA schemes: classifiers and filters."""

from jpype import JString

from tests.bridge.synthetic import make_blob_instances
from weka_ca.bridge.jvm import load_java_class
from weka_ca.persistence.registry import CLASSIFIER_KINDS
from weka_ca.schema import InputKind

TABLE_KINDS = [kind for kind in CLASSIFIER_KINDS if kind.capabilities.input_kind is InputKind.TABLE]
DEEP_CA = "weka.classifiers.ca.DeepCA"
HEAT_BOOST = "weka.classifiers.ca.HeatBoost"
SCA = "weka.classifiers.ca.SCA"
# SCA options for a fit of several minutes: distant cells never reach the threshold, so it cannot converge.
LONG_FIT_OPTIONS = (
    *("-cells", "99", "-threshold", "99.99"),
    *("-min-steps", "2000000000", "-max-steps", "2000000000"),
)


def create_scheme(weka_class, *options):
    scheme = load_java_class(weka_class)()
    scheme.setOptions(JString[:](options))
    return scheme


def train_classifier(weka_class, *options, instances=None):
    classifier = create_scheme(weka_class, *options)
    classifier.buildClassifier(make_blob_instances() if instances is None else instances)
    return classifier
