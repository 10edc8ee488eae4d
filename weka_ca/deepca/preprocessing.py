"""The preprocessing that every image gets before the first layer."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from weka_ca.deepca.contrast import enhance_contrast
from weka_ca.deepca.decoding.intensity_scale import IntensityScale
from weka_ca.deepca.image_io import ImageSource, read_downscaled_planes, read_image, read_resized_planes
from weka_ca.estimators.state import validate_array
from weka_ca.schema import Array

_SIZE_KEY = "intake.size"
_FLAGS_KEY = "intake.flags"


class Preprocessor(NamedTuple):
    image_size: tuple[int, int]
    """Width and height."""
    has_fixed_size: bool
    """If true, every image is resized to ``image_size``. If false, only its area is limited."""
    enhances_contrast: bool
    intensity_scale: IntensityScale | None = None
    """None in a model of version 0.1.0."""

    def load_planes(self, source: ImageSource) -> Array:
        """Return the preprocessed image as uint8 planes of shape (3, height, width)."""
        read_planes = read_resized_planes if self.has_fixed_size else read_downscaled_planes
        planes = read_planes(source, self.image_size, self.intensity_scale)
        return enhance_contrast(planes) if self.enhances_contrast else planes

    def read_shape(self, source: ImageSource) -> tuple[int, int]:
        """Return the height and the width of an image before it is resized."""
        width, height = read_image(source, self.intensity_scale).size
        return height, width

    def describe(self) -> str:
        width, height = self.image_size
        resizing = "resize to" if self.has_fixed_size else "downscale to at most the area of"
        contrast = "on" if self.enhances_contrast else "off"
        summary = f"Preprocessing: {resizing} {width} x {height}; contrast enhancement {contrast}."
        return "\n".join([summary, *(self.intensity_scale.describe() if self.intensity_scale else [])])

    def export_state(self) -> dict[str, Array]:
        return {
            _SIZE_KEY: np.array(self.image_size, np.int64),
            _FLAGS_KEY: np.array([self.has_fixed_size, self.enhances_contrast], np.int64),
            **(self.intensity_scale.export_state() if self.intensity_scale else {}),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Array]) -> Self:
        width, height = validate_array(state, _SIZE_KEY, np.int64, (2,), 64, 2048).tolist()
        has_fixed_size, enhances_contrast = validate_array(state, _FLAGS_KEY, np.int64, (2,), 0, 1)
        intensity_scale = IntensityScale.from_state(state)
        return cls((width, height), bool(has_fixed_size), bool(enhances_contrast), intensity_scale)
