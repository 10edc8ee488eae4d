"""SIGINT interrupts the Java call in progress, and no later call."""

import os
import sys

import pytest
from jupyter_client.manager import KernelManager

from tests.bridge.processes import run_python

SETUP_SCRIPT = """
import _thread, os, signal, sys, threading, time
from weka_ca.bridge.jvm import load_java_class
for signal_number in (signal.SIGINT, signal.SIGTERM):  # A shell's background job starts with SIGINT ignored.
    signal.signal(signal_number, signal.default_int_handler)
Thread, Semaphore = map(load_java_class, ["java.lang.Thread", "java.util.concurrent.Semaphore"])

def is_interrupted(call, delay=0.05, signal_number=signal.SIGINT):
    try:
        # Timer.start() waits on a lock, which an early signal can leave in an inconsistent state.
        _thread.start_new_thread(lambda: (time.sleep(delay), os.kill(os.getpid(), signal_number)), ())
        call()
    except KeyboardInterrupt:
        Thread.sleep(5)  # Raises if Java's interrupt flag was set late or was not cleared.
        return True
    return False

def block_in_java():
    Semaphore(0).acquire()  # Only a Java interrupt ends this call.
"""


def run_script(script):
    """Run ``script`` in a new process, and return the tokens that it printed."""
    result = run_python(SETUP_SCRIPT + script)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


@pytest.fixture
def kernel_client(tmp_path):
    manager = KernelManager(connection_file=str(tmp_path / "kernel.json"))
    manager.kernel_spec.argv[0] = sys.executable
    manager.start_kernel(env=os.environ | {"IPYTHONDIR": str(tmp_path)})
    client = manager.client()
    client.start_channels()
    try:
        client.wait_for_ready(120)
        yield client
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def run_cell(kernel_client, code):
    messages = []
    reply = kernel_client.execute_interactive(code, timeout=120, output_hook=messages.append)["content"]
    assert reply["status"] == "ok", reply
    return "".join(message["content"].get("text", "") for message in messages).split()


def test_sigint_raised_in_python_does_not_interrupt_next_java_call():
    script = """
for _ in range(20):
    try:
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(30)
    except KeyboardInterrupt:
        Thread.sleep(5)
        print("completed")
"""
    assert run_script(script) == ["completed"] * 20


def test_sigint_at_random_times_raises_one_keyboard_interrupt_each():
    script = """
import random
ArrayList, BigInteger = map(load_java_class, ["java.util.ArrayList", "java.math.BigInteger"])

def run_mixed_workload():
    while True:
        ArrayList().iterator()
        BigInteger.TEN.pow(5000)  # This call ignores interrupts.
        Thread.sleep(1)
        sum(range(20_000))

rng = random.Random(0)
print(sum(is_interrupted(run_mixed_workload, delay=rng.uniform(0.002, 0.01)) for _ in range(100)))
"""
    assert run_script(script) == ["100"]


def test_sigterm_with_default_int_handler_interrupts_java():
    assert run_script("print(is_interrupted(block_in_java, signal_number=signal.SIGTERM))") == ["True"]


def test_signal_with_custom_handler_does_not_interrupt_java():
    script = """
handled = threading.Event()
signal.signal(signal.SIGINT, lambda *_: handled.set())
print(is_interrupted(lambda: Thread.sleep(300)), handled.wait(30))
"""
    assert run_script(script) == ["False", "True"]


@pytest.mark.parametrize("delay", [0, 0.2], ids=["not yet forwarded", "already forwarded"])
def test_signal_that_a_temporary_handler_received_does_not_interrupt_a_later_call(delay):
    script = f"""
sys.setswitchinterval(60)  # The forwarding thread runs only when this thread releases the GIL.
handled = []
previous_handler = signal.signal(signal.SIGINT, lambda *_: handled.append(True))
_thread.interrupt_main()
signal.signal(signal.SIGINT, previous_handler)
if {delay}:  # Even sleep(0) releases the GIL.
    time.sleep({delay})
load_java_class("java.lang.Thread").sleep(200)
print(len(handled), is_interrupted(block_in_java))
"""
    assert run_script(script) == ["1", "True"]


def test_debounced_signal_does_not_interrupt_a_later_call():
    script = """
from weka_ca.evaluation import interrupts
interrupts._DEBOUNCE_SECONDS = 1000
sys.setswitchinterval(60)  # The forwarding thread runs only when this thread releases the GIL.
with interrupts.debounce_interrupts():
    try:
        _thread.interrupt_main()
        time.sleep(30)
    except KeyboardInterrupt:
        _thread.interrupt_main()
Thread.sleep(200)
print(is_interrupted(block_in_java))
"""
    assert run_script(script) == ["True"]


def test_sigint_in_forked_child_does_not_interrupt_java():
    script = """
if (child_pid := os.fork()) == 0:
    try:
        time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(30)
    except KeyboardInterrupt:
        os._exit(7 if signal.set_wakeup_fd(-1) == -1 else 1)
Thread.sleep(300)
print(os.waitstatus_to_exitcode(os.waitpid(child_pid, 0)[1]), Thread.interrupted())
"""
    assert run_script(script) == ["7", "False"]


def test_sigint_interrupts_java_in_every_notebook_cell(kernel_client):
    run_cell(kernel_client, SETUP_SCRIPT)
    for _ in range(2):
        assert run_cell(kernel_client, "print(is_interrupted(block_in_java))") == ["True"]
