"""``weka-ca weka``, which reports failures through its exit status, unlike ``weka.Run``."""

import pytest

from tests.bridge.processes import build_environment
from tests.bridge.schemes import SCA
from tests.bridge.synthetic import write_blobs_arff
from tests.harness import run_cli

FILTER = "weka.filters.unsupervised.attribute.Remove"
FAST_STARTUP_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@pytest.mark.parametrize(
    ("arguments", "expected_status", "expected_text"),
    [
        (f"{SCA} -h", 0, "-threshold <num>"),
        ("-no-scan weka.classifiers.trees.J48 -t blobs.arff", 0, "São"),
        (f"{FILTER} -R 1 -i blobs.arff", 0, "@data"),
        (f"{FILTER} -i absent.arff", 1, "No source"),
        ("Bagging -t blobs.arff -I 2 -num-slots 2 -W SCA -- -threshold 200", 1, "SCA: threshold must be"),
        (f"{SCA} -t absent.arff", 1, "absent.arff"),
        (f"{SCA} -t blobs.arff -threshold warm", 1, "-threshold must be a number"),
        (f"{SCA} -t blobs.arff -c 1", 1, "Cannot handle numeric class"),
        ("weka.classifiers.ca.Unknown", 1, "Can't find scheme"),
    ],
)
def test_exit_status_reports_failure(tmp_path, arguments, expected_status, expected_text):
    write_blobs_arff(tmp_path)
    weka_home = tmp_path / "wekafiles"
    environment = build_environment(WEKA_HOME=weka_home, JAVA_TOOL_OPTIONS=FAST_STARTUP_OPTIONS)
    result = run_cli("weka", *arguments.split(), cwd=tmp_path, env=environment)
    assert result.returncode == expected_status, result.stderr
    assert expected_text in result.stdout + result.stderr
    assert not weka_home.exists()


def test_explorer_without_display_prints_one_line_error():
    result = run_cli("explorer", env=build_environment(DISPLAY=""))
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "DISPLAY" in result.stderr
