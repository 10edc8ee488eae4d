"""Validation of the weights, seeds and thread counts that an estimator receives."""

from numbers import Integral
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils import check_random_state

from weka_ca.errors import InputError
from weka_ca.estimators.parameters import THREAD_COUNT, validate_parameters
from weka_ca.schema import Array


def validate_weights(weights: Any, row_count: int, name: str = "sample_weight") -> Array:
    """Return the row weights as float64, or ones if ``weights`` is None. Errors call them ``name``."""
    if weights is None:
        return np.ones(row_count)
    array = np.asarray(weights, dtype=np.float64)
    if array.shape != (row_count,):
        raise InputError(f"{name} has shape {array.shape}, but there are {row_count} rows")
    is_valid = np.isfinite(array) & (array >= 0)
    if not is_valid.all():
        raise InputError(f"{name} must be finite and non-negative, not {array[~is_valid][0]}")
    if not array.any():
        raise InputError(f"{name} must not be zero for all rows")
    return array


def normalize_weights(weights: Array) -> Array:
    """Scale ``weights`` to a mean of 1."""
    scaled: Array = weights / weights.max()  # Otherwise the sum may overflow.
    scaled /= scaled.mean()
    return scaled


def make_rng(random_state: Any) -> np.random.Generator:
    """Create the generator for one fit from a scikit-learn ``random_state``."""
    if isinstance(random_state, Integral):
        return np.random.default_rng(int(random_state) % 2**64)  # WEKA's seeds may be negative.
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def get_thread_count(n_jobs: Any) -> int:
    """Resolve ``n_jobs`` by scikit-learn's convention: None is one thread, and -1 all cores."""
    validate_parameters({"n_jobs": n_jobs}, {"n_jobs": THREAD_COUNT})
    return int(effective_n_jobs(n_jobs))
