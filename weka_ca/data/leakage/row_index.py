"""Recognising a saved row index or a serial number from its values."""

import math

import numpy as np

from weka_ca.data.leakage.column_names import COUNTABLE_QUANTITY_NAME, is_feature_name
from weka_ca.schema import Array

MIN_ROWS = 20
MIN_DISTINCT_FRACTION = 0.9
"""From this fraction of distinct values, a column counts as unique per row."""
CONCLUSIVE_ADJACENT_COUNT, SUGGESTIVE_ADJACENT_COUNT = 30, 8
"""Independent integers tie half as often as they are adjacent, so n pairs without a tie have p = (2/3)^n."""
MAX_CLASS_CHANGE_RATIO = 0.2
MIN_BLOCK_ROWS = 3
"""A noisy threshold on a measurement leaves shorter runs of a class near the boundary."""
MAX_FIRST_GAP_RATIO = 7
"""The smallest sampled index exceeds this many mean gaps with probability 0.001."""
YEARS = (1700, 2100)


def is_row_index(name: str, values: Array, labels: Array, is_leading: bool) -> bool:
    """Whether integers, with NaN where missing, were assigned to the rows and not measured.

    Values that are dense but never tie are conclusive. Weaker evidence counts only if sorting by the column
    sorts the classes, which is when it would leak. ``is_leading`` means that no feature precedes the column.
    """
    is_present = ~np.isnan(values)
    values, labels = values[is_present], labels[is_present]
    if len(values) < MIN_ROWS or COUNTABLE_QUANTITY_NAME.search(name) or is_feature_name(name):
        return False
    sorted_values = np.sort(values)
    gaps = np.diff(sorted_values)
    tie_count = np.count_nonzero(gaps == 0)
    if tie_count > (1 - MIN_DISTINCT_FRACTION) * len(values):
        return False
    adjacent_count = np.count_nonzero(gaps == 1) - 10 * tie_count
    could_be_years = YEARS[0] <= sorted_values[0] and sorted_values[-1] <= YEARS[1]
    if adjacent_count >= CONCLUSIVE_ADJACENT_COUNT and not could_be_years:
        return True
    sorted_labels = labels[np.argsort(values, kind="stable")]
    if adjacent_count >= SUGGESTIVE_ADJACENT_COUNT or gaps.min() == gaps.max():
        return has_class_blocks(sorted_labels)
    if tie_count or not _has_sharp_class_blocks(sorted_labels):
        return False
    blocks, steps = np.split(sorted_values, np.flatnonzero(np.diff(sorted_labels)) + 1), np.diff(values)
    is_saved_index = (
        is_leading and 0 <= sorted_values[0] <= MAX_FIRST_GAP_RATIO * gaps[: len(blocks[0])].mean()
    )
    return bool(is_saved_index or (steps > 0).all() or (steps < 0).all()) and all(map(_is_uniform, blocks))


def separates_classes(values: Array, labels: Array) -> bool:
    """Whether almost unique ``values`` sort the classes perfectly, as an index or a threshold rule does."""
    is_present = ~np.isnan(values)
    values, labels = values[is_present], labels[is_present]
    distinct_count = np.count_nonzero(np.diff(np.sort(values))) + 1
    if distinct_count < max(MIN_ROWS, MIN_DISTINCT_FRACTION * len(values)):
        return False
    return _has_sharp_class_blocks(labels[np.argsort(values, kind="stable")])


def has_class_blocks(labels: Array) -> bool:
    """Whether the class changes far less often than in a random order, or at most twice for each class."""
    counts = np.bincount(labels)
    expected_change_count = len(labels) - (counts**2.0).sum() / len(labels)
    # A band, such as a normal range, has two boundaries.
    boundary_count = min(2 * (np.count_nonzero(counts) - 1), expected_change_count / 2)
    max_change_count = max(MAX_CLASS_CHANGE_RATIO * expected_change_count, boundary_count)
    return bool(0 < np.count_nonzero(np.diff(labels)) <= max_change_count)


def _has_sharp_class_blocks(labels: Array) -> bool:
    bounds = np.flatnonzero(np.diff(labels, prepend=-1, append=-1))
    min_sizes = np.minimum(MIN_BLOCK_ROWS, np.bincount(labels)[labels[bounds[:-1]]])
    return bool((np.diff(bounds) >= min_sizes).all()) and has_class_blocks(labels)


def _is_uniform(sorted_values: Array) -> bool:
    """The Kolmogorov-Smirnov test at the 0.1% level. Measurements are rarely uniform."""
    if len(sorted_values) < MIN_BLOCK_ROWS:
        return True
    quantiles = (sorted_values - sorted_values[0]) / (sorted_values[-1] - sorted_values[0])
    distance = np.abs(quantiles - np.linspace(0, 1, len(quantiles))).max()
    return bool(distance * math.sqrt(len(quantiles)) < 1.95)
