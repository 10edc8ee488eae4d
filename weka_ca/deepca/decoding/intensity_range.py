"""Estimating the sample values that correspond to black and to white in high-depth images."""

import math

import numpy as np

from weka_ca.deepca.decoding.raw_image import MAX_CHANNELS
from weka_ca.schema import Array

# Bounds on stored levels, within which float32 arithmetic cannot overflow.
MAX_LEVEL = 1e30
MIN_SPAN = 1e-30
# Up to this fraction of an image's pixels, or this count if it is larger, may be sensor defects.
_DEFECT_FRACTION = 0.001
_MIN_DEFECT_COUNT = 4
# Up to this fraction of the images may be outliers, with over 4 times the peak of all others.
_OUTLIER_FRACTION = 0.1
# A range is too wide for data that would occupy less than this fraction of it.
_MIN_OCCUPANCY = 1 / 8


def measure_extremes(samples: Array) -> Array:
    """Return the minimum and the maximum of each colour channel without defects, of shape (2, 3).

    Both are NaN for a channel that is absent or has no finite value.
    """
    extremes = np.full((2, MAX_CHANNELS), np.nan)
    for channel, plane in enumerate(samples):
        if plane.dtype.kind == "f" and not (is_finite := np.isfinite(plane)).all():
            if not is_finite.any():
                continue
            plane = np.where(is_finite, plane, np.median(plane[is_finite]))
        plane = np.ascontiguousarray(plane)
        reverse_order = np.negative if plane.dtype.kind == "f" else np.invert
        extremes[:, channel] = reverse_order(_find_peak(reverse_order(plane))), _find_peak(plane)
    if len(samples) == 1:
        extremes[:] = extremes[:, :1]
    return extremes.clip(-MAX_LEVEL / 8, MAX_LEVEL / 8)


def estimate_ranges(extremes: Array, is_float: bool) -> Array:
    """Return each channel's black level and its span up to white, of shape (2, 3).

    ``extremes`` stacks the results of ``measure_extremes``. The channels share one range, which preserves
    colours, except for a channel that would be almost black in it, such as a faint fluorescent dye.
    """
    lows, highs = extremes[:, 0], extremes[:, 1]
    shared_extremes = _pool_extremes(np.fmin.reduce(lows, axis=1), np.fmax.reduce(highs, axis=1))
    black_level, span = _select_range(*shared_extremes, is_float)
    ranges = []
    for channel in range(MAX_CHANNELS):
        low, high = _pool_extremes(lows[:, channel], highs[:, channel])
        is_faint = high - black_level < span * _MIN_OCCUPANCY / 2
        ranges.append(_select_range(low, high, is_float) if is_faint else (black_level, span))
    return np.array(ranges, np.float64).T


def _find_peak(plane: Array) -> Array:
    """Return the maximum without hot pixels, which are few and fill no 2×2 block."""
    if min(plane.shape) < 2:
        return np.asarray(plane.max())
    row_minima = np.minimum(plane[1:], plane[:-1])
    block_peak = np.minimum(row_minima[:, 1:], row_minima[:, :-1]).max()
    brighter_values = plane[plane > block_peak]
    rank = 1 + max(_MIN_DEFECT_COUNT, int(_DEFECT_FRACTION * plane.size))
    return np.asarray(block_peak if len(brighter_values) < rank else np.sort(brighter_values)[-rank])


def _pool_extremes(lows: Array, highs: Array) -> tuple[float, float]:
    return -_pool_peaks(-lows), _pool_peaks(highs)


def _pool_peaks(peaks: Array) -> float:
    """Return the largest peak that is not an outlier, so that one saturated image cannot darken the rest."""
    peaks = np.sort(peaks[~np.isnan(peaks)])
    if not len(peaks):
        return 0.0
    reference = peaks[-1 - int(_OUTLIER_FRACTION * len(peaks))]
    return float(peaks[peaks <= reference + 3 * abs(reference)][-1] if reference else peaks[-1])


def _select_range(low: float, high: float, is_float: bool) -> tuple[float, float]:
    """Return the black level and the span. Black is 0 unless the data is negative or has a large offset."""
    span = _round_up_span(high, is_float)
    has_offset = span not in (1, 255) and high - low < _MIN_OCCUPANCY * span and low > high / 2
    return (low, _round_up_span(high - low, is_float)) if low < 0 or has_offset else (0.0, span)


def _round_up_span(span: float, is_float: bool) -> float:
    """Round up to the range of 8, 10, 12 or more bits, or a small float to 1 or another power of two."""
    if is_float and span <= 255 * _MIN_OCCUPANCY:
        return 1.0 if _MIN_OCCUPANCY <= span <= 1 or span < MIN_SPAN else 2.0 ** math.ceil(math.log2(span))
    return 4.0 ** math.ceil(math.log2(max(span, 255) + 1) / 2) - 1
