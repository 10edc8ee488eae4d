"""Sorting and deduplication of cells, by integer codes: ``np.unique(axis=0)`` compares whole rows."""

import numpy as np

from weka_ca.schema import Array

MAX_CODE_COUNT = 2**62
"""Codes are int64."""
MAX_LOOKUP_ENTRIES_PER_CODE = 16
"""Above this ratio of possible codes to given codes, sorting replaces the lookup table."""


def find_unique_cells(cells: Array) -> tuple[Array, Array]:
    """Return the unique rows of ``cells`` in lexicographic order, and each row's index among them."""
    codes, code_count = np.zeros(len(cells), np.int64), 1
    for bin_indices in cells.T:
        radix = int(bin_indices.max(initial=0)) + 1
        if code_count * radix >= MAX_CODE_COUNT:
            codes, code_count = compute_dense_ranks(codes, code_count)
        codes *= radix
        codes += bin_indices
        code_count *= radix
    ranks, rank_count = compute_dense_ranks(codes, code_count)
    return cells[find_representatives(ranks, rank_count)], ranks


def compute_dense_ranks(codes: Array, code_count: int) -> tuple[Array, int]:
    """Return the dense rank of each code in ``range(code_count)``, and the number of unique codes."""
    if code_count > MAX_LOOKUP_ENTRIES_PER_CODE * len(codes):
        unique_codes, ranks = np.unique(codes, return_inverse=True)
        return ranks, len(unique_codes)
    is_present = np.zeros(code_count, np.bool_)
    is_present[codes] = True
    unique_codes = np.flatnonzero(is_present)
    rank_by_code = np.empty(code_count, np.int64)
    rank_by_code[unique_codes] = np.arange(len(unique_codes))
    return rank_by_code[codes], len(unique_codes)


def find_representatives(ranks: Array, rank_count: int) -> Array:
    """Return, for each dense rank, the index of one element of ``ranks`` that has it."""
    indices = np.empty(rank_count, np.intp)
    indices[ranks] = np.arange(len(ranks))
    return indices
