"""Logging of a trained model: one MLflow run, with a pyfunc model that contains the model file."""

import json
import logging
import os
import tempfile
import warnings
from collections.abc import Mapping
from importlib.metadata import distribution, version
from pathlib import Path

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

from weka_ca import __version__
from weka_ca.data.prediction_columns import IMAGE_COLUMN, PREDICTED_COLUMN, format_probability_column
from weka_ca.data.task import Task
from weka_ca.schema import InputKind
from weka_ca.tracking.store import MAX_NAME_LENGTH, MAX_VALUE_LENGTH, strip_credentials


def log_model(
    experiment_id: str,
    content: bytes,
    *,
    loader_module: str,
    task: Task,
    params: Mapping[str, str],
    metrics: Mapping[str, float],
    tags: Mapping[str, str],
    description: str,
) -> str:
    """Log the model file ``content``, and return the model's URI.

    ``loader_module`` defines ``_load_pyfunc``. ``task`` has the attributes that the model reads. Under
    ``mlflow run``, this logs to the run that MLflow created for the process and keeps its params.
    """
    run_name = f"{params['classifier']} · {task.name}"[:MAX_NAME_LENGTH]
    with mlflow.start_run(experiment_id=experiment_id, run_name=run_name, tags=dict(tags)) as run:
        mlflow.log_params(
            {key: value[:MAX_VALUE_LENGTH] for key, value in params.items() if key not in run.data.params}
        )
        mlflow.log_metrics(dict(metrics))
        mlflow.log_text(description, "model.txt")
        return _log_pyfunc(content, loader_module, _build_signature(task))


def _log_pyfunc(content: bytes, loader_module: str, signature: ModelSignature) -> str:
    # Otherwise MLflow uploads the working directory's project files as the model's environment.
    os.environ.setdefault("MLFLOW_UV_AUTO_DETECT", "false")
    logging.getLogger("mlflow.utils.environment").setLevel(logging.ERROR)  # It warns if pip is not installed.
    pinned_requirements = [f"{name}=={version(name)}" for name in ("mlflow", "numba", "numpy")]
    with tempfile.TemporaryDirectory() as directory, warnings.catch_warnings():
        # An input example would copy a row of the user's data into the tracking store.
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        model_path = Path(directory, "model.wca")
        model_path.write_bytes(content)
        model_info = mlflow.pyfunc.log_model(
            name="model",
            loader_module=loader_module,
            data_path=str(model_path),
            signature=signature,
            pip_requirements=[_get_weka_ca_requirement(), *pinned_requirements],
        )
    return str(model_info.model_uri)


def _build_signature(task: Task) -> ModelSignature:
    if task.input_kind is InputKind.IMAGES:
        inputs = [ColSpec("binary", IMAGE_COLUMN)]
    else:
        # Narrower types reject what the encoder reads: double rejects integers, "12 kg" and "?", long
        # rejects NaN, and string rejects numbers and categoricals.
        inputs = [ColSpec(AnyType(), attribute.name) for attribute in task.attributes]
    probabilities = [ColSpec("double", format_probability_column(label)) for label in task.classes]
    return ModelSignature(
        Schema([*inputs]) if inputs else None,  # MLflow rejects an empty schema.
        Schema([ColSpec("string", PREDICTED_COLUMN), *probabilities]),
    )


def _get_weka_ca_requirement() -> str:
    """Pin weka-ca to the URL that it was installed from. The bare name could resolve to another package."""
    direct_url = json.loads(distribution("weka-ca").read_text("direct_url.json") or "{}")
    if "url" not in direct_url:
        return f"weka-ca=={__version__}"
    url = strip_credentials(direct_url["url"])
    if vcs_info := direct_url.get("vcs_info"):
        url = f"{vcs_info['vcs']}+{url}@{vcs_info['commit_id']}"
    return f"weka-ca @ {url}"
