"""Estimates of a classifier's cost on one fold, from the shape of the data alone.

The coefficients were fitted to the CPU time and the retained heap of single fits; docs/comparing.md has
the method. They are constants, so that no decision depends on the machine or its load.
"""

import math
import re
from collections.abc import Callable
from typing import NamedTuple, Self

from weka_ca.data.task import Task
from weka_ca.learners.spec import SHORT_NAMES, resolve_class_name
from weka_ca.schema import InputKind

IMAGE_FEATURE_COUNT = 126
"""The number of attributes that table classifiers get on images."""


class DataShape(NamedTuple):
    """One fold's data, with all attributes, because feature selection may keep them all."""

    n_train: int
    n_test: int
    attribute_count: int
    one_hot_width: int
    """The attribute count once each nominal attribute with over two values is one-hot encoded."""
    rms_cardinality: float
    """The root mean square of the attributes' numbers of values, where a numeric attribute counts as 0."""
    max_cardinality: int
    class_count: int

    @classmethod
    def from_task(cls, task: Task, n_train: int, n_test: int) -> Self:
        cardinalities = [len(attribute.values or ()) for attribute in task.attributes]
        if task.input_kind is InputKind.IMAGES:
            cardinalities = [0] * IMAGE_FEATURE_COUNT
        cardinalities = cardinalities or [0]
        one_hot_width = sum(cardinality if cardinality > 2 else 1 for cardinality in cardinalities)
        rms_cardinality = math.hypot(*cardinalities) / math.sqrt(len(cardinalities))
        return cls(
            n_train,
            n_test,
            len(cardinalities),
            one_hot_width,
            rms_cardinality,
            max(cardinalities),
            len(task.classes),
        )

    @property
    def value_count(self) -> int:
        return self.n_train * self.attribute_count

    @property
    def tree_depth(self) -> float:
        return math.log2(self.n_train + 1)


class Cost(NamedTuple):
    seconds: float
    """CPU time to fit and to predict."""
    memory_bytes: float = 0
    """The memory of the fit and the model, where it can be much larger than the data."""


def estimate_fold_cost(spec: str, shape: DataShape) -> Cost:
    """Estimate the cost of a SPEC. A classifier outside the default set counts as RandomForest."""
    class_name = resolve_class_name(spec)
    name = next((name for name, known in SHORT_NAMES.items() if known == class_name), "")
    seconds, memory_bytes = _ESTIMATORS.get(name, _estimate_random_forest)(shape)
    if name in _ITERATION_OPTIONS:
        option, default_count = _ITERATION_OPTIONS[name]
        if match := re.search(rf"\s{option}\s+(\d+)", spec):
            seconds *= int(match[1]) / default_count
    return Cost(seconds, memory_bytes)


def _estimate_zero_r(shape: DataShape) -> Cost:
    return Cost(1e-7 * (shape.n_train + shape.n_test))


def _estimate_naive_bayes(shape: DataShape) -> Cost:
    return Cost(2e-7 * (shape.value_count + shape.n_test * shape.attribute_count * shape.class_count))


def _estimate_j48(shape: DataShape) -> Cost:
    """Trees grow deep on long tables. A split reserves a reference to every row in each of its branches."""
    slowdown = 1 + shape.class_count / 50 + shape.n_train / 100_000
    memory_bytes = 4 * shape.n_train * shape.max_cardinality
    return Cost(1.5e-7 * shape.value_count * shape.tree_depth * slowdown + 1e-9 * memory_bytes, memory_bytes)


def _estimate_random_forest(shape: DataShape) -> Cost:
    """The trees are not pruned, and a split on a nominal attribute creates a node for each of its values."""
    candidate_count = math.log2(shape.attribute_count) + 1
    split_seconds = 7e-6 * shape.tree_depth * candidate_count * (1 + shape.class_count / 30)
    node_seconds = 2e-6 * shape.attribute_count + 1.5e-6 * shape.rms_cardinality
    prediction_seconds = 1e-4 * shape.n_test * (1 + shape.class_count / 50)
    row_bytes = 600 * shape.class_count + 300 * shape.rms_cardinality
    return Cost(
        shape.n_train * (split_seconds + node_seconds) + prediction_seconds, shape.n_train * row_bytes
    )


def _estimate_mlp(shape: DataShape) -> Cost:
    """The hidden layer has half as many units as there are inputs and outputs, and there are 500 epochs."""
    weight_count = (shape.one_hot_width + shape.class_count) ** 2 / 2
    return Cost(weight_count * (500 * 2e-8 * shape.n_train + 1e-8 * shape.n_test), 40 * weight_count)


def _estimate_decision_table(shape: DataShape) -> Cost:
    """Each step of the search hashes every row for each attribute. Large tables have many collisions."""
    slowdown = (
        1 + shape.attribute_count / 50_000 + shape.rms_cardinality / 1000 + (shape.n_train / 80_000) ** 2
    )
    return Cost(1.2e-5 * shape.value_count * slowdown)


def _estimate_lattice(shape: DataShape) -> Cost:
    """SCA and VotingCA search for their bins on a sample of bounded size."""
    return Cost(0.05 + 1e-7 * shape.value_count + 5e-6 * shape.n_test)


def _estimate_heatboost(shape: DataShape) -> Cost:
    return Cost(0.05 + 3e-7 * shape.value_count + 3e-6 * (shape.n_train + shape.n_test) * shape.class_count)


def _estimate_deepca(shape: DataShape) -> Cost:
    """The default preset on files of 700x460 pixels, whose size is not part of the shape.

    An image takes 12 ms for its features and about 10 ms to decode. The additional extractions and the head's
    selection use a sample, so their cost stops growing at about 2,000 images.
    """
    sample_fraction = min(shape.n_train / 2000, 1)
    extraction_count = shape.n_train + shape.n_test + 1000 * sample_fraction
    return Cost(0.022 * extraction_count + 8 * sample_fraction)


_ESTIMATORS: dict[str, Callable[[DataShape], Cost]] = {
    "SCA": _estimate_lattice,
    "VotingCA": _estimate_lattice,
    "HeatBoost": _estimate_heatboost,
    "DeepCA": _estimate_deepca,
    "NaiveBayes": _estimate_naive_bayes,
    "J48": _estimate_j48,
    "RandomForest": _estimate_random_forest,
    "MLP": _estimate_mlp,
    "DecisionTable": _estimate_decision_table,
    "ZeroR": _estimate_zero_r,
}
_ITERATION_OPTIONS = {"MLP": ("-N", 500), "RandomForest": ("-I", 100)}
"""The option to which a classifier's time is proportional, and its default."""
