"""The base learner. A lattice is a product partition of a few features, with one value per cell and output.

It equals an oblivious tree whose leaves, the *cells*, are arranged in an array with one dimension per
distinct feature. Two cells are neighbours if they differ by one step along one dimension.

The k splits on one feature make a dimension of k + 1 ordered cells. So the splits ``a > 3``, ``b > 5`` and
``a > 9`` give the shape (3, 2), the strides 1, 3 and 1, and 6 cells. A row with a = 7 and b = 8 is in cell 4.

A lattice is described by ``splits``: int32, shape (max_splits, 4), with these columns.

- ``FEATURE`` and ``THRESHOLD``: the split tests ``binned[feature, row] > threshold``.
- ``SPAN``: the number of consecutive thresholds, from ``THRESHOLD`` up, that the entry stands for. It is 1
  for an ordinary split and 0 for an unused entry. A univariate lattice spans all thresholds of its feature.
- ``STRIDE``: the stride of the feature's dimension in the flat array of cells.

A row's cell index is the sum over the splits of ``stride * clip(bin - threshold, 0, span)``.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint8, uint16

from weka_ca.heatboost.jit import compile_helper
from weka_ca.heatboost.simd import WIDTH, compute_floor, load_integers, load_vector, store_vector
from weka_ca.schema import Array

FEATURE, THRESHOLD, SPAN, STRIDE = range(4)
MAX_QUANTIZED_VALUE = 127
_MAX_BYTE = 255


class Lattices(NamedTuple):
    """A sequence of fitted lattices. A cell adds ``scale * quantized_value`` to the raw prediction."""

    splits: Array
    """Int32, shape (n_lattices, max_splits, 4). Derived features are numbered after the base features."""
    scales: Array
    """Float32, shape (n_lattices,): the quantization step; in a predictor, times the lattice's weight."""
    value_offsets: Array
    """Int64, shape (n_lattices + 1,): each lattice's slice of ``quantized_values``."""
    quantized_values: Array
    """Int8; each slice has shape (n_cells, n_outputs). A predictor pads the end for vector loads."""


@compile_helper
def assign_strides(splits: Array, shape: Array) -> tuple[int, int]:
    """Set each split's ``STRIDE``, and return the numbers of dimensions and of cells.

    Fills ``shape[:n_dimensions]`` with the cell count along each dimension. The first varies fastest.
    """
    n_dimensions, n_cells = 0, 1
    for split in range(len(splits)):
        splits[split, STRIDE] = 0
    for split in range(len(splits)):
        if splits[split, SPAN] and not splits[split, STRIDE]:
            length = 1
            for other in range(split, len(splits)):
                if splits[other, FEATURE] == splits[split, FEATURE]:
                    splits[other, STRIDE] = n_cells
                    length += splits[other, SPAN]
            shape[n_dimensions] = length
            n_dimensions, n_cells = n_dimensions + 1, n_cells * length
    return n_dimensions, n_cells


@compile_helper
def compute_cell_indices(splits: Array, binned: Array, cell_indices: Array, first_row: int = 0) -> None:
    """Fill ``cell_indices`` (uint16) with the cell of each row from ``first_row``."""
    n_rows = len(cell_indices)
    # The first terms are summed as bytes, twice as many per instruction, in the upper half of the buffer.
    partial_indices, max_partial_index, first_wide_split = (
        cell_indices.view(np.uint8)[n_rows:],
        0,
        len(splits),
    )
    for row in range(n_rows):
        partial_indices[row] = 0
    for split in range(len(splits)):
        max_partial_index += splits[split, SPAN] * splits[split, STRIDE]
        if splits[split, SPAN] > 1 or max_partial_index > _MAX_BYTE:
            first_wide_split = split
            break
        if splits[split, SPAN]:
            bins = binned[splits[split, FEATURE]][first_row:]
            byte_threshold, byte_stride = uint8(splits[split, THRESHOLD]), uint8(splits[split, STRIDE])
            for row in range(n_rows):
                partial_indices[row] += byte_stride if bins[row] > byte_threshold else uint8(0)
    for row in range(0, n_rows - WIDTH + 1, WIDTH):
        store_vector(load_integers(partial_indices, row), cell_indices, row)
    for row in range(n_rows // WIDTH * WIDTH, n_rows):
        cell_indices[row] = partial_indices[row]
    for split in range(first_wide_split, len(splits)):
        if splits[split, SPAN]:
            bins, threshold = binned[splits[split, FEATURE]][first_row:], uint16(splits[split, THRESHOLD])
            span, stride = uint16(splits[split, SPAN]), uint16(splits[split, STRIDE])
            for row in range(n_rows):
                excess = uint16(max(uint16(bins[row]), threshold) - threshold)
                cell_indices[row] += min(excess, span) * stride


@compile_helper
def store_cell_values(
    cell_values: Array, n_cells: int, max_abs_values: Array, lattices: Lattices, index: int
) -> None:
    """Quantize ``cell_values[:, :n_cells]`` to int8 as lattice ``index``. May overwrite ``cell_values``."""
    n_outputs, offset = len(cell_values), lattices.value_offsets[index]
    max_abs_value = 1e-12
    for output_max in max_abs_values:
        max_abs_value = max(max_abs_value, output_max)
    lattices.scales[index] = max_abs_value / MAX_QUANTIZED_VALUE
    lattices.value_offsets[index + 1] = offset + n_cells * n_outputs
    quantized_values = lattices.quantized_values[offset:]
    for output in range(n_outputs):
        for cell in range(0, n_cells, WIDTH):
            scaled = load_vector(cell_values, output, cell) * (MAX_QUANTIZED_VALUE / max_abs_value)
            if n_outputs == 1:  # The next lattice overwrites the padding.
                store_vector(compute_floor(scaled + 0.5), quantized_values, cell)
            else:
                store_vector(compute_floor(scaled + 0.5), cell_values, output, cell)
        if n_outputs > 1:
            for cell in range(n_cells):
                quantized_values[np.uint64(cell * n_outputs + output)] = cell_values[output, cell]
