"""SIMD vector types for numba: ``WIDTH`` lanes of float32, or of int16.

LLVM does not auto-vectorize loops as short as HeatBoost's, but it maps explicit vectors to the registers of
any processor. Float vectors support ``+ - * /`` and every function here. Integer vectors, which take half as
many registers, support ``+ - *``, minimum, maximum, masks and stores. A scalar operand is broadcast.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model

from weka_ca.heatboost.intrinsics import emit_item_pointer, register_intrinsic, register_typing
from weka_ca.schema import Array

WIDTH = 16
_CACHE_LINE_BYTES = 64
type Vector = Array
type IntegerVector = Array


def pad_length(length: int) -> int:
    """Round ``length`` up to a multiple of ``WIDTH``."""
    return -(-length // WIDTH) * WIDTH


def allocate_aligned_zeros(*shape: int, dtype: Any = np.float32) -> Array:
    """Return zeros aligned to a cache line. A store that spans two lines is slow."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + _CACHE_LINE_BYTES, np.uint8)
    offset = -buffer.ctypes.data % _CACHE_LINE_BYTES
    return np.ndarray(shape, dtype, buffer, offset)


# Typing and lowering.

_INT32 = ir.IntType(32)
_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INT16_VECTOR = ir.VectorType(ir.IntType(16), WIDTH)
_INT32_VECTOR = ir.VectorType(_INT32, WIDTH)


class _VectorType(types.Type):
    def __init__(self, dtype: Any, llvm_type: Any) -> None:
        super().__init__(f"Vector({dtype})")
        self.dtype, self.llvm_type = dtype, llvm_type


_VECTOR, _INTEGER_VECTOR = _VectorType(types.float32, _FLOAT_VECTOR), _VectorType(types.int16, _INT16_VECTOR)
register_model(_VectorType)(
    lambda manager, vector_type: models.PrimitiveModel(manager, vector_type, vector_type.llvm_type)
)


def _find_vector_type(argument_types: Sequence[Any], default: Any = _VECTOR) -> Any:
    return next((argument for argument in argument_types if isinstance(argument, _VectorType)), default)


_register_intrinsic = partial(register_intrinsic, return_type=_find_vector_type)


