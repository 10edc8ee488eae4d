"""A shortcut for the usual types of ``y``, because scikit-learn's validation is slow beside a small fit."""

from typing import Any

import numpy as np

from weka_ca.estimators.encoding.frames import is_pandas
from weka_ca.schema import Array


def factorize_targets(y: Any, row_count: int) -> tuple[Array, Array] | None:
    """Return the sorted classes and each row's class index, or None if scikit-learn must validate ``y``."""
    if not (type(y) is np.ndarray or is_pandas(y)) or y.shape != (row_count,):
        return None
    if isinstance(y.dtype, np.dtype) and y.dtype.kind in "biuU":
        classes, labels = np.unique(np.asarray(y), return_inverse=True)
    elif is_pandas(y) and y.dtype.name in ("category", "str", "object"):
        try:
            codes, values = y.array.factorize()
        except TypeError:  # A value is not hashable.
            return None
        values = np.asarray(values)
        if codes.min() < 0 or not (values.dtype.kind in "biu" or set(map(type, values.tolist())) == {str}):
            return None
        classes, ranks = np.unique(values, return_inverse=True)
        labels = ranks[codes]
    else:
        return None
    # With more classes, scikit-learn warns that y may be a regression target.
    return (classes, labels) if 2 * len(classes) <= row_count else None
