"""Hashing rows. A pattern is a row's attribute values, without its class."""

import numpy as np

from weka_ca.schema import Array

_BLOCK_CELLS = 1 << 16


def hash_cells(values: Array, column_indices: Array | int) -> Array:
    """Return a uint64 hash of each value and its column index. All NaNs are equal, as are 0 and -0."""
    bits = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
    bits += (np.atleast_1d(column_indices).astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
    for multiplier in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):  # MurmurHash3's finalizer.
        bits ^= bits >> 33
        bits *= np.uint64(multiplier)
    return np.asarray(bits ^ (bits >> 33))


def hash_rows(values: Array) -> Array:
    """Return the sum of each row's cell hashes, so that subtracting one gives the hash of the others."""
    hashes, column_indices = np.empty(len(values), np.uint64), np.arange(values.shape[1])
    block_rows = max(1, _BLOCK_CELLS // max(1, values.shape[1]))
    for start in range(0, len(values), block_rows):
        block = slice(start, start + block_rows)
        hashes[block] = hash_cells(values[block], column_indices).sum(axis=1)
    return hashes


def find_first_rows(keys: Array) -> Array:
    """Return the index of the first row with each key, in increasing order."""
    return np.sort(np.unique(keys, return_index=True)[1])


def find_components(sources: Array, targets: Array, node_count: int) -> Array:
    """Return the connected component of each node of an undirected graph, given its edges."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(sources)), (sources, targets)), shape=(node_count, node_count))
    return np.asarray(connected_components(graph, directed=False)[1])


def count_pairs(counts: Array) -> float:
    """Return the number of unordered pairs within sets of the sizes ``counts``."""
    return float((counts * (counts - 1.0)).sum() / 2)
