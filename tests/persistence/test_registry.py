import subprocess
import sys

import pytest

import weka_ca
from weka_ca.persistence.registry import MODEL_KINDS, find_estimator_kind, find_model_kind


@pytest.fixture(params=MODEL_KINDS)
def kind(request):
    return MODEL_KINDS[request.param]


def test_all_names_resolve_to_the_same_kind(kind):
    estimator_class = getattr(weka_ca, kind.python_class)
    assert kind.import_estimator_class() is estimator_class
    assert find_model_kind(kind.name) == kind
    assert find_model_kind(kind.weka_class) == kind
    assert find_estimator_kind(estimator_class()) == kind


def test_registered_capabilities_equal_those_of_the_class(kind):
    assert kind.capabilities == kind.import_estimator_class().capabilities


def test_weka_classifiers_and_subclasses_have_no_kind():
    assert find_model_kind("J48") is None
    assert find_estimator_kind(type("Subclass", (weka_ca.SCAClassifier,), {})()) is None


def test_importing_persistence_imports_neither_sklearn_nor_numba():
    script = "import sys, weka_ca.persistence.format; sys.exit(bool({'sklearn', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
