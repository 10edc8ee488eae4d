"""A lock-free queue through which one kernel, the *owner*, shares its tasks with *assistant* threads.

The owner publishes the tasks of one *stage*, and then claims them like any assistant. It waits only for tasks
that an assistant is already running, so it makes progress whether or not any assistant is scheduled.

Each thread starts claiming at its own position among the tasks, so that a row block tends to stay in one
core's cache from stage to stage.

A queue is an int64 array. All accesses to its counters are atomic and sequentially consistent, so an
assistant sees what the owner wrote before publishing, and the owner sees the results of every task.
"""

import ctypes
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model

from weka_ca.heatboost.intrinsics import count_trailing_zeros, emit_item_pointer, register_intrinsic
from weka_ca.heatboost.jit import compile_helper
from weka_ca.schema import Array

NO_TASK = -1
# A stage has at most 62 tasks, with one bit each in the mask of unclaimed tasks.
_UNCLAIMED_MASK, _N_BUSY_ASSISTANTS, _STAGE, _N_TASKS, _IS_CLOSED = range(5)
# A waiting thread yields its core after this many polls, in case the thread that it waits for has none.
_POLLS_PER_YIELD = 512
# An assistant gives up after about a millisecond without a task, which is longer than a split search.
_MAX_IDLE_POLLS = 1024 * _POLLS_PER_YIELD

# Cached kernels refer to the system call by this name, because its address differs between processes.
_YIELD_SYMBOL = "weka_ca_yield_thread"
if sys.platform == "win32":
    _YIELD_FUNCTION = ctypes.windll.kernel32.SwitchToThread
else:
    _YIELD_FUNCTION = ctypes.CDLL(None).sched_yield
binding.add_symbol(_YIELD_SYMBOL, ctypes.cast(_YIELD_FUNCTION, ctypes.c_void_p).value)


def allocate_task_queue() -> Array:
    # The margins keep other data out of the cache line that the threads poll.
    return np.zeros(37, np.int64)[16:21]


def get_assistant_position(rank: int) -> float:
    """Return where among the tasks an assistant starts. The owner has rank 0, and each rank halves a gap.

    >>> [get_assistant_position(rank) for rank in range(5)]
    [0.0, 0.5, 0.25, 0.75, 0.125]
    """
    return sum((rank >> bit & 1) / (2 << bit) for bit in range(rank.bit_length() + 1))


def close_queue(queue: Array) -> None:
    """Tell the assistants that the owner has returned."""
    queue[_IS_CLOSED] = 1


@compile_helper
def share_tasks(queue: Array, stage: int, n_tasks: int) -> Iterator[int]:
    """Publish a stage's tasks, and yield those that the owner must run. It ends when all have finished."""
    queue[_STAGE], queue[_N_TASKS] = stage, n_tasks
    _store_atomically(queue, _UNCLAIMED_MASK, (1 << n_tasks) - 1)
    return _iterate_own_tasks(queue)


@compile_helper
def _claim_task(queue: Array, preferred_task: int) -> int:
    """Claim the first unclaimed task from ``preferred_task``, cyclically, or return ``NO_TASK``."""
    unclaimed = _load_atomically(queue, _UNCLAIMED_MASK)
    while unclaimed:
        following = unclaimed >> preferred_task << preferred_task
        task = count_trailing_zeros(following or unclaimed)
        unclaimed = _and_atomically(queue, _UNCLAIMED_MASK, ~(1 << task))
        if unclaimed >> task & 1:
            return task
    return NO_TASK


@compile_helper
def _claim_own_task(queue: Array) -> int:
    task = _claim_task(queue, 0)
    if task != NO_TASK:
        return task
    n_polls = 0
    while _load_atomically(queue, _N_BUSY_ASSISTANTS):
        n_polls += 1
        if n_polls % _POLLS_PER_YIELD == 0:
            _yield_thread()
    return NO_TASK


