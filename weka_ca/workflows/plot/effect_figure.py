"""Drawing an attribute's contributions against its values, in one panel per class."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from weka_ca.estimators.encoding.formats import ColumnFormat, ColumnKind
from weka_ca.report.formatting import truncate_middle, truncate_text
from weka_ca.schema import Array, Attribute
from weka_ca.workflows.plot.canvas import MAX_PANEL_COLUMNS, create_figure, render_figure
from weka_ca.workflows.plot.explained_table import NEGATIVE_COLOUR, POSITIVE_COLOUR
from weka_ca.workflows.plot.value_labels import MISSING_LABEL, format_encoded_value

MAX_CATEGORIES = 16
_MAX_CURVE_POINTS = 40
_MILLISECONDS_PER_DAY = 86_400_000
_MAX_ABS_DATE = 6e13  # In milliseconds; matplotlib supports the years 1 to 9999.
_MAX_ABS_VALUE = 1e300
_CAPTION = "Each dot is a row, and the mean is black. Vertical spread comes from interactions."
_CAPTION_CHARACTERS_PER_INCH = 14


def render_effect_figure(
    attribute: Attribute,
    column_format: ColumnFormat,
    values: Array,
    panels: Sequence[tuple[str, Array]],
    notes: Sequence[str],
    file_format: str,
) -> bytes:
    """Each panel is a title and the rows' contributions. All share one vertical scale."""
    column_count = 2 if len(panels) == 4 else min(len(panels), MAX_PANEL_COLUMNS)
    row_count = math.ceil(len(panels) / column_count)
    width, height = (7.0, 4.6) if len(panels) == 1 else (3.9 * column_count, 2.9 * row_count + 0.8)
    # Values that no axis can show get a narrow categorical panel beside the curve.
    is_numeric = (np.abs(values) < _MAX_ABS_VALUE) & (not attribute.is_nominal)
    masks = [mask for mask in (is_numeric, ~is_numeric) if mask.any()]
    labels = np.array([format_encoded_value(value, attribute, column_format) for value in values], object)
    magnitudes = np.abs([shares for _, shares in panels]).sum(axis=0)
    with create_figure(width, height) as figure:
        grid, first_axes = figure.add_gridspec(row_count, column_count), None
        for index, (title, shares) in enumerate(panels):
            cells = grid[index].subgridspec(1, len(masks), width_ratios=[7, 1][: len(masks)], wspace=0)
            for position, mask in enumerate(masks):
                axes = figure.add_subplot(cells[position], sharey=first_axes)
                first_axes = first_axes or axes
                axes.axhline(0, color="#999999", linewidth=0.7, zorder=0)
                axes.spines[["top", "right"]].set_visible(False)
                axes.tick_params(labelleft=position == index % column_count == 0)
                if mask is is_numeric:
                    _draw_curve(axes, values[mask], shares[mask], attribute, column_format)
                else:
                    _draw_categories(
                        axes, *assign_categories(values[mask], labels[mask], magnitudes[mask]), shares[mask]
                    )
                if position == 0:
                    axes.set(title=title, xlabel=truncate_middle(attribute.name, 40))
        figure.suptitle(f"Effect of {truncate_middle(attribute.name, 50)}", fontsize=11, fontweight="bold")
        figure.supylabel("Contribution", fontsize=9)
        caption = textwrap.fill(" ".join([_CAPTION, *notes]), round(_CAPTION_CHARACTERS_PER_INCH * width))
        figure.supxlabel(caption, fontsize=8)
        return render_figure(figure, file_format)


def compute_curve(values: Array, shares: Array) -> tuple[Array, Array]:
    """Return the mean value and contribution in equal-frequency intervals, or at each of a few values."""
    distinct_values, intervals, counts = np.unique(values, return_inverse=True, return_counts=True)
    n_points = int(np.clip(len(values) // 10, 10, _MAX_CURVE_POINTS))
    if len(distinct_values) > n_points:
        ranks = np.cumsum(counts) - counts / 2
        intervals = np.unique((ranks * n_points / len(values)).astype(int), return_inverse=True)[1][intervals]
    sizes = np.bincount(intervals)
    return np.bincount(intervals, values) / sizes, np.bincount(intervals, shares) / sizes


def assign_categories(values: Array, labels: Array, magnitudes: Array) -> tuple[Array, list[str]]:
    """Return each row's position and the positions' names, with missing values last.

    The categories with the smallest sum of their rows' ``magnitudes`` share one position.
    """
    is_missing = np.isnan(values)
    codes, first_rows, indices = np.unique(values[~is_missing], return_index=True, return_inverse=True)
    totals = np.bincount(indices, magnitudes[~is_missing])
    n_named = len(codes) if len(codes) <= MAX_CATEGORIES else MAX_CATEGORIES - 1
    named = np.sort(np.argsort(-totals, kind="stable")[:n_named])
    names = labels[~is_missing][first_rows[named]].tolist()
    if n_named < len(codes):
        names.append(f"{len(codes) - n_named:,} others")
    code_positions, positions = np.full(len(codes), n_named), np.full(len(values), len(names))
    code_positions[named] = np.arange(n_named)
    positions[~is_missing] = code_positions[indices]
    return positions, names + [MISSING_LABEL] * bool(is_missing.any())


def _draw_curve(
    axes: Axes, values: Array, shares: Array, attribute: Attribute, column_format: ColumnFormat
) -> None:
    if column_format.kind is ColumnKind.DATE and np.abs(values).max() < _MAX_ABS_DATE:
        values, locator = values / _MILLISECONDS_PER_DAY, AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    elif column_format.kind is ColumnKind.DURATION:
        axes.xaxis.set_major_formatter(lambda value, _: format_encoded_value(value, attribute, column_format))
        axes.tick_params(axis="x", labelrotation=45, labelrotation_mode="xtick")
    _scatter_rows(axes, values, shares)
    axes.plot(*compute_curve(values, shares), color="black", linewidth=1.5)


def _draw_categories(axes: Axes, positions: Array, names: Sequence[str], shares: Array) -> None:
    _scatter_rows(axes, positions + np.random.default_rng(0).uniform(-0.3, 0.3, len(positions)), shares)
    ticks = np.arange(len(names))
    axes.hlines(
        np.bincount(positions, shares) / np.bincount(positions), ticks - 0.4, ticks + 0.4, color="black"
    )
    axes.set_xlim(-0.6, len(names) - 0.4)
    names = [truncate_text(name, 16) for name in names]
    axes.set_xticks(ticks, names)
    if len(names) * max(map(len, names)) > 40:
        axes.tick_params(axis="x", labelrotation=45, labelrotation_mode="xtick")


def _scatter_rows(axes: Axes, positions: Array, shares: Array) -> None:
    colours = np.where(shares > 0, POSITIVE_COLOUR, NEGATIVE_COLOUR).tolist()
    axes.scatter(positions, shares, s=14 if len(shares) < 600 else 7, c=colours, alpha=0.55, linewidths=0)
