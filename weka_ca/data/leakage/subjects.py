"""Deciding whether a repeating column identifies subjects, such as patients, or is a real attribute."""

import math
from enum import Enum, auto

import numpy as np

from weka_ca.data.leakage.chance import is_deficit
from weka_ca.data.leakage.column_names import (
    COUNTABLE_QUANTITY_NAME,
    is_feature_name,
    is_identifier_name,
    is_subject_name,
)
from weka_ca.data.leakage.row_index import YEARS
from weka_ca.data.leakage.subject_evidence import Likeness, RowSample
from weka_ca.data.unit_inference import MAX_CATEGORY_CODES
from weka_ca.estimators.encoding.categories import EncodedColumn
from weka_ca.schema import Array

MIN_SUBJECTS = 6
MAX_CODE_CARDINALITY = 60
"""A category code has at most a few dozen values."""
MAX_ROWS_PER_SMALL_SUBJECT, MAX_ROWS_PER_TINY_SUBJECT = 20, 10
CONSTANT_LABEL_RATIO, PREDICTIVE_LABEL_RATIO, WEAK_RATIO = 0.15, 0.5, 0.85
NEAR_COPY_RATIO, MEASUREMENT_RATIO = 0.4, 0.75
"""Upper limits of the ratios in ``Likeness``."""
MIN_SERIAL_OFFSET = 1_000
MAX_FLAT_DEVIATION = 0.12
"""The largest distance of cumulative counts from a straight line. A bell curve has about 0.2."""
MAX_SUBJECT_FRACTION = 0.3
MAX_COUNT_VARIATION = 1.1
"""The coefficient of variation of the rows per subject. It is below 1 for geometric counts, and far above
for the long-tailed frequencies of real categories."""


class ColumnRole(Enum):
    ATTRIBUTE = auto()
    AMBIGUOUS = auto()
    """It stays an attribute, with a note."""
    SUBJECT = auto()


def has_subject_name(column: EncodedColumn, labels: Array, is_declared: bool) -> bool:
    """Whether the name marks ``column`` as a subject identifier, and its counts do not contradict that."""
    name = column.attribute.name
    if not is_identifier_name(name) or is_feature_name(name):
        return False
    counts = _count_values(column.values)
    if is_subject_name(name):
        return len(counts) > MAX_CATEGORY_CODES or is_label_proxy(column.values, labels)
    if len(counts) <= MAX_CODE_CARDINALITY or is_declared or _is_long_tailed(counts):
        return False
    return bool(counts.mean() <= MAX_ROWS_PER_SMALL_SUBJECT) or _is_contiguous(column.values, counts)


def infer_column_role(column: EncodedColumn, sample: RowSample, is_leading: bool) -> ColumnRole:
    """Decide whether the rows that share a value are as alike as repeated observations of one subject."""
    name, is_nominal = column.attribute.name, column.attribute.is_nominal
    distinct, counts = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
    if is_feature_name(name) or not MIN_SUBJECTS <= len(counts) < counts.sum():
        return ColumnRole.ATTRIBUTE
    is_dominated = counts.max() > max(MAX_SUBJECT_FRACTION * counts.sum(), 3 * counts.mean())
    if is_dominated or counts.sum() < len(column.values) / 2:
        return ColumnRole.ATTRIBUTE
    # A table can have hundreds of integer columns, so one of them needs stronger evidence.
    likeness = sample.measure_likeness(column, 1e-3 if is_nominal or is_leading else 1e-5)
    if _has_subject_likeness(column, counts, likeness, is_leading):
        return ColumnRole.SUBJECT
    if len(counts) <= MAX_CATEGORY_CODES or COUNTABLE_QUANTITY_NAME.search(name):
        return ColumnRole.ATTRIBUTE
    if likeness.has_constant_labels:
        if (
            not likeness.has_class_blocks
            or likeness.measurement_ratio <= WEAK_RATIO
            or _has_assigned_values(distinct, counts)
            or _is_numbered_in_file_order(column.values, distinct, counts)
        ):
            return ColumnRole.SUBJECT
        is_ambiguous = counts.mean() >= 2 and _is_flat(counts)
    else:
        is_ambiguous = (
            likeness.label_ratio <= PREDICTIVE_LABEL_RATIO or likeness.measurement_ratio <= MEASUREMENT_RATIO
        )
    return ColumnRole.AMBIGUOUS if is_ambiguous else ColumnRole.ATTRIBUTE


