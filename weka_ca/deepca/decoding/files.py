"""Decoding one image file. Its content selects the decoder, because a served image has no file name."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from weka_ca.deepca.decoding.raw_image import (
    MAX_PIXELS,
    RawImage,
    check_channel_count,
    check_pixel_count,
    composite_over_white,
)
from weka_ca.errors import InputError

IMAGE_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP")

_TIFF_BYTE_ORDER_MARKS = (b"II", b"MM")
# Pillow's conversion clips these high-depth greyscale modes at 255 instead of scaling them.
_WHITE_LEVEL_BY_MODE = {"I;16": 65535, "I;16L": 65535, "I;16B": 65535, "I;16N": 65535, "I": 65535, "F": 1}


def decode_file(path: str | os.PathLike[str]) -> Image.Image | RawImage:
    """Return an upright 8-bit RGB image, or the samples of a file that Pillow would not read completely."""
    with _open_file(path) as stream:
        if stream.read(2) in _TIFF_BYTE_ORDER_MARKS:
            from weka_ca.deepca.decoding.tiff import decode_tiff  # Only TIFF files pay for the import.

            stream.seek(0)
            if (raw_image := decode_tiff(stream)) is not None:
                return raw_image
        with _open_image(stream) as image:
            if _is_animation(image):
                raise ValueError("it is an animation, but DeepCA reads still images; save one frame")
            if _is_16_bit_png(image):
                return _decode_16_bit_png(image, stream)
            ImageOps.exif_transpose(image, in_place=True)
            return composite_over_white(image)


def decode_first_frame(path: str | os.PathLike[str]) -> Image.Image:
    """Decode as the models of version 0.1.0 require: the first frame, scaled over the range of its type."""
    with _open_file(path) as stream, _open_image(stream) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode not in _WHITE_LEVEL_BY_MODE:
            return composite_over_white(image)
        white_level, pixels = _WHITE_LEVEL_BY_MODE[image.mode], np.asarray(image)
        if not 0 <= pixels.min() <= pixels.max() <= white_level:
            raise ValueError(
                f"this model requires pixel values between 0 and {white_level}, "
                f"not {pixels.min():g} to {pixels.max():g}; train it again"
            )
        pixels = np.rint(pixels * np.float32(255 / white_level))
        return Image.fromarray(pixels.astype(np.uint8)).convert("RGB")


def verify_8_bit_png(path: str | os.PathLike[str]) -> bool:
    """Return False for any other file. Checksums detect corruption at a fraction of the cost of decoding."""
    with _open_file(path) as stream:
        if stream.read(4) != b"\x89PNG":
            return False
        with _open_image(stream) as image:
            if _is_animation(image) or _is_16_bit_png(image):
                return False
            image.verify()
            return True


@contextmanager
def _open_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file, and convert any exception in the block to an InputError that names ``path``."""
    try:
        with Path(path).open("rb") as stream:
            yield stream
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} has more than {MAX_PIXELS:,} pixels; downscale or tile it") from error
    except FileNotFoundError as error:
        raise InputError(f"the image {path} does not exist") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path} is damaged, or is not an image ({', '.join(IMAGE_FORMATS)})") from error
    except Exception as error:  # The decoders raise many exception types, including SyntaxError.
        raise InputError(f"cannot read the image {path}: {error}") from error


def _open_image(stream: BinaryIO) -> Image.Image:
    image = Image.open(stream, formats=IMAGE_FORMATS)
    check_pixel_count(*image.size)
    return image


def _is_animation(image: Image.Image) -> bool:
    # The further frames of a camera's JPEG, and those of a TIFF that reaches Pillow, are previews.
    return image.format in ("PNG", "GIF", "WEBP") and getattr(image, "is_animated", False)


def _is_16_bit_png(image: Image.Image) -> bool:
    return image.format == "PNG" and any(";16" in tile.args for tile in getattr(image, "tile", ()))


def _decode_16_bit_png(image: Image.Image, stream: BinaryIO) -> RawImage:
    from imagecodecs import png_decode  # Pillow discards the low byte of colour samples.

    orientation = image.getexif().get(ExifTags.Base.Orientation, 1) if "exif" in image.info else 1
    stream.seek(0)
    raw_image = RawImage.from_pixels(png_decode(stream.read()))._replace(orientation=orientation)
    if len(raw_image.samples) in (2, 4):
        raw_image = raw_image.split_alpha()
    check_channel_count(len(raw_image.samples))
    return raw_image
