"""The registry of estimator kinds. It imports their classes lazily, to keep start-up fast."""

from importlib import import_module
from typing import Any, NamedTuple

from weka_ca.estimators.capabilities import (
    IMAGE_CLASSIFIER,
    IMAGE_TRANSFORMER,
    TABLE_CLASSIFIER,
    Capabilities,
)


class ModelKind(NamedTuple):
    """The names of one estimator in SPECs, in WEKA and in Python."""

    name: str
    """The short name in a SPEC, and the ``kind`` in a model file."""
    weka_class: str
    module: str
    python_class: str
    capabilities: Capabilities = TABLE_CLASSIFIER
    """Equal to the estimator class's, and readable without importing it."""

    def import_estimator_class(self) -> Any:
        return getattr(import_module(self.module), self.python_class)


CLASSIFIER_KINDS = (
    ModelKind("SCA", "weka.classifiers.ca.SCA", "weka_ca.automata.sca.classifier", "SCAClassifier"),
    ModelKind("VotingCA", "weka.classifiers.ca.VotingCA", "weka_ca.automata.voting", "VotingCAClassifier"),
    ModelKind(
        "HeatBoost",
        "weka.classifiers.ca.HeatBoost",
        "weka_ca.heatboost.estimators",
        "HeatBoostClassifier",
    ),
    ModelKind(
        "DeepCA",
        "weka.classifiers.ca.DeepCA",
        "weka_ca.deepca.estimators",
        "DeepCAClassifier",
        IMAGE_CLASSIFIER,
    ),
)
IMAGE_FILTER = ModelKind(
    "DeepCAFeatures",
    "weka.filters.supervised.attribute.DeepCAFeatures",
    "weka_ca.deepca.estimators",
    "DeepCAFeatures",
    IMAGE_TRANSFORMER,
)
MODEL_KINDS = {kind.name: kind for kind in (*CLASSIFIER_KINDS, IMAGE_FILTER)}


def find_model_kind(name: str) -> ModelKind | None:
    """Return the kind whose short name or WEKA class is ``name``, or None."""
    return next((kind for kind in MODEL_KINDS.values() if name in (kind.name, kind.weka_class)), None)


def find_estimator_kind(estimator: object) -> ModelKind | None:
    """Return the kind of the exact class of ``estimator``, or None. A subclass may behave differently."""
    class_path = (type(estimator).__module__, type(estimator).__name__)
    return next(
        (kind for kind in MODEL_KINDS.values() if (kind.module, kind.python_class) == class_path), None
    )