def _has_subject_likeness(column: EncodedColumn, counts: Array, likeness: Likeness, is_leading: bool) -> bool:
    """The fewer rows a value has, the less it can be a category, and the less likeness is required."""
    name, is_nominal = column.attribute.name, column.attribute.is_nominal
    is_small, is_tiny = (
        bool(counts.mean() <= limit) for limit in (MAX_ROWS_PER_SMALL_SUBJECT, MAX_ROWS_PER_TINY_SUBJECT)
    )
    if likeness.has_equal_rows:
        return is_nominal and is_small and len(counts) > MAX_CATEGORY_CODES
    is_contiguous, has_equal_counts = _is_contiguous(column.values, counts), _has_equal_counts(counts)
    is_regular, has_many_values = is_contiguous or has_equal_counts, len(counts) > MAX_CODE_CARDINALITY
    label_ratio, measurement_ratio = likeness.label_ratio, likeness.measurement_ratio
    has_same_labels = label_ratio <= CONSTANT_LABEL_RATIO or likeness.has_constant_labels
    has_same_measurements = measurement_ratio <= MEASUREMENT_RATIO
    if len(counts) <= MAX_CATEGORY_CODES:
        evidence_count = sum([has_same_labels, has_same_measurements, is_subject_name(name)])
        return evidence_count >= 2 and (is_regular or is_identifier_name(name))
    has_subject_layout = (is_small and (has_many_values or is_regular)) or (has_many_values and is_contiguous)
    is_weakly_alike = min(label_ratio, measurement_ratio) <= WEAK_RATIO and not _is_long_tailed(counts)
    return (
        measurement_ratio <= NEAR_COPY_RATIO
        or (has_same_measurements and (has_same_labels or is_small or has_subject_layout))
        or (label_ratio <= PREDICTIVE_LABEL_RATIO and has_subject_layout)
        or (
            label_ratio <= CONSTANT_LABEL_RATIO
            and (is_tiny or (is_contiguous and not is_identifier_name(name)))
        )
        or (is_tiny and is_weakly_alike and (is_regular or (has_many_values and is_leading)))
        or (is_tiny and is_nominal and has_many_values and has_equal_counts)
    )


def _has_assigned_values(distinct: Array, counts: Array) -> bool:
    """Whether repeating integers were assigned, class by class, and are not a measurement with a threshold.

    A measurement's counts are at best Poisson, so that some values in its range are absent or occur once.
    """
    gaps, mean_count = np.diff(distinct), counts.mean()
    if YEARS[0] <= distinct[0] and distinct[-1] <= YEARS[1]:
        return False
    if np.mean(gaps == 1) < 0.9:
        # Values that tie this often would also be adjacent on their grid.
        return bool(mean_count >= 2 and np.median(gaps) > 2 * math.gcd(*map(int, gaps)) and _is_flat(counts))
    absent_count, expected_absent_count = int((gaps > 1).sum()), len(counts) * math.exp(-mean_count)
    rare_count = absent_count + int((counts == 1).sum())
    return (
        is_deficit(absent_count, expected_absent_count)
        or is_deficit(rare_count, expected_absent_count * (1 + mean_count), 0.01)
        or _has_equal_counts(counts)
        or (distinct[0] >= max(MIN_SERIAL_OFFSET, 3 * len(counts)) and _is_flat(counts))
    )


def _is_numbered_in_file_order(values: Array, distinct: Array, counts: Array) -> bool:
    """Whether runs of rows are numbered from 0 or 1 without a gap, as when the cases precede the controls."""
    is_counting = distinct[0] in (0, 1) and distinct[-1] - distinct[0] == len(distinct) - 1
    return is_counting and _is_contiguous(values, counts) and not _is_long_tailed(counts)


def is_label_proxy(values: Array, labels: Array) -> bool:
    """Whether there are more values than classes, and they remove 90% of the majority class's errors."""
    is_present = ~np.isnan(values)
    distinct, codes = np.unique(values[is_present], return_inverse=True)
    contingency = np.zeros((len(distinct), labels.max() + 1))
    np.add.at(contingency, (codes, labels[is_present]), 1)
    class_counts = contingency.sum(axis=0)
    error_count = len(codes) - contingency.max(axis=1).sum()
    baseline_error_count = len(codes) - class_counts.max()
    return bool(
        len(distinct) > np.count_nonzero(class_counts) > 1 and 10 * error_count <= baseline_error_count
    )


def _count_values(values: Array) -> Array:
    return np.unique(values[~np.isnan(values)], return_counts=True)[1]


def _has_equal_counts(counts: Array) -> bool:
    return bool(counts.var() < (counts.mean() - 1) / 4)  # Independent draws have Poisson variance.


def _is_flat(counts: Array) -> bool:
    """Whether the counts have no trend or peak along the sorted values."""
    return bool(np.abs(np.cumsum(counts - counts.mean())).max() <= MAX_FLAT_DEVIATION * counts.sum())


def _is_long_tailed(counts: Array) -> bool:
    return bool(counts.std() > MAX_COUNT_VARIATION * counts.mean())


def _is_contiguous(values: Array, counts: Array) -> bool:
    """Whether nearly all repeats directly follow a row with the same value."""
    values = values[~np.isnan(values)]
    return bool(np.count_nonzero(values[1:] == values[:-1]) >= 0.9 * (counts - 1).sum())
