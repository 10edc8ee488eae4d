"""Reading the arrays behind a DataFrame. On a small table, a Series per column costs as much as a fit."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from weka_ca.estimators.encoding.categories import Categorical

_STRING_TYPES = (pa.large_string(), pa.string())


def list_column_arrays(frame: pd.DataFrame) -> list[Any]:
    """Return each column as a NumPy array or an extension array, which the caller must not modify."""
    # The public interface has no way to a column without a Series.
    if iterate_arrays := getattr(frame, "_iter_column_arrays", None):
        return list(iterate_arrays())
    return [series.array for _, series in frame.items()]


def list_category_names(categories: pd.Index[Any]) -> list[str]:
    """Return the names that pandas prints."""
    if _has_arrow_strings(array := categories.array):  # pandas is slow to iterate over them.
        names: list[str] = _get_arrow_array(array).to_pylist()
        return names
    return list(map(str, categories.tolist()))


def factorize_array(array: Any) -> Categorical | None:
    """Return what ``cells.factorize_cells`` gives for categories or strings, and None for other columns."""
    if isinstance(array, pd.Categorical):
        return Categorical(list_category_names(array.categories), array.codes)
    if _has_arrow_strings(array):
        encoded = _get_arrow_array(array).combine_chunks().dictionary_encode()
        indices = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
        return Categorical(encoded.dictionary.to_pylist(), indices.to_numpy())
    # With nulls, it matters whether they are None or NaN.
    if isinstance(array, np.ndarray) and array.dtype == object and set(map(type, array.tolist())) == {str}:
        codes: dict[str, int] = {}
        indices = np.array([codes.setdefault(text, len(codes)) for text in array.tolist()])
        return Categorical(list(codes), indices)
    return None


def _has_arrow_strings(array: Any) -> bool:
    return isinstance(array, pd.arrays.ArrowExtensionArray) and _get_arrow_array(array).type in _STRING_TYPES


def _get_arrow_array(array: Any) -> Any:
    return array.__arrow_array__()
