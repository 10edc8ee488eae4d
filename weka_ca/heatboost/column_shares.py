"""The contributions of the extended table's columns, which are called *shares*, for a block of rows."""

from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.binning import BinMapper
from weka_ca.heatboost.derived_attribution import (
    Addends,
    DerivedAttribution,
    Scratch,
    add_derived_shares,
    allocate_scratch,
)
from weka_ca.heatboost.derived_features import DerivedFeatures
from weka_ca.heatboost.jit import compile_helper, compile_kernel
from weka_ca.heatboost.lattice import compute_cell_indices
from weka_ca.heatboost.predictor import Predictor, compute_features
from weka_ca.heatboost.shapley_tables import ShapleyTables
from weka_ca.heatboost.simd import (
    WIDTH,
    allocate_aligned_zeros,
    gather_vector,
    load_vector,
    pad_length,
    store_vector,
)
from weka_ca.heatboost.table_intrinsics import HALF_WIDTH, add_half_vector, prefetch_item
from weka_ca.schema import Array

_MAX_BLOCK_ROWS = 512
_MAX_BLOCK_VALUES = 2**21


class ShareModel(NamedTuple):
    predictor: Predictor
    columns: Array
    """Int64: the column of each leading player."""
    tables: ShapleyTables
    addends: Addends
    attribution: DerivedAttribution


class ShareBuffers(NamedTuple):
    cell_indices: Array
    """Uint16, shape (n_rows,)."""
    cell_offsets: Array
    """Uint32, shape (n_lattices + 1, n_padded_rows): the start of each row's cell in each lattice's table."""
    sums: Array
    """Float32: each player's total. The shape is (n_players, n_rows) for one output, and otherwise
    (n_rows, n_players * n_padded_outputs). Both dimensions are padded."""
    scratch: Scratch
    shares: Array
    """Float32, shape (n_tiles, n_outputs, n_columns, WIDTH). A *tile* has ``WIDTH`` rows."""


