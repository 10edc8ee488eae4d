"""Resolving ``--metric`` and ``--positive-class`` for each data set."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from weka_ca.data.task import Task
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.categories import normalize_category
from weka_ca.evaluation.metrics import DEFAULT_METRIC, IMBALANCED_METRIC, METRICS, Averaging, Metric
from weka_ca.formatting import format_quoted_list, format_truncated_list
from weka_ca.learners.choices import check_choice

AUTO = "auto"
MIN_MAJORITY_FRACTION = 0.8
"""A data set is imbalanced if its largest class holds at least this fraction of the weight."""
_MAX_LISTED_CLASSES = 20
_METRIC_BY_NAME = {metric.name: metric for metric in METRICS}
_logger = logging.getLogger("weka_ca")


@dataclass(frozen=True)
class DatasetChoice:
    """How the classifiers are ranked on one data set."""

    metric: Metric = DEFAULT_METRIC
    majority_fraction: float = np.nan
    """The largest class's fraction of the weight; NaN if it is unknown."""
    positive_label: str | None = None
    is_chosen_for_imbalance: bool = False
    """Whether ``metric`` would be another one if the classes were balanced."""
    population: str = "rows"
    """What ``majority_fraction`` is a fraction of, for use in a sentence."""

    @property
    def is_imbalanced(self) -> bool:
        return round(self.majority_fraction, 9) >= MIN_MAJORITY_FRACTION


@dataclass(frozen=True)
class MetricChoice:
    default_metric: Metric = DEFAULT_METRIC
    """The metric of a data set that ``by_dataset`` lacks."""
    by_dataset: dict[str, DatasetChoice] = field(default_factory=dict)

    def get_choice(self, dataset: str) -> DatasetChoice:
        return self.by_dataset.get(dataset) or DatasetChoice(self.default_metric)

    def get_metric(self, dataset: str) -> Metric:
        return self.get_choice(dataset).metric

    def get_positive_class(self, task: Task) -> int | None:
        """Return an index into ``task.classes``, or None if there are more than two and none was named."""
        label = self.get_choice(task.name).positive_label
        return find_rarer_class(task) if label is None else task.classes.index(label)


def check_metric_name(name: str) -> None:
    check_choice("metric", name, [AUTO, *_METRIC_BY_NAME])


def resolve_metric_choice(
    tasks: Sequence[Task], name: str, positive_class: str | None, n_train: int | None = None
) -> MetricChoice:
    """Choose each task's metric and positive class, or raise InputError.

    With a supplied test set, the rows from ``n_train`` on are scored, so only their classes count.
    """
    named_labels = {} if positive_class is None else _match_positive_labels(tasks, positive_class)
    by_dataset = {}
    for task in tasks:
        rarer_class = find_rarer_class(task)
        label = named_labels.get(task.name, None if rarer_class is None else task.classes[rarer_class])
        class_weights = np.bincount(task.labels[n_train:], task.row_weights[n_train:])
        fraction = float(class_weights.max() / class_weights.sum()) if class_weights.any() else np.nan
        choice = choose_metric(name, fraction, label, is_label_named=task.name in named_labels)
        if choice.metric.averaging is Averaging.POSITIVE_CLASS and label is None:
            raise InputError(
                f"{task.name}: the metric {name} needs a positive class; use --positive-class with one of "
                f"{format_quoted_list(_list_present_classes(task), _MAX_LISTED_CLASSES)}"
            )
        population = f"{'test ' if n_train else ''}{task.row_noun}s"
        population += "" if task.weights is None else " by weight"
        by_dataset[task.name] = replace(choice, population=population)
    return MetricChoice(by_dataset=by_dataset)


def choose_metric(
    name: str, majority_fraction: float, positive_label: str | None = None, is_label_named: bool = False
) -> DatasetChoice:
    """Resolve ``name`` for one data set."""
    choice = DatasetChoice(_METRIC_BY_NAME.get(name, DEFAULT_METRIC), majority_fraction, positive_label)
    # With a single class to score, only the default metric is defined.
    is_imbalanced = choice.is_imbalanced and majority_fraction < 1
    if name == AUTO and is_imbalanced:
        return replace(choice, metric=IMBALANCED_METRIC, is_chosen_for_imbalance=True)
    if positive_label is None:
        return replace(choice, metric=choice.metric.weighted_variant or choice.metric)
    if choice.metric.positive_variant and (is_label_named or is_imbalanced):
        metric = choice.metric.positive_variant
        return replace(choice, metric=metric, is_chosen_for_imbalance=not is_label_named)
    return choice


def find_rarer_class(task: Task) -> int | None:
    """Return the lighter of two classes, or the later if they tie. With more classes, return None."""
    classes = np.flatnonzero(np.bincount(task.labels))[::-1]
    class_weights = np.bincount(task.labels, task.row_weights)
    return int(classes[class_weights[classes].argmin()]) if len(classes) == 2 else None


def _match_positive_labels(tasks: Sequence[Task], text: str) -> dict[str, str]:
    """Return the class that ``text`` names in each task that has one. At least one task must."""
    labels, class_lists = {}, []
    for task in tasks:
        classes = _list_present_classes(task)
        equivalent = [label for label in classes if _normalize_label(label) == _normalize_label(text)]
        if text in classes or len(equivalent) == 1:
            labels[task.name] = text if text in classes else equivalent[0]
        class_lists.append(f"{task.name} has {format_quoted_list(classes, _MAX_LISTED_CLASSES)}")
    if not labels:
        raise InputError(f"--positive-class {text!r} is not a class: {format_truncated_list(class_lists, 3)}")
    for task in tasks:
        if task.name not in labels:
            _logger.warning("%s: There is no class %r, so --positive-class does not apply.", task.name, text)
    return labels


def _list_present_classes(task: Task) -> list[str]:
    return [task.classes[index] for index in np.flatnonzero(np.bincount(task.labels))]


def _normalize_label(label: str) -> str:
    return normalize_category(label).casefold()
