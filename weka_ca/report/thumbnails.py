"""Encoding image files as small pictures that the report embeds."""

import io
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from weka_ca.deepca.image_io import read_image
from weka_ca.errors import InputError
from weka_ca.report.sections import encode_data_uri

MAX_SIDE = 192
"""In pixels. report.css has the same value."""
MAX_LOSSLESS_PIXELS = (MAX_SIDE // 2) ** 2
"""An image that is displayed enlarged would show JPEG's artefacts."""
JPEG_QUALITY = 85


class Thumbnail(NamedTuple):
    data_uri: str
    width: int
    height: int
    """The displayed size: a whole multiple of the encoded size, so that all pixels are equally large."""
    is_enlarged: bool


def create_thumbnail(path: Path) -> Thumbnail | None:
    """Return None if the file can no longer be read, which must not prevent the report."""
    try:
        image = read_image(path)
    except InputError:
        return None
    if (scale := MAX_SIDE / max(image.size)) < 1:  # Image.thumbnail can round a thin image's side to 0.
        width, height = (max(1, round(scale * side)) for side in image.size)
        image = image.resize((width, height), Image.Resampling.LANCZOS)
    image.info.clear()  # Pillow would copy a comment, which may name the patient, and a large ICC profile.
    stream = io.BytesIO()
    if image.width * image.height <= MAX_LOSSLESS_PIXELS:
        image.save(stream, "PNG")
    else:
        image.save(stream, "JPEG", quality=JPEG_QUALITY)
    zoom = MAX_SIDE // max(image.size)
    return Thumbnail(encode_data_uri(stream.getvalue()), zoom * image.width, zoom * image.height, zoom > 1)
