"""The metric registry. An entry in ``METRICS`` reaches ``folds.csv``, the report and MLflow."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, IntEnum, auto
from functools import partial
from operator import attrgetter

import numpy as np

from weka_ca.evaluation import classification_metrics
from weka_ca.evaluation.predictions import FoldPredictions


class Unit(Enum):
    """How a value is displayed. A percentage is stored as a fraction."""

    PERCENT = auto()
    NUMBER = auto()
    SECONDS = auto()


class Visibility(IntEnum):
    """Where a metric appears. Each level includes the tables of the lower ones."""

    CLASS_TABLE = auto()
    DATASET_TABLE = auto()
    LEADERBOARD = auto()
    SEPARATE_TABLE = auto()
    TERMINAL = auto()


class Averaging(Enum):
    """What a metric averages over. Any but ``ROWS`` is distorted in a fold that lacks a class."""

    ROWS = auto()
    WEIGHTED_CLASSES = auto()
    EQUAL_CLASSES = auto()
    POSITIVE_CLASS = auto()


@dataclass(frozen=True)
class Metric:
    name: str
    """The column in ``folds.csv``, and the key in MLflow."""
    compute: Callable[[FoldPredictions], float]
    heading: str
    """The column heading in tables."""
    noun: str
    """The name within a sentence."""
    visibility: Visibility
    unit: Unit = Unit.NUMBER
    greater_is_better: bool = True
    experimenter_column: str | None = None
    """The equivalent column of WEKA's Experimenter, if it has one."""
    averaging: Averaging = Averaging.ROWS
    is_always_pooled: bool = False
    """Whether it is computed from each repeat's pooled predictions even if every fold has every class."""
    has_chance_level: bool = False
    """Whether all predictions that are independent of the class have the same expected score."""
    favours_majority: bool = False
    """Whether always predicting the largest class scores well on imbalanced data."""
    note: str = ""
    """A sentence for the tables that show it."""
    balanced_variant: Metric | None = None
    """The same metric with all classes weighted equally."""
    positive_variant: Metric | None = None
    """The same metric for the positive class alone."""
    weighted_variant: Metric | None = None
    """What its column means on a data set without a positive class."""

    @property
    def sign(self) -> int:
        """The factor that makes a greater value better."""
        return 1 if self.greater_is_better else -1


def _define_class_metrics(
    name: str, noun: str, visibility: Visibility, experimenter_column: str
) -> tuple[Metric, Metric]:
    """Return the weighted mean of the field ``name`` of ``ClassScores``, and the positive class's value."""
    positive = Metric(
        f"positive_{name}",
        partial(classification_metrics.compute_positive_score, name),
        f"Positive {noun}",
        f"positive-class {noun}",
        Visibility.CLASS_TABLE,
        averaging=Averaging.POSITIVE_CLASS,
        # A fold without a positive prediction has a precision of 0, which would bias a mean over folds.
        is_always_pooled=True,
    )
    weighted = Metric(
        name,
        partial(classification_metrics.compute_weighted_score, name),
        f"Weighted {noun}",
        f"weighted {noun}",
        visibility,
        experimenter_column=experimenter_column,
        # Weighted recall equals accuracy.
        averaging=Averaging.ROWS if name == "recall" else Averaging.WEIGHTED_CLASSES,
        favours_majority=True,
        note="A weighted mean counts each class by its size.",
        positive_variant=positive,
    )
    return weighted, positive


