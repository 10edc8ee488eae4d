"""A figure whose panels all have the shape of one image."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from weka_ca.schema import Array
from weka_ca.workflows.plot.canvas import MAX_PANEL_COLUMNS, create_figure

_PANEL_INCHES = 3.4
_MAX_ASPECT_RATIO = 2
_TITLE_INCHES = 0.35
_LINE_INCHES = 0.17
_CAPTION_CHARACTERS_PER_INCH = 14


@contextmanager
def create_image_grid(
    titled_images: Sequence[tuple[str, Array]], caption: str, extra_height: float = 0
) -> Iterator[tuple[Figure, list[Axes]]]:
    """Yield a figure with a panel for each RGB image, and ``extra_height`` inches for further parts.

    In each panel, the coordinates are the column and row indices of the first image.
    """
    column_count = 2 if len(titled_images) == 4 else min(len(titled_images), MAX_PANEL_COLUMNS)
    row_count = math.ceil(len(titled_images) / column_count)
    height, width, _ = titled_images[0][1].shape
    figure_width = _PANEL_INCHES * max(column_count, 2)
    caption_lines = textwrap.wrap(caption, round(_CAPTION_CHARACTERS_PER_INCH * figure_width))
    row_height = _PANEL_INCHES * min(height / width, _MAX_ASPECT_RATIO) + _TITLE_INCHES
    figure_height = row_height * row_count + _LINE_INCHES * (len(caption_lines) + 1) + extra_height
    with create_figure(figure_width, figure_height) as figure:
        panels = []
        for index, (title, pixels) in enumerate(titled_images):
            axes = figure.add_subplot(row_count, column_count, index + 1)
            axes.imshow(pixels, extent=(-0.5, width - 0.5, height - 0.5, -0.5))
            axes.set_title(title, fontsize=9)
            axes.set_axis_off()
            panels.append(axes)
        figure.supxlabel("\n".join(caption_lines), fontsize=8)
        yield figure, panels
