"""Executors for folds: threads of this process, or a Dask cluster."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, Protocol

from weka_ca.bridge.threads import JavaThread, cancel_threads
from weka_ca.data.task import Task


class Pool(Protocol):
    @property
    def size(self) -> int:
        """The number of calls to keep in flight."""

    def submit(self, function: Callable[..., Any], task: Task, *arguments: Any) -> Future[Any]:
        """Start ``function(task, *arguments)``."""

    def close(self) -> None:
        """Cancel the calls that are still running."""


class ThreadPool:
    """Threads that share this process's JVM."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._threads: list[JavaThread[Any]] = []
        self._lock = threading.Lock()
        self._is_closed = False

    def submit(self, function: Callable[..., Any], task: Task, *arguments: Any) -> Future[Any]:
        with self._lock:
            if self._is_closed:
                raise RuntimeError("the pool is closed")
            thread = JavaThread(lambda: function(task, *arguments))
            self._threads = [other for other in self._threads if not other.done()] + [thread]
        return thread

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        cancel_threads(self._threads)


def open_pool(thread_count: int, scheduler: str | None, tasks: Sequence[Task], heap: str | None) -> Pool:
    if scheduler is None:
        return ThreadPool(thread_count)
    from weka_ca.evaluation.dask_pool import DaskPool

    return DaskPool(scheduler, tasks, heap)
