"""Random changes of an image that should not change its class. Each maps uint8 planes to uint8 planes."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from weka_ca.deepca.image_io import is_grey
from weka_ca.schema import Array

# Half an octave, which is halfway between the resolutions of two layers.
ZOOM_FACTOR = 2**0.5

# Standard deviations, in optical density.
_STRENGTH_STD = 0.2
_MIXING_STD = 0.08
_ILLUMINATION_STD = 0.06
_WHITE_BALANCE_STD = 0.05
_DENSITY_TABLE = -np.log(np.arange(1, 257, dtype=np.float32) / 256)


def zoom_out(planes: Array, rng: np.random.Generator) -> Array:
    _, height, width = planes.shape
    size = (max(1, round(width / ZOOM_FACTOR)), max(1, round(height / ZOOM_FACTOR)))
    return _map_planes(planes, lambda image: image.resize(size, Image.Resampling.BICUBIC))


def zoom_in(planes: Array, rng: np.random.Generator) -> Array:
    """Enlarge a central square at a random angle. It always lies within the image."""
    _, height, width = planes.shape
    side, angle = min(height, width), rng.uniform(0, 2 * np.pi)
    cosine, sine = np.cos(angle) / ZOOM_FACTOR, np.sin(angle) / ZOOM_FACTOR
    left, top = (width - (cosine + sine) * side) / 2, (height - (cosine - sine) * side) / 2
    matrix = (cosine, sine, left, -sine, cosine, top)
    return _map_planes(
        planes,
        lambda image: image.transform((side, side), Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC),
    )


def change_stain(planes: Array, rng: np.random.Generator) -> Array:
    """Change the strength and the hue of the stain, and the light source. A grey image stays grey."""
    mixing = np.eye(3) * np.exp(rng.normal(0, _STRENGTH_STD))
    offsets = np.full((3, 1), rng.normal(0, _ILLUMINATION_STD))
    if not is_grey(planes):
        mixing += rng.normal(0, _MIXING_STD, (3, 3))
        offsets += rng.normal(0, _WHITE_BALANCE_STD, (3, 1))
    densities = mixing.astype(np.float32) @ _DENSITY_TABLE[planes.reshape(3, -1)] + offsets.astype(np.float32)
    return np.asarray(np.clip(256 * np.exp(-densities) - 0.5, 0, 255), np.uint8).reshape(planes.shape)


def _map_planes(planes: Array, function: Callable[[Image.Image], Image.Image]) -> Array:
    return np.stack([np.asarray(function(Image.fromarray(plane))) for plane in planes])
