"""The content of a data set's section that needs fold records, and not only scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weka_ca.evaluation.analysis import DatasetRanking
from weka_ca.evaluation.metrics import AUC
from weka_ca.evaluation.predictions import ResamplePredictions
from weka_ca.evaluation.roc import compute_mean_roc_curve, compute_positive_class_auc
from weka_ca.report import charts
from weka_ca.report.breakdown_tables import build_breakdown_tables
from weka_ca.report.canvas import Canvas
from weka_ca.report.charts import SeriesStyle
from weka_ca.report.class_tables import build_class_tables
from weka_ca.report.confusion_view import ConfusionView, build_confusion_views
from weka_ca.report.formatting import quote_class
from weka_ca.report.selection import build_selection_chart
from weka_ca.report.table import Table


@dataclass(frozen=True)
class PredictionView:
    class_tables: list[Table]
    breakdown_tables: list[Table]
    confusion_matrices: list[ConfusionView]
    roc_chart: Canvas | None
    roc_caption: str
    selection_chart: Canvas | None
    selection_caption: str


def build_prediction_view(ranking: DatasetRanking, styles: Sequence[SeriesStyle]) -> PredictionView | None:
    """Build the view of one data set's successful results, or return None if they have no predictions."""
    results = ranking.successful
    predictions = [result.predictions for result in results if result.predictions]
    if not predictions:
        return None
    labels = [style.label for style in styles]
    return PredictionView(
        build_class_tables(predictions, labels),
        build_breakdown_tables(predictions, labels, ranking),
        build_confusion_views(predictions, styles),
        *_build_roc_chart(predictions, styles, [result.compute_mean(AUC) for result in results]),
        *build_selection_chart(predictions),
    )


def _build_roc_chart(
    predictions: Sequence[ResamplePredictions], styles: Sequence[SeriesStyle], areas: Sequence[float]
) -> tuple[Canvas | None, str]:
    """Return the chart and its caption."""
    curves = [curve for resample in predictions if (curve := compute_mean_roc_curve(resample)) is not None]
    if not curves:  # All classifiers have the same folds, so either all have a curve or none has.
        return None, ""
    task, positive_class = predictions[0].task, predictions[0].positive_class
    caption = "Each class against the rest, weighted by class size."
    if positive_class is not None:
        caption = f"The positive class is {quote_class(task.classes[positive_class])}."
        if np.count_nonzero(np.bincount(task.labels)) > 2:
            areas = list(map(compute_positive_class_auc, predictions))
            caption += " The areas are for this class against the rest, unlike the tables' weighted means."
    averaging = "From each repeat's pooled predictions." if predictions[0].needs_pooling else None
    return charts.draw_roc_curves(
        styles, curves, areas
    ), f"{caption} {averaging or 'Averaged over the folds.'}"
