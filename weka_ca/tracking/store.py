"""The MLflow store: ``mlflow.db`` in the working directory, unless the user configures another."""

import logging
import os
import re
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import mlflow
from filelock import FileLock
from mlflow.exceptions import MlflowException
from mlflow.utils.file_utils import path_to_local_sqlite_uri
from mlflow.utils.uri import is_http_uri
from sqlalchemy import Engine, event, make_url

from weka_ca.errors import InputError
from weka_ca.files import write_atomically

DEFAULT_EXPERIMENT = "weka-ca"
MAX_VALUE_LENGTH = 5000  # MLflow rejects or truncates longer params and tags.
MAX_NAME_LENGTH = 200


class Store(NamedTuple):
    client: mlflow.MlflowClient
    uri: str

    @property
    def is_server(self) -> bool:
        return bool(is_http_uri(self.uri))

    def list_experiment_ids(self) -> list[str]:
        """Return the IDs of the 1,000 newest experiments."""
        return [experiment.experiment_id for experiment in self.client.search_experiments(max_results=1000)]

    def resolve_experiment_id(self, name: str | None) -> str:
        """Find or create an experiment. Without ``name``, MLflow's environment variables decide."""
        if name is None and (inherited_id := os.environ.get("MLFLOW_EXPERIMENT_ID")):
            return inherited_id
        name = name or os.environ.get("MLFLOW_EXPERIMENT_NAME") or DEFAULT_EXPERIMENT
        if (experiment := self.client.get_experiment_by_name(name)) is None:
            try:
                return str(self.client.create_experiment(name))
            except MlflowException:  # Another comparison may have just created it.
                if (experiment := self.client.get_experiment_by_name(name)) is None:
                    raise
        if experiment.lifecycle_stage != "active":
            raise InputError(f"the MLflow experiment {name!r} is deleted; restore it or use another name")
        return str(experiment.experiment_id)


def get_tracking_uri() -> str:
    # By default MLflow would select an existing mlruns directory as the store, and then reject it.
    uri = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else "sqlite:///mlflow.db"
    # MLflow caches one connection per URI, so a relative URI would be stale after a change of directory.
    path = _parse_database_path(uri)
    return str(path_to_local_sqlite_uri(path) if path and not path.is_absolute() else uri)


def open_store(create: bool = True) -> Store:
    """Connect, and fail immediately if the store does not respond."""
    uri = get_tracking_uri()
    for name in ("mlflow.store.db.utils", "urllib3.connectionpool"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # Their errors are also raised.
    with translate_store_errors(uri):
        if (path := _parse_database_path(uri)) and not path.exists():
            if not create:
                raise InputError(
                    f"there is no MLflow store at {path}; run weka-ca compare in this directory first"
                )
            _create_database(path)
        client = mlflow.MlflowClient(uri)
        client.search_experiments(max_results=1)
    return Store(client, uri)


@contextmanager
def translate_store_errors(uri: str) -> Iterator[None]:
    """Convert any exception from MLflow or its backends to a one-line InputError without credentials."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        message = f"cannot use the MLflow store at {uri}: {str(error).strip().partition(chr(10))[0]}"
        raise InputError(strip_credentials(message)) from error


def strip_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def _parse_database_path(uri: str) -> Path | None:
    return Path(make_url(uri).database or "") if uri.startswith("sqlite:///") else None


def _create_database(path: Path) -> None:
    # MLflow creates a store in many migrations; a concurrent process or a kill during them corrupts it.
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        if not path.exists():
            temporary_path = Path(directory, "mlflow.db")
            event.listen(Engine, "connect", _disable_fsync)
            try:
                mlflow.MlflowClient(path_to_local_sqlite_uri(temporary_path)).search_experiments(
                    max_results=1
                )
            finally:
                event.remove(Engine, "connect", _disable_fsync)
            write_atomically(path, temporary_path.read_bytes())


def _disable_fsync(connection: Any, _: Any) -> None:
    """The temporary database is discarded after a crash, so its migrations need not wait for the disk."""
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA synchronous = OFF")
