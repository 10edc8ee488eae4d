"""Prediction from binned rows: the sum of each row's cell values over all lattices.

A batch takes one lattice at a time, with one SIMD lane per row. A few rows take one row at a time, with one
lane per lattice. Both add the values in the order of the lattices, so they round alike.
"""

import weakref
from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.jit import compile_kernel
from weka_ca.heatboost.lattice import FEATURE, SPAN, STRIDE, THRESHOLD, Lattices, compute_cell_indices
from weka_ca.heatboost.simd import (
    WIDTH,
    broadcast,
    compute_maximum,
    compute_minimum,
    gather_integers,
    gather_vector,
    load_integers,
    load_vector,
    pad_length,
    store_vector,
)
from weka_ca.schema import Array

_MIN_BATCH_ROWS = 16


class _TransposedSplits(NamedTuple):
    """The used splits of *groups* of ``WIDTH`` lattices: all first splits, then all second splits, and so on.

    A group's lattices have about equally many splits. Those with fewer are padded with a span of 0.
    """

    positions: Array
    """Uint32, shape (n_lattices,): each lattice's group times ``WIDTH``, plus its lane."""
    group_offsets: Array
    """Int64, shape (n_groups + 1,): each group's slice of the next four arrays."""
    features: Array
    thresholds: Array
    spans: Array
    strides: Array


# By the id of a ``Lattices.splits`` array, for as long as that exists. Fitted models are immutable.
_transposed_splits_cache: dict[int, _TransposedSplits] = {}


def sum_cell_values(lattices: Lattices, n_outputs: int, binned: Array, n_rows: int) -> Array:
    """Return the float32 sums for ``binned[:, :n_rows]``, of shape (n_rows, n_outputs)."""
    sums = np.zeros((n_rows, pad_length(n_outputs) if n_outputs > 1 else 1), np.float32)
    if n_rows >= _MIN_BATCH_ROWS:
        _sum_by_lattice(lattices, n_outputs, binned, np.empty(n_rows, np.uint16), sums)
    else:
        cell_indices = np.empty(len(lattices.splits) + WIDTH, np.uint16)
        _sum_by_row(
            lattices,
            _get_transposed_splits(lattices.splits),
            n_outputs,
            binned.T[:n_rows].copy(),
            cell_indices,
            sums,
        )
    return sums[:, :n_outputs]


def _get_transposed_splits(splits: Array) -> _TransposedSplits:
    key = id(splits)
    if key not in _transposed_splits_cache:
        weakref.finalize(splits, _transposed_splits_cache.pop, key, None)
        _transposed_splits_cache[key] = _transpose_splits(splits)
    return _transposed_splits_cache[key]


def _transpose_splits(splits: Array) -> _TransposedSplits:
    is_used = splits[..., SPAN] > 0
    split_counts = is_used.sum(axis=1)
    order = np.argsort(-split_counts, kind="stable")
    positions = np.argsort(order)
    group_offsets = np.concatenate([[0], np.cumsum(split_counts[order[::WIDTH]] * WIDTH)])
    first_indices = group_offsets[positions // WIDTH] + positions % WIDTH
    indices = first_indices[:, np.newaxis] + (is_used.cumsum(axis=1) - 1) * WIDTH
    entries = np.zeros((group_offsets[-1], 4), np.int32)
    entries[indices[is_used]] = splits[is_used]
    return _TransposedSplits(
        positions.astype(np.uint32),
        group_offsets,
        entries[:, FEATURE].astype(np.uint32),
        entries[:, THRESHOLD].astype(np.uint8),
        entries[:, SPAN].astype(np.uint8),
        entries[:, STRIDE].astype(np.uint16),
    )


@compile_kernel
def _sum_by_lattice(
    lattices: Lattices, n_outputs: int, binned: Array, cell_indices: Array, sums: Array
) -> None:
    """Add to ``sums``, whose padding columns become undefined."""
    n_rows, flat_sums = len(cell_indices), sums.reshape(sums.size)
    for index in range(len(lattices.splits)):
        compute_cell_indices(lattices.splits[index], binned, cell_indices, 0)
        scale, cell_values = (
            lattices.scales[index],
            lattices.quantized_values[lattices.value_offsets[index] :],
        )
        if n_outputs == 1:
            for row in range(0, n_rows - WIDTH + 1, WIDTH):
                values = gather_vector(cell_values, cell_indices, row) * scale
                store_vector(load_vector(flat_sums, row) + values, flat_sums, row)
            for row in range(n_rows // WIDTH * WIDTH, n_rows):
                flat_sums[row] += scale * np.float32(cell_values[cell_indices[row]])
            continue
        for output in range(0, n_outputs, WIDTH):
            for row in range(n_rows):
                values = (
                    load_vector(cell_values, int(np.int64(cell_indices[row])) * n_outputs + output) * scale
                )
                store_vector(load_vector(sums, row, output) + values, sums, row, output)


@compile_kernel
def _sum_by_row(
    lattices: Lattices,
    transposed: _TransposedSplits,
    n_outputs: int,
    bins_by_row: Array,
    cell_indices: Array,
    sums: Array,
) -> None:
    positions, group_offsets, features, thresholds, spans, strides = transposed
    _, scales, value_offsets, quantized_values = lattices
    for row in range(len(sums)):
        for group in range(len(group_offsets) - 1):
            store_vector(0, cell_indices, group * WIDTH)
            cells = load_integers(cell_indices, group * WIDTH)
            for index in range(group_offsets[group], group_offsets[group + 1], WIDTH):
                excess = gather_integers(bins_by_row[row], features, index) - load_integers(thresholds, index)
                steps = compute_minimum(compute_maximum(excess, 0), load_integers(spans, index))
                cells += steps * load_integers(strides, index)
            store_vector(cells, cell_indices, group * WIDTH)
        if n_outputs == 1:
            total = np.float32(0)
            for index in range(len(scales)):
                value = quantized_values[np.uint64(value_offsets[index] + cell_indices[positions[index]])]
                total += scales[index] * np.float32(value)
            sums[row, 0] = total
            continue
        for output in range(0, n_outputs, WIDTH):
            totals = broadcast(0)
            for index in range(len(scales)):
                offset = value_offsets[index] + np.int64(cell_indices[positions[index]]) * n_outputs + output
                totals += load_vector(quantized_values, offset) * scales[index]
            store_vector(totals, sums, row, output)
