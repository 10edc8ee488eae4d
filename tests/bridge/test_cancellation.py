"""A timeout or an interrupt ends a Java call, and leaves the JVM and JPype usable."""

import subprocess
import threading
from contextlib import suppress

import numpy as np
import pytest
from jpype import JClass, JException

from tests.bridge.processes import HANG_TIMEOUT_SECONDS
from tests.harness import make_task, wait_until
from tests.learners.selection_tasks import build_task, draw_values
from weka_ca.bridge.instances import time_fit
from weka_ca.bridge.jar import find_weka_jars
from weka_ca.bridge.jdk import find_java_tool
from weka_ca.bridge.jvm import load_java_class
from weka_ca.bridge.threads import JavaThread, cancel_threads
from weka_ca.learners.selection import select_by_cfs

PROBE_SOURCE = """
public class Probe extends weka.classifiers.rules.ZeroR {
  public volatile String mode;
  public volatile Thread thread;
  public volatile boolean isReleased;

  public void buildClassifier(weka.core.Instances data) throws Exception {
    thread = Thread.currentThread();
    switch (mode) {
      case "sleep": Thread.sleep(Long.MAX_VALUE); break;
      case "spin": while (!isReleased) {} break;
      case "initialise": new SlowInitialiser(); break;
      case "error": throw new OutOfMemoryError("probe");
      case "timeout": throw new java.util.concurrent.TimeoutException("probe");
    }
  }

  static class SlowInitialiser {
    static {
      for (long start = System.nanoTime(); System.nanoTime() - start < 1.5e9; ) {}
    }
  }
}
"""


@pytest.fixture(scope="module")
def probe_class(tmp_path_factory):
    directory = tmp_path_factory.mktemp("probe")
    (directory / "Probe.java").write_text(PROBE_SOURCE)
    weka_jar = next(jar for jar in find_weka_jars() if jar.name == "weka.jar")
    subprocess.run([find_java_tool("javac"), "-cp", weka_jar, directory / "Probe.java"], check=True)
    url = load_java_class("java.io.File")(str(directory)).toURI().toURL()
    parent_loader = load_java_class("weka.core.Instances").class_.getClassLoader()
    return JClass("Probe", loader=load_java_class("java.net.URLClassLoader")([url], parent_loader))


@pytest.fixture
def probe(probe_class):
    classifier = probe_class()
    yield classifier
    classifier.isReleased = True


def fit_probe(probe, mode, time_limit=None):
    probe.mode = mode
    return time_fit(probe, make_task().to_instances(), time_limit)


def wait_for_thread_exit(thread):
    wait_until(lambda: not thread.isAlive(), HANG_TIMEOUT_SECONDS)


def find_call_threads():
    threads = load_java_class("java.lang.Thread").getAllStackTraces().keySet()
    return {thread for thread in threads if thread.getName() == "weka-ca cancellable call"}


def test_a_timeout_interrupts_the_fit(probe):
    with pytest.raises(TimeoutError, match=r"training exceeded the time limit of 0\.05 s"):
        fit_probe(probe, "sleep", 0.05)
    wait_for_thread_exit(wait_until(lambda: probe.thread))


def test_a_fit_that_ignores_interrupts_is_stopped_in_a_thread_without_python_frames(probe):
    fit = JavaThread(lambda: fit_probe(probe, "spin"))
    thread = wait_until(lambda: probe.thread)
    assert thread.getStackTrace()[-1].getClassName() == "java.lang.Thread"
    cancel_threads([fit])
    assert isinstance(fit.exception(HANG_TIMEOUT_SECONDS), load_java_class("java.lang.InterruptedException"))
    if load_java_class("java.lang.Runtime").version().feature() >= 20:  # Thread.stop is unsupported.
        probe.isReleased = True
    wait_for_thread_exit(thread)


def test_a_timeout_during_a_static_initialiser_leaves_the_class_usable(probe):
    with pytest.raises(TimeoutError):
        fit_probe(probe, "initialise", 0.001)
    assert fit_probe(probe, "initialise") > 0


def test_cancelling_does_not_stop_a_thread_that_runs_python():
    """JPype aborts the process if a ThreadDeath arrives while it converts an exception."""
    integer_class, is_released = load_java_class("java.lang.Integer"), threading.Event()

    def convert_exceptions():
        while not is_released.is_set():
            with suppress(JException):
                integer_class.parseInt("text")
        return "completed"

    thread = JavaThread(convert_exceptions)
    cancel_threads([thread])
    is_released.set()
    assert thread.result(HANG_TIMEOUT_SECONDS) == "completed"


@pytest.mark.parametrize(
    ("mode", "class_name"), [("error", "OutOfMemoryError"), ("timeout", "TimeoutException")]
)
def test_the_exception_of_a_fit_reaches_the_caller_unwrapped(probe, mode, class_name):
    with pytest.raises(JException, match="probe") as error:
        fit_probe(probe, mode)
    assert error.value.getClass().getSimpleName() == class_name


def test_a_timeout_ends_the_thread_of_cfs():
    task = build_task(draw_values(60, 4000), np.arange(60) % 2)
    earlier_threads = find_call_threads()
    with pytest.raises(TimeoutError, match="CFS exceeded"):
        select_by_cfs(task, time_limit=0.001)
    wait_until(lambda: find_call_threads() <= earlier_threads, HANG_TIMEOUT_SECONDS)
