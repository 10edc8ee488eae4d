"""Extra report sections, supplied by a caller such as a study. All their text is escaped."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

from weka_ca.report.table import Table

_MEDIA_SUBTYPES = {b"\x89P": "png", b"\xff\xd8": "jpeg"}


def encode_data_uri(content: bytes) -> str:
    """``content`` is a PNG, JPEG or SVG file."""
    media_subtype = _MEDIA_SUBTYPES.get(content[:2], "svg+xml")
    return f"data:image/{media_subtype};base64,{base64.b64encode(content).decode()}"


@dataclass(frozen=True)
class Figure:
    caption: str
    content: bytes
    """The bytes of a PNG or SVG file."""

    @property
    def data_uri(self) -> str:
        return encode_data_uri(self.content)


@dataclass(frozen=True)
class Section:
    title: str
    text: Sequence[str] = ()
    """One string per paragraph."""
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()
