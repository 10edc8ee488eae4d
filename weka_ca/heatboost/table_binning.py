"""Binning a whole table for training, in blocks, so that a sparse or extended table is never copied whole."""

import numpy as np

from weka_ca.heatboost.binning import BinMapper, bin_rows
from weka_ca.heatboost.constructed_attributes import ConstructedAttributes, extend_table
from weka_ca.heatboost.simd import pad_length
from weka_ca.heatboost.table_access import Table, get_block_length, read_rows
from weka_ca.heatboost.threads import ThreadPool
from weka_ca.schema import Array


def bin_table(
    table: Table, rows: Array, mapper: BinMapper, constructed: ConstructedAttributes, thread_pool: ThreadPool
) -> Array:
    """Return the base features of ``rows``: uint8, shape (n_base_features, n_padded_rows)."""
    binned = np.zeros((len(mapper.columns), pad_length(len(rows))), np.uint8)
    block_length = get_block_length(table)

    def bin_range(start: int, stop: int) -> None:
        for first in range(start, stop, block_length):
            values = extend_table(
                constructed, read_rows(table, rows[first : min(first + block_length, stop)])
            )
            block = np.empty((len(binned), len(values)), np.uint8)
            bin_rows(mapper, values, np.arange(len(values)), block, 0, len(values))
            binned[:, first : first + len(values)] = block

    thread_pool.map_row_ranges(bin_range, len(rows))
    return binned
