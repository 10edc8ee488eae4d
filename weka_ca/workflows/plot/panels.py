"""Drawing of decision regions, temperatures and training rows over a pixel grid."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D

from weka_ca.automata.sca.kernels import SOURCE_TEMPERATURE
from weka_ca.data.task import Task
from weka_ca.report.formatting import truncate_text
from weka_ca.schema import Array
from weka_ca.workflows.plot.pixel_grid import PixelGrid

MAX_SCATTER_POINTS = 2000
MAX_LEGEND_ENTRIES = 20
MAX_LEGEND_LABEL_LENGTH = 24
MAX_TICK_LABELS = 20
OKABE_ITO_PALETTE = np.array(
    [(0, 114, 178), (230, 159, 0), (0, 158, 115), (204, 121, 167), (213, 94, 0), (86, 180, 233)]
)
"""Colour-blind safe RGB colours."""


def draw_regions(axes: Axes, grid: PixelGrid, labels: Array, title: str) -> AxesImage:
    """Draw one label per pixel, under a scatter plot of the training rows."""
    image = _draw_image(axes, grid, colour_regions(grid, labels), title)
    _scatter_rows(axes, grid.task)
    return image


def draw_temperatures(
    axes: Axes, grid: PixelGrid, temperatures: Array, title: str, threshold: float
) -> AxesImage:
    """Draw one temperature per pixel, NaN in white, with ``threshold`` marked on the colour bar."""
    colormap = colormaps["YlOrRd"].with_extremes(bad="white")
    image = _draw_image(
        axes, grid, temperatures.reshape(grid.shape), title, cmap=colormap, vmin=0, vmax=SOURCE_TEMPERATURE
    )
    colorbar = axes.figure.colorbar(image, ax=axes, pad=0.02, label=f"Temperature (threshold {threshold:g})")
    colorbar.ax.axhline(threshold, color="black", linewidth=1)
    return image


def add_class_legend(figure: Figure, task: Task) -> None:
    colours, present_labels = _choose_class_colours(task), np.unique(task.labels)
    labels = present_labels[:MAX_LEGEND_ENTRIES]
    handles = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in colours[labels]]
    names = [truncate_text(task.classes[label], MAX_LEGEND_LABEL_LENGTH) for label in labels]
    title = f"{len(labels)} of {len(present_labels)} classes" if len(labels) < len(present_labels) else None
    entry_inches = 0.6 + 0.07 * max(map(len, names))
    column_count = max(int(figure.get_figwidth() / entry_inches), 1)
    figure.legend(handles, names, title=title, loc="outside lower center", ncols=column_count, frameon=False)


def colour_regions(grid: PixelGrid, labels: Array) -> Array:
    """Return an RGB image with a tint of each pixel's class colour, and white for the label -1."""
    tints = np.vstack([0.62 + 0.38 * _choose_class_colours(grid.task), np.ones(3)])
    pixels: Array = tints[labels]
    return pixels.reshape(*grid.shape, 3)


def _choose_class_colours(task: Task) -> Array:
    """Return RGB values from 0 to 1, of shape (n_classes, 3)."""
    class_count = len(task.classes)
    colours: Array = OKABE_ITO_PALETTE[:class_count] / 255
    if class_count > len(OKABE_ITO_PALETTE):
        # Golden-ratio steps give consecutive classes distant colours.
        colours = colormaps["turbo"](np.arange(class_count) * 0.382 % 1)[:, :3]
    return colours


def _draw_image(axes: Axes, grid: PixelGrid, pixels: Array, title: str, **imshow_options: Any) -> AxesImage:
    x_limits, y_limits = ((edges[0], edges[-1]) for edges in (grid.x_edges, grid.y_edges))
    extent = (*x_limits, *y_limits)
    image = axes.imshow(
        pixels, extent=extent, origin="lower", aspect="auto", interpolation="nearest", **imshow_options
    )
    axes.set(title=truncate_text(title, 44), xlim=x_limits, ylim=y_limits)
    for axis, attribute in zip((axes.xaxis, axes.yaxis), grid.task.attributes, strict=True):
        axis.set_label_text(truncate_text(attribute.name, 40))
        if attribute.values and len(attribute.values) <= MAX_TICK_LABELS:
            names = [truncate_text(value, 14) for value in attribute.values]
            text_options: dict[str, Any] = {"rotation": 45, "ha": "right"} if axis is axes.xaxis else {}
            axis.set_ticks(range(len(names)), names, **text_options)
    return image


def _scatter_rows(axes: Axes, task: Task) -> None:
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(task))[:MAX_SCATTER_POINTS]
    # Without jitter, the rows of one category would overlap.
    is_nominal = [attribute.is_nominal for attribute in task.attributes]
    jitter = rng.uniform(-0.35, 0.35, (len(rows), 2)) * is_nominal
    x, y = (task.values[rows] + jitter).T
    marker_size, colours = 16 if len(rows) < 600 else 6, _choose_class_colours(task)[task.labels[rows]]
    axes.scatter(x, y, s=marker_size, c=colours, edgecolors="white", linewidths=marker_size / 40)
