"""Drawing class activation maps over an image."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize

from weka_ca.report.formatting import truncate_middle
from weka_ca.schema import Array
from weka_ca.workflows.plot.canvas import format_probability, render_figure
from weka_ca.workflows.plot.image_grid import create_image_grid

# Blue and orange stay distinct under every common colour-vision deficiency.
_COLOUR_MAP = LinearSegmentedColormap.from_list("evidence", ["#5ba3e6", "#ffffff", "#f57c00"])
# The lower bound keeps weak evidence pale. The upper one keeps excluded classes from flattening the scale.
_MIN_LIMIT, _MAX_LIMIT = 2, 5
_MIN_BRIGHTNESS = 0.58
_HEADER_AND_SCALE_INCHES = 1.1
_MAX_NAME_LENGTH = 32
_CAPTION = (
    "Orange regions speak for the class, and blue regions against it. The line marks chance. "
    "For research, not diagnosis."
)


class ClassMap(NamedTuple):
    name: str
    probability: float
    """For the whole image."""
    log_odds: Array
    """Relative to chance, of shape (height, width)."""


def render_activation_figure(
    image_name: str,
    pixels: Array,
    prediction: tuple[str, float],
    class_maps: Sequence[ClassMap],
    notes: Sequence[str],
    file_format: str,
) -> bytes:
    """Return the file with the RGB image ``pixels``, and an overlay for each class on one colour scale."""
    scale, brightness = create_colour_scale(class_maps), _compute_brightness(pixels)
    titled_images = [(truncate_middle(image_name, _MAX_NAME_LENGTH + 10), pixels)]
    for name, probability, log_odds in class_maps:
        overlay = scale.to_rgba(log_odds, bytes=True)[..., :3] * brightness[..., None]
        titled_images.append((_format_class(name, probability), overlay.astype(np.uint8)))
    caption = " ".join([_CAPTION, *notes])
    with create_image_grid(titled_images, caption, _HEADER_AND_SCALE_INCHES) as (figure, panels):
        for axes, (_, _, log_odds) in zip(panels[1:], class_maps, strict=True):
            if min(log_odds.shape) > 1 and log_odds.min() < 0 < log_odds.max():
                axes.contour(log_odds, levels=[0], colors="black", linewidths=0.8)
        colour_bar = figure.colorbar(
            scale, ax=panels, location="bottom", extend="both", shrink=0.6, aspect=35, pad=0.03
        )
        colour_bar.set_label("Local log-odds of the class, relative to chance")
        figure.suptitle(f"Predicted {_format_class(*prediction)}", fontsize=12, fontweight="bold")
        return render_figure(figure, file_format)


def create_colour_scale(class_maps: Sequence[ClassMap]) -> ScalarMappable:
    """Return a scale that is symmetric about chance, and reaches the strongest evidence for a class."""
    strongest = max(float(class_map.log_odds.max()) for class_map in class_maps)
    limit = min(max(math.ceil(strongest), _MIN_LIMIT), _MAX_LIMIT)
    return ScalarMappable(Normalize(-limit, limit), _COLOUR_MAP)


def _compute_brightness(pixels: Array) -> Array:
    """Return a light grey version of the image, so that neither stain nor shadow changes an overlay's hue."""
    grey = pixels.mean(axis=2, dtype=np.float32)
    low, high = np.percentile(grey, [1, 99])
    return np.asarray(1 - (1 - _MIN_BRIGHTNESS) * np.clip((high - grey) / max(high - low, 1), 0, 1))


def _format_class(name: str, probability: float) -> str:
    return f"{truncate_middle(name, _MAX_NAME_LENGTH)}: {format_probability(probability)}"
