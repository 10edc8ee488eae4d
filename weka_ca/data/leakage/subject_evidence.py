"""Measuring how alike the rows are that share a value of a column.

Pairs of rows with the same value are compared with pairs from consecutive values. An identifier's consecutive
values are unrelated, whereas those of a measurement are as alike as equal ones.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from weka_ca.data.leakage.chance import is_deficit
from weka_ca.data.leakage.patterns import find_first_rows, hash_cells
from weka_ca.data.leakage.row_index import has_class_blocks
from weka_ca.estimators.encoding.categories import EncodedColumn
from weka_ca.schema import Array

MAX_SAMPLED_ROWS = 50_000
MAX_MEASUREMENTS = 16
MIN_MEASUREMENT_CARDINALITY = 10
MIN_PAIRS = 20
MIN_VALUES_PER_CLASS = 3


class Likeness(NamedTuple):
    """Ratios of the difference within a value to that between values. 1 means no significant likeness."""

    label_ratio: float = 1.0
    measurement_ratio: float = 1.0
    """The upper median over the numeric attributes: a district makes only the coordinates alike."""
    has_constant_labels: bool = False
    """Whether each value has one class, and the values far outnumber the classes."""
    has_class_blocks: bool = False
    """Whether sorting integers sorts the classes. The label ratio is then 1."""
    has_equal_rows: bool = False
    """Whether the rows of a value are copies of each other, so that no ratio can be measured."""


class RowSample:
    """Rows in a fixed random order, so that neither sorting nor the table's size affects the evidence."""

    def __init__(self, features: Sequence[EncodedColumn], labels: Array, rows: Array) -> None:
        self._features = features
        self._rows = np.random.default_rng(0).choice(rows, min(len(rows), MAX_SAMPLED_ROWS), replace=False)
        self._labels = labels[self._rows]

    def measure_likeness(self, column: EncodedColumn, max_probability: float) -> Likeness:
        """``max_probability`` is the significance level of the label ratios."""
        values = column.values[self._rows]
        present = np.flatnonzero(~np.isnan(values))
        # Copied rows would make any column look like an identifier.
        indices = present[find_first_rows(self._row_hashes[present] + hash_cells(values[present], 0))]
        distinct, codes, counts = np.unique(values[indices], return_inverse=True, return_counts=True)
        if len(indices) <= 1.1 * len(distinct) and len(present) >= 1.5 * len(indices):
            return Likeness(has_equal_rows=True)
        if len(indices) - len(distinct) < MIN_PAIRS / 2 or len(distinct) < 2:
            return Likeness()
        order = np.argsort(codes, kind="stable")
        indices, codes = indices[order], codes[order]
        starts, rng = np.cumsum(counts) - counts, np.random.default_rng(0)

        def sample_rows(other_codes: Array) -> Array:
            return np.asarray(indices[starts[other_codes] + rng.integers(counts[other_codes])])

        # One frequent value, such as 0 for unknown, must not outweigh the others.
        positions = np.arange(1, len(codes)) - starts[codes[1:]]
        is_pair = (positions > 0) & (positions <= 4 * np.median(counts))
        rows, partners, codes = indices[1:][is_pair], indices[:-1][is_pair], codes[1:][is_pair]
        unordered = sample_rows((codes + rng.integers(1, len(distinct), len(codes))) % len(distinct))
        consecutive = sample_rows(np.abs(codes - 1))
        controls = unordered if column.attribute.is_nominal else consecutive
        ratios = [
            _compare_differences(ranks[rows] - ranks[partners], ranks[rows] - ranks[controls])
            for name, ranks in self._measurement_ranks.items()
            if name != column.attribute.name
        ]
        defined_ratios = sorted(ratio for ratio in ratios if ratio is not None) or [1.0]
        value_labels = self._labels[indices[starts]]
        has_blocks = not column.attribute.is_nominal and has_class_blocks(value_labels)
        return Likeness(
            1.0 if has_blocks else self._compare_labels(rows, partners, controls, max_probability),
            defined_ratios[len(defined_ratios) // 2],
            len(distinct) >= MIN_VALUES_PER_CLASS * len(np.unique(value_labels))
            and np.array_equal(self._labels[indices], np.repeat(value_labels, counts))
            and not self._compare_labels(rows, partners, unordered, max_probability),
            has_blocks,
        )

    def _compare_labels(self, rows: Array, partners: Array, controls: Array, max_probability: float) -> float:
        within, between = (
            int((self._labels[rows] != self._labels[others]).sum()) for others in (partners, controls)
        )
        return within / between if is_deficit(within, between, max_probability) else 1.0

    @cached_property
    def _row_hashes(self) -> Array:
        hashes = hash_cells(self._labels.astype(np.float64), 1)
        for index, column in enumerate(self._features, 2):
            hashes += hash_cells(column.values[self._rows], index)
        return hashes

    @cached_property
    def _measurement_ranks(self) -> dict[str, Array]:
        """The dense ranks of numeric attributes, with NaN where a value is missing."""
        numeric = [column for column in self._features if not column.attribute.is_nominal]
        ranks: dict[str, Array] = {}
        for (name, _), values in numeric[:: len(numeric) // (2 * MAX_MEASUREMENTS) + 1]:
            distinct, codes = np.unique(values[self._rows], return_inverse=True)
            if len(distinct) > MIN_MEASUREMENT_CARDINALITY and len(ranks) < MAX_MEASUREMENTS:
                ranks[name] = np.where(np.isnan(distinct[codes]), np.nan, codes)
        return ranks


def _compare_differences(within: Array, between: Array) -> float | None:
    """Return the ratio of the mean differences, or None for an attribute that a value mostly determines.

    Equal values are ignored: a city determines its population just as a patient determines a date of birth.
    """
    within, between = (np.abs(differences[np.abs(differences) > 0]) for differences in (within, between))
    if len(between) < MIN_PAIRS or len(within) < len(between) / 2:
        return None
    standard_error = np.sqrt(within.var() / len(within) + between.var() / len(between))
    return (
        float(within.mean() / between.mean()) if between.mean() - within.mean() > 3 * standard_error else 1.0
    )
