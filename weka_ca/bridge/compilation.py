"""Timing and cross-process locking of numba's compiler in a worker."""

import threading
import time
from contextlib import suppress
from typing import Any

from filelock import BaseFileLock, FileLock
from numba.core import event
from platformdirs import user_cache_path


class CompilationMonitor(event.Listener):
    """Times numba's compiler, and holds one file lock per model kind while it runs.

    A worker that waits for the lock then loads the kernel from numba's cache instead of compiling it again.

    Attributes
    ----------
    kind_name : str
        The model kind whose lock the next compilation takes.
    """

    def __init__(self) -> None:
        self.kind_name = ""
        self._elapsed_nanoseconds = 0
        self._start_nanoseconds = 0
        self._nesting_depth = 0
        self._thread_lock = threading.RLock()
        self._file_lock: BaseFileLock | None = None
        event.register("numba:compiler_lock", self)

    def pop_elapsed_nanoseconds(self) -> int:
        """Return the time spent compiling or loading kernels, and reset it to 0."""
        elapsed, self._elapsed_nanoseconds = self._elapsed_nanoseconds, 0
        return elapsed

    def on_start(self, _: Any) -> None:
        self._thread_lock.acquire()
        self._nesting_depth += 1
        if self._nesting_depth == 1:
            self._start_nanoseconds = time.perf_counter_ns()
            self._file_lock = FileLock(user_cache_path("weka-ca") / f"compiling-{self.kind_name}.lock")
            with suppress(OSError):  # With a read-only cache directory, each worker compiles separately.
                self._file_lock.acquire(poll_interval=0.01)

    def on_end(self, _: Any) -> None:
        self._nesting_depth -= 1
        if self._nesting_depth == 0 and self._file_lock is not None:
            self._file_lock.release()
            self._elapsed_nanoseconds += time.perf_counter_ns() - self._start_nanoseconds
        self._thread_lock.release()
