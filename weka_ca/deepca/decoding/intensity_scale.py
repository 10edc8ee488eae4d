"""The fitted mapping from high-depth samples to 8 bits."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from weka_ca.deepca.decoding.intensity_range import MAX_LEVEL, MIN_SPAN, estimate_ranges, measure_extremes
from weka_ca.deepca.decoding.raw_image import MAX_CHANNELS
from weka_ca.estimators.state import validate_array
from weka_ca.schema import Array

_RANGE_KEYS = ("intensity.integer_range", "intensity.float_range")


class SampleExtremes(NamedTuple):
    """What one high-depth training image contributes to the scale."""

    is_float: bool
    extremes: Array

    @classmethod
    def from_samples(cls, samples: Array) -> Self:
        return cls(samples.dtype.kind == "f", measure_extremes(samples))


class IntensityScale(NamedTuple):
    """A range has the black level and the span of each channel, or is None if no training image had its type.

    Uint8 samples are never scaled.
    """

    integer_range: Array | None = None
    float_range: Array | None = None

    @classmethod
    def fit(cls, measurements: Sequence[SampleExtremes]) -> Self:
        ranges = []
        for is_float in (False, True):
            extremes = [item.extremes for item in measurements if item.is_float == is_float]
            ranges.append(estimate_ranges(np.array(extremes), is_float) if extremes else None)
        return cls(*ranges)

    @classmethod
    def from_white_level(cls, white_level: float) -> Self:
        sample_range = np.array([[0.0], [max(white_level, MIN_SPAN)]]).repeat(MAX_CHANNELS, axis=1)
        return cls(sample_range, sample_range)

    def convert_to_uint8(self, samples: Array) -> Array:
        """Scale samples of shape (n_channels, height, width). Values outside the range are clipped."""
        if samples.dtype == np.uint8:
            return samples
        black_levels, spans = self._select_range(samples)[:, : len(samples), None, None]
        with np.errstate(over="ignore"):
            scaled = samples - black_levels.astype(np.float32)
            scaled *= (255 / spans).astype(np.float32)
        # Unlike clip, fmax maps NaN to black.
        return np.asarray(np.rint(np.fmax(scaled, 0, out=scaled).clip(0, 255, out=scaled)), np.uint8)

    def describe(self) -> list[str]:
        """Return one line for each fitted range."""
        lines = []
        for type_name, sample_range in zip(("integer", "float"), self, strict=True):
            if sample_range is not None:
                texts = [f"{black_level:g} to {black_level + span:g}" for black_level, span in sample_range.T]
                text = texts[0] if len(set(texts)) == 1 else f"{', '.join(texts)} by channel"
                lines.append(f"Intensity range of high-depth {type_name} images: {text}.")
        return lines

    def export_state(self) -> dict[str, Array]:
        return {
            key: np.empty((0, 2, MAX_CHANNELS)) if sample_range is None else sample_range[None]
            for key, sample_range in zip(_RANGE_KEYS, self, strict=True)
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Array]) -> Self | None:
        """Return None for a model of version 0.1.0, which has no scale."""
        if not any(key in state for key in _RANGE_KEYS):
            return None
        ranges, lower_bounds = [], np.array([[-MAX_LEVEL], [MIN_SPAN]])
        for key in _RANGE_KEYS:
            stored = validate_array(state, key, np.float64, (None, 2, MAX_CHANNELS), lower_bounds, MAX_LEVEL)
            if len(stored) > 1:
                raise ValueError(f"{key} has {len(stored)} ranges; expected at most 1")
            ranges.append(stored[0] if len(stored) else None)
        return cls(*ranges)

    def _select_range(self, samples: Array) -> Array:
        is_float = samples.dtype.kind == "f"
        same_type_range, other_type_range = self[::-1] if is_float else self
        if same_type_range is not None:
            return same_type_range
        # Without training images of this type, any fixed range could make the whole image black or white.
        own_range = estimate_ranges(measure_extremes(samples)[None], is_float)
        # An integer image and its conversion to float have the same unit, unless it was normalized.
        if other_type_range is not None and min(own_range[1].max(), other_type_range[1].max()) >= 255:
            return other_type_range
        return own_range
