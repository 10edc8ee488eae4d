"""Intrinsics for summing the Shapley tables, which are far larger than the CPU cache."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from weka_ca.heatboost.intrinsics import emit_item_pointer, register_intrinsic
from weka_ca.heatboost.simd import WIDTH
from weka_ca.schema import Array

HALF_WIDTH = WIDTH // 2


def _lower_prefetch(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
    pointer = builder.bitcast(emit_item_pointer(context, builder, call.args, values), cgutils.voidptr_t)
    function_type = ir.FunctionType(ir.VoidType(), [pointer.type, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
    builder.call(function, [pointer, *map(cgutils.int32_t, (0, 3, 1))])  # Read, all cache levels, data.
    return context.get_dummy_value()


@register_intrinsic(_lower_prefetch, types.none)
def prefetch_item(array: Array, *index: int) -> None:
    """Start loading ``array[index]`` into the CPU cache. An index out of bounds is harmless."""


def _lower_add_half_vector(context: Any, builder: Any, call: Any, values: Sequence[Any]) -> Any:
    source, target = (
        builder.bitcast(
            emit_item_pointer(context, builder, call.args[arguments], values[arguments]),
            ir.VectorType(item_type, HALF_WIDTH).as_pointer(),
        )
        for arguments, item_type in ((slice(0, 2), ir.IntType(16)), (slice(3, None), ir.FloatType()))
    )
    vector_type = ir.VectorType(ir.FloatType(), HALF_WIDTH)
    scales = vector_type(ir.Undefined)
    for lane in range(HALF_WIDTH):
        scales = builder.insert_element(scales, values[2], cgutils.int32_t(lane))
    scaled = builder.fmul(builder.sitofp(builder.load(source, align=1), vector_type), scales)
    builder.store(builder.fadd(builder.load(target, align=1), scaled), target, align=1)
    return context.get_dummy_value()


@register_intrinsic(_lower_add_half_vector, types.none)
def add_half_vector(values: Array, start: int, scale: np.float32, sums: Array, row: int, column: int) -> None:
    """Add ``HALF_WIDTH`` scaled int16 ``values`` to the float32 ``sums``."""
    sums[row, column : column + HALF_WIDTH] += values[start : start + HALF_WIDTH] * scale
