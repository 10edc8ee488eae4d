"""``start_weka``. A JVM cannot restart, so these tests run it in new processes."""

import select
import socket

import pytest

from tests.bridge.processes import run_python
from tests.bridge.synthetic import write_blobs_arff
from weka_ca.bridge.jvm_options import build_jvm_options
from weka_ca.errors import InputError

START_WEKA_TWICE = "import weka_ca; weka_ca.start_weka(); weka_ca.start_weka()"
WRAPPER_SCRIPT = """
from weka.classifiers import Classifier, Evaluation
from weka.core.classes import Random
from weka.core.converters import load_any_file
data = load_any_file("blobs.arff", class_index="last")
for classifier in (
    Classifier("weka.classifiers.ca.SCA", options=["-threshold", "20"]),
    Classifier("weka.classifiers.meta.Bagging", options=["-I", "2", "-W", "weka.classifiers.ca.SCA"]),
):
    evaluation = Evaluation(data)
    evaluation.crossvalidate_model(classifier, data, 3, Random(1))
    print(evaluation.percent_correct > 90)
"""


def build_proxy_options(port):
    """Return JVM options that send every HTTP request to ``port`` on the loopback interface."""
    options = [f"-D{name}.proxyHost=127.0.0.1 -D{name}.proxyPort={port}" for name in ("http", "https")]
    return " ".join([*options, "-Dsun.net.client.defaultReadTimeout=1000"])


@pytest.mark.parametrize(
    "preamble",
    ["", "from weka.core import jvm; jvm.start(logging_level=30); "],
    ids=["new JVM", "running JVM"],
)
def test_wrapper_uses_automata_without_network_access(tmp_path, preamble):
    write_blobs_arff(tmp_path)
    (tmp_path / "numba.py").write_text("raise SystemExit('a worker imported from the working directory')")
    weka_home, script = tmp_path / "wekafiles", preamble + START_WEKA_TWICE + WRAPPER_SCRIPT
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        options = build_proxy_options(proxy.getsockname()[1])
        result = run_python(script, cwd=tmp_path, WEKA_HOME=weka_home, JAVA_TOOL_OPTIONS=options)
        assert select.select([proxy], [], [], 0)[0] == []
    assert (result.returncode, result.stdout) == (0, "True\nTrue\n"), result.stderr
    if not preamble:
        assert result.stderr.splitlines()[1:] == []  # The JVM echoes JAVA_TOOL_OPTIONS on the first line.
        assert not weka_home.exists()


def test_process_exits_cleanly_with_live_java_threads_and_pending_garbage():
    result = run_python("""
import atexit, jpype
from concurrent.futures import ThreadPoolExecutor
from weka_ca.bridge.jvm import load_java_class, start_weka
with ThreadPoolExecutor(4) as executor:
    list(executor.map(start_weka, ["1g"] * 4))
pool = load_java_class("java.util.concurrent.Executors").newFixedThreadPool(1)
pool.prestartAllCoreThreads()
buffers = [jpype.nio.convertToDirectBuffer(bytearray(8)) for _ in range(20_000)]
atexit.register(lambda: (buffers.clear(), load_java_class("java.lang.System").gc()))
""")
    assert (result.returncode, result.stderr) == (0, "")


def test_workers_warm_up_without_writable_cache_directory():
    script = """
from tests.bridge.processes import find_workers
from tests.bridge.schemes import train_classifier
from tests.harness import wait_until
from weka_ca.bridge.jvm import warm_up_workers
warm_up_workers(["J48", "VotingCA", "weka.classifiers.ca.VotingCA"], 2)
wait_until(lambda: len(find_workers()) == 2)
print(str(train_classifier("weka.classifiers.ca.VotingCA")).split(":")[0], len(find_workers()))
"""
    result = run_python(script, XDG_CACHE_HOME="/dev/null/cache")
    assert (result.stdout, result.stderr) == ("VotingCA 2\n", "")


@pytest.mark.parametrize("heap", ["4", "lots", "4 GB", "1m", "0g"])
def test_heap_size_that_would_abort_jvm_is_rejected(heap):
    with pytest.raises(InputError, match=f"512m or 4g, got '{heap}'"):
        build_jvm_options(heap)


def test_threaded_numpy_solver_has_enough_stack_after_the_jvm_starts(tmp_path):
    script = (
        f"{START_WEKA_TWICE}; import numpy as np; print(np.linalg.solve(2 * np.eye(400), np.ones(400))[0])"
    )
    result = run_python(script, cwd=tmp_path, OPENBLAS_NUM_THREADS="2")
    assert (result.returncode, result.stdout) == (0, "0.5\n"), result.stderr


def test_configured_stack_size_is_kept(monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Xss64m")
    assert not [option for option in build_jvm_options() if option.startswith("-Xss")]
