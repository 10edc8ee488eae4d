"""Class activation maps, from the predictions for overlapping windows of an image."""

from collections.abc import Callable

import numpy as np

from weka_ca.schema import Array

# Each scale has windows with about this fraction of the image's side, which overlap by two thirds.
WINDOW_FRACTIONS = (1 / 4, 1 / 2)
MIN_WINDOW_SIDE = 12
_WINDOWS_PER_SIDE = 3
# Bounds the number of windows along the long side of a narrow image.
_MIN_LENGTH_FRACTION = 1 / 8
_MIN_PROBABILITY = 1e-300


def compute_activation_maps(
    planes: Array, predict_proba: Callable[[Array], Array], shape: tuple[int, int]
) -> Array:
    """Return float32 maps of shape (n_classes, *shape), whose spatial means are the logits of ``planes``.

    ``predict_proba`` returns the class probabilities of any rectangle of ``planes``.
    """
    _, height, width = planes.shape
    probabilities = predict_proba(planes)
    is_known = probabilities > 0

    def convert_to_logits(probabilities: Array) -> Array:
        logits = np.log(np.maximum(probabilities, _MIN_PROBABILITY))
        return np.asarray(logits - logits[..., is_known].mean(axis=-1, keepdims=True), np.float32)

    maps = np.zeros((len(probabilities), *shape), np.float32)
    for fraction in WINDOW_FRACTIONS:
        side = max(MIN_WINDOW_SIDE, round(fraction * (height * width) ** 0.5))
        rows, columns = _list_windows(height, side), _list_windows(width, side)
        grid = np.array([[predict_proba(planes[:, row, column]) for column in columns] for row in rows])
        row_weights, column_weights = (
            _interpolate_windows(rows, shape[0]),
            _interpolate_windows(columns, shape[1]),
        )
        for class_index in np.flatnonzero(is_known):
            logits = convert_to_logits(grid)[..., class_index] / len(WINDOW_FRACTIONS)
            maps[class_index] += row_weights @ logits @ column_weights.T
    # A model sees a window as an unusually small image, which biases the logits of all windows alike.
    maps += (convert_to_logits(probabilities) - maps.mean(axis=(1, 2), dtype=np.float64))[:, None, None]
    return maps


def _list_windows(length: int, side: int) -> list[slice]:
    size = min(length, max(side, round(_MIN_LENGTH_FRACTION * length)))
    count = 1 + -(-_WINDOWS_PER_SIDE * (length - size) // size)
    return [slice(start, start + size) for start in np.linspace(0, length - size, count).round().astype(int)]


def _interpolate_windows(windows: list[slice], n_pixels: int) -> Array:
    """Return weights of shape (n_pixels, n_windows) that fall smoothly from the middle of each window."""
    positions = (np.arange(n_pixels) + 0.5) * windows[-1].stop / n_pixels
    middles = np.array([(window.start + window.stop) / 2 for window in windows])
    weights = np.exp(-0.5 * np.square(4 * (positions[:, None] - middles) / windows[0].stop))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
