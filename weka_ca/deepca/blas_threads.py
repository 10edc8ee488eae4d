"""Limiting BLAS to one thread, so that rounding does not depend on the count and cores are not shared."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

import scipy.linalg  # noqa: F401  The controller finds only the BLAS libraries that are loaded.
from threadpoolctl import ThreadpoolController

_lock = Lock()
_limiters: list[Any] = []


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """The limit applies to the whole process, so it holds until the last of overlapping blocks has ended."""
    with _lock:
        _limiters.append(_get_threadpool_controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            # Only the first limiter, which is removed last, restores a count other than 1.
            _limiters.pop().restore_original_limits()


@cache
def _get_threadpool_controller() -> Any:
    return ThreadpoolController()
