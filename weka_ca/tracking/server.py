"""MLflow's UI over a store, served on loopback."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import requests

from weka_ca.errors import InputError

_HOST = "127.0.0.1"
_DEFAULT_PORT = 5000
_STARTUP_TIMEOUT_SECONDS = 120


@contextmanager
def run_server(store_uri: str, port: int | None = None) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """Run ``mlflow server``, and yield its URL and process once it responds. Port 0 selects a free port."""
    port = _choose_port() if port is None else _check_port(port)
    url = f"http://{_HOST}:{port}"
    command = [sys.executable, "-m", "mlflow", "server", f"--host={_HOST}", f"--port={port}", "--workers=1"]
    environment = {
        "MLFLOW_BACKEND_STORE_URI": store_uri,  # It may hold a password, so it stays off the command line.
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # That would add 14 processes.
        "MLFLOW_ARTIFACTS_DESTINATION": str(Path.cwd() / "mlartifacts"),
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "MLFLOW_MODEL_CATALOG_URI": "",  # Otherwise the server may fetch a price list from the internet.
    }
    # The server imports from its working directory, where a user's statistics.py would shadow modules.
    with tempfile.TemporaryFile() as log, tempfile.TemporaryDirectory() as empty_directory:
        server = subprocess.Popen(
            command, cwd=empty_directory, env=os.environ | environment, stdout=log, stderr=log
        )
        try:
            if not _wait_until_healthy(url, server):
                log.seek(0)
                last_line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise InputError(f"MLflow's server did not start: {last_line}")
            yield url, server
        finally:
            _terminate_process_tree(server)


def _check_port(port: int) -> int:
    try:
        with socket.create_server((_HOST, port)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on port {port}: {error}") from error


def _choose_port() -> int:
    # A browser stores the UI's settings per port.
    try:
        return _check_port(_DEFAULT_PORT)
    except InputError:
        return _check_port(0)


def _wait_until_healthy(url: str, server: subprocess.Popen[bytes]) -> bool:
    deadline = time.monotonic() + _STARTUP_TIMEOUT_SECONDS
    with requests.Session() as session:
        session.trust_env = False  # A proxy cannot reach our loopback.
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(requests.RequestException):
                if session.get(f"{url}/health", timeout=5).ok:
                    return True
            time.sleep(0.2)
    return False


def _terminate_process_tree(server: subprocess.Popen[bytes]) -> None:
    if server.poll() is None:
        for process in [*psutil.Process(server.pid).children(recursive=True), server]:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
    server.wait()
