"""``mlflow.sklearn`` with its default arguments, on pipelines that hold weka-ca's estimators."""

import pickle
import subprocess
import sys
from pathlib import Path

import mlflow.sklearn
import numpy as np
import pytest
import skops.io
from mlflow.exceptions import MlflowException
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import weka_ca
from tests.persistence.estimator_fixtures import IMAGE_MODELS, TABLE_MODELS, compute_outputs
from tests.persistence.synthetic import CLASSES, decode_matrix, generate_images, generate_matrix

LABELS = np.arange(18) % 3
FRAME = decode_matrix(generate_matrix(LABELS, np.random.default_rng(1)))
IMAGES = np.array(generate_images(LABELS, np.random.default_rng(1)))
PARAMETERS = TABLE_MODELS | IMAGE_MODELS
LOADING_SCRIPT = """
import pickle, sys, mlflow.pyfunc, mlflow.sklearn
for uri, inputs, expected in pickle.load(sys.stdin.buffer):
    assert (mlflow.sklearn.load_model(uri).predict_proba(inputs) == expected).all()
    assert mlflow.pyfunc.load_model(uri).predict(inputs).tolist() == expected.argmax(axis=1).tolist()
"""
SAVING_SCRIPT = """
import sys
{imports}
model = SCAClassifier().fit([[0], [1], [2], [3]], [0, 0, 1, 1])
save_model(model, sys.argv[1], pip_requirements=[])
"""


def create_estimator(name):
    """Return an unfitted estimator and its inputs."""
    class_name, parameters = PARAMETERS[name]
    return getattr(weka_ca, class_name)(
        random_state=1, **parameters
    ), IMAGES if name in IMAGE_MODELS else FRAME


def read_trusted_types(path):
    return mlflow.models.Model.load(path).flavors["sklearn"]["skops_trusted_types"]


@pytest.mark.parametrize("name", PARAMETERS)
def test_skops_has_to_trust_only_the_estimators_class(name):
    estimator, inputs = create_estimator(name)
    content = skops.io.dumps(estimator.fit(inputs, CLASSES[LABELS]))
    restored = skops.io.loads(content, trusted=[type(estimator)])
    assert vars(restored).keys() == vars(estimator).keys()
    assert_array_equal(compute_outputs(restored, inputs), compute_outputs(estimator, inputs))


@pytest.mark.parametrize("name", PARAMETERS)
def test_pickle_that_holds_the_internal_objects_still_loads(name, monkeypatch):
    estimator, inputs = create_estimator(name)
    estimator.fit(inputs, LABELS)
    with monkeypatch.context() as patch:
        patch.setattr(type(estimator), "__getstate__", lambda self: dict(vars(self)))
        content = pickle.dumps(estimator)
    assert_array_equal(compute_outputs(pickle.loads(content), inputs), compute_outputs(estimator, inputs))


def test_logged_pipelines_load_in_a_new_process(store):
    cases = []
    for name in ("SCA", "VotingCA", "HeatBoost", "DeepCA", "DeepCAFeatures"):
        estimator, inputs = create_estimator(name)
        steps = [estimator, LogisticRegression()] if name == "DeepCAFeatures" else ["passthrough", estimator]
        pipeline = make_pipeline(*steps).fit(inputs, LABELS)
        arguments = {} if name == "HeatBoost" else {"pip_requirements": []}  # Inferring them takes seconds.
        with mlflow.start_run():
            uri = mlflow.sklearn.log_model(pipeline, name=name, **arguments).model_uri
        cases.append((uri, inputs, pipeline.predict_proba(inputs)))
    requirements = Path(mlflow.pyfunc.get_model_dependencies(cases[2][0])).read_text()
    assert f"weka-ca=={weka_ca.__version__}" in requirements.splitlines()
    subprocess.run([sys.executable, "-c", LOADING_SCRIPT], input=pickle.dumps(cases), check=True)


@pytest.mark.parametrize(
    "imports",
    [
        "from weka_ca import SCAClassifier; assert 'mlflow' not in sys.modules; from mlflow.sklearn import *",
        "import mlflow.sklearn; from weka_ca import SCAClassifier; from mlflow.sklearn import save_model",
    ],
)
def test_import_order_does_not_matter(imports, tmp_path):
    script = SAVING_SCRIPT.format(imports=imports)
    subprocess.run([sys.executable, "-c", script, tmp_path / "model"], check=True, cwd=tmp_path)
    assert read_trusted_types(tmp_path / "model") == ["weka_ca.automata.sca.classifier.SCAClassifier"]


def test_other_types_still_need_the_users_trust(tmp_path):
    pipeline = make_pipeline(FunctionTransformer(np.copy), weka_ca.VotingCAClassifier())
    search = GridSearchCV(pipeline, {"votingcaclassifier__random_state": [1]}, cv=2).fit(
        IMAGES[:, 0, 0], LABELS
    )
    with pytest.raises(MlflowException, match=r"Untrusted types found in the file: .*numpy.copy") as raised:
        mlflow.sklearn.save_model(search, tmp_path / "refused", pip_requirements=[])
    assert "weka_ca" not in str(raised.value)

    all_types = skops.io.get_untrusted_types(data=skops.io.dumps(search))
    other_types = [name for name in all_types if not name.startswith("weka_ca")]
    mlflow.sklearn.save_model(
        search, tmp_path / "model", pip_requirements=[], skops_trusted_types=other_types
    )
    assert read_trusted_types(tmp_path / "model") == all_types


def test_model_without_our_estimators_is_saved_as_before(tmp_path):
    mlflow.sklearn.save_model(LogisticRegression(), tmp_path / "model", pip_requirements=[])
    assert read_trusted_types(tmp_path / "model") is None
