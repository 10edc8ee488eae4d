"""Decoding TIFF files, whose pages may be channels, slices, time points, pyramid levels or thumbnails."""

import logging
import math
from typing import BinaryIO

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile, TiffPage, TiffPageSeries

from weka_ca.deepca.decoding.raw_image import MAX_CHANNELS, RawImage, check_channel_count, check_pixel_count

# tifffile's axis codes for colour samples, acquisition channels and wavelengths.
_CHANNEL_AXES = "SCE"
_UNDECLARED_AXES = "IQ"
_STACK_ADVICE = (
    "DeepCA reads 2D images; save one plane, or a projection (in ImageJ: Image > Stacks > Z Project)"
)

# A damaged file is reported once, by an InputError.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def decode_tiff(stream: BinaryIO) -> RawImage | None:
    """Return all channels of the file's image, or None if it is a first page that Pillow must convert.

    Raise ValueError if the file is not one 2D image.
    """
    # The flags stop tifffile from opening other files that the metadata names.
    with TiffFile(stream, _multifile=False, is_mmstack=False, is_ndtiff=False) as tiff:
        series = _select_main_series(tiff)
        page, axes = series.keyframe, _get_axes(series)
        plane_axes = axes.index("Y"), axes.index("X")
        check_pixel_count(*(series.shape[axis] for axis in plane_axes))
        channel_count = _count_channels(axes, series.shape, tiff)
        if series.size == page.size and _requires_colour_conversion(page):
            if page.offset != tiff.pages.first.offset:
                raise ValueError("its first page is a thumbnail; save the image without it")
            return None
        has_extra_sample = series.size == page.size and len(page.extrasamples) == 1
        if not (has_extra_sample and channel_count == MAX_CHANNELS + 1):
            check_channel_count(channel_count)
        samples = np.moveaxis(series.asarray(maxworkers=1), plane_axes, (-2, -1))
        if samples.dtype == bool:
            samples = samples * np.uint8(255)
        raw_image = RawImage(
            samples.reshape(channel_count, *samples.shape[-2:]),
            is_premultiplied=EXTRASAMPLE.ASSOCALPHA in page.extrasamples,
            orientation=page.tags.valueof("Orientation", 1),
        )
        if has_extra_sample and (
            EXTRASAMPLE.UNSPECIFIED not in page.extrasamples or _has_padding_channel(raw_image)
        ):
            raw_image = raw_image.split_alpha()
        check_channel_count(len(raw_image.samples))
        return raw_image


def _select_main_series(tiff: TiffFile) -> TiffPageSeries:
    """Return the largest series. The others must be previews: flagged as such, or at most half as large."""
    if not tiff.pages or _has_unreadable_page(tiff) or not tiff.series:
        raise ValueError("it is truncated or damaged")
    main, *others = sorted(tiff.series, key=_count_page_pixels, reverse=True)
    other_count = sum(
        not (other.keyframe.is_reduced or other.keyframe.is_mask)
        and 4 * _count_page_pixels(other) > _count_page_pixels(main)
        for other in others
    )
    if other_count:
        raise ValueError(f"it contains {other_count + 1} separate images; save each one as a file")
    if main.dataoffset is None and any(page is None for page in main):
        raise ValueError("it is truncated: its metadata lists pages that it does not contain")
    return main


def _has_unreadable_page(tiff: TiffFile) -> bool:
    """Whether the last readable page links to another one. tifffile only logs that."""
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    return any(tiff.filehandle.read(tiff.tiff.offsetsize))


def _count_page_pixels(series: TiffPageSeries) -> int:
    return series.keyframe.imagewidth * series.keyframe.imagelength


def _get_axes(series: TiffPageSeries) -> str:
    """Return the code of each axis, or raise ValueError if the series is not an image."""
    if series.dtype.kind not in "buif" or not {"Y", "X"} <= set(series.axes):
        raise ValueError(f"it contains a {series.dtype} array of shape {series.shape}, which is not an image")
    # By default tifffile writes an array of shape (height, width, 2) as one page for each row.
    is_channels_last = series.axes == "QYX" and series.shape[2] <= MAX_CHANNELS < series.shape[0]
    return "YXS" if is_channels_last else series.axes


def _count_channels(axes: str, shape: tuple[int, ...], tiff: TiffFile) -> int:
    """Return the number of planes, or raise ValueError if they are not channels."""
    stack_axes = [
        (code, length) for code, length in zip(axes, shape, strict=True) if code not in "YX" and length > 1
    ]
    plane_count = math.prod(length for _, length in stack_axes)
    # Pages without metadata fit into the colour channels without loss, whatever they represent.
    accepts_undeclared = plane_count <= MAX_CHANNELS and not tiff.is_ome
    for code, length in stack_axes:
        if code in _UNDECLARED_AXES and not accepts_undeclared:
            raise ValueError(f"it is a stack of {length} pages, but {_STACK_ADVICE}")
        if code not in _CHANNEL_AXES + _UNDECLARED_AXES:
            name = TIFF.AXES_NAMES.get(code, "unknown")
            raise ValueError(f"it has {length} planes along the axis {code} ({name}), but {_STACK_ADVICE}")
    return plane_count


def _requires_colour_conversion(page: TiffPage) -> bool:
    if page.photometric in (PHOTOMETRIC.PALETTE, PHOTOMETRIC.MINISWHITE):
        return page.bitspersample <= 8  # Above 8 bits these describe a display, and the samples are data.
    if page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB):
        return page.bitspersample < 8
    # tifffile's JPEG decoder converts YCbCr to RGB.
    return not (page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG)


def _has_padding_channel(raw_image: RawImage) -> bool:
    return len(raw_image.samples) > MAX_CHANNELS and not np.ptp(raw_image.samples[-1])
