"""Distinguishing a first Ctrl-C, which leaves time for a report, from a second one."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from weka_ca.bridge.interrupts import discard_handled_signals
from weka_ca.errors import RepeatedInterrupt

# `timeout`, `uv run` and `mlflow run` can deliver one Ctrl-C as several signals.
_DEBOUNCE_SECONDS = 0.3


@contextmanager
def debounce_interrupts() -> Iterator[None]:
    """After a signal has raised KeyboardInterrupt, only a later SIGINT raises again, as RepeatedInterrupt."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    handlers = {
        signal_number: handler
        for signal_number in (signal.SIGINT, signal.SIGTERM)
        if is_main_thread and callable(handler := signal.getsignal(signal_number))
    }
    interrupt_time: float | None = None

    def handle_signal(signal_number: int, frame: FrameType | None) -> None:
        nonlocal interrupt_time
        if interrupt_time is None:
            interrupt_time = time.monotonic()
            handlers[signal.Signals(signal_number)](signal_number, frame)
            interrupt_time = None  # The caller's own handler raised nothing.
        elif signal_number == signal.SIGINT and time.monotonic() - interrupt_time > _DEBOUNCE_SECONDS:
            raise RepeatedInterrupt

    try:
        for signal_number in handlers:
            signal.signal(signal_number, handle_signal)
        yield
    finally:
        for signal_number, handler in handlers.items():
            signal.signal(signal_number, handler)
        discard_handled_signals()
