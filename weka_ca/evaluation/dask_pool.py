"""Folds on a Dask cluster. Each worker holds a JVM and one copy of the data."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

from weka_ca import __version__
from weka_ca.bridge.jvm import start_weka
from weka_ca.data.task import Task
from weka_ca.errors import InputError

try:
    from distributed import Client, WorkerPlugin, get_worker
except ImportError as error:
    raise InputError("--scheduler requires Dask; install weka-ca with the dask extra") from error

_CONNECT_TIMEOUT_SECONDS = 10
_WORKER_TIMEOUT_SECONDS = 120


class _TaskPlugin(WorkerPlugin):
    """Unlike scattered data, a plugin also reaches workers that join later, and outlives lost ones."""

    def __init__(self, tasks: Sequence[Task], heap: str | None) -> None:
        self.tasks = {task.name: task for task in tasks}
        self.heap = heap
        self.version = __version__

    def setup(self, worker: Any) -> None:
        if self.version != __version__:
            raise InputError(f"a Dask worker has weka-ca {__version__}, but the client has {self.version}")


class DaskPool:
    def __init__(self, address: str, tasks: Sequence[Task], heap: str | None) -> None:
        try:
            self._client = Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot connect to the Dask scheduler at {address}: {error}") from error
        self._plugin_name = f"weka-ca-{self._client.id}"
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_TIMEOUT_SECONDS)
            self._client.register_plugin(_TaskPlugin(tasks, heap), name=self._plugin_name)
        except Exception as error:
            self._client.close()
            raise InputError(f"cannot send the data to the Dask cluster at {address}: {error}") from error
        self._executor = self._client.get_executor(pure=False)

    @property
    def size(self) -> int:
        # Twice the threads, so that no worker waits for a round trip.
        return 2 * max(1, sum(self._client.nthreads().values()))

    def submit(self, function: Callable[..., Any], task: Task, *arguments: Any) -> Future[Any]:
        # One opaque argument, or Dask would search the tuples in it for tasks of its own.
        future: Future[Any] = self._executor.submit(
            _RemoteCall(self._plugin_name, function, task.name, arguments)
        )
        return future

    def close(self) -> None:
        try:
            if self._client.status == "running":
                self._executor.shutdown(wait=False)
                self._client.unregister_worker_plugin(self._plugin_name)
        finally:
            self._client.close()


class _RemoteCall:
    def __init__(self, plugin_name: str, function: Callable[..., Any], dataset: str, arguments: Any) -> None:
        self._plugin_name, self._function, self._dataset, self._arguments = (
            plugin_name,
            function,
            dataset,
            arguments,
        )

    def __call__(self) -> Any:
        plugin: Any = get_worker().plugins[self._plugin_name]
        start_weka(plugin.heap)
        return self._function(plugin.tasks[self._dataset], *self._arguments)
