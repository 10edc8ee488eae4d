"""The rule by which a classifier of the default set is too expensive for a data set."""

from statistics import median

from weka_ca.formatting import format_count
from weka_ca.learners.cost import DataShape, estimate_fold_cost
from weka_ca.learners.learner import Learner
from weka_ca.learners.spec import SHORT_NAMES

MAX_MEMORY_BYTES = 2e9
MAX_RATIO_TO_MEDIAN = 10
"""A classifier within this multiple of the default set's median time runs, however large the data is."""

_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_MAX_SECONDS, _WIDE_TABLE_MAX_SECONDS = 20 * _MINUTE, 5 * _MINUTE
_WIDE_TABLE_MIN_WIDTH = 1000
_DURATION_UNITS = (("year", 365 * _DAY), ("day", _DAY), ("hour", _HOUR), ("minute", _MINUTE), ("second", 1))


def describe_excessive_cost(spec: str, shape: DataShape, fold_count: int) -> str | None:
    """Return why ``fold_count`` folds of ``spec`` are too expensive, or None if they are not."""
    if not Learner(spec).uses_preprocessing:
        return None  # An image classifier costs no more than the features that the others need.
    seconds, memory_bytes = estimate_fold_cost(spec, shape)
    median_seconds = median(
        estimate_fold_cost(name, shape).seconds for name in SHORT_NAMES if Learner(name).uses_preprocessing
    )
    max_seconds = _WIDE_TABLE_MAX_SECONDS if shape.one_hot_width > _WIDE_TABLE_MIN_WIDTH else _MAX_SECONDS
    costs = []
    if fold_count * seconds > max_seconds and seconds > MAX_RATIO_TO_MEDIAN * median_seconds:
        costs.append(f"{format_duration(fold_count * seconds)} of CPU time")
    if memory_bytes > MAX_MEMORY_BYTES:
        costs.append(f"{memory_bytes / 1e9:,.0f} GB of memory")
    if not costs:
        return None
    folds = f"{format_count(fold_count, 'fold')} of {_describe_shape(shape)}"
    return f"it would take an estimated {' and '.join(costs)} for {folds}"


def format_duration(seconds: float) -> str:
    """Round a duration to the largest unit of which it has at least two.

    >>> format_duration(5400), format_duration(3e5)
    ('90 minutes', '3 days')
    """
    unit, length = next((item for item in _DURATION_UNITS if seconds >= 2 * item[1]), _DURATION_UNITS[-1])
    return format_count(round(seconds / length), unit)


def _describe_shape(shape: DataShape) -> str:
    parts = [format_count(shape.n_train, "training row"), format_count(shape.attribute_count, "attribute")]
    if shape.one_hot_width > shape.attribute_count:
        parts[-1] += f" ({shape.one_hot_width:,} when one-hot encoded)"
    return f"{', '.join(parts)} and {format_count(shape.class_count, 'class', 'classes')}"
