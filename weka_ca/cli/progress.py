"""Progress on standard error: one updating line in a terminal, and occasional plain lines elsewhere."""

import math
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from weka_ca.evaluation.progress import ProgressCallbacks

_INITIAL_STATUS = "Loading the libraries"
# Plain lines cannot be erased, so the first is delayed, and a quick input error stays the only line. The
# delay is CPU time, which does not depend on the load. The elapsed times cover waits for a disk or network.
_FIRST_LINE_CPU_SECONDS = 0.9
_FIRST_LINE_ELAPSED_SECONDS = 5
_FIRST_LINE_STATUS_SECONDS = 1
_MIN_INTERVAL_SECONDS, _MAX_INTERVAL_SECONDS = 3, 30
_POLL_INTERVAL_SECONDS = 0.05


@contextmanager
def show_progress() -> Iterator[ProgressCallbacks]:
    """Yield callbacks that display progress. Enter this before importing a workflow."""
    is_terminal = sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")
    with _show_live_line() if is_terminal else _show_plain_lines() as callbacks:
        yield callbacks


def compute_line_interval(elapsed_seconds: float) -> float:
    """Return the seconds until the next plain line. Lines become less frequent as a run goes on.

    >>> [compute_line_interval(seconds) for seconds in (1, 40, 3600)]
    [3, 10.0, 30]
    """
    return min(max(elapsed_seconds / 4, _MIN_INTERVAL_SECONDS), _MAX_INTERVAL_SECONDS)


def _format_line(fold_counts: tuple[int, int] | None, status: str) -> str:
    folds = "{}/{} folds. ".format(*fold_counts) if fold_counts else ""
    return folds + "".join(character if character.isprintable() else " " for character in status)


@contextmanager
def _show_live_line() -> Iterator[ProgressCallbacks]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
    from rich.table import Column

    # Markup is disabled because names are user input.
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    text_column = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
    columns = TimeElapsedColumn(), BarColumn(10), text_column
    progress = Progress(*columns, console=console, refresh_per_second=4, transient=True, expand=True)
    task_id = progress.add_task(_INITIAL_STATUS, total=None)
    fold_counts: tuple[int, int] | None = None

    def update_folds(completed_count: int, total_count: int) -> None:
        nonlocal fold_counts
        fold_counts = completed_count, total_count
        # A fraction that stays below 1, because rich stops the clock of a finished task.
        progress.update(task_id, completed=min(completed_count / total_count, 0.999), total=1)

    def update_status(status: str) -> None:
        progress.update(task_id, description=_format_line(fold_counts, status))

    with progress:
        yield ProgressCallbacks(update_folds, update_status)


@contextmanager
def _show_plain_lines() -> Iterator[ProgressCallbacks]:
    log = _ProgressLog()
    thread = threading.Thread(target=log.write_periodically, name="weka-ca progress", daemon=True)
    thread.start()
    try:
        yield ProgressCallbacks(log.update_folds, log.update_status)
    finally:
        log.is_closed.set()
        thread.join()


class _ProgressLog:
    def __init__(self) -> None:
        self.is_closed = threading.Event()
        self._start_time = time.monotonic()
        self._start_cpu_time = time.process_time()
        self._fold_counts: tuple[int, int] | None = None
        self._status = _INITIAL_STATUS
        self._status_time = math.inf

    def update_folds(self, completed_count: int, total_count: int) -> None:
        self._fold_counts = completed_count, total_count
        if completed_count == total_count:
            self._write_line("All folds have run")

    def update_status(self, status: str) -> None:
        self._status, self._status_time = status, time.monotonic()

    def write_periodically(self) -> None:
        while not self._is_first_line_due() and not self.is_closed.wait(_POLL_INTERVAL_SECONDS):
            pass
        while not self.is_closed.is_set():
            self._write_line(self._status)
            self.is_closed.wait(compute_line_interval(self._get_elapsed_seconds()))

    def _is_first_line_due(self) -> bool:
        return (
            time.process_time() - self._start_cpu_time >= _FIRST_LINE_CPU_SECONDS
            or self._get_elapsed_seconds() >= _FIRST_LINE_ELAPSED_SECONDS
            or time.monotonic() - self._status_time >= _FIRST_LINE_STATUS_SECONDS
        )

    def _get_elapsed_seconds(self) -> float:
        return time.monotonic() - self._start_time

    def _write_line(self, status: str) -> None:
        elapsed = timedelta(seconds=round(self._get_elapsed_seconds()))
        with suppress(OSError):  # A closed pipe must not end the comparison.
            sys.stderr.write(f"[{elapsed}] {_format_line(self._fold_counts, status)}\n")