@compile_helper
def wait_for_task(queue: Array, position: float) -> tuple[int, int]:
    """Return a stage and a task's index to an assistant, which must then call ``finish_task``.

    ``position`` is from ``get_assistant_position``. The index is ``NO_TASK`` if the queue is closed, or stays
    empty for a while.
    """
    for n_polls in range(1, _MAX_IDLE_POLLS):
        if _load_atomically(queue, _IS_CLOSED):
            break
        if _load_atomically(queue, _UNCLAIMED_MASK):
            # The assistant counts as busy before it claims, so that the owner cannot miss its task.
            _add_atomically(queue, _N_BUSY_ASSISTANTS, 1)
            task = _claim_task(queue, int(position * queue[_N_TASKS]))
            if task != NO_TASK:
                return queue[_STAGE], task
            finish_task(queue)
        if n_polls % _POLLS_PER_YIELD == 0:
            _yield_thread()
    return 0, NO_TASK


@compile_helper
def finish_task(queue: Array) -> None:
    _add_atomically(queue, _N_BUSY_ASSISTANTS, -1)


# Intrinsics. Their Python bodies are not atomic, so there are no assistants when the JIT is disabled.


class _TaskIteratorType(types.SimpleIteratorType):
    """Is represented by the queue itself. Numba's own generators would allocate."""


_QUEUE = types.Array(types.int64, 1, "C")
_TASK_ITERATOR = _TaskIteratorType("TaskIterator", types.int64)
register_model(_TaskIteratorType)(lambda manager, _: models.ArrayModel(manager, _QUEUE))


def _lower_next_task(context: Any, builder: Any, call: Any, values: Sequence[Any], result: Any) -> None:
    callee = types.Dispatcher(_claim_own_task)
    claim = context.get_function(callee, callee.get_call_type(context.typing_context, (_QUEUE,), {}))
    task = claim(builder, values)
    result.set_valid(builder.icmp_signed("!=", task, task.type(NO_TASK)))
    result.yield_(task)


lower_builtin("iternext", _TaskIteratorType)(iternext_impl(RefType.UNTRACKED)(_lower_next_task))


@register_intrinsic(lambda context, builder, call, values: values[0], _TASK_ITERATOR)
def _iterate_own_tasks(queue: Array) -> Iterator[int]:
    return iter(lambda: _claim_own_task(queue), NO_TASK)


def _lower_load(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
    return builder.load_atomic(emit_item_pointer(context, builder, call.args, values), "seq_cst", 8)


def _lower_store(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
    pointer = emit_item_pointer(context, builder, call.args[:2], values[:2])
    builder.store_atomic(values[2], pointer, "seq_cst", 8)
    return context.get_dummy_value()


def _lower_update(operation: str, context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
    pointer = emit_item_pointer(context, builder, call.args[:2], values[:2])
    return builder.atomic_rmw(operation, pointer, values[2], "seq_cst")


def _lower_yield(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
    function_type = ir.FunctionType(ir.IntType(32), [])
    builder.call(cgutils.get_or_insert_function(builder.module, function_type, _YIELD_SYMBOL), [])
    return context.get_dummy_value()


@register_intrinsic(_lower_load, types.int64)
def _load_atomically(array: Array, index: int) -> int:
    return int(array[index])


@register_intrinsic(_lower_store, types.none)
def _store_atomically(array: Array, index: int, value: int) -> None:
    array[index] = value


@register_intrinsic(partial(_lower_update, "add"), types.int64)
def _add_atomically(array: Array, index: int, addend: int) -> int:
    """Return the previous value."""
    previous = int(array[index])
    array[index] = previous + addend
    return previous


@register_intrinsic(partial(_lower_update, "and"), types.int64)
def _and_atomically(array: Array, index: int, mask: int) -> int:
    """Return the previous value."""
    previous = int(array[index])
    array[index] = previous & mask
    return previous


@register_intrinsic(_lower_yield, types.none)
def _yield_thread() -> None:
    _YIELD_FUNCTION()