def get_max_block_length(model: ShareModel) -> int:
    """Return a row count that keeps the buffers near 8 MB. In a longer block, more rows share a cell."""
    n_outputs, n_derived_features = (
        len(model.predictor.baseline),
        len(model.predictor.derived_features.term_counts),
    )
    n_values = n_outputs * (2 * len(model.columns) + n_derived_features) + len(model.tables.splits)
    return min(pad_length(_MAX_BLOCK_VALUES // max(n_values, 1) + 1), _MAX_BLOCK_ROWS)


def allocate_buffers(model: ShareModel, max_rows: int) -> ShareBuffers:
    predictor, n_columns, n_padded_rows = model.predictor, len(model.columns), pad_length(max_rows)
    n_outputs, n_players = len(predictor.baseline), n_columns + len(predictor.derived_features.term_counts)
    # The extra vector keeps consecutive rows of ``sums`` out of the same cache sets.
    sums_shape = (
        (n_players, n_padded_rows + WIDTH)
        if n_outputs == 1
        else (
            n_padded_rows,
            pad_length(n_players * (n_outputs + -n_outputs % HALF_WIDTH)) + WIDTH,
        )
    )
    return ShareBuffers(
        np.empty(max_rows, np.uint16),
        np.zeros((len(model.tables.splits) + 1, n_padded_rows), np.uint32),
        allocate_aligned_zeros(*sums_shape),
        allocate_scratch(predictor),
        allocate_aligned_zeros(n_padded_rows // WIDTH, n_outputs, n_columns, WIDTH),
    )


def compute_shares(model: ShareModel, values: Array, buffers: ShareBuffers) -> Array:
    """Return ``buffers.shares``, filled for the dense ``values``."""
    predictor, _, tables, addends, attribution = model
    mapper, derived, binned = (
        predictor.bin_mapper,
        predictor.derived_features,
        compute_features(predictor, values),
    )
    _fill_shares(mapper, derived, tables, addends, attribution, binned, len(values), buffers)
    return buffers.shares


@compile_kernel
def _fill_shares(
    mapper: BinMapper,
    derived: DerivedFeatures,
    tables: ShapleyTables,
    addends: Addends,
    attribution: DerivedAttribution,
    binned: Array,
    n_rows: int,
    buffers: ShareBuffers,
) -> None:
    cell_indices, cell_offsets, sums, scratch, shares = buffers
    _, n_outputs, n_columns, _ = shares.shape
    _fill_cell_offsets(tables, n_outputs, binned, cell_indices[:n_rows], cell_offsets)
    if n_outputs == 1:
        _sum_single_output(tables, cell_offsets, n_rows, sums)
        row_stride, player_stride = 1, sums.shape[1]
    else:
        row_stride, player_stride = sums.shape[1], n_outputs + -n_outputs % HALF_WIDTH
        _sum_several_outputs(tables, cell_offsets, n_rows, n_outputs, player_stride, sums)
    for lane in range(WIDTH):
        scratch.row_offsets[lane] = lane * row_stride
    for start in range(0, n_rows, WIDTH):
        tile, tile_sums = shares[start // WIDTH], sums.reshape(sums.size)[start * row_stride :]
        for output in range(n_outputs):
            for player in range(n_columns):
                player_sums = gather_vector(
                    tile_sums[player * player_stride + output :], scratch.row_offsets, 0
                )
                store_vector(player_sums, tile, output, player, 0)
        derived_sums = tile_sums[n_columns * player_stride :]
        add_derived_shares(
            mapper, derived, addends, attribution, binned, start, derived_sums, player_stride, scratch, tile
        )


@compile_helper
def _fill_cell_offsets(
    tables: ShapleyTables, n_outputs: int, binned: Array, cell_indices: Array, cell_offsets: Array
) -> None:
    for index in range(len(tables.splits)):
        compute_cell_indices(tables.splits[index], binned, cell_indices, 0)
        offsets = cell_offsets[index]
        cell_length = np.uint32((tables.player_offsets[index + 1] - tables.player_offsets[index]) * n_outputs)
        for row in range(len(cell_indices)):
            offsets[row] = cell_indices[row] * cell_length


@compile_helper
def _sum_single_output(tables: ShapleyTables, cell_offsets: Array, n_rows: int, sums: Array) -> None:
    """Rows are SIMD lanes. The padding rows' offsets are 0 or stale, and so are valid."""
    for player in range(len(sums)):
        for row in range(0, n_rows, WIDTH):
            store_vector(0, sums, player, row)
    for index, scale in enumerate(tables.scales):
        players = tables.players[tables.player_offsets[index] : tables.player_offsets[index + 1]]
        values, offsets = tables.values[tables.value_offsets[index] :], cell_offsets[index]
        # The tables exceed the CPU cache, so the next lattice's cells are fetched meanwhile.
        next_values, next_offsets = tables.values[tables.value_offsets[index + 1] :], cell_offsets[index + 1]
        for start in range(0, n_rows, WIDTH):
            for lane in range(WIDTH):
                prefetch_item(next_values, next_offsets[np.uint64(start + lane)])
            for position in range(len(players)):
                scaled = gather_vector(values[position:], offsets, start) * scale
                store_vector(
                    load_vector(sums, players[position], start) + scaled, sums, players[position], start
                )


@compile_helper
def _sum_several_outputs(
    tables: ShapleyTables,
    cell_offsets: Array,
    n_rows: int,
    n_outputs: int,
    player_stride: int,
    sums: Array,
) -> None:
    """Outputs are SIMD lanes, and the padding columns of ``sums`` become undefined."""
    for row in range(n_rows):
        for offset in range(0, sums.shape[1], WIDTH):
            store_vector(0, sums, row, offset)
    for index, scale in enumerate(tables.scales):
        players = tables.players[tables.player_offsets[index] : tables.player_offsets[index + 1]]
        offsets, next_offsets = cell_offsets[index], cell_offsets[index + 1]
        for position, player in enumerate(players):
            for output in range(0, n_outputs, WIDTH):
                source, target = (
                    tables.value_offsets[index] + position * n_outputs + output,
                    player * player_stride + output,
                )
                next_source = source + tables.value_offsets[index + 1] - tables.value_offsets[index]
                if n_outputs - output <= HALF_WIDTH:
                    for row in range(n_rows):
                        prefetch_item(tables.values, next_source + next_offsets[row])
                        add_half_vector(tables.values, source + offsets[row], scale, sums, row, target)
                    continue
                for row in range(n_rows):
                    prefetch_item(tables.values, next_source + next_offsets[row])
                    scaled = load_vector(tables.values, source + offsets[row]) * scale
                    store_vector(load_vector(sums, row, target) + scaled, sums, row, target)
