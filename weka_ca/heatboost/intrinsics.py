"""Registering a Python function as an intrinsic: numba replaces its calls with hand-emitted LLVM code.

The Python body of an intrinsic is its specification, and runs when the JIT is disabled.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin


def register_typing(function: Any, infer_return_type: Callable[[Sequence[Any]], Any]) -> None:
    """``infer_return_type`` maps the argument types to a numba type, or to None if they do not match."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, argument_types: Sequence[Any], _: Any) -> Any:
            return_type = infer_return_type(argument_types)
            return (
                None if return_type is None else signature(return_type, *map(types.unliteral, argument_types))
            )

    infer_global(function, types.Function(Template))


def register_intrinsic[Function: Callable[..., Any]](
    lowering: Callable[..., Any], return_type: Any
) -> Callable[[Function], Function]:
    """``return_type`` is a numba type, or a function that infers one from the argument types."""

    def register_function(function: Function) -> Function:
        register_typing(
            function, (lambda _: return_type) if isinstance(return_type, types.Type) else return_type
        )
        lower_builtin(function, types.VarArg(types.Any))(lowering)
        return function

    return register_function


def emit_item_pointer(context: Any, builder: Any, value_types: Sequence[Any], values: Sequence[Any]) -> Any:
    """Emit a pointer to ``array[index]``, where ``values`` is the array followed by the index."""
    array_type = value_types[0]
    if array_type.layout != "C":
        raise TypeError(f"array must be C-contiguous, not {array_type}")
    array = context.make_array(array_type)(context, builder, values[0])
    index = [
        context.cast(builder, *pair, types.intp) for pair in zip(values[1:], value_types[1:], strict=True)
    ]
    return cgutils.get_item_pointer(context, builder, array_type, array, index)


def _lower_count_trailing_zeros(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
    return builder.cttz(values[0], ir.IntType(1)(1))


@register_intrinsic(_lower_count_trailing_zeros, types.int64)
def count_trailing_zeros(bits: int) -> int:
    """Return the index of the lowest set bit of a non-zero int64."""
    return (bits & -bits).bit_length() - 1
