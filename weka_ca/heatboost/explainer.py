"""Each attribute's additive contribution to the raw predictions. It is independent of the loss.

- ``background`` summarizes the training rows at the end of a fit, with ``clustering`` and ``levels``.
- ``shapley_tables`` holds each lattice's Shapley values for its ``players``. Start there.
- ``column_shares`` sums them for a block of rows, and ``derived_attribution`` passes the derived features'
  values on to the columns.
- ``operand_effects`` passes the constructed attributes' values on to their operands.
"""

import threading
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from weka_ca.errors import InputError
from weka_ca.heatboost.background import Background
from weka_ca.heatboost.column_shares import ShareModel, allocate_buffers, compute_shares, get_max_block_length
from weka_ca.heatboost.derived_attribution import build_addends, build_derived_attribution
from weka_ca.heatboost.jit import compile_kernel
from weka_ca.heatboost.lattice import Lattices
from weka_ca.heatboost.operand_effects import OperandEffects, add_operand_shares, fit_operand_effects
from weka_ca.heatboost.players import build_players
from weka_ca.heatboost.predictor import Predictor
from weka_ca.heatboost.shapley_tables import build_tables, list_lattice_players
from weka_ca.heatboost.simd import WIDTH
from weka_ca.heatboost.table_access import Table, get_block_length, read_rows
from weka_ca.heatboost.threads import ThreadPool
from weka_ca.schema import Array

# The lattices are explained in parts with about this many bytes of tables. Later parts are not cached.
_MAX_PART_BYTES, _MAX_CACHED_PARTS = 2**28, 4


class _Part(NamedTuple):
    """Explains a range of the lattices."""

    share_model: ShareModel
    operand_effects: OperandEffects
    mean: Array
    """Shape (n_outputs,): the mean of these lattices' sum in the background."""


class _CacheEntry(NamedTuple):
    predictor: Predictor
    parts: list[_Part]
    uncached_ranges: list[tuple[int, int]]


# An entry lives as long as its model. Outside the estimator, it is neither pickled nor copied.
_cache: WeakKeyDictionary[Background, _CacheEntry] = WeakKeyDictionary()
_cache_lock = threading.Lock()


def compute_contributions(
    predictor: Predictor, background: Background | None, table: Table, thread_pool: ThreadPool
) -> Array:
    """Return an array of shape (n_rows, n_outputs, n_attributes + 1), whose last column is the baseline."""
    if background is None:
        raise InputError(
            "the model has no statistics of its training data, which contributions need, because weka-ca "
            "0.1.0 fitted it; fit it again with this version"
        )
    n_rows, n_attributes = table.shape
    contributions = np.zeros((n_rows, len(predictor.baseline), n_attributes + 1))
    baseline = predictor.baseline.astype(np.float64)
    for part in _iterate_parts(predictor, background, n_attributes):
        baseline += part.mean
        _add_part_contributions(part, table, thread_pool, contributions)
    contributions[..., -1] = baseline
    return contributions


def _iterate_parts(predictor: Predictor, background: Background, n_attributes: int) -> Iterator[_Part]:
    entry = _cache.get(background)
    if entry is None or entry.predictor is not predictor:
        with _cache_lock:
            entry = _cache.get(background)
            if entry is None or entry.predictor is not predictor:
                ranges = _partition_lattices(predictor)
                parts = [
                    _build_part(predictor, background, n_attributes, *bounds)
                    for bounds in ranges[:_MAX_CACHED_PARTS]
                ]
                entry = _cache[background] = _CacheEntry(predictor, parts, ranges[_MAX_CACHED_PARTS:])
    yield from entry.parts
    for bounds in entry.uncached_ranges:
        yield _build_part(predictor, background, n_attributes, *bounds)


def _partition_lattices(predictor: Predictor) -> list[tuple[int, int]]:
    lattices, columns = predictor.lattices, predictor.bin_mapper.columns
    derived_ids = columns.max(initial=0) + 1 + np.arange(len(predictor.derived_features.term_counts))
    player_counts, _ = list_lattice_players(lattices.splits, np.append(columns, derived_ids))
    table_bytes = np.diff(lattices.value_offsets) * player_counts * np.dtype(np.int16).itemsize
    _, starts = np.unique(np.cumsum(table_bytes) // _MAX_PART_BYTES, return_index=True)
    return list(pairwise([*starts.tolist(), len(table_bytes)]))


def _build_part(
    predictor: Predictor, background: Background, n_attributes: int, start: int, stop: int
) -> _Part:
    splits, scales, value_offsets, values = predictor.lattices
    lattices = Lattices(splits[start:stop], scales[start:stop], value_offsets[start : stop + 1], values)
    players = build_players(predictor, background)
    tables, mean, main_effects = build_tables(lattices, players, len(predictor.baseline))
    addends = build_addends(predictor, players)
    n_columns, is_distance = len(players.columns), predictor.derived_features.is_distance
    derived_features = np.unique(tables.players[tables.players >= n_columns]) - n_columns
    attribution = build_derived_attribution(derived_features, main_effects, is_distance, players, addends)
    model = ShareModel(predictor, players.columns, tables, addends, attribution)
    return _Part(model, fit_operand_effects(model, background.quantiles, n_attributes), mean)


def _add_part_contributions(part: _Part, table: Table, thread_pool: ThreadPool, contributions: Array) -> None:
    model, operand_effects, _ = part
    block_length = min(get_max_block_length(model), get_block_length(table))
    attributes = model.columns[: len(model.columns) - len(operand_effects.is_cross)]

    def explain_range(start: int, stop: int) -> None:
        buffers = allocate_buffers(model, min(block_length, stop - start))
        for block_start in range(start, stop, block_length):
            rows = slice(block_start, min(block_start + block_length, stop))
            values = read_rows(table, rows).view()
            values.flags.writeable = False  # Otherwise numba also compiles a writable version.
            shares = compute_shares(model, values, buffers)
            _add_attribute_shares(attributes, shares, contributions[rows])
            if len(operand_effects.is_cross):
                add_operand_shares(operand_effects, values, shares, contributions[rows])

    thread_pool.map_row_ranges(explain_range, len(table))


@compile_kernel
def _add_attribute_shares(attributes: Array, shares: Array, contributions: Array) -> None:
    for row in range(len(contributions)):
        tile, lane = shares[row // WIDTH], np.uint64(row % WIDTH)
        for output in range(len(tile)):
            source, target = tile[output], contributions[row, output]
            for player in range(len(attributes)):
                target[np.uint64(attributes[player])] += source[player, lane]
