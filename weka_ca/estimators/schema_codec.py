"""Attributes, column formats and class labels as JSON data. The decoders raise ValueError if invalid."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from weka_ca.errors import InputError
from weka_ca.estimators.encoding.formats import UNKNOWN_FORMAT, ColumnFormat, ColumnKind
from weka_ca.schema import Array, Attribute

# Boolean, signed, unsigned, float, fixed-width string, variable-width string, object.
_LABEL_DTYPE_KINDS = "biufUTO"


def encode_classes(classes: Array) -> dict[str, Any]:
    labels = [label.item() if isinstance(label, np.generic) else label for label in classes]
    if not _are_labels_storable(labels, classes.dtype):
        raise InputError(f"class labels like {classes[0]!r} cannot be saved: use strings or numbers")
    return {"dtype": "T" if classes.dtype.kind == "T" else classes.dtype.str, "labels": labels}


def decode_classes(encoded: Mapping[str, Any]) -> Array:
    labels, dtype = encoded["labels"], np.dtype(encoded["dtype"])
    if not _are_labels_storable(labels, dtype):
        raise ValueError("classes must be strings or numbers")
    classes = np.array(labels, dtype=dtype)
    if classes.tolist() != labels or not 0 < len(labels) == len(set(labels)):
        raise ValueError(f"classes must be distinct values of dtype {dtype}")
    return classes


def decode_attributes(encoded: Any) -> tuple[Attribute, ...]:
    """Invert ``json.dumps`` of a sequence of attributes."""
    names = decode_strings([name for name, _ in encoded], "attribute names")
    return tuple(
        Attribute(name, None if values is None else decode_strings(values, "nominal values"))
        for name, (_, values) in zip(names, encoded, strict=True)
    )


def encode_formats(formats: Sequence[ColumnFormat]) -> list[dict[str, Any]]:
    """Omit the fields that have their default."""
    defaults = ColumnFormat._field_defaults
    return [
        {key: value for key, value in column._asdict().items() if value != defaults[key]}
        for column in formats
    ]


def decode_formats(
    description: Mapping[str, Any], attributes: Sequence[Attribute]
) -> tuple[ColumnFormat, ...]:
    """Return one format per attribute. Without the key ``formats``, all are unknown."""
    if "formats" not in description:
        return (UNKNOWN_FORMAT,) * len(attributes)
    if len(encoded := description["formats"]) != len(attributes):
        raise ValueError(f"formats has length {len(encoded)}, not {len(attributes)}")
    return tuple(map(_decode_format, encoded, attributes, strict=True))


def _decode_format(encoded: Mapping[str, Any], attribute: Attribute) -> ColumnFormat:
    if unknown_fields := encoded.keys() - set(ColumnFormat._fields):
        raise ValueError(f"a column format has no field {min(unknown_fields)!r}")
    column = ColumnFormat(**encoded)
    texts = column.unit, column.date_format, column.time_zone
    if (
        column.decimal not in (None, ".", ",")
        or column.null_category not in (None, *(attribute.values or ()))
        or not all(isinstance(text, str | None) for text in texts)
    ):
        raise ValueError(f"the format of column {attribute.name!r} is invalid")
    kind = None if column.kind is None else ColumnKind(column.kind)
    return column._replace(kind=kind, missing=decode_strings(encoded.get("missing", []), "missing"))


def decode_strings(encoded: Any, field_name: str) -> tuple[str, ...]:
    if not isinstance(encoded, list) or not all(isinstance(item, str) for item in encoded):
        raise ValueError(f"{field_name} must be a list of strings")
    return tuple(encoded)


def _are_labels_storable(labels: list[Any], dtype: np.dtype[Any]) -> bool:
    return dtype.kind in _LABEL_DTYPE_KINDS and all(isinstance(label, int | float | str) for label in labels)
