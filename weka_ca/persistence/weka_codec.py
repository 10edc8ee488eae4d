"""The codec for classifiers that exist only as Java objects. The bridge serialises and deserialises them."""

from typing import NamedTuple

import numpy as np

from weka_ca import __version__
from weka_ca.estimators.encoding.formats import ColumnFormat
from weka_ca.estimators.schema_codec import decode_attributes, decode_formats, encode_formats
from weka_ca.persistence.container import Container
from weka_ca.persistence.errors import report_corruption
from weka_ca.schema import Attribute

WEKA_KIND = "WEKA"


class WekaModel(NamedTuple):
    """A fitted WEKA classifier, and the header of its training data."""

    serialized_classifier: bytes
    attributes: tuple[Attribute, ...]
    target: Attribute
    formats: tuple[ColumnFormat, ...]
    """One for each of ``attributes``."""


def is_weka_model(container: Container) -> bool:
    return container.description.get("kind") == WEKA_KIND


def encode_weka_model(model: WekaModel) -> Container:
    description = {
        "kind": WEKA_KIND,
        "written_by": __version__,
        "columns": [*model.attributes, model.target],
        "formats": encode_formats(model.formats),
        "extra": {},
    }
    return Container(description, {"classifier": np.frombuffer(model.serialized_classifier, np.uint8)})


def decode_weka_model(container: Container) -> WekaModel:
    """Invert ``encode_weka_model``, or raise InputError."""
    with report_corruption():
        *attributes, target = decode_attributes(container.description["columns"])
        formats = decode_formats(container.description, attributes)
        return WekaModel(container.arrays["classifier"].tobytes(), tuple(attributes), target, formats)
