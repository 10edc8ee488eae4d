"""A thread pool that lives for one call, so that concurrent fits and forked children share no threads."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from weka_ca.heatboost.simd import pad_length

_MIN_ROWS_PER_THREAD = 512


class ThreadPool:
    """Starts its threads only when there is work for more than one."""

    def __init__(self, n_threads: int) -> None:
        self.n_threads = n_threads
        self._executor: ThreadPoolExecutor | None = None

    def map_items[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """Return ``function(item)`` for each item, in order. An idle thread takes the next item.

        After an exception, no more items start.
        """
        n_workers = min(self.n_threads, len(items))
        if n_workers <= 1:
            return [function(item) for item in items]
        pending_indices, results = deque(range(len(items))), dict[int, Result]()

        def run_worker() -> None:
            try:
                while True:
                    try:
                        index = pending_indices.popleft()
                    except IndexError:
                        return
                    results[index] = function(items[index])
            finally:
                pending_indices.clear()

        # The calling thread is a worker too, because waking a thread can take milliseconds.
        self._executor = self._executor or ThreadPoolExecutor(self.n_threads - 1)
        futures = [self._executor.submit(run_worker) for _ in range(n_workers - 1)]
        run_worker()
        for future in futures:
            if not future.cancel():
                future.result()
        return [results[index] for index in range(len(items))]

    def map_row_ranges(self, function: Callable[[int, int], None], n_rows: int) -> None:
        """Call ``function(start, stop)`` on a partition of the rows. ``start`` is a multiple of ``WIDTH``."""
        length = pad_length(max(_MIN_ROWS_PER_THREAD, -(-n_rows // self.n_threads)))
        self.map_items(lambda start: function(start, min(start + length, n_rows)), range(0, n_rows, length))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._executor:
            self._executor.shutdown(cancel_futures=True)
