"""Locating Java, and downloading a JDK from a mock index on the loopback interface."""

import io
import json
import shutil
import ssl
import tarfile
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.bridge.processes import run_command
from weka_ca.bridge.jar import build_jar
from weka_ca.bridge.jdk import DOWNLOADED_VERSION, find_java_home
from weka_ca.errors import InputError


def write_jdk_archive(path, java_home):
    """Write a mock JDK whose tools delegate to those in ``java_home``."""
    with tarfile.open(path, "w:gz") as archive:
        for tool in ("java", "javac"):
            script = f'#!/bin/sh\nexec "{java_home}/bin/{tool}" "$@"\n'.encode()
            entry = tarfile.TarInfo(f"jdk/bin/{tool}")
            entry.size, entry.mode = len(script), 0o755
            archive.addfile(entry, io.BytesIO(script))


@pytest.fixture
def jdk_server(tmp_path, monkeypatch, program):
    """A server for the JDK index and archive, with Java hidden from PATH. cjdk requires HTTPS."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    run_command(program("openssl"), *options.split(), "-keyout", key, "-out", certificate).check_returncode()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    base_url = f"https://127.0.0.1:{server.server_port}"

    write_jdk_archive(tmp_path / "jdk.tar.gz", find_java_home("javac"))
    versions = {f"{DOWNLOADED_VERSION}.0.1": f"tgz+{base_url}/jdk.tar.gz"}
    (tmp_path / "index.json").write_text(json.dumps({"linux": {"amd64": {"jdk@adoptium": versions}}}))
    variables = {
        "PATH": tmp_path,
        "JAVA_HOME": tmp_path / "uninstalled",
        "CJDK_INDEX_URL": f"{base_url}/index.json",
        "CJDK_CACHE_DIR": tmp_path / "cache",
        "CJDK_OS": "linux",
        "CJDK_ARCH": "amd64",
        "CJDK_VENDOR": "adoptium",
        "REQUESTS_CA_BUNDLE": certificate,
        "CJDK_HIDE_PROGRESS_BARS": "1",
        "no_proxy": "127.0.0.1",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.shutdown()
    server.server_close()


def test_build_without_java_downloads_and_caches_jdk(tmp_path, jdk_server, capsys):
    build_jar(tmp_path / "built.jar")
    assert "found no javac" in capsys.readouterr().err
    with zipfile.ZipFile(tmp_path / "built.jar") as jar:
        major_version = int.from_bytes(jar.read("weka/classifiers/ca/SCA.class")[6:8])
    assert major_version == 52  # Java 8.
    for file_name in ("index.json", "jdk.tar.gz"):
        (tmp_path / file_name).unlink()
    assert find_java_home().is_relative_to(tmp_path / "cache")


def test_failed_download_raises_input_error(tmp_path, jdk_server):
    (tmp_path / "jdk.tar.gz").unlink()
    with pytest.raises(InputError, match=r"found no java .*404.*install a JDK"):
        find_java_home()


@pytest.mark.parametrize(("version", "is_used"), [(8, False), (10, False), (11, True), (25, True)])
def test_java_home_requires_minimum_version(tmp_path, jdk_server, monkeypatch, version, is_used):
    java_home = tmp_path / "installed"
    (java_home / "bin").mkdir(parents=True)
    shutil.copy("/bin/sh", java_home / "bin/java")
    (java_home / "lib").mkdir()
    if version > 8:
        with zipfile.ZipFile(java_home / "lib/jrt-fs.jar", "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", f"Specification-Version: {version}\r\n")
    monkeypatch.setenv("JAVA_HOME", str(java_home))
    assert (find_java_home() == java_home) == is_used
