import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.data.samples import get_load_error, join_notes, load_source

ARFF = (
    b"@relation r\n@attribute kind {a,b}\n@attribute serial real\n@attribute x real\n@attribute z {u,v}\n"
    b"@data\na,7,0.5,u\nb,9,1.5,v\n"
)


@pytest.fixture
def openml(tmp_path, monkeypatch):
    """A mock server on loopback. It serves ``responses`` by path, and records ``requests``."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(200 if self.path in server.responses else 412)
            self.end_headers()
            self.wfile.write(server.responses.get(self.path, b""))

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server_url = f"http://127.0.0.1:{server.server_port}"
    description = {
        "name": "tiny",
        "url": f"{server_url}/tiny.arff",
        "md5_checksum": hashlib.md5(ARFF).hexdigest(),
        "default_target_attribute": "kind",
        "row_id_attribute": "serial",
    }
    server.responses = {
        "/api/v1/json/data/7": json.dumps({"data_set_description": description}).encode(),
        "/tiny.arff": ARFF,
    }
    server.requests = []
    monkeypatch.setenv("WEKA_CA_OPENML_URL", server_url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_dataset_is_downloaded_once_and_uses_its_description(openml):
    task = load_source("openml:7")
    assert (task.name, task.source, task.target.name) == ("tiny", "openml:7", "kind")
    assert [attribute.name for attribute in task.attributes] == ["x", "z"]
    assert "'serial'" in join_notes(task)
    assert load_source("openml:7").digest == task.digest
    assert load_source("openml:7", target="z", keep=("serial",)).values.shape == (2, 3)
    assert openml.requests == ["/api/v1/json/data/7", "/tiny.arff"]


def test_corrupt_download_is_not_cached(openml):
    openml.responses["/tiny.arff"] = ARFF[:-10]
    assert "checksum" in get_load_error("openml:7")
    openml.responses["/tiny.arff"] = ARFF
    assert len(load_source("openml:7")) == 2


def test_invalid_id_and_server_failures_raise_input_error(openml):
    assert "must be an integer" in get_load_error("openml:../7")
    assert "no public data set" in get_load_error("openml:8")
    openml.responses["/api/v1/json/data/9"] = b"<html>Sign in to this network</html>"
    assert "did not return a data set description" in get_load_error("openml:9")
    openml.shutdown()
    openml.server_close()
    assert "not in the cache" in get_load_error("openml:7")
