"""Displaying a confusion matrix: a shaded table for few classes, and a heat map for many."""

import io
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weka_ca.evaluation.predictions import ResamplePredictions
from weka_ca.evaluation.records import UNCLASSIFIED
from weka_ca.formatting import format_count
from weka_ca.report.charts import SeriesStyle
from weka_ca.report.formatting import truncate_middle
from weka_ca.report.sections import Figure
from weka_ca.schema import Array

MAX_TABULATED_CLASSES = 12
MAX_CLASS_NAME_LENGTH = 20
MAX_LISTED_ERRORS = 3
SHADE_COUNT = 6  # report.css has a class for each shade.
MAX_HEAT_MAP_SIDE = 256
PALETTE = np.linspace((255, 255, 255), (23, 72, 140), 16).astype(np.uint8)


class ConfusionView(NamedTuple):
    """Either ``classes`` and ``cells`` are set, or ``heat_map`` is."""

    style: SeriesStyle
    notes: list[str]
    classes: Sequence[str] = ()
    cells: Sequence[list[tuple[str, int]]] = ()
    """The formatted weight and the shade of each cell, by actual and predicted class."""
    heat_map: Figure | None = None


def build_confusion_views(
    predictions: Sequence[ResamplePredictions], styles: Sequence[SeriesStyle]
) -> list[ConfusionView]:
    """Build the views of one data set, without the classes that neither occur nor are predicted."""
    predicted_weights = np.sum([resample.confusion_matrix.sum(axis=0) for resample in predictions], axis=0)
    row_counts = np.bincount(predictions[0].task.labels, minlength=len(predicted_weights))
    class_indices = np.flatnonzero(predicted_weights + row_counts)
    return [
        _build_view(resample, style, class_indices)
        for resample, style in zip(predictions, styles, strict=True)
    ]


def _build_view(predictions: ResamplePredictions, style: SeriesStyle, class_indices: Array) -> ConfusionView:
    matrix = predictions.confusion_matrix[np.ix_(class_indices, class_indices)]
    classes = [truncate_middle(predictions.task.classes[i], MAX_CLASS_NAME_LENGTH) for i in class_indices]
    row_totals = matrix.sum(axis=1, keepdims=True)
    fractions = matrix / np.where(row_totals > 0, row_totals, 1)
    unclassified_count = sum(
        int(np.count_nonzero(record.predicted == UNCLASSIFIED)) for record in predictions.successful_records
    )
    notes = [f"Unclassified: {format_count(unclassified_count, 'row')}."] if unclassified_count else []
    if len(classes) > MAX_TABULATED_CLASSES:
        heat_map = Figure(f"Confusion matrix of {style.label}", _render_heat_map(fractions))
        return ConfusionView(style, notes + _describe_frequent_errors(matrix, classes), heat_map=heat_map)
    shades = np.ceil(fractions * SHADE_COUNT).astype(int)
    cells = [
        list(zip(map(_format_weight, row_weights), row_shades, strict=True))
        for row_weights, row_shades in zip(matrix.tolist(), shades.tolist(), strict=True)
    ]
    return ConfusionView(style, notes, classes, cells)


def _describe_frequent_errors(matrix: Array, classes: Sequence[str]) -> list[str]:
    errors = matrix * (1 - np.eye(len(classes)))
    flat_indices = np.argsort(-errors, axis=None, kind="stable")[:MAX_LISTED_ERRORS]
    return [
        f"“{classes[actual]}” as “{classes[predicted]}”: {_format_weight(errors[actual, predicted])}"
        for actual, predicted in zip(*np.unravel_index(flat_indices, errors.shape), strict=True)
        if errors[actual, predicted]
    ]


def _format_weight(weight: float) -> str:
    return f"{weight:.0f}" if weight.is_integer() or weight >= 100 else f"{weight:.3g}"


def _render_heat_map(fractions: Array) -> bytes:
    """Render a PNG with one pixel per cell, max-pooled to at most ``MAX_HEAT_MAP_SIDE`` pixels a side."""
    from PIL import Image  # Most reports have no heat map.

    block_starts = np.arange(0, len(fractions), math.ceil(len(fractions) / MAX_HEAT_MAP_SIDE))
    pooled = np.maximum.reduceat(np.maximum.reduceat(fractions, block_starts, axis=0), block_starts, axis=1)
    # The square root keeps rare errors visible.
    image = Image.fromarray(np.ceil(np.sqrt(pooled) * (len(PALETTE) - 1)).astype(np.uint8))
    image.putpalette(PALETTE.tobytes())
    stream = io.BytesIO()
    image.save(stream, "PNG")
    return stream.getvalue()
