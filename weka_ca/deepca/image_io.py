"""Validating, decoding and resizing images."""

import os
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeGuard

import numpy as np
from PIL import Image

from weka_ca.deepca.decoding.files import IMAGE_FORMATS as IMAGE_FORMATS
from weka_ca.deepca.decoding.files import decode_file, decode_first_frame, verify_8_bit_png
from weka_ca.deepca.decoding.intensity_scale import IntensityScale, SampleExtremes
from weka_ca.deepca.decoding.raw_image import MAX_CHANNELS, RawImage
from weka_ca.errors import InputError
from weka_ca.schema import Array

type ImageSource = str | os.PathLike[str] | Array

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp")

_UNFITTED_SCALE = IntensityScale()


def validate_image_sources(images: Any) -> list[ImageSource]:
    """Return a list of paths or pixel arrays from an iterable, or from a table with one column of paths."""
    if isinstance(images, str | os.PathLike) or not hasattr(images, "__iter__"):
        raise InputError(f"expected a sequence of image paths or arrays, not one {type(images).__name__}")
    shape: tuple[int, ...] = getattr(images, "shape", ())
    if len(shape) == 3 and shape[2] <= MAX_CHANNELS + 1:
        raise InputError(f"expected a sequence of images, not one array of shape {shape}")
    if len(shape) == 2 and shape[1] == 1:
        images = np.asarray(images)[:, 0]
    sources = list(images)
    for index, source in enumerate(sources):
        if isinstance(source, np.ndarray):
            has_valid_shape = source.ndim == 2 or (source.ndim == 3 and source.shape[2] <= MAX_CHANNELS)
            if source.dtype.kind not in "uif" or not has_valid_shape or not source.size:
                raise InputError(
                    f"image {index} is a {source.dtype} array of shape {source.shape}; expected numbers "
                    f"of shape (height, width) or (height, width, channels), at most {MAX_CHANNELS} channels"
                )
        elif not isinstance(source, str | os.PathLike):
            raise InputError(f"image {index} is a {type(source).__name__}; expected a path or an array")
    return sources


def read_image(source: ImageSource, scale: IntensityScale | None = _UNFITTED_SCALE) -> Image.Image:
    """Decode an image to 8-bit RGB. Apply its EXIF orientation, and composite transparency over white.

    By default a high-depth image is scaled by its own values. ``scale=None`` decodes as version 0.1.0 did.
    """
    if scale is None and not isinstance(source, np.ndarray):
        return decode_first_frame(source)
    image = _decode_source(source)
    if isinstance(image, RawImage):
        samples = (scale or _UNFITTED_SCALE).convert_to_uint8(image.samples)
        return image._replace(samples=samples).convert_to_rgb()
    return image


def check_image(path: str | os.PathLike[str]) -> None:
    """Raise InputError if the file is missing, corrupt or too large, or is not one 2D image."""
    _read_high_depth_samples(path)


def measure_image(source: ImageSource) -> SampleExtremes | None:
    """Check an image as ``check_image`` does, and return its extremes unless it has 8 bits per sample."""
    samples = _read_high_depth_samples(source)
    return None if samples is None else SampleExtremes.from_samples(samples)


def read_resized_planes(
    source: ImageSource, size: tuple[int, int], scale: IntensityScale | None = _UNFITTED_SCALE
) -> Array:
    """Read an image at exactly ``size`` (width, height), as uint8 of shape (3, height, width)."""
    return _resize_to_planes(read_image(source, scale), size)


def read_downscaled_planes(
    source: ImageSource, size: tuple[int, int], scale: IntensityScale | None = _UNFITTED_SCALE
) -> Array:
    """Read an image as uint8 planes with at most the area of ``size``, keeping its aspect ratio."""
    if _is_8_bit_rgb(source) and source.shape[0] * source.shape[1] <= size[0] * size[1]:
        return np.array(source.transpose(2, 0, 1), order="C")  # Pillow's overhead matters on small tiles.
    image = read_image(source, scale)
    factor = min(1.0, (size[0] * size[1] / (image.width * image.height)) ** 0.5)
    width, height = max(1, round(image.width * factor)), max(1, round(image.height * factor))
    return _resize_to_planes(image, (width, height))


def is_grey(planes: Array) -> bool:
    return np.array_equal(planes[0], planes[1]) and np.array_equal(planes[0], planes[2])


def map_images[Result](
    function: Callable[[Any], Result], images: Sequence[Any], n_threads: int
) -> list[Result]:
    """Return ``function(image)`` for every image, in order. The first exception cancels the pending calls."""
    with warnings.catch_warnings():
        # Pillow warns about an oversized or truncated file without its path; the InputError includes it.
        warnings.filterwarnings("ignore", module=r"PIL\.")
        if n_threads == 1 or len(images) < 2:
            return [function(image) for image in images]
        with ThreadPoolExecutor(n_threads) as pool:
            return list(pool.map(function, images))


def _decode_source(source: ImageSource) -> Image.Image | RawImage:
    if not isinstance(source, np.ndarray):
        return decode_file(source)
    return Image.fromarray(source) if _is_8_bit_rgb(source) else RawImage.from_pixels(source)


def _is_8_bit_rgb(source: ImageSource) -> TypeGuard[Array]:
    return isinstance(source, np.ndarray) and source.dtype == np.uint8 and source.shape[2:] == (3,)


def _read_high_depth_samples(source: ImageSource) -> Array | None:
    if source.dtype == np.uint8 if isinstance(source, np.ndarray) else verify_8_bit_png(source):
        return None
    image = _decode_source(source)
    return image.samples if isinstance(image, RawImage) and image.samples.dtype != np.uint8 else None


def _resize_to_planes(image: Image.Image, size: tuple[int, int]) -> Array:
    if image.size != size:
        is_downscaling = size[0] <= image.width and size[1] <= image.height
        image = image.resize(size, Image.Resampling.BOX if is_downscaling else Image.Resampling.BILINEAR)
    return np.stack([np.asarray(plane) for plane in image.split()])
