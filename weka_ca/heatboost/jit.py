"""Numba compilation and caching. Compiled code cannot allocate, so callers pass in every buffer."""

import zlib
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, cast

from numba import config, njit, types
from numba.extending import overload_method

IS_JIT_ENABLED = not config.DISABLE_JIT
_PACKAGE_CHECKSUM = zlib.crc32(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
)
# _nrt=False disables reference counting, which costs more than a short loop, and with it allocation.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def compile_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile and cache a function that Python calls. It releases the GIL.

    Numba invalidates a cache entry only when the function's own file changes, but kernels call across
    files. The cached name therefore includes a checksum of the whole package.
    """
    function.__qualname__ += f"_{_PACKAGE_CHECKSUM:08x}"
    return cast(Function, njit(cache=True, nogil=True, **_OPTIONS)(function))


def get_unchecked_entry_point[Function: Callable[..., Any]](kernel: Function) -> Function:
    """Return ``kernel`` without its type dispatch, if it has only one compiled signature.

    The caller must pass arrays of the same types as in an earlier call of ``kernel``.
    """
    overloads = list(getattr(kernel, "overloads", {}).values())
    return cast(Function, overloads[0].entry_point) if len(overloads) == 1 else kernel


def compile_helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that kernels call. It is cached as part of each caller."""
    return cast(Function, njit(**_OPTIONS)(function))


def compile_inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Inline a small helper into its callers, which takes less compile time than ``compile_helper``."""
    return cast(Function, njit(inline="always", **_OPTIONS)(function))


def compile_method[Method: Callable[..., Any]](method: Method) -> Method:
    """Mark a protocol method, so that kernels can call it on any named tuple that implements it.

    The call is resolved at compile time from the tuple's class, so it costs no more than a function call.
    Unlike a jitclass or a function argument, a named tuple leaves the calling kernel cacheable.
    """

    @overload_method(types.BaseNamedTuple, method.__name__, jit_options=_OPTIONS, strict=False)
    @wraps(method)  # Numba binds the arguments of a call to this signature.
    def get_implementation(tuple_type: Any, *argument_types: Any) -> Any:
        return getattr(tuple_type.instance_class, method.__name__, None)

    return method
