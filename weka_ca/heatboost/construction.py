"""Choosing the constructed attributes of a fit, and computing them for the training rows."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.arithmetic_search import select_arithmetic_pairs
from weka_ca.heatboost.constructed_attributes import (
    NO_OPERAND,
    ConstructedAttributes,
    Operation,
    extend_table,
    hash_operands,
)
from weka_ca.heatboost.cross_search import select_crosses
from weka_ca.heatboost.jit import compile_kernel
from weka_ca.heatboost.residuals import Pilot
from weka_ca.heatboost.table_access import Table, get_block_length, read_column, read_rows
from weka_ca.heatboost.threads import ThreadPool
from weka_ca.schema import Array, Attribute

# The searches consider the pilot's most important attributes.
_MAX_SEARCHED_ATTRIBUTES = 64
_MAX_CROSSED_ATTRIBUTES = 20
# These limits on the number of distinct values apply to a sample of this many rows.
_DISTINCT_SAMPLE_ROWS = 1000
_MAX_CROSSED_DISTINCT_FRACTION = 0.3
_MIN_ARITHMETIC_DISTINCT_VALUES = 9
# The rarest categories beyond this count become missing values, which bounds the model's size.
_MAX_CROSS_CATEGORIES = 65_536


class Construction(NamedTuple):
    operation: Operation
    columns: Sequence[int]


def select_constructions(
    table: Table,
    rows: Array,
    attributes: Sequence[Attribute],
    importances: Array,
    pilot: Pilot,
    group_starts: Array,
    rng: np.random.Generator,
    thread_pool: ThreadPool,
) -> list[Construction]:
    """Test functions of attributes with positive ``importances`` on the pilot's residuals of ``rows``."""
    n_searched = min(int(np.count_nonzero(importances)), _MAX_SEARCHED_ATTRIBUTES)
    ranking, block_length = np.argsort(-importances, kind="stable")[:n_searched], get_block_length(table)
    blocks = [rows[start : start + block_length] for start in range(0, len(rows), block_length)]
    values = np.concatenate([read_rows(table, block).take(ranking, axis=1) for block in blocks])
    is_numeric = np.array([attributes[column].values is None for column in ranking.tolist()], bool)
    sample = np.sort(values[:: -(-len(rows) // _DISTINCT_SAMPLE_ROWS)], axis=0)
    n_distinct = 1 + (sample[1:] > sample[:-1]).sum(axis=0)
    is_discrete = ~is_numeric | (n_distinct < _MAX_CROSSED_DISTINCT_FRACTION * len(sample))
    discrete = np.flatnonzero(is_discrete)[:_MAX_CROSSED_ATTRIBUTES]
    continuous = np.flatnonzero(is_numeric & (n_distinct >= _MIN_ARITHMETIC_DISTINCT_VALUES))
    searches = [
        partial(
            select_crosses,
            values.take(discrete, axis=1),
            is_numeric[discrete],
            pilot.residuals,
            group_starts,
            pilot.compute_late_residuals,
        ),
        partial(select_arithmetic_pairs, values.take(continuous, axis=1), pilot.residuals, rng),
    ]
    crosses, pairs = thread_pool.map_items(lambda search: search(), searches)
    return [
        *(Construction(Operation.CROSS, ranking[discrete[cross]].tolist()) for cross in crosses),
        *(
            Construction(Operation(operation), ranking[continuous[pair]].tolist())
            for operation, *pair in pairs
        ),
    ]


def fit_construction(table: Table, rows: Array, construction: Construction) -> tuple[Array, Array]:
    """Return a constructed attribute's keys, and its values in ``rows``. A cross's last code is missing."""
    operands = np.column_stack([read_column(table, column) for column in construction.columns])
    if construction.operation != Operation.CROSS:
        keys = np.empty(0, np.int64)
        constructed = build_constructed_attributes([construction._replace(columns=[0, 1])], [keys])
        return keys, extend_table(constructed, operands)[rows, -1]
    row_keys = np.empty(len(operands), np.int64)
    _hash_rows(operands, np.arange(operands.shape[1]), row_keys)
    keys, codes, counts = np.unique(row_keys[rows], return_inverse=True, return_counts=True)
    if len(keys) > _MAX_CROSS_CATEGORIES:
        kept = np.sort(np.argsort(-counts, kind="stable")[:_MAX_CROSS_CATEGORIES])
        new_codes = np.full(len(keys), len(kept))
        new_codes[kept] = np.arange(len(kept))
        keys, codes = keys[kept], new_codes[codes]
    return keys, codes


def build_constructed_attributes(
    constructions: Sequence[Construction], keys: Sequence[Array]
) -> ConstructedAttributes:
    max_operands = max([2, *(len(columns) for _, columns in constructions)])
    operands = np.full((len(constructions), max_operands), NO_OPERAND)
    for index, (_, columns) in enumerate(constructions):
        operands[index, : len(columns)] = columns
    return ConstructedAttributes(
        np.array([operation for operation, _ in constructions], np.uint8),
        operands,
        np.cumsum([0, *map(len, keys)], dtype=np.int64),
        np.concatenate([np.empty(0, np.int64), *keys]),
    )


@compile_kernel
def _hash_rows(values: Array, columns: Array, keys: Array) -> None:
    for row in range(len(values)):
        keys[row] = hash_operands(values, row, columns)
