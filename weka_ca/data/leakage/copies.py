"""Distinguishing copied rows from the repeats that independent rows have in coarse data.

Two patterns are neighbours if they differ in exactly one attribute.
"""

import math
from typing import NamedTuple

import numpy as np

from weka_ca.data.leakage.chance import is_excess
from weka_ca.data.leakage.patterns import count_pairs, hash_cells
from weka_ca.schema import Array

MAX_SAMPLED_PATTERNS = 2_000
MAX_SAMPLED_ROWS = 50_000
ISOLATED_FRACTION, COARSE_FRACTION = 0.25, 0.7
"""The fractions of repeated patterns with a neighbour between which further evidence decides."""
MIN_NATURAL_ROW_FRACTION = 0.1
MIN_TESTED_PATTERNS = 15
_MIN_EXPECTED_PAIRS = 1e-12


class _Patterns(NamedTuple):
    """The distinct patterns of a table, in the order of their hashes."""

    hashes: Array
    first_rows: Array
    counts: Array
    class_counts: Array
    """Of shape (n_patterns, n_classes)."""


def has_copied_rows(values: Array, labels: Array, row_hashes: Array) -> bool:
    """Whether the repeated patterns are copies. ``row_hashes`` is ``hash_rows(values)``."""
    patterns = _count_patterns(labels, row_hashes)
    # Hash order is a pseudo-random sample.
    repeated = np.flatnonzero(patterns.counts > 1)[:MAX_SAMPLED_PATTERNS]
    single = np.flatnonzero(patterns.counts == 1)[:MAX_SAMPLED_PATTERNS]
    if not len(repeated):
        return False
    if _has_spike_in_multiplicities(patterns.class_counts):
        return True
    pair_count, expected_pair_count = count_pairs(patterns.counts), _estimate_equal_pairs(values)
    if not is_excess(pair_count, expected_pair_count, 0.05):
        return False
    neighbour_counts = _count_neighbours(values, patterns, np.concatenate([repeated, single]))
    has_neighbour, single_has_neighbour = np.split(neighbour_counts.any(axis=1), [len(repeated)])
    class_counts, neighbour_counts = patterns.class_counts[repeated], neighbour_counts[: len(repeated)]
    chance_conflict = float(_compute_conflict_rates(np.bincount(labels)[None])[0])
    if _has_agreement_only_among_equal_rows(
        class_counts[has_neighbour], neighbour_counts[has_neighbour], chance_conflict
    ):
        return True
    # Weighting by rows exposes a small class that was oversampled many times.
    row_fraction = np.average(has_neighbour, weights=patterns.counts[repeated])
    if has_neighbour.mean() >= ISOLATED_FRACTION and row_fraction >= MIN_NATURAL_ROW_FRACTION:
        if has_neighbour.mean() >= COARSE_FRACTION:
            return False
        # A copy is of an arbitrary row and has its class. Natural repeats lie where the data is dense.
        single_rate = (single_has_neighbour.sum() + 1) / (len(single) + 1)
        is_dense = is_excess(int(has_neighbour.sum()), single_rate * len(repeated))
        if is_dense or _compute_conflict_rates(class_counts).mean() > chance_conflict / 2:
            return False
    # Attributes are closer to independent within a class, so this expects more pairs.
    expected_pair_count += sum(_estimate_equal_pairs(values, labels == label) for label in np.unique(labels))
    return is_excess(pair_count, expected_pair_count)


def _count_patterns(labels: Array, row_hashes: Array) -> _Patterns:
    hashes, first_rows, codes, counts = np.unique(
        row_hashes, return_index=True, return_inverse=True, return_counts=True
    )
    class_counts = np.zeros((len(hashes), labels.max() + 1), np.int32)
    np.add.at(class_counts, (codes, labels), np.int32(1))
    return _Patterns(hashes, first_rows, counts, class_counts)


def _has_spike_in_multiplicities(class_counts: Array) -> bool:
    """Whether too many labelled patterns occur exactly k times, as after concatenating k copies of a table.

    Independent rows have Poisson counts with any mixture of rates, so that k! f(k) is log-convex in k,
    where f(k) is the number of labelled patterns that occur k times.
    """
    frequencies = np.append(np.bincount(class_counts[class_counts > 0]), 0)
    upper_bounds = frequencies + 2 * np.sqrt(frequencies) + 2
    return any(
        is_excess(frequencies[k], math.sqrt(upper_bounds[k - 1] * upper_bounds[k + 1] * (k + 1) / k))
        for k in np.flatnonzero(frequencies[2:]) + 2
    )


def _estimate_equal_pairs(values: Array, row_mask: Array | None = None) -> float:
    """Return the expected number of pairs of equal rows if the attributes were independent."""
    rows = np.arange(len(values)) if row_mask is None else np.flatnonzero(row_mask)
    expected_count = count_pairs(np.array([len(rows)]))
    if len(rows) > MAX_SAMPLED_ROWS:
        rows = np.random.default_rng(0).choice(rows, MAX_SAMPLED_ROWS, replace=False)
    for column in values.T:
        if expected_count < _MIN_EXPECTED_PAIRS:
            break
        counts = np.unique(column[rows], return_counts=True)[1]
        expected_count *= count_pairs(counts) / count_pairs(np.array([len(rows)]))
    return max(expected_count, _MIN_EXPECTED_PAIRS)


def _count_neighbours(values: Array, patterns: _Patterns, queries: Array) -> Array:
    """Return the class counts of the neighbours of the patterns at the indices ``queries``."""
    totals = np.zeros((len(queries), patterns.class_counts.shape[1]))
    for index, column in enumerate(values.T):
        keys = patterns.hashes - hash_cells(column[patterns.first_rows], index)
        query_keys, query_codes = np.unique(keys[queries], return_inverse=True)
        # A table of the keys' low bits discards most patterns faster than a binary search.
        is_queried = np.zeros(1 << 16, np.bool_)
        is_queried[query_keys.astype(np.uint16)] = True
        candidates = np.flatnonzero(is_queried[keys.astype(np.uint16)])
        codes = np.searchsorted(query_keys, keys[candidates]) % len(query_keys)
        is_match = query_keys[codes] == keys[candidates]
        sums = np.zeros((len(query_keys), totals.shape[1]), np.int32)
        np.add.at(sums, codes[is_match], patterns.class_counts[candidates[is_match]])
        totals += sums[query_codes] - patterns.class_counts[queries]
    return totals


def _compute_conflict_rates(class_counts: Array) -> Array:
    """Return, for each set of two or more rows, the probability that two of them differ in class."""
    row_counts = class_counts.sum(axis=1)
    agreeing_pairs = (class_counts * (class_counts - 1.0)).sum(axis=1)
    return np.asarray(1 - agreeing_pairs / (row_counts * (row_counts - 1.0)))


def _has_agreement_only_among_equal_rows(
    class_counts: Array, neighbour_counts: Array, chance_conflict: float
) -> bool:
    """Whether equal rows agree in class although neighbours do not, so that only memorising predicts them."""
    pair_counts = class_counts.sum(axis=1) * neighbour_counts.sum(axis=1)
    neighbour_conflicts = 1 - (class_counts * neighbour_counts).sum(axis=1) / pair_counts
    if len(class_counts) < MIN_TESTED_PATTERNS or neighbour_conflicts.mean() <= chance_conflict / 2:
        return False
    gaps = neighbour_conflicts - _compute_conflict_rates(class_counts)
    return bool(gaps.mean() > max(chance_conflict / 10, 3 * gaps.std(ddof=1) / math.sqrt(len(gaps))))
