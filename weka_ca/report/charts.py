"""The report's charts. Each takes the classifiers best first, and grows to fit their labels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weka_ca.evaluation.metrics import AUC, Metric, Unit
from weka_ca.evaluation.roc import FALSE_POSITIVE_RATES
from weka_ca.report.canvas import (
    GRID_COLOUR,
    MUTED_COLOUR,
    TEXT_COLOUR,
    Canvas,
    LinearScale,
    Ticks,
    compute_ticks,
    estimate_max_width,
)
from weka_ca.report.formatting import truncate_text
from weka_ca.report.metric_display import format_score, format_title
from weka_ca.schema import Array

# Lengths are in pixels.
MIN_CHART_WIDTH, MIN_PLOT_WIDTH, MIN_PLOT_HEIGHT = 520, 300, 216
TOP_MARGIN, LEFT_MARGIN, BOTTOM_MARGIN = 10, 52, 40
ROW_HEIGHT, LINE_HEIGHT = 24, 16
ROC_PLOT_SIDE = 250
MAX_FOLD_DOTS = 50
# The Experimenter rounds times to milliseconds, and a logarithmic axis cannot show 0.
MIN_SECONDS = 1e-4
BAR_COLOUR = "#4f7cb8"


class SeriesStyle(NamedTuple):
    """How one classifier appears in charts."""

    label: str
    colour: str


def draw_fold_distributions(
    styles: Sequence[SeriesStyle], metric: Metric, fold_values: Sequence[Array], sample_noun: str
) -> Canvas:
    """Draw a box plot per classifier: the range, the interquartile range, the mean and, if few, the folds."""
    bottom = TOP_MARGIN + ROW_HEIGHT * len(styles)
    left = estimate_max_width(style.label for style in styles) + 16
    canvas = Canvas(
        f"{format_title(metric)} in each {sample_noun}", _compute_width(left), bottom + BOTTOM_MARGIN
    )
    ticks = _compute_metric_ticks(metric, np.concatenate(fold_values))
    x_scale = LinearScale(min(ticks), max(ticks), left, canvas.width - 16)
    canvas.draw_x_axis(x_scale, ticks, TOP_MARGIN, bottom, metric.heading)
    for row_index, ((label, colour), values) in enumerate(zip(styles, fold_values, strict=True)):
        y = TOP_MARGIN + ROW_HEIGHT * (row_index + 0.5)
        min_x, lower_x, upper_x, max_x = map(x_scale, np.quantile(values, (0, 0.25, 0.75, 1)))
        mean_x = x_scale(values.mean())
        canvas.draw_text((left - 10, y), label, "end")
        canvas.draw_lines([((min_x, y), (max_x, y))], colour)
        canvas.draw_lines([((lower_x, y), (upper_x, y))], colour, width=15, opacity=0.25)
        if len(values) <= MAX_FOLD_DOTS:
            jitter = 2.5 * ((np.arange(len(values)) + 2) % 5 - 2)  # Keeps equal values from overlapping.
            canvas.draw_dots(zip(map(x_scale, np.sort(values)), y + jitter, strict=True), colour, 4)
        canvas.draw_lines([((mean_x, y - 9), (mean_x, y + 9))], TEXT_COLOUR, width=2)
    return canvas


def draw_score_against_time(
    styles: Sequence[SeriesStyle], metric: Metric, scores: Sequence[float], seconds: Array
) -> Canvas | None:
    """Draw a scatter plot with leader lines to the labels, or return None if a time is unknown."""
    if not np.isfinite(seconds).all():
        return None
    bottom = TOP_MARGIN + max(MIN_PLOT_HEIGHT, LINE_HEIGHT * len(styles))
    legend_width = estimate_max_width(style.label for style in styles) + 30
    title = f"{format_title(metric)} against time"
    canvas = Canvas(title, _compute_width(legend_width), bottom + BOTTOM_MARGIN)
    right = canvas.width - legend_width
    log_seconds = np.log10(np.maximum(seconds, MIN_SECONDS))
    exponents = range(math.floor(log_seconds.min()), math.floor(log_seconds.max()) + 2)
    tick_stride = math.ceil(len(exponents) * 50 / (right - LEFT_MARGIN))
    x_ticks: Ticks = {exponent: f"{10.0**exponent:g}" for exponent in exponents[::tick_stride]}
    y_ticks = _compute_metric_ticks(metric, np.array(scores))
    x_scale = LinearScale(exponents[0], exponents[-1], LEFT_MARGIN, right)
    y_scale = LinearScale(min(y_ticks), max(y_ticks), bottom, TOP_MARGIN)
    canvas.draw_x_axis(x_scale, x_ticks, TOP_MARGIN, bottom, "Seconds to fit and predict a fold")
    canvas.draw_y_axis(y_scale, y_ticks, LEFT_MARGIN, right, metric.heading)
    point_ys = np.array([y_scale(score) for score in scores])
    points = list(zip(map(x_scale, log_seconds), point_ys, strict=True))
    label_ys = _separate_labels(point_ys, bottom)
    for (label, colour), point, label_y in zip(styles, points, label_ys, strict=True):
        canvas.draw_lines([(point, (right, point[1]), (right + 14, label_y))], colour, opacity=0.4)
        canvas.draw_dots([(right + 17, label_y)], colour, 7)
        canvas.draw_text((right + 25, label_y), label)
    for style, point in reversed(list(zip(styles, points, strict=True))):  # The best is drawn on top.
        canvas.draw_dots([point], "#fff", 12)
        canvas.draw_dots([point], style.colour, 10)
    return canvas


def draw_roc_curves(styles: Sequence[SeriesStyle], curves: Sequence[Array], areas: Sequence[float]) -> Canvas:
    """Draw the true positive rates in ``curves``, with a legend in descending order of ``areas``."""
    bottom, right = TOP_MARGIN + ROC_PLOT_SIDE, LEFT_MARGIN + ROC_PLOT_SIDE
    width = max(MIN_CHART_WIDTH, right + 84 + estimate_max_width(style.label for style in styles))
    height = max(bottom + BOTTOM_MARGIN, TOP_MARGIN + LINE_HEIGHT * (len(styles) + 2))
    canvas = Canvas("ROC curves", width, height)
    x_scale, y_scale = LinearScale(0, 1, LEFT_MARGIN, right), LinearScale(0, 1, bottom, TOP_MARGIN)
    ticks, origin = compute_ticks(0, 1), (LEFT_MARGIN, bottom)
    canvas.draw_x_axis(x_scale, ticks, TOP_MARGIN, bottom, "False positive rate")
    canvas.draw_y_axis(y_scale, ticks, LEFT_MARGIN, right, "True positive rate")
    canvas.draw_lines([(origin, (right, TOP_MARGIN))], GRID_COLOUR)
    xs = list(map(x_scale, FALSE_POSITIVE_RATES.tolist()))
    for style, curve in reversed(list(zip(styles, curves, strict=True))):  # The best is drawn on top.
        canvas.draw_lines([[origin, *zip(xs, map(y_scale, curve.tolist()), strict=True)]], style.colour, 1.6)
    canvas.draw_text((right + 36, TOP_MARGIN + 4), AUC.heading, colour=MUTED_COLOUR)
    for line_number, index in enumerate(np.argsort(np.negative(areas), kind="stable"), 1):
        y = TOP_MARGIN + 4 + LINE_HEIGHT * line_number
        canvas.draw_lines([((right + 16, y), (right + 30, y))], styles[index].colour, 3)
        canvas.draw_text((right + 36, y), format_score(AUC, areas[index]), colour=MUTED_COLOUR)
        canvas.draw_text((right + 78, y), styles[index].label)
    return canvas


def draw_selection_counts(selection_counts: Sequence[tuple[str, int]], fold_count: int) -> Canvas:
    """Draw a bar for each attribute name and the number of folds that selected it."""
    names = [truncate_text(name, 32) for name, _ in selection_counts]
    left, bar_pitch = estimate_max_width(names) + 16, LINE_HEIGHT + 2
    height = 2 * TOP_MARGIN + bar_pitch * len(names)
    canvas = Canvas("How often CFS selected each attribute", _compute_width(left), height)
    x_scale = LinearScale(0, fold_count, left, canvas.width - 44)
    bars = [
        (TOP_MARGIN + bar_pitch * (index + 0.5), count) for index, (_, count) in enumerate(selection_counts)
    ]
    canvas.draw_lines((((left, y), (x_scale.end, y)) for y, _ in bars), GRID_COLOUR, width=12, opacity=0.6)
    canvas.draw_lines((((left, y), (x_scale(count), y)) for y, count in bars), BAR_COLOUR, width=12)
    for name, (y, count) in zip(names, bars, strict=True):
        canvas.draw_text((left - 8, y), name, "end")
        canvas.draw_text((x_scale.end + 8, y), str(count), colour=MUTED_COLOUR)
    return canvas


def draw_critical_difference(
    styles: Sequence[SeriesStyle], metric_noun: str, mean_ranks: Array, cliques: Sequence[tuple[int, int]]
) -> Canvas:
    """Draw Demšar's diagram: the classifiers on an axis of mean rank, with a bar for each clique."""
    classifier_count, axis_y = len(styles), 44
    left_count = math.ceil(classifier_count / 2)
    texts = [f"{style.label} ({rank:.2f})" for style, rank in zip(styles, mean_ranks, strict=True)]
    left = estimate_max_width(texts[:left_count]) + 34
    right = left + 330
    x_scale = LinearScale(1, classifier_count, left, right)
    first_label_y = axis_y + 26 + 8 * len(cliques)
    width = right + estimate_max_width(texts[left_count:]) + 34
    canvas = Canvas("Critical-difference diagram", width, first_label_y + 20 * left_count)
    canvas.draw_text(
        (x_scale.midpoint, 10), f"Mean rank in {metric_noun} (1 is best)", "middle", MUTED_COLOUR
    )
    ticks = range(1, classifier_count + 1, math.ceil(classifier_count / 20))
    tick_marks = [((x, axis_y - 5), (x, axis_y)) for x in map(x_scale, ticks)]
    canvas.draw_lines([((left, axis_y), (right, axis_y)), *tick_marks], TEXT_COLOUR)
    for tick in ticks:
        canvas.draw_text((x_scale(tick), axis_y - 14), str(tick), "middle")
    for index, (style, x) in enumerate(zip(styles, map(x_scale, mean_ranks), strict=True)):
        is_left = index < left_count
        y = first_label_y + 20 * (index if is_left else classifier_count - 1 - index)
        end_x = left - 20 if is_left else right + 20
        canvas.draw_lines([((x, axis_y), (x, y), (end_x, y))], style.colour, 1.6)
        canvas.draw_dots([(x, axis_y)], style.colour, 7)
        canvas.draw_text((end_x + (-6 if is_left else 6), y), texts[index], "end" if is_left else "start")
    for index, (first, last) in enumerate(cliques):
        y = axis_y + 14 + 8 * index
        bar = (x_scale(mean_ranks[first]) - 3, y), (x_scale(mean_ranks[last]) + 3, y)
        canvas.draw_lines([bar], TEXT_COLOUR, 4, line_cap="round")
    return canvas


def _compute_width(label_width: int) -> int:
    return max(MIN_CHART_WIDTH, label_width + MIN_PLOT_WIDTH)


def _compute_metric_ticks(metric: Metric, values: Array) -> Ticks:
    return compute_ticks(values.min(), values.max(), label_factor=100 if metric.unit is Unit.PERCENT else 1)


def _separate_labels(ys: Array, max_y: float) -> Array:
    """Shift labels down until none overlap, and then up until none is below ``max_y``."""
    order = np.argsort(ys, kind="stable")
    offsets = LINE_HEIGHT * np.arange(len(ys))
    shifted_ys = np.empty(len(ys))
    shifted_ys[order] = np.minimum(np.maximum.accumulate(ys[order] - offsets), max_y - offsets[-1]) + offsets
    return shifted_ys
