"""Class labels that training read as text, and that pandas reads as numbers or booleans."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from weka_ca.estimators.encoding.categories import match_categories, select_null_category
from weka_ca.estimators.encoding.markers import MISSING_MARKERS
from weka_ca.schema import Array, Attribute

_BOOLEANS = {"True": True, "TRUE": True, "true": True, "False": False, "FALSE": False, "false": False}
_INTEGER = re.compile(r"[+-]?\d{1,18}", re.ASCII)
_FLOAT = re.compile(r"[+-]?(?:\d{1,15}(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d\d?)?", re.ASCII)


def parse_labels(names: Sequence[str]) -> Array:
    """Return the labels as ``pandas.read_csv`` reads them, unless that would merge two classes.

    >>> [parse_labels(names).tolist() for names in (["0", "1"], ["TRUE", "FALSE"], ["1", "01"])]
    [[0, 1], [True, False], ['1', '01']]
    """
    labels: Sequence[Any] = names
    if all(name in _BOOLEANS for name in names):
        labels = [_BOOLEANS[name] for name in names]
    elif all(map(_INTEGER.fullmatch, names)):
        labels = list(map(int, names))
    elif all(map(_FLOAT.fullmatch, names)):
        labels = list(map(float, names))
    return np.array(labels if len(set(labels)) == len(names) else names)


def encode_labels(labels: Any, names: tuple[str, ...]) -> Array:
    """Return each label's index in ``names``, a higher one for an unseen label, and NaN for a missing one."""
    import pandas as pd

    from weka_ca.estimators.encoding.cells import convert_series, factorize_cells, normalize_type

    series = labels if isinstance(labels, pd.Series) else pd.Series(np.asarray(labels).ravel())
    column, markers = factorize_cells(normalize_type(convert_series(series))), MISSING_MARKERS - set(names)
    column = column.mask_markers(markers)
    codes, _ = match_categories(column, Attribute("", names))
    if (null_class := select_null_category(names, has_missing_values=False)) not in (
        None,
        *column.categories,
    ):
        codes[column.indices < 0] = names.index(null_class)
    return codes
