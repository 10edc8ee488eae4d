"""An estimator's exported state: nesting it under dotted keys, and validating its arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from weka_ca.schema import Array


def nest_state(prefix: str, state: Mapping[str, Array]) -> dict[str, Array]:
    """Return ``state`` with each key renamed to ``PREFIX.KEY``.

    >>> nest_state("head", {"weights": np.zeros(2)})
    {'head.weights': array([0., 0.])}
    """
    return {f"{prefix}.{key}": array for key, array in state.items()}


def extract_state(prefix: str, state: Mapping[str, Array]) -> dict[str, Array]:
    """Invert ``nest_state``, ignoring the keys outside ``prefix``.

    >>> extract_state("head", {"head.weights": np.zeros(2), "headroom": np.ones(1)})
    {'weights': array([0., 0.])}
    """
    key_prefix = f"{prefix}."
    return {key.removeprefix(key_prefix): array for key, array in state.items() if key.startswith(key_prefix)}


def validate_array(
    state: Mapping[str, Array], name: str, dtype: type, shape: tuple[int | None, ...], low: Any, high: Any
) -> Array:
    """Return a C-contiguous copy of ``state[name]`` as ``dtype``, or raise ValueError.

    None in ``shape`` allows any length. Values must be finite and within the inclusive bounds ``low`` and
    ``high``, which broadcast against the array.
    """
    if name not in state:
        raise ValueError(f"array {name} is missing")
    array = np.asarray(state[name])
    if array.dtype.kind not in ("f" if np.dtype(dtype).kind == "f" else "iu"):
        raise ValueError(f"array {name} has dtype {array.dtype}, expected {np.dtype(dtype)}")
    if array.ndim != len(shape) or any(
        expected not in (None, actual) for expected, actual in zip(shape, array.shape, strict=True)
    ):
        raise ValueError(f"array {name} has shape {array.shape}, expected {shape}")
    is_valid = np.isfinite(array) & (array >= low) & (array <= high)
    if not is_valid.all():
        raise ValueError(f"array {name} contains {np.extract(~is_valid, array)[0]}, which is out of range")
    return np.array(array, dtype, order="C")


def validate_indices(state: Mapping[str, Array], name: str, length: int) -> Array:
    """Return ``state[name]`` if it is a non-empty, strictly increasing array of indices below ``length``."""
    indices = validate_array(state, name, np.int64, (None,), 0, length - 1)
    if len(indices) == 0 or (np.diff(indices) <= 0).any():
        raise ValueError(f"{name} must be non-empty and strictly increasing, not {indices[:10].tolist()}")
    return indices
