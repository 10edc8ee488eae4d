"""Detecting unique identifiers and free text. In a file sorted by class, an identifier leaks the label."""

import numpy as np

from weka_ca.data.leakage.column_names import (
    COUNTABLE_QUANTITY_NAME,
    SERIAL_NUMBER_NAME,
    is_feature_name,
    is_identifier_name,
)
from weka_ca.data.leakage.row_index import MIN_DISTINCT_FRACTION
from weka_ca.data.unit_inference import MAX_CATEGORY_CODES
from weka_ca.estimators.encoding.categories import EncodedColumn
from weka_ca.schema import Array

MIN_ROWS = 8
MAX_CARDINALITY = 1_000


def is_counting_sequence(sorted_integers: Array) -> bool:
    """Whether distinct integers start at 0 or 1 and have few gaps."""
    return bool(sorted_integers[0] in (0, 1) and sorted_integers[-1] <= 1.1 * len(sorted_integers))


def find_exclusion_reason(
    column: EncodedColumn,
    *,
    is_declared: bool = False,
    is_first: bool = False,
    is_saved_index: bool = False,
) -> str | None:
    """Return a clause that states why ``column`` is not a feature, or None if it is one.

    ``is_declared`` means that the format lists its categories, ``is_first`` that it is the table's first
    column, and ``is_saved_index`` that it is also unnamed although the table has a header.
    """
    (name, categories), values = column
    has_identifier_name = is_identifier_name(name) or is_saved_index
    if categories is None and not has_identifier_name:
        return "it is a row number" if _is_row_number(name, values, is_first) else None
    present_values = values[~np.isnan(values)]
    row_count = len(present_values)
    if row_count < MIN_ROWS or (present_values % 1).any():
        return None
    cardinality = len(np.unique(present_values))
    is_unique = cardinality >= MIN_DISTINCT_FRACTION * row_count
    if has_identifier_name and is_unique:
        return "it is an identifier"
    if categories is None:
        return None
    max_cardinality = row_count if is_feature_name(name) else MAX_CARDINALITY
    has_high_cardinality = cardinality > min(max_cardinality, max(2 * MAX_CATEGORY_CODES, row_count // 2))
    if is_unique or (has_high_cardinality and not is_declared):
        is_free_text = np.mean([category.count(" ") for category in categories[:100]]) >= 2
        kind = "free text" if is_free_text else "an identifier"
        return f"it appears to be {kind}, with {cardinality:,} distinct values in {row_count:,} rows"
    return None


def _is_row_number(name: str, values: Array, is_first: bool) -> bool:
    """The values do not distinguish a row number from a year, so ``name`` and ``is_first`` count too."""
    if values[0] % 1 > 0 or COUNTABLE_QUANTITY_NAME.search(name):
        return False
    serial_name, values = SERIAL_NUMBER_NAME.search(name), values[~np.isnan(values)]
    if len(values) < (MIN_ROWS if serial_name else 2 * MAX_CATEGORY_CODES):
        return False
    is_increasing = bool((values[1:] > values[:-1]).all())
    if not (serial_name or is_first or is_increasing) or (values % 1).any():
        return False
    distinct = np.unique(values)
    if len(distinct) < MIN_DISTINCT_FRACTION * len(values):
        return False
    if serial_name:
        return bool(np.median(np.diff(distinct)) == 1) or (is_increasing and serial_name.start() == 0)
    return is_counting_sequence(distinct)
