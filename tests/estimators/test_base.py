"""The ``Estimator`` contract, for every registered kind."""

import numpy as np
import pytest
from sklearn.base import clone

from tests.persistence.synthetic import generate_images, generate_matrix
from weka_ca.errors import InputError
from weka_ca.estimators.capabilities import OutputKind
from weka_ca.estimators.state import extract_state, nest_state
from weka_ca.persistence.registry import MODEL_KINDS
from weka_ca.schema import Attribute, InputKind

LABELS = np.arange(18) % 3
CLASSES = np.array(["ash", "birch", "cedar", "absent from training"])
ATTRIBUTES = {
    InputKind.TABLE: (Attribute("height"), Attribute("girth"), Attribute("soil", ("clay", "loam", "sand"))),
    InputKind.IMAGES: (),
}
INPUTS = {
    InputKind.TABLE: generate_matrix(LABELS, np.random.default_rng(0)),
    InputKind.IMAGES: list(generate_images(LABELS, np.random.default_rng(0))),
}


@pytest.fixture(scope="module", params=MODEL_KINDS)
def estimator(request):
    estimator = MODEL_KINDS[request.param].import_estimator_class()(random_state=0)
    input_kind = estimator.capabilities.input_kind
    return estimator.fit_encoded(INPUTS[input_kind], LABELS, ATTRIBUTES[input_kind], CLASSES)


def test_outputs_match_the_declared_capabilities(estimator):
    input_kind, output_kind = estimator.capabilities
    outputs, output_names = estimator.predict_encoded(INPUTS[input_kind]), estimator.get_output_names()
    assert outputs.shape == (len(LABELS), len(output_names))
    is_classifier = output_kind is OutputKind.PROBABILITIES
    assert (output_names == CLASSES.tolist()) == is_classifier
    assert np.allclose(outputs.sum(axis=1), 1) == is_classifier


def test_restore_fitted_reproduces_outputs_from_nested_state(estimator):
    input_kind = estimator.capabilities.input_kind
    state = nest_state("inner", estimator.export_state()) | {"inner_count": np.ones(1)}
    restored = clone(estimator).restore_fitted(ATTRIBUTES[input_kind], CLASSES, extract_state("inner", state))
    inputs = INPUTS[input_kind]
    np.testing.assert_array_equal(restored.predict_encoded(inputs), estimator.predict_encoded(inputs))
    assert restored.describe() == estimator.describe()


def test_check_parameters_rejects_zero_threads(estimator):
    with pytest.raises(InputError, match=r"n_jobs .* not 0"):
        clone(estimator).set_params(n_jobs=0).check_parameters()
