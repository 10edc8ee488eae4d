"""Groups of rows, such as patients, which a validation split must not divide.

*Group indices* are integers from 0 without gaps, one per row. None means that every row is its own group.
"""

from typing import Any

import numpy as np

from weka_ca.errors import InputError
from weka_ca.schema import Array


def encode_groups(groups: Any, is_kept: Array) -> Array | None:
    """Return the group indices of the rows where ``is_kept`` is true.

    ``groups`` has one hashable value per row. A row whose value is missing is a group of its own. Groups are
    numbered in order of first appearance, so a model does not depend on their names or their type.
    """
    if groups is None:
        return None
    values = _validate_groups(groups, len(is_kept))[is_kept]
    codes = values if values.dtype.kind in "biu" else _factorize_values(values.tolist())
    return _renumber_groups(codes)


def ungroup_dominant_groups(groups: Array | None, labels: Array) -> Array | None:
    """Return group indices in which each row of a group that has over half of a class is its own group.

    A model fitted without such a group hardly knows that class, so holding it out would measure nothing.
    """
    if groups is None:
        return None
    class_sizes = np.bincount(labels)
    pairs, pair_sizes = np.unique(groups * len(class_sizes) + labels, return_counts=True)
    pair_groups, pair_labels = np.divmod(pairs, len(class_sizes))
    is_dominant = np.isin(groups, pair_groups[2 * pair_sizes > class_sizes[pair_labels]])
    if not is_dominant.any():
        return groups
    return _renumber_groups(np.where(is_dominant, -1 - np.arange(len(groups)), groups))


def encode_keys(keys: Array) -> Array:
    """Number the distinct keys from 0, in order of first appearance."""
    _, first_rows, codes = np.unique(keys, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first_rows))[codes])


def _validate_groups(groups: Any, row_count: int) -> Array:
    # Without dtype=object, NumPy would convert a list of 1, "1" and NaN to text.
    values = np.asarray(groups) if hasattr(groups, "__array__") else np.asarray(groups, dtype=object)
    if values.shape not in ((row_count,), (row_count, 1)):
        raise InputError(
            f"groups has shape {values.shape}, but must have one value for each of {row_count} rows"
        )
    return values.ravel()


def _factorize_values(values: list[Any]) -> Array:
    """Return the index of the first row with an equal value, or for a missing value the row's own index."""
    first_rows: dict[Any, int] = {}
    try:
        codes = np.array([first_rows.setdefault(value, row) for row, value in enumerate(values)], np.int64)
    except TypeError as error:
        raise InputError(f"groups must contain hashable values, such as numbers or text: {error}") from error
    missing_codes = [row for value, row in first_rows.items() if _is_missing(value)]
    return np.where(np.isin(codes, missing_codes), np.arange(len(codes)), codes)


def _is_missing(value: Any) -> bool:
    """NaN and NaT differ from themselves, and comparing pandas's NA returns NA."""
    is_equal = value == value
    return value is None or not (isinstance(is_equal, bool | np.bool_) and is_equal)


def _renumber_groups(codes: Array) -> Array | None:
    indices = encode_keys(codes)
    return None if indices.max(initial=-1) + 1 == len(codes) else indices
