import shutil

import pytest

from tests.cli.models.support import generate_people, run_train


@pytest.fixture(scope="module", autouse=True)
def working_directory(tmp_path_factory, empty_store):
    """The current directory, with ``people.csv`` and an empty MLflow store."""
    directory = tmp_path_factory.mktemp("models")
    shutil.copy(empty_store, directory)
    generate_people().to_csv(directory / "people.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{directory / 'mlflow.db'}")
        yield directory


@pytest.fixture(scope="module")
def models(working_directory):
    """An automaton in ``SCA.wca`` and a WEKA classifier in ``J48.wca``."""
    return {spec: run_train("people.csv", spec, f"{spec}.wca", "--select=cfs") for spec in ("SCA", "J48")}


@pytest.fixture(params=["SCA", "J48"])
def model(request, models):
    return models[request.param]
