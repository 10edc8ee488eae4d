"""How a comparison reports its progress. The command line imports this module before any large library."""

from collections.abc import Callable
from typing import NamedTuple

type FoldCallback = Callable[[int, int], None]
"""Receives the number of completed folds and the total."""
type StatusCallback = Callable[[str], None]
"""Receives a description of what is running, such as ``Running J48 (iris, fold 3)``."""


class ProgressCallbacks(NamedTuple):
    on_fold: FoldCallback | None = None
    on_status: StatusCallback | None = None

    def report_folds(self, completed_count: int, total_count: int) -> None:
        if self.on_fold:
            self.on_fold(completed_count, total_count)

    def report_status(self, status: str) -> None:
        if self.on_status:
            self.on_status(status)

    def add_status_prefix(self, prefix: str) -> ProgressCallbacks:
        return self._replace(on_status=lambda status: self.report_status(prefix + status))


NO_PROGRESS = ProgressCallbacks()
