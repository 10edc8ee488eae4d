"""Java calls that can be cancelled by a timeout or an interrupt."""

import math
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from typing import Any

from weka_ca.bridge.jvm import load_java_class

# wekaca.CancellableCall waits for two grace periods of 0.3 s.
_CANCELLATION_TIMEOUT_SECONDS = 0.7


class JavaThread[T](Future[T]):
    """The future of a call in a new daemon thread, so that an unstoppable call cannot block the exit."""

    def __init__(self, call: Callable[[], T]) -> None:
        super().__init__()
        self._java_thread: Future[Any] = Future()
        thread_class = load_java_class("java.lang.Thread")
        threading.Thread(target=self._run_call, args=[call, thread_class], daemon=True).start()

    def interrupt_call(self) -> None:
        self._java_thread.result().interrupt()

    def _run_call(self, call: Callable[[], T], thread_class: Any) -> None:
        try:
            self._java_thread.set_result(thread_class.currentThread())
            self.set_result(call())
        except BaseException as error:
            self.set_exception(error)
        finally:
            thread_class.detach()


def cancel_threads(threads: Iterable[JavaThread[Any]]) -> None:
    """Interrupt the threads that are still running, and wait briefly for them to end."""
    running_threads = [thread for thread in threads if not thread.done()]
    for thread in running_threads:
        thread.interrupt_call()
    wait(running_threads, _CANCELLATION_TIMEOUT_SECONDS)


def call_with_timeout[T](method: Callable[..., T], *arguments: Any, seconds: float | None, step: str) -> T:
    """Call a Java ``method`` whose last parameter is the timeout of a ``wekaca.CancellableCall``.

    After ``seconds``, excluding worker startup, raise a TimeoutError that names ``step``.
    """
    timeout_class = load_java_class("java.util.concurrent.TimeoutException")
    try:
        return method(*arguments, math.inf if seconds is None else float(seconds))
    except timeout_class:
        if seconds is None:  # The classifier's own exception.
            raise
        raise TimeoutError(f"{step} exceeded the time limit of {seconds:g} s") from None
