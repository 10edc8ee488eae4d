"""Running subprocesses and observing worker processes."""

import os
import subprocess
import sys
from contextlib import suppress

import psutil

from tests.harness import wait_until

HANG_TIMEOUT_SECONDS = 30  # Far shorter than a fit with LONG_FIT_OPTIONS.


def find_workers(parent_pid=None):
    """Return the live workers among the descendants of a process, by default the current one."""
    workers = []
    for child in psutil.Process(parent_pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "weka_ca.bridge.worker" in child.cmdline():
                workers.append(child)
    return workers


def wait_for_busy_worker(parent_pid=None):
    """Return the first worker that consumes a further 0.2 s of CPU time."""
    initial_cpu_seconds = {worker: worker.cpu_times().user for worker in find_workers(parent_pid)}

    def get_added_cpu_seconds(worker):
        return worker.cpu_times().user - initial_cpu_seconds[worker]

    wait_until(lambda: max(map(get_added_cpu_seconds, initial_cpu_seconds)) > 0.2)
    return max(initial_cpu_seconds, key=get_added_cpu_seconds)


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_for_exit(*processes):
    wait_until(lambda: all(map(has_exited, processes)), HANG_TIMEOUT_SECONDS)


def build_environment(**variables):
    return os.environ | {name: str(value) for name, value in variables.items()}


def run_command(*arguments, cwd=None, **variables):
    environment = build_environment(**variables)
    return subprocess.run(
        list(map(str, arguments)), capture_output=True, text=True, cwd=cwd, env=environment, timeout=300
    )


def run_python(script, cwd=None, **variables):
    return run_command(sys.executable, "-c", script, cwd=cwd, **variables)
