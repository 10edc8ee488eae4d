"""The ``cells`` parameter, which selects the strategy that sets each attribute's bin count."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from weka_ca.automata.binning.mapping import MAX_BIN_COUNT, Binning
from weka_ca.automata.binning.search import search_bin_counts
from weka_ca.automata.binning.statistics import compute_attribute_statistics, exclude_outliers
from weka_ca.errors import InputError
from weka_ca.estimators.parameters import Constraint
from weka_ca.schema import Array, Attribute

type BinningStrategy = str | int | Sequence[int]
"""``"auto"``, ``"fitted"``, or explicit bin counts, which may be comma-separated text."""


def fit_binning(
    strategy: BinningStrategy,
    values: Array,
    labels: Array,
    weights: Array,
    attributes: Sequence[Attribute],
    rng: np.random.Generator,
    groups: Array | None = None,
) -> Binning:
    """Fit the lattice's axes to the training rows. ``strategy`` must satisfy BINNING_STRATEGY."""
    statistics = compute_attribute_statistics(values, attributes)
    match strategy:
        case str("auto"):
            statistics = exclude_outliers(statistics, values, labels)
            bin_counts = search_bin_counts(statistics, values, labels, weights, rng, groups)
        case str("fitted"):
            bin_counts = np.array([_compute_fitted_bin_count(len(values), len(attributes))])
        case _:
            bin_counts = np.array(_parse_bin_counts(strategy), np.int64)
    if len(bin_counts) not in (1, len(attributes)):
        raise InputError(
            f"cells={strategy!r} has {len(bin_counts)} counts, but the data has {len(attributes)} attributes"
        )
    return statistics.build_binning(np.broadcast_to(bin_counts, len(attributes)))


def _compute_fitted_bin_count(row_count: int, attribute_count: int) -> int:
    """Aim at five cells per row. The paper gives no rule; this one was fitted to its Table 2."""
    return int(np.clip(round((5 * row_count) ** (1 / max(attribute_count, 1))), 2, 100))


def _parse_bin_counts(strategy: BinningStrategy) -> list[Any]:
    """Flatten explicit counts to a list. Items that are not decimal text are returned unchanged."""
    items = strategy.split(",") if isinstance(strategy, str) else np.ravel(strategy).tolist()
    return [int(item) if isinstance(item, str) and item.strip().isdecimal() else item for item in items]


def _is_valid_strategy(strategy: Any) -> bool:
    if isinstance(strategy, str) and strategy in ("auto", "fitted"):
        return True
    return all(
        isinstance(count, Integral) and 1 <= int(count) <= MAX_BIN_COUNT
        for count in _parse_bin_counts(strategy)
    )


BINNING_STRATEGY = Constraint(_is_valid_strategy, f"auto, fitted, or bin counts from 1 to {MAX_BIN_COUNT}")
