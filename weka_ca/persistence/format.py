"""Saving and loading estimators, as files or as bytes."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weka_ca.errors import InputError
from weka_ca.files import write_atomically
from weka_ca.persistence.container import Container, pack_container, read_container, unpack_container
from weka_ca.persistence.errors import prefix_errors
from weka_ca.persistence.estimator_codec import decode_estimator, encode_estimator
from weka_ca.persistence.weka_codec import is_weka_model

if TYPE_CHECKING:
    from weka_ca.estimators.base import Estimator


def save_model(model: Any, path: str | os.PathLike[str], extra: Mapping[str, Any] | None = None) -> None:
    """Write a fitted weka-ca estimator to ``path`` atomically, with the JSON data ``extra``."""
    write_atomically(Path(path), serialize_model(model, extra))


def load_model(path: str | os.PathLike[str]) -> Any:
    """Read the estimator that ``save_model`` or ``weka-ca train`` wrote.

    Raises InputError, a ValueError, if the file is truncated, corrupt or of a newer format.
    """
    with prefix_errors(path):
        return _decode_without_java(read_container(Path(path)))


def serialize_model(model: Any, extra: Mapping[str, Any] | None = None) -> bytes:
    """Return the bytes that ``save_model`` writes."""
    return pack_container(*encode_estimator(model, extra or {}))


def deserialize_model(content: bytes) -> Any:
    """Invert ``serialize_model``."""
    return _decode_without_java(unpack_container(content))


def _decode_without_java(container: Container) -> Estimator:
    if is_weka_model(container):
        raise InputError(
            "the model is a WEKA classifier, which needs Java: use weka-ca predict or its MLflow model"
        )
    return decode_estimator(container)
