import os
import shutil

import pytest
from hypothesis import settings

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
for variable in ("MLFLOW_TRACKING_URI", "MLFLOW_RUN_ID", "MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME"):
    os.environ.pop(variable, None)

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Many tests start a process; each would recompile MLflow.

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def program():
    """A function that finds an executable. If it is missing the test skips, or fails in CI."""

    def find_executable(name):
        path = shutil.which(name)
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find_executable


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Creating a store takes seconds, so tests copy this one."""
    from weka_ca.tracking.store import open_store

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory := tmp_path_factory.mktemp("empty-store"))
        open_store()
    return directory / "mlflow.db"


@pytest.fixture
def store(tmp_path, monkeypatch, empty_store):
    """A client of the default MLflow store, in an empty working directory."""
    from weka_ca.tracking.store import open_store

    shutil.copy(empty_store, tmp_path)
    monkeypatch.chdir(tmp_path)
    return open_store().client