BALANCED_ACCURACY = Metric(
    "balanced_accuracy",
    classification_metrics.compute_balanced_accuracy,
    "Balanced %",
    "balanced accuracy",
    Visibility.TERMINAL,
    Unit.PERCENT,
    averaging=Averaging.EQUAL_CLASSES,
    has_chance_level=True,
)
ACCURACY = Metric(
    "accuracy",
    classification_metrics.compute_accuracy,
    "Accuracy %",
    "accuracy",
    Visibility.TERMINAL,
    Unit.PERCENT,
    experimenter_column="Percent_correct",
    favours_majority=True,
    balanced_variant=BALANCED_ACCURACY,
)
KAPPA = Metric(
    "kappa",
    classification_metrics.compute_kappa,
    "Kappa",
    "kappa",
    Visibility.LEADERBOARD,
    experimenter_column="Kappa_statistic",
    averaging=Averaging.WEIGHTED_CLASSES,
    has_chance_level=True,
)
PRECISION, POSITIVE_PRECISION = _define_class_metrics(
    "precision", "precision", Visibility.DATASET_TABLE, "Weighted_avg_IR_precision"
)
RECALL, POSITIVE_RECALL = _define_class_metrics(
    "recall", "recall", Visibility.DATASET_TABLE, "Weighted_avg_IR_recall"
)
F1, POSITIVE_F1 = _define_class_metrics("f1", "F1", Visibility.TERMINAL, "Weighted_avg_F_measure")
AUC = Metric(
    "auc",
    classification_metrics.compute_weighted_auc,
    "AUC",
    "AUC",
    Visibility.TERMINAL,
    experimenter_column="Weighted_avg_area_under_ROC",
    averaging=Averaging.WEIGHTED_CLASSES,
    has_chance_level=True,
    note="AUC is the area under the ROC curve, and a weighted mean with more than two classes.",
)
_WEIGHTED_AVERAGE_PRECISION = Metric(
    "average_precision",
    classification_metrics.compute_average_precision,
    "Weighted average precision",
    "weighted average precision",
    Visibility.DATASET_TABLE,
    averaging=Averaging.WEIGHTED_CLASSES,
    has_chance_level=True,
)
AVERAGE_PRECISION = replace(
    _WEIGHTED_AVERAGE_PRECISION,
    heading="Average precision",
    noun="average precision",
    averaging=Averaging.POSITIVE_CLASS,
    weighted_variant=_WEIGHTED_AVERAGE_PRECISION,
)
MCC = Metric(
    "mcc",
    classification_metrics.compute_mcc,
    "MCC",
    "MCC",
    Visibility.LEADERBOARD,
    averaging=Averaging.WEIGHTED_CLASSES,
    has_chance_level=True,
    note="MCC is Matthews's correlation coefficient.",
)
LOG_LOSS = Metric(
    "log_loss",
    classification_metrics.compute_log_loss,
    "Log-loss",
    "log-loss",
    Visibility.SEPARATE_TABLE,
    greater_is_better=False,
)
BRIER = Metric(
    "brier",
    classification_metrics.compute_brier_score,
    "Brier",
    "Brier score",
    Visibility.DATASET_TABLE,
    greater_is_better=False,
)
# The Experimenter's CPU-time columns would miss the work of the automata's Python workers.
FIT_SECONDS = Metric(
    "fit_seconds",
    attrgetter("fit_seconds"),
    "Fit s",
    "seconds to fit",
    Visibility.TERMINAL,
    Unit.SECONDS,
    greater_is_better=False,
    experimenter_column="Elapsed_Time_training",
)
PREDICT_SECONDS = Metric(
    "predict_seconds",
    attrgetter("predict_seconds"),
    "Predict s",
    "seconds to predict",
    Visibility.LEADERBOARD,
    Unit.SECONDS,
    greater_is_better=False,
    experimenter_column="Elapsed_Time_testing",
)

TIME_METRICS = (FIT_SECONDS, PREDICT_SECONDS)
METRICS = (
    *(ACCURACY, BALANCED_ACCURACY, KAPPA, PRECISION, RECALL, F1, AUC, LOG_LOSS, *TIME_METRICS),
    *(AVERAGE_PRECISION, MCC, BRIER, POSITIVE_PRECISION, POSITIVE_RECALL, POSITIVE_F1),
)
"""In the column order of ``folds.csv``. A new metric goes last, so that no column moves."""
DEFAULT_METRIC = ACCURACY
IMBALANCED_METRIC = AUC
"""What ``--metric auto`` chooses for an imbalanced data set."""


def compute_metric(metric: Metric, fold: FoldPredictions) -> float:
    """Return NaN where the fold leaves the metric undefined."""
    return metric.compute(fold) if fold.total_weight or metric in TIME_METRICS else np.nan


def compute_metrics(fold: FoldPredictions) -> dict[str, float]:
    """Compute every metric, by name."""
    return {metric.name: compute_metric(metric, fold) for metric in METRICS}
