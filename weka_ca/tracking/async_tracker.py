"""The lifecycle of a comparison's MLflow runs. Importing this module does not import MLflow."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from weka_ca.errors import InputError, RepeatedInterrupt
from weka_ca.evaluation.analysis import Analysis
from weka_ca.evaluation.scores import ComparisonMetadata, ResampleResult
from weka_ca.report import render_markdown_summary
from weka_ca.tracking.run_data import build_child_run_data

if TYPE_CHECKING:
    from weka_ca.tracking.runs import ComparisonRun

_ABORT_TIMEOUT_SECONDS = 0.3


class TrackingResult(NamedTuple):
    run_id: str
    leaderboard_url: str | None
    error: str | None


def is_local_store() -> bool:
    """Whether the store is an SQLite file."""
    return os.environ.get("MLFLOW_TRACKING_URI", "sqlite:").startswith("sqlite:")


class AsyncTracker:
    """Logs in background threads, so that MLflow's slow import and its writes overlap with the folds.

    Entering the context opens the parent run, and leaving it with an exception aborts the run. A store that
    fails after opening raises nothing: logging stops, and ``finish_run`` returns the error.
    """

    def __init__(
        self, metadata: ComparisonMetadata, comparison_id: str, title: str, experiment: str | None
    ) -> None:
        self._metadata = metadata
        self._parent_run: Future[ComparisonRun] = Future()
        self._executor = ThreadPoolExecutor(1)
        self._error: str | None = None
        self._is_imported = threading.Event()
        # A daemon, so that Ctrl-C need not wait for the import or for the creation of a store.
        self._open_thread = threading.Thread(
            target=self._open_run, args=[comparison_id, title, experiment], daemon=True
        )

    def __enter__(self) -> Self:
        self._open_thread.start()
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, RepeatedInterrupt):  # The store may be unresponsive.
            thread = threading.Thread(target=self._abort_run, args=["KILLED"], daemon=True)
            thread.start()
            thread.join(_ABORT_TIMEOUT_SECONDS)
        elif error is not None:
            self._abort_run("KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")

    @property
    def open_error(self) -> BaseException | None:
        """The exception from opening the parent run, once that has failed."""
        is_resolved = self._parent_run.done() and not self._parent_run.cancelled()
        return self._parent_run.exception() if is_resolved else None

    def add_open_error_callback(self, callback: Callable[[], None]) -> None:
        self._parent_run.add_done_callback(lambda _: callback() if self.open_error else None)

    def wait_until_open(self) -> None:
        """Block until the parent run exists, or raise ``open_error``."""
        self._parent_run.result()

    def wait_until_imported(self) -> None:
        """Block until MLflow is imported, because a concurrent import of its dependencies is unsafe."""
        self._is_imported.wait()

    def log_result(self, result: ResampleResult) -> None:
        """Queue a child run."""

        def log_child() -> None:
            if not self._error:
                self._call_store(lambda run: run.log_child(build_child_run_data(result, self._metadata)))

        self._executor.submit(log_child)

    def finish_run(self, analysis: Analysis, files: Iterable[Path]) -> TrackingResult:
        """Wait for the queued child runs, attach the files and a summary, and end the parent run."""
        scores = analysis.scores
        if scores.is_interrupted and self._parent_run.cancel():  # The store has not responded yet.
            return TrackingResult("", None, None)
        summary = render_markdown_summary(analysis)
        status = "KILLED" if scores.is_interrupted else "FAILED" if scores.has_failures else "FINISHED"
        self._executor.shutdown()
        if not self._error:
            self._call_store(lambda run: run.finish_parent(files, summary, status))
        if self._error:
            self._abort_run("FAILED")
        run = self._parent_run.result()
        return TrackingResult(run.run_id, run.leaderboard_url, self._error)

    def _abort_run(self, status: str) -> None:
        """If the store has not responded yet, no run is created."""
        self._parent_run.cancel()
        self._executor.shutdown(cancel_futures=True)
        if not self._parent_run.cancelled() and not self._parent_run.exception():
            self._call_store(lambda run: run.abort_runs(status))

    def _call_store(self, operation: Callable[[ComparisonRun], None]) -> None:
        run = self._parent_run.result()  # First, because the import below would block on MLflow's.
        from weka_ca.tracking.store import translate_store_errors

        try:
            with translate_store_errors(run.store.uri):
                operation(run)
        except InputError as error:
            self._error = self._error or str(error)

    def _open_run(self, comparison_id: str, title: str, experiment: str | None) -> None:
        try:
            from weka_ca.tracking.runs import ComparisonRun
            from weka_ca.tracking.store import open_store, translate_store_errors

            self._is_imported.set()
            store = open_store()
            if self._parent_run.set_running_or_notify_cancel():
                with translate_store_errors(store.uri):
                    run = ComparisonRun.open_parent(store, comparison_id, title, self._metadata, experiment)
                self._parent_run.set_result(run)
        except BaseException as error:
            with suppress(InvalidStateError):  # The future was cancelled.
                self._parent_run.set_exception(error)
            self._is_imported.set()
