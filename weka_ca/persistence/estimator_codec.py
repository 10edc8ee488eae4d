"""The codec for weka-ca's estimators.

It validates the description: kind, parameters, attributes and classes. The estimator's ``restore_state`` then
validates the arrays against them. Both are plain data, so decoding executes no stored code.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from weka_ca import __version__
from weka_ca.errors import InputError
from weka_ca.estimators.schema_codec import (
    decode_attributes,
    decode_classes,
    decode_formats,
    decode_strings,
    encode_classes,
    encode_formats,
)
from weka_ca.persistence.container import Container
from weka_ca.persistence.errors import report_corruption
from weka_ca.persistence.metadata import decode_training_metadata
from weka_ca.persistence.registry import MODEL_KINDS, find_estimator_kind
from weka_ca.schema import Attribute, InputKind

if TYPE_CHECKING:
    from weka_ca.estimators.base import Estimator


class _UnsupportedModelError(Exception):
    """The description names a kind or a parameter that only a later version has."""


def encode_estimator(estimator: Estimator, extra: Mapping[str, Any]) -> Container:
    """Encode a fitted estimator of a registered kind, with the JSON data ``extra``."""
    from sklearn.utils.validation import check_is_fitted  # Deferred, because the import takes a second.

    kind = find_estimator_kind(estimator)
    if kind is None:
        supported = ", ".join(entry.python_class for entry in MODEL_KINDS.values())
        raise InputError(f"a {type(estimator).__name__} cannot be saved: the format supports {supported}")
    estimator.check_parameters()  # set_params may have run since the fit, and decoding checks them too.
    check_is_fitted(estimator)
    description = {
        "kind": kind.name,
        "parameters": {name: _encode_parameter(value) for name, value in estimator.get_params().items()},
        "written_by": __version__,
        "extra": {**estimator._training_metadata, **extra},
    }
    if estimator.capabilities.input_kind is InputKind.TABLE:
        description["attributes"] = estimator.attributes_
        description["formats"] = encode_formats(estimator.encoder_.formats)
        if estimator.class_names_ is not None:
            description["class_names"] = estimator.class_names_
    description["classes"] = encode_classes(np.asarray(estimator.classes_))
    if (feature_names := getattr(estimator, "feature_names_in_", None)) is not None:
        description["feature_names"] = list(feature_names)
    return Container(description, estimator.export_state())


def decode_estimator(container: Container) -> Estimator:
    """Invert ``encode_estimator``, or raise InputError."""
    description, arrays = container
    try:
        with report_corruption():
            estimator = _create_estimator(description["kind"], description["parameters"])
            has_attributes = estimator.capabilities.input_kind is InputKind.TABLE
            attributes = decode_attributes(description["attributes"]) if has_attributes else ()
            estimator.restore_fitted(attributes, decode_classes(description["classes"]), arrays)
            if has_attributes:
                _restore_formats(estimator, description, attributes)
            if isinstance(description.get("extra"), dict) and (
                metadata := decode_training_metadata(container)
            ):
                estimator._training_metadata = metadata._asdict()
            if "feature_names" in description:
                feature_names = decode_strings(description["feature_names"], "feature_names")
                if len(feature_names) != len(attributes):
                    raise ValueError(f"feature_names has length {len(feature_names)}, not {len(attributes)}")
                estimator.feature_names_in_ = np.array(feature_names, dtype=object)
            return estimator
    except _UnsupportedModelError as error:
        raise InputError(
            f"weka-ca {description.get('written_by')} wrote the model with {error}, which {__version__} "
            "does not support: upgrade weka-ca"
        ) from error


def _restore_formats(
    estimator: Estimator, description: Mapping[str, Any], attributes: Sequence[Attribute]
) -> None:
    class_names = None
    if "class_names" in description:
        class_names = decode_strings(description["class_names"], "class_names")
        if not len(set(class_names)) == len(class_names) == len(estimator.classes_):
            raise ValueError("class_names must have one distinct name for each class")
    estimator.set_formats(decode_formats(description, attributes), class_names)


def _create_estimator(kind_name: str, parameters: Mapping[str, Any]) -> Estimator:
    if kind_name not in MODEL_KINDS:
        raise _UnsupportedModelError(f"kind {kind_name!r}")
    estimator: Estimator = MODEL_KINDS[kind_name].import_estimator_class()()
    for name, value in parameters.items():
        if name not in vars(estimator):
            raise _UnsupportedModelError(f"parameter {name!r}")
        setattr(estimator, name, _decode_parameter(value))
    estimator.check_parameters()
    return estimator


def _encode_parameter(value: Any) -> Any:
    """Convert a parameter value to JSON data. Any sequence is decoded as a tuple."""
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if isinstance(value, Mapping):  # A JSON object would convert the keys to strings.
        return {"items": _encode_parameter(list(value.items()))}
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # The fit advanced its state, so storing it would not make the fit reproducible.
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [_encode_parameter(item) for item in value]
    return value


def _decode_parameter(value: Any) -> Any:
    if isinstance(value, dict):
        return dict(_decode_parameter(value["items"]))
    return tuple(map(_decode_parameter, value)) if isinstance(value, list) else value