def _make_lowering(emitter: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap ``emitter(builder, *vectors)`` as a numba lowering that first broadcasts scalar arguments."""

    def lower_call(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
        emit_broadcast = partial(_emit_broadcast, context, builder, _find_vector_type(call.args))
        return emitter(builder, *map(emit_broadcast, values, call.args, strict=True))

    return lower_call


def _emit_broadcast(context: Any, builder: Any, vector_type: Any, value: Any, value_type: Any) -> Any:
    if value_type == vector_type:
        return value
    scalar = context.cast(builder, value, value_type, vector_type.dtype)
    vector = builder.insert_element(vector_type.llvm_type(ir.Undefined), scalar, _INT32(0))
    return builder.shuffle_vector(vector, vector, _INT32_VECTOR(None))


def _emit_pack(builder: Any, scalars: Sequence[Any]) -> Any:
    vector = ir.VectorType(scalars[0].type, len(scalars))(ir.Undefined)
    for lane, scalar in enumerate(scalars):
        vector = builder.insert_element(vector, scalar, _INT32(lane))
    return vector


def _emit_conversion(context: Any, builder: Any, vector: Any, source: Any, target: Any) -> Any:
    """Convert the lanes from the numba dtype ``source`` to ``target``, through int32."""
    for dtype in source, target:
        if dtype not in (types.float32, types.uint8, types.int8, types.uint16, types.int16):
            raise TypeError(f"dtype must be float32, uint8, int8, uint16 or int16, not {dtype}")
    if source == target:
        return vector
    widen = builder.fptosi if source == types.float32 else builder.sext if source.signed else builder.zext
    narrow = builder.sitofp if target == types.float32 else builder.trunc
    return narrow(widen(vector, _INT32_VECTOR), ir.VectorType(context.get_data_type(target), WIDTH))


def _emit_vector_pointer(builder: Any, item_pointer: Any, length: int = WIDTH) -> Any:
    return builder.bitcast(item_pointer, ir.VectorType(item_pointer.type.pointee, length).as_pointer())


def _lower_load(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
    pointer = _emit_vector_pointer(builder, emit_item_pointer(context, builder, call.args, values))
    return _emit_conversion(
        context, builder, builder.load(pointer, align=1), call.args[0].dtype, call.return_type.dtype
    )


def _lower_store(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
    vector_type = _find_vector_type(call.args)
    vector = _emit_broadcast(context, builder, vector_type, values[0], call.args[0])
    vector = _emit_conversion(context, builder, vector, vector_type.dtype, call.args[1].dtype)
    pointer = emit_item_pointer(context, builder, call.args[1:], values[1:])
    builder.store(vector, _emit_vector_pointer(builder, pointer), align=1)
    return context.get_dummy_value()


def _lower_gather(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
    # Scalar loads are portable, and on many processors faster than the gather instruction.
    first_index = emit_item_pointer(context, builder, call.args[1:], values[1:])
    indices = [builder.load(builder.gep(first_index, [_INT32(lane)])) for lane in range(WIDTH)]
    index_types = [call.args[0], call.args[1].dtype]
    items = [
        builder.load(emit_item_pointer(context, builder, index_types, [values[0], index]))
        for index in indices
    ]
    return _emit_conversion(
        context, builder, _emit_pack(builder, items), call.args[0].dtype, call.return_type.dtype
    )


def _lower_add_to_items(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
    addends = [
        context.cast(builder, *pair, types.float32) for pair in zip(values[2:], call.args[2:], strict=True)
    ]
    first_item = emit_item_pointer(context, builder, call.args[:2], values[:2])
    pointer = _emit_vector_pointer(builder, first_item, len(addends))
    builder.store(
        builder.fadd(builder.load(pointer, align=1), _emit_pack(builder, addends)), pointer, align=1
    )
    return context.get_dummy_value()


def _lower_transpose(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
    source, column, destination = values

    def emit_row_pointer(array_type: Any, array: Any, row: Any, first_column: Any) -> Any:
        pointer = emit_item_pointer(
            context, builder, [array_type, types.intp, types.intp], [array, row, first_column]
        )
        return _emit_vector_pointer(builder, pointer)

    lanes = [context.get_constant(types.intp, lane) for lane in range(WIDTH)]
    rows = [builder.load(emit_row_pointer(call.args[0], source, lane, column), align=1) for lane in lanes]
    # Interleaving rows i and i + 8 rotates the eight bits of (row, column) by one.
    half = WIDTH // 2
    interleavings = [
        _INT32_VECTOR([first + lane // 2 + lane % 2 * WIDTH for lane in range(WIDTH)]) for first in (0, half)
    ]
    for _ in range(4):
        rows = [
            builder.shuffle_vector(rows[row], rows[row + half], mask)
            for row in range(half)
            for mask in interleavings
        ]
    for lane, row in zip(lanes, rows, strict=True):
        builder.store(
            row, emit_row_pointer(call.args[2], destination, builder.add(column, lane), lanes[0]), align=1
        )
    return context.get_dummy_value()


def _emit_comparison(comparison: str, builder: Any, left: Any, right: Any) -> Any:
    return (builder.fcmp_ordered if left.type == _FLOAT_VECTOR else builder.icmp_signed)(
        comparison, left, right
    )


def _emit_select(
    comparison: str, builder: Any, left: Any, right: Any, if_true: Any, if_false: Any = None
) -> Any:
    condition = _emit_comparison(comparison, builder, left, right)
    return builder.select(condition, if_true, if_true.type(None) if if_false is None else if_false)


def _emit_greater_bits(builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(_emit_comparison(">", builder, left, right), ir.IntType(WIDTH))
    return builder.zext(bits, ir.IntType(64))


def _emit_arithmetic(name: str, builder: Any, left: Any, right: Any) -> Any:
    return getattr(builder, f"f{name}" if left.type == _FLOAT_VECTOR else name)(left, right)


def _emit_max(builder: Any, left: Any, right: Any) -> Any:
    return _emit_select(">", builder, left, right, left, right)


def _emit_min(builder: Any, left: Any, right: Any) -> Any:
    return _emit_select("<", builder, left, right, left, right)


def _emit_llvm_call(name: str, builder: Any, vector: Any) -> Any:
    function_type = ir.FunctionType(_FLOAT_VECTOR, [_FLOAT_VECTOR])
    function = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, [vector])


def _emit_reduction(emitter: Callable[..., Any], builder: Any, vector: Any) -> Any:
    """Emit a butterfly reduction. Its order is fixed, so it rounds alike on every processor."""
    for distance in (8, 4, 2, 1):
        permutation = _INT32_VECTOR([lane ^ distance for lane in range(WIDTH)])
        vector = emitter(builder, vector, builder.shuffle_vector(vector, vector, permutation))
    return builder.extract_element(vector, _INT32(0))


def _register_operator(function: Any, emitter: Callable[..., Any]) -> None:
    register_typing(function, partial(_find_vector_type, default=None))
    for operands in [(_VectorType, _VectorType), (_VectorType, types.Number), (types.Number, _VectorType)]:
        lower_builtin(function, *operands)(_make_lowering(emitter))


for _operator, _inplace_operator, _emitter in [
    (operator.add, operator.iadd, partial(_emit_arithmetic, "add")),
    (operator.sub, operator.isub, partial(_emit_arithmetic, "sub")),
    (operator.mul, operator.imul, partial(_emit_arithmetic, "mul")),
    (operator.truediv, operator.itruediv, ir.IRBuilder.fdiv),
]:
    _register_operator(_operator, _emitter)
    _register_operator(_inplace_operator, _emitter)


# Intrinsics.


def _make_vector_slice(index: Sequence[int]) -> tuple[Any, ...]:
    return (*index[:-1], slice(index[-1], index[-1] + WIDTH))


@_register_intrinsic(_lower_load)
def load_vector(array: Array, *index: int) -> Vector:
    """Load ``WIDTH`` values from ``array[index]`` onwards. They must lie within the last dimension."""
    return np.array(array[_make_vector_slice(index)], np.float32)


@register_intrinsic(_lower_load, _INTEGER_VECTOR)
def load_integers(array: Array, *index: int) -> IntegerVector:
    """Load like ``load_vector``, but as int16."""
    return np.array(array[_make_vector_slice(index)], np.int16)


@_register_intrinsic(_lower_gather)
def gather_vector(array: Array, indices: Array, start: int) -> Vector:
    """Load ``array[indices[start + lane]]`` into each lane."""
    return np.array(array[indices[start : start + WIDTH]], np.float32)


@register_intrinsic(_lower_gather, _INTEGER_VECTOR)
def gather_integers(array: Array, indices: Array, start: int) -> IntegerVector:
    """Load like ``gather_vector``, but as int16."""
    return np.array(array[indices[start : start + WIDTH]], np.int16)


@register_intrinsic(_lower_add_to_items, types.none)
def add_to_items(array: Array, index: int, *addends: float) -> None:
    """Add two or four ``addends`` to consecutive float32 items from ``array[index]``, with a single store."""
    array[index : index + len(addends)] += np.array(addends, np.float32)


@register_intrinsic(_lower_transpose, types.none)
def transpose_tile(source: Array, column: int, destination: Array) -> None:
    """Copy ``WIDTH`` columns of ``source``, which has ``WIDTH`` rows, to the same rows of ``destination``."""
    destination[column : column + WIDTH] = source[:, column : column + WIDTH].T


@register_intrinsic(_make_lowering(_emit_greater_bits), types.int64)
def get_greater_bits(left: Vector, right: Vector) -> int:
    """Return an integer whose bit i is set if ``left > right`` in lane i."""
    return int((left > right) @ (1 << np.arange(WIDTH)))


@register_intrinsic(_lower_store, types.none)
def store_vector(vector: Vector | float, array: Array, *index: int) -> None:
    """Invert ``load_vector``. For an integer array the lanes are truncated, and must fit its dtype."""
    array[_make_vector_slice(index)] = vector


@_register_intrinsic(_make_lowering(lambda builder, vector: vector))
def broadcast(scalar: float) -> Vector:
    return np.full(WIDTH, scalar, np.float32)


@_register_intrinsic(_make_lowering(lambda builder: _FLOAT_VECTOR([float(lane) for lane in range(WIDTH)])))
def get_lane_indices() -> Vector:
    return np.arange(WIDTH, dtype=np.float32)


@_register_intrinsic(_make_lowering(partial(_emit_select, ">")))
def mask_if_greater(left: Vector, right: Vector | float, value: Vector | float) -> Vector:
    """Return ``value`` where ``left > right``, and 0 elsewhere."""
    return np.where(left > right, value, 0).astype(left.dtype)


@_register_intrinsic(_make_lowering(partial(_emit_select, "==")))
def mask_if_equal(left: Vector, right: Vector | float, value: Vector | float) -> Vector:
    """Return ``value`` where ``left == right``, and 0 elsewhere."""
    return np.where(left == right, value, 0).astype(left.dtype)


@_register_intrinsic(_make_lowering(_emit_max))
def compute_maximum(left: Vector, right: Vector | float) -> Vector:
    """Return the maximum in each lane, or ``right`` where ``left`` is NaN."""
    return np.where(left > right, left, right).astype(left.dtype)


@_register_intrinsic(_make_lowering(_emit_min))
def compute_minimum(left: Vector, right: Vector | float) -> Vector:
    """Return the minimum in each lane, or ``right`` where ``left`` is NaN."""
    return np.where(left < right, left, right).astype(left.dtype)


@_register_intrinsic(_make_lowering(partial(_emit_llvm_call, "fabs")))
def compute_abs(vector: Vector) -> Vector:
    return np.abs(vector)


@_register_intrinsic(_make_lowering(partial(_emit_llvm_call, "floor")))
def compute_floor(vector: Vector) -> Vector:
    return np.floor(vector)


@_register_intrinsic(_make_lowering(partial(_emit_llvm_call, "sqrt")))
def compute_sqrt(vector: Vector) -> Vector:
    return np.sqrt(vector)


@register_intrinsic(_make_lowering(partial(_emit_reduction, ir.IRBuilder.fadd)), types.float32)
def reduce_sum(vector: Vector) -> float:
    return float(vector.sum())


@register_intrinsic(_make_lowering(partial(_emit_reduction, _emit_max)), types.float32)
def reduce_max(vector: Vector) -> float:
    return float(vector.max())
