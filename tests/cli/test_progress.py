import io
import re
import subprocess
import sys

import pytest

from tests.harness import wait_until
from weka_ca.cli import progress
from weka_ca.cli.progress import show_progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_pipe_gets_repeated_plain_lines_during_one_long_fold(monkeypatch):
    monkeypatch.setattr(sys, "stderr", stderr := io.StringIO())
    monkeypatch.setattr(progress, "_FIRST_LINE_ELAPSED_SECONDS", 0)
    monkeypatch.setattr(progress, "_MAX_INTERVAL_SECONDS", 0.01)
    with show_progress() as callbacks:
        wait_until(lambda: "Loading the libraries" in stderr.getvalue())
        callbacks.report_folds(3, 10)
        callbacks.report_status("Running MLP (a\nb, fold 4)")
        wait_until(lambda: stderr.getvalue().count("] 3/10 folds. Running MLP (a b, fold 4)\n") >= 3)
    assert all(re.match(r"\[\d:\d\d:\d\d\] ", line) for line in stderr.getvalue().splitlines())


def test_a_pipe_gets_no_line_for_each_fold(monkeypatch):
    monkeypatch.setattr(sys, "stderr", stderr := io.StringIO())
    with show_progress() as callbacks:
        for fold in range(1, 101):
            callbacks.report_status(f"Running J48 (iris, fold {fold})")
            callbacks.report_folds(fold, 100)
    assert "100/100 folds" in stderr.getvalue()
    assert len(stderr.getvalue().splitlines()) < 10


def test_a_terminal_shows_the_status_at_once_and_names_as_text(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", stderr := Terminal())
    with show_progress() as callbacks:
        wait_until(lambda: "Loading the libraries" in stderr.getvalue())
        callbacks.report_folds(1, 2)
        callbacks.report_status("Running J48 ([/bold], fold 2)")
        wait_until(lambda: "1/2 folds. Running J48 ([/bold], fold 2)" in stderr.getvalue())


@pytest.mark.parametrize("arguments", [["compare"], ["study", "sca-uci"]])
def test_progress_starts_before_any_large_library_is_imported(arguments):
    script = """
import sys
from weka_ca.cli import compare, main
compare.show_progress = lambda: sys.exit(" ".join(sys.modules))
main.main(sys.argv[1:])
"""
    process = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    modules = set(process.stderr.split())
    assert "weka_ca.cli.progress" in modules
    assert not {"numpy", "pandas", "jpype", "mlflow", "scipy"} & modules
