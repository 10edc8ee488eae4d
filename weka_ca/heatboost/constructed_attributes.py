"""Constructed attributes: functions of a few attributes, which are appended to the table and then binned.

An *arithmetic pair* is the difference, product or ratio of two numeric attributes. A *cross* is a
nominal attribute with one category per combination of its operands' values that occurs in training.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.jit import compile_inline, compile_kernel
from weka_ca.schema import Array

NO_OPERAND = -1
MAX_OPERANDS = 8


class Operation(IntEnum):
    SUM = 0
    """Only the search uses it, to score an attribute by itself."""
    DIFFERENCE = 1
    PRODUCT = 2
    RATIO = 3
    CROSS = 4


class ConstructedAttributes(NamedTuple):
    """Constructed attribute i is column ``n_attributes + i`` of the extended table."""

    operations: Array
    """Uint8, shape (n_constructed,): an ``Operation``."""
    operands: Array
    """Int64, shape (n_constructed, max_operands): columns of the input table, padded with ``NO_OPERAND``."""
    key_offsets: Array
    """Int64, shape (n_constructed + 1,): each cross's slice of ``keys``; empty for an arithmetic pair."""
    keys: Array
    """Int64, sorted within a slice: each category's ``hash_operands``. Its index there is its code."""


NO_CONSTRUCTED_ATTRIBUTES = ConstructedAttributes(
    np.empty(0, np.uint8), np.empty((0, 2), np.int64), np.zeros(1, np.int64), np.empty(0, np.int64)
)


def extend_table(constructed: ConstructedAttributes, values: Array) -> Array:
    """Return the dense ``values`` with the constructed attributes appended. An unseen combination is NaN."""
    if len(constructed.operations) == 0:
        return values
    extended = np.empty((len(values), values.shape[1] + len(constructed.operations)))
    extended[:, : values.shape[1]] = values
    _fill_constructed_columns(constructed, extended)
    return extended


@compile_kernel
def _fill_constructed_columns(constructed: ConstructedAttributes, table: Array) -> None:
    operations, operands, key_offsets, keys = constructed
    for index, operation in enumerate(operations):
        column = table.shape[1] - len(operations) + index
        cross_keys = keys[key_offsets[index] : key_offsets[index + 1]]
        for row in range(len(table)):
            if operation == Operation.CROSS:
                table[row, column] = _find_code(hash_operands(table, row, operands[index]), cross_keys)
            else:
                left, right = table[row, operands[index, 0]], table[row, operands[index, 1]]
                table[row, column] = apply_arithmetic(operation, left, right)


@compile_inline
def apply_arithmetic(operation: int, left: float, right: float) -> float:
    if operation == Operation.SUM:
        return left + right
    if operation == Operation.DIFFERENCE:
        return left - right
    return left * right if operation == Operation.PRODUCT else left / right


@compile_inline
def hash_operands(table: Array, row: int, operands: Array) -> int:
    """Return a 64-bit hash of the row's values in the columns ``operands``."""
    key = np.uint64(0)
    for column in operands:
        if column != NO_OPERAND:
            value = table[row, column]
            # A fraction must match whether it was stored as float32 or as float64.
            if value != np.floor(value) and np.float32(value) != 0:
                value = np.float64(np.float32(value))
            # All NaNs are one value, and so are both zeros.
            key ^= np.float64(np.nan if np.isnan(value) else value + 0.0).view(np.uint64)
            for _ in range(2):
                key = (key ^ (key >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    return np.int64(key)  # type: ignore[return-value]


@compile_inline
def _find_code(key: int, keys: Array) -> float:
    code = count_smaller(keys, key)
    return code if keys[code] == key else np.nan


@compile_inline
def count_smaller(sorted_values: Array, value: float) -> int:
    """Return how many of ``sorted_values[:-1]`` are below ``value``."""
    # The binary search is branchless, because its branches would be unpredictable.
    low, length = 0, len(sorted_values)
    while length > 1:
        half = length >> 1
        low += half * (sorted_values[np.uint64(low + half - 1)] < value)
        length -= half
    return low
