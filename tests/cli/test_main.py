import os
import subprocess
import sys

import pytest

from tests.harness import run_cli


def test_help_imports_no_large_library():
    script = "import sys; from weka_ca.cli.main import build_parser; build_parser(); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"numpy", "pandas", "jpype", "mlflow", "numba", "sklearn", "rich"} & set(modules.split())


def test_an_estimator_needs_neither_java_nor_mlflow():
    script = "import sys, weka_ca; weka_ca.SCAClassifier, weka_ca.load_model; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"jpype", "mlflow"} & set(modules.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "COMMAND"), (["compare", "--folds", "many"], "many"), (["compare", "absent.csv"], "absent.csv")],
)
def test_an_input_error_prints_one_line_and_exits_with_status_2(arguments, message, tmp_path):
    process = run_cli(*arguments, cwd=tmp_path)
    # Slow imports print a progress line first.
    (line,) = (line for line in process.stderr.splitlines() if not line.startswith("[0:"))
    assert message in line
    assert process.returncode == 2
    assert not list(tmp_path.iterdir())


def test_ascii_output_encoding_escapes_other_characters(tmp_path):
    (tmp_path / "猫.csv").write_text("x,y\n1,a\n2,a\n8,b\n9,b\n")
    process = run_cli("inspect", "猫.csv", cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert process.stdout.startswith(r"\u732b: 4 rows")


def test_a_mistyped_choice_gets_a_suggestion():
    assert "maybe you meant 'compare'" in run_cli("compere").stderr


def test_an_interrupt_during_a_finaliser_is_not_lost():
    script = """
import signal, time
from weka_ca.cli.process import configure_process

class RaisesInterrupt:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

class RaisesError:
    def __del__(self):
        raise ValueError("other errors are still shown")

configure_process()
RaisesError()
try:
    RaisesInterrupt()
    time.sleep(20)
except KeyboardInterrupt:
    print("stopped")
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert process.stdout == "stopped\n"
    assert "still shown" in process.stderr and "KeyboardInterrupt" not in process.stderr
