"""Workers that crash, are interrupted or lose their JVM, and resource leaks."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import psutil
import pytest
from jpype import JException, JLong, JObject, JProxy
from numpy.testing import assert_array_equal

from tests.bridge.processes import HANG_TIMEOUT_SECONDS, find_workers, wait_for_busy_worker, wait_for_exit
from tests.bridge.reflection import invoke_method
from tests.bridge.schemes import LONG_FIT_OPTIONS, SCA, create_scheme, train_classifier
from tests.bridge.synthetic import make_blob_instances
from weka_ca.bridge.instances import predict_distributions, time_fit
from weka_ca.bridge.jvm import load_java_class

BLOCKING_SCRIPT = """
import signal, time
from tests.bridge.schemes import LONG_FIT_OPTIONS, SCA, train_classifier

def block_in_java():
    train_classifier(SCA, *LONG_FIT_OPTIONS)

def block_in_python():
    for _ in range(3000):
        time.sleep(0.1)

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job starts with it ignored.
train_classifier(SCA)
for block in (block_in_java, block_in_python):
    try:
        print("blocking", flush=True)
        block()
    except KeyboardInterrupt:
        print("interrupted", flush=True)
        train_classifier(SCA)
print("finished")
"""


class ResourceUsage(NamedTuple):
    worker_pids: set[int]
    descriptor_count: int
    worker_megabytes: float
    heap_megabytes: float


def measure_resource_usage():
    runtime, workers = load_java_class("java.lang.Runtime").getRuntime(), find_workers()
    runtime.gc()
    return ResourceUsage(
        {worker.pid for worker in workers},
        psutil.Process().num_fds(),
        sum(worker.memory_info().rss for worker in workers) / 2**20,
        (runtime.totalMemory() - runtime.freeMemory()) / 2**20,
    )


def get_startup_nanoseconds():
    current_thread = load_java_class("java.lang.Thread").currentThread()
    return load_java_class("wekaca.StartupTimer").getNanos(current_thread)


@pytest.fixture
def running_fit():
    """The future of a long fit in progress, its Java thread and its worker."""
    with ThreadPoolExecutor(1) as executor:
        java_thread = executor.submit(load_java_class("java.lang.Thread").currentThread).result()
        executor.submit(train_classifier, SCA).result()
        future = executor.submit(train_classifier, SCA, *LONG_FIT_OPTIONS)
        try:
            yield future, java_thread, wait_for_busy_worker()
        finally:
            java_thread.interrupt()


@pytest.fixture
def blocked_process():
    """A Python process whose main thread has begun a long fit."""
    with subprocess.Popen(
        [sys.executable, "-c", BLOCKING_SCRIPT], stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout.readline() == "blocking\n"
        yield process
        process.kill()


def test_worker_killed_during_fit_is_reported_and_replaced(running_fit):
    future, _, worker = running_fit
    worker.kill()
    with pytest.raises(JException, match=r"SCA's Python worker exited unexpectedly \(killed by SIGKILL"):
        future.result(HANG_TIMEOUT_SECONDS)
    assert "No model" not in str(train_classifier(SCA))


def test_interrupt_aborts_fit_and_kills_worker(running_fit):
    future, java_thread, worker = running_fit
    java_thread.interrupt()
    error = future.exception(HANG_TIMEOUT_SECONDS)
    assert isinstance(error, load_java_class("java.lang.InterruptedException"))
    wait_for_exit(worker)


def test_workers_killed_while_idle_are_replaced_as_startup():
    classifier, instances = train_classifier(SCA), make_blob_instances()
    expected = predict_distributions(classifier, instances)
    for worker in find_workers():
        worker.kill()
    previous_startup = get_startup_nanoseconds()
    create_scheme(SCA).buildClassifier(instances)
    assert get_startup_nanoseconds() > previous_startup
    assert_array_equal(predict_distributions(classifier, instances), expected)


def test_time_fit_is_positive_when_a_worker_has_to_start():
    train_classifier(SCA)
    for worker in find_workers():
        worker.kill()
    assert time_fit(create_scheme(SCA), make_blob_instances()) > 0


def test_a_timed_fit_requests_its_worker_on_behalf_of_the_calling_thread():
    """That thread's prediction then goes to the worker that has the model in its cache."""
    callers = []

    def record_caller(_instances):
        callers.append(invoke_method("wekaca.CancellableCall", None, "getCaller"))

    stub = JProxy(load_java_class("weka.classifiers.Classifier"), dict={"buildClassifier": record_caller})
    time_fit(stub, make_blob_instances())
    assert callers == [load_java_class("java.lang.Thread").currentThread()]


def test_time_fit_subtracts_startup_time():
    startup_seconds = 10**6

    def record_startup(_instances):
        nanoseconds = JObject(JLong(startup_seconds * 10**9), "java.lang.Long")
        invoke_method("wekaca.StartupTimer", None, "addNanos", nanoseconds)

    stub = JProxy(load_java_class("weka.classifiers.Classifier"), dict={"buildClassifier": record_startup})
    assert time_fit(stub, make_blob_instances()) == pytest.approx(-startup_seconds, rel=0.01)


def test_sigint_raises_keyboard_interrupt_in_java_and_python_calls(blocked_process):
    worker = wait_for_busy_worker(blocked_process.pid)
    blocked_process.send_signal(signal.SIGINT)
    wait_for_exit(worker)  # A fit that ran to completion would leave the worker alive.
    assert [blocked_process.stdout.readline() for _ in range(2)] == ["interrupted\n", "blocking\n"]
    blocked_process.send_signal(signal.SIGINT)
    assert [blocked_process.stdout.readline() for _ in range(2)] == ["interrupted\n", "finished\n"]
    assert blocked_process.wait(HANG_TIMEOUT_SECONDS) == 0


def test_worker_exits_when_jvm_is_killed(blocked_process):
    worker = wait_for_busy_worker(blocked_process.pid)
    blocked_process.kill()
    wait_for_exit(worker)


def test_repeated_fits_leak_no_resources():
    classifier = create_scheme(SCA, "-cells", "20", "-min-steps", "500")
    instances = make_blob_instances(600)

    def fit_and_predict(seeds):
        for seed in seeds:
            classifier.setSeed(seed)
            classifier.buildClassifier(instances)
            classifier.distributionForInstance(instances.get(0))

    fit_and_predict(range(50))
    before = measure_resource_usage()
    fit_and_predict(range(50, 1050))
    after = measure_resource_usage()
    assert after.worker_pids == before.worker_pids
    assert after.descriptor_count <= before.descriptor_count
    assert after.worker_megabytes < before.worker_megabytes + 4
    assert after.heap_megabytes < before.heap_megabytes + 4
