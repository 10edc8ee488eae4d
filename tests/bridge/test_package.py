"""``install``, ``uninstall`` and ``doctor``, and the package in a stock WEKA with only WEKA's class path."""

import os
import shutil
import sys
import zipfile

import pytest

from tests.bridge.processes import build_environment, run_command
from tests.bridge.schemes import SCA
from tests.bridge.synthetic import write_blobs_arff
from tests.harness import run_cli
from weka_ca import __version__
from weka_ca.bridge import doctor
from weka_ca.bridge.jar import VERSION_ENTRY, find_weka_jars
from weka_ca.bridge.jdk import find_java_tool
from weka_ca.bridge.jvm_options import REQUIRED_JVM_OPTIONS
from weka_ca.cli.main import main


def run_package_command(command, weka_home):
    return run_cli(command, env=build_environment(WEKA_HOME=weka_home))


def run_stock_weka(weka_home, *arguments, jvm_options=(), cwd=None):
    java = [find_java_tool("java"), "-XX:TieredStopAtLevel=1", *REQUIRED_JVM_OPTIONS, *jvm_options]
    class_path = os.pathsep.join(map(str, find_weka_jars()))
    return run_command(*java, "-cp", class_path, "weka.Run", *arguments, WEKA_HOME=weka_home, cwd=cwd)


@pytest.fixture
def weka_home(tmp_path):
    """A WEKA_HOME with the package installed."""
    directory = tmp_path / "my wekafiles"
    assert run_package_command("install", directory).returncode == 0
    return directory


def set_interpreter(weka_home, interpreter):
    (weka_home / "packages/weka-ca/python.txt").write_text(str(interpreter))


def set_missing_interpreter(weka_home):
    set_interpreter(weka_home, weka_home / "absent/python")


def set_interpreter_without_weka_ca(weka_home):
    run_command(sys.executable, "-m", "venv", "--without-pip", weka_home / "empty")
    set_interpreter(weka_home, weka_home / "empty/bin/python")


def set_unresponsive_interpreter(weka_home):
    script = weka_home / "unresponsive"
    script.write_text("#!/bin/sh\nexec sleep 600\n")
    script.chmod(0o755)
    set_interpreter(weka_home, script)


def set_outdated_jar_version(weka_home):
    jar_path = weka_home / "packages/weka-ca/weka-ca.jar"
    with zipfile.ZipFile(jar_path) as jar:
        entries = {name: jar.read(name) for name in jar.namelist()} | {VERSION_ENTRY: "version=0.0.1"}
    with zipfile.ZipFile(jar_path, "w") as jar:
        for name, content in entries.items():
            jar.writestr(name, content)


def test_saved_model_predicts_in_stock_weka_with_another_interpreter_path(tmp_path, weka_home):
    arff_path, model_path = write_blobs_arff(tmp_path), tmp_path / "sca.model"
    test_options = ["-T", arff_path, "-p", "0", "-distribution"]
    original = run_cli("weka", SCA, "-t", arff_path, "-d", model_path, *test_options)
    assert original.returncode == 0 and original.stdout.count(":zebra") == 60
    assert sys.executable.encode() not in model_path.read_bytes()

    other_directory = tmp_path / "other"
    other_directory.mkdir()
    shutil.move(model_path, other_directory)
    (other_directory / "environment").symlink_to(sys.prefix)
    set_interpreter(weka_home, other_directory / "environment/bin/python")
    reloaded = run_stock_weka(weka_home, ".SCA", "-l", "sca.model", *test_options, cwd=other_directory)
    assert reloaded.stdout == original.stdout


def test_uninstall_removes_only_package_files(weka_home):
    unrelated_file = weka_home / "packages/other.txt"
    unrelated_file.touch()
    assert run_package_command("install", weka_home).returncode == 0
    user_file = weka_home / "packages/weka-ca/notes.txt"
    user_file.touch()
    assert "notes.txt" in run_package_command("uninstall", weka_home).stderr
    assert user_file.exists()
    user_file.unlink()
    assert "Removed" in run_package_command("uninstall", weka_home).stdout
    assert [path for path in weka_home.rglob("*") if path.is_file()] == [unrelated_file]
    assert "Nothing is installed" in run_package_command("uninstall", weka_home).stdout


@pytest.mark.parametrize(
    ("break_installation", "timeout_seconds", "expected_cause"),
    [
        (set_missing_interpreter, 120, "Cannot start the Python interpreter"),
        (set_interpreter_without_weka_ca, 120, "No module named 'weka_ca'"),
        (set_unresponsive_interpreter, 3, "did not send the worker handshake within 3 seconds"),
        (
            set_outdated_jar_version,
            120,
            f"from weka-ca 0.0.1, but {sys.executable} has weka-ca {__version__}",
        ),
    ],
    ids=["missing interpreter", "weka-ca not installed", "handshake timeout", "version mismatch"],
)
def test_broken_installation_reports_cause_and_fix(
    tmp_path, weka_home, break_installation, timeout_seconds, expected_cause
):
    break_installation(weka_home)
    jvm_options = [f"-Dwekaca.handshakeTimeoutSeconds={timeout_seconds}"]
    stderr = run_stock_weka(weka_home, SCA, "-t", write_blobs_arff(tmp_path), jvm_options=jvm_options).stderr
    assert expected_cause in stderr and "weka-ca install" in stderr


def test_doctor_passes_valid_installation_without_modifying_it(weka_home):
    paths_before = sorted(weka_home.rglob("*"))
    result = run_package_command("doctor", weka_home)
    assert result.returncode == 0, result.stdout
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["ok"] * 6
    assert "WEKA package: installed" in result.stdout
    assert sorted(weka_home.rglob("*")) == paths_before


@pytest.mark.parametrize(
    ("break_installation", "expected_cause"),
    [(set_missing_interpreter, "was not found"), (set_outdated_jar_version, "version 0.0.1")],
)
def test_doctor_reports_cause_and_fix(weka_home, monkeypatch, capsys, break_installation, expected_cause):
    break_installation(weka_home)
    monkeypatch.setenv("WEKA_HOME", str(weka_home))
    for slow_check in ("_check_bundled_weka", "_check_embedded_weka"):  # The previous test covers these.
        monkeypatch.setattr(doctor, slow_check, lambda: "skipped")
    assert main(["doctor"]) == 1
    last_line = capsys.readouterr().out.splitlines()[-1]
    assert last_line.startswith("ERROR") and last_line.endswith("run weka-ca install")
    assert expected_cause in last_line
