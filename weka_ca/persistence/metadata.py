"""The ``extra`` entry of a model's description, and the metadata that ``weka-ca train`` stores in it."""

from typing import Any, NamedTuple

from weka_ca.persistence.container import Container, pack_container, unpack_container
from weka_ca.persistence.errors import report_corruption


class TrainingMetadata(NamedTuple):
    """How a model was trained. The field names are the stored keys, so they must not change."""

    dataset: str
    classifier: str
    """The SPEC."""
    select: str
    """The value of ``--select``."""
    data_sha256: str
    target: str
    """The name of the class column."""
    offered: list[str]
    """The attribute names before feature selection."""
    reading: dict[str, Any]
    """The fields of ``ReadOptions``, with those of its ``TrainingFormat`` under ``training``."""
    class_weight: str | None = None
    """The value of ``--class-weight``."""


def decode_extra(container: Container) -> dict[str, Any]:
    """Return the JSON object that the writer stored with the model."""
    with report_corruption():
        return dict(container.description["extra"])


def decode_training_metadata(container: Container) -> TrainingMetadata | None:
    """Return the metadata from ``train``, or None for a model from ``save_model``."""
    extra = decode_extra(container)
    if not all(key in extra for key in TrainingMetadata._fields):
        return None
    return TrainingMetadata._make(extra[key] for key in TrainingMetadata._fields)


def add_training_metadata(content: bytes, metadata: TrainingMetadata) -> bytes:
    """Return the model file ``content``, of any kind, with ``metadata`` as its ``extra``."""
    description, arrays = unpack_container(content)
    return pack_container(description | {"extra": metadata._asdict()}, arrays)
