"""Decoded samples at their stored bit depth, and the limits that apply to every image."""

from typing import NamedTuple, Self

import numpy as np
from PIL import ExifTags, Image, ImageOps

from weka_ca.schema import Array

MAX_PIXELS = 64_000_000
MAX_CHANNELS = 3


class RawImage(NamedTuple):
    samples: Array
    """Of shape (n_channels, height, width) and any real dtype. One channel is grey."""
    alpha: Array | None = None
    """Uint8, of shape (height, width)."""
    is_premultiplied: bool = False
    orientation: int = 1
    """The EXIF orientation."""

    @classmethod
    def from_pixels(cls, pixels: Array) -> Self:
        """Wrap an array of shape (height, width) or (height, width, n_channels)."""
        return cls(np.moveaxis(np.atleast_3d(pixels), 2, 0))

    def split_alpha(self) -> Self:
        """Convert the last channel, which the file declares as alpha, to ``alpha``.

        Writers declare the fourth channel of any array as alpha, so one without an opaque pixel remains data.
        """
        last_channel = self.samples[-1]
        maximum = last_channel.max()
        if last_channel.min() == maximum:
            return self._replace(samples=self.samples[:-1])
        if maximum not in (255, 1 if last_channel.dtype.kind == "f" else np.iinfo(last_channel.dtype).max):
            return self
        alpha = np.rint(last_channel * (255 / float(maximum))).clip(0).astype(np.uint8)
        return self._replace(samples=self.samples[:-1], alpha=alpha)

    def convert_to_rgb(self) -> Image.Image:
        """Return uint8 samples as an upright RGB image. With two channels, blue is 0."""
        planes = list(self.samples)
        planes = planes * 3 if len(planes) == 1 else [*planes, np.zeros_like(planes[0])][:3]
        if self.alpha is None:
            image = Image.merge("RGB", list(map(Image.fromarray, planes)))
        else:
            mode = "RGBa" if self.is_premultiplied else "RGBA"
            image = Image.merge(mode, list(map(Image.fromarray, [*planes, self.alpha])))
        image.getexif()[ExifTags.Base.Orientation] = self.orientation
        ImageOps.exif_transpose(image, in_place=True)
        return image if self.alpha is None else composite_over_white(image)


def composite_over_white(image: Image.Image) -> Image.Image:
    """Convert an image of any 8-bit mode to RGB."""
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def check_pixel_count(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError


def check_channel_count(channel_count: int) -> None:
    if channel_count > MAX_CHANNELS:
        raise ValueError(
            f"it has {channel_count} channels, but DeepCA reads at most {MAX_CHANNELS}; save {MAX_CHANNELS} "
            "of them, or an RGB composite (in ImageJ: Image > Color > Stack to RGB)"
        )
