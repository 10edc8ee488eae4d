"""The one fit and predict pipeline. ``compare``, ``train`` and ``plot`` all use it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from jpype import JException

from weka_ca.bridge.instances import time_fit, time_prediction
from weka_ca.bridge.jvm import load_java_class
from weka_ca.data.task import Task
from weka_ca.errors import InputError
from weka_ca.learners.choices import (
    CFS_SUFFIX,
    CLASS_WEIGHTS,
    DEFAULT_PRESET,
    SELECTION_METHODS,
    check_choice,
)
from weka_ca.learners.preprocessing import FoldPreprocessing, fit_preprocessing
from weka_ca.learners.spec import SHORT_NAMES, create_classifier, format_java_exception, resolve_class_name
from weka_ca.learners.training_data import (
    apply_class_weight,
    build_training_instances,
    remove_unused_constraints,
)
from weka_ca.persistence.format import deserialize_model
from weka_ca.persistence.registry import find_model_kind
from weka_ca.schema import Array, Attribute, InputKind


class LearnerError(InputError):
    """A classifier failed to fit or to predict."""

    def __init__(self, spec: str, task: Task, reason: str) -> None:
        super().__init__(f"classifier {spec!r} failed on {task.name}: {reason}")
        self.reason = reason


class TimedProbabilities(NamedTuple):
    probabilities: Array
    """Of shape (n_rows, n_classes). A row of zeros means that the classifier left it unclassified."""
    seconds: float


@dataclass(frozen=True)
class Learner:
    """Preprocessing followed by a WEKA classifier. It holds no Java object, so Dask can serialise it."""

    spec: str
    select: str = "none"
    """One of ``SELECTION_METHODS``."""
    time_limit: float | None = None
    """Seconds after which the classifier's fit, or CFS under ``select="cfs"``, raises TimeoutError."""
    class_weight: str | None = None
    """One of ``CLASS_WEIGHTS``. It applies to the training rows only."""
    alias: str | None = None
    """Replaces ``spec`` as the learner's ``label``."""
    default_preset: str = DEFAULT_PRESET
    """Replaces DeepCA's preset ``default``, in the image features and in ``spec``."""

    def __post_init__(self) -> None:
        check_choice("select", self.select, SELECTION_METHODS)
        check_choice("class_weight", self.class_weight, CLASS_WEIGHTS)

    @property
    def label(self) -> str:
        """The value of the ``classifier`` column, which identifies the learner within a comparison."""
        return self.alias or self.spec

    @property
    def input_kind(self) -> InputKind:
        """What the classifier itself accepts."""
        kind = find_model_kind(resolve_class_name(self.spec))
        return InputKind.TABLE if kind is None else kind.capabilities.input_kind

    @property
    def uses_preprocessing(self) -> bool:
        return self.input_kind is InputKind.TABLE

    @property
    def uses_default_preset(self) -> bool:
        """Whether ``default_preset`` has an effect on images."""
        if self.uses_preprocessing:
            return True
        return bool(create_classifier(self.spec).getPreset().getSelectedTag().getReadable() == DEFAULT_PRESET)

    def supports_task(self, task: Task) -> bool:
        """Preprocessing turns any task into a table, so only other classifiers are restricted."""
        return self.uses_preprocessing or self.input_kind is task.input_kind

    def fit_preprocessing(self, task: Task, rows: Array | None = None) -> FoldPreprocessing:
        """Fit the steps before the classifier. The result does not depend on a table learner's ``spec``."""
        if not self.uses_preprocessing:
            return FoldPreprocessing()
        weighted_task = apply_class_weight(task, rows, self.class_weight)
        return fit_preprocessing(weighted_task, rows, self.select, self.time_limit, self.default_preset)

    def fit(
        self, task: Task, rows: Array | None = None, preprocessing: FoldPreprocessing | None = None
    ) -> FittedLearner:
        """Fit to the rows at the indices ``rows``, by default all.

        ``preprocessing`` is the result of ``fit_preprocessing`` for the same rows, if the caller has it.
        """
        classifier = create_classifier(self.spec)
        if not self.uses_preprocessing and self.uses_default_preset:
            preset = self.default_preset
            classifier.setPreset(load_java_class("wekaca.Options").createSelectedTag(preset, preset))
        with _translate_java_errors(self.spec, task):
            preprocessing = preprocessing or self.fit_preprocessing(task, rows)
            training_task = apply_class_weight(preprocessing.transform(task, rows), None, self.class_weight)
            attributes = training_task.attributes
            remove_unused_constraints(classifier, task.attributes, attributes)
            instances = build_training_instances(classifier, training_task)
            del training_task  # Java has its own copy of the rows, and concurrent folds share the memory.
            fit_seconds = time_fit(classifier, instances, self.time_limit)
        return FittedLearner(self, preprocessing, attributes, classifier, fit_seconds)


@dataclass(frozen=True, eq=False)
class FittedLearner:
    learner: Learner
    preprocessing: FoldPreprocessing
    attributes: tuple[Attribute, ...]
    """The classifier's inputs, after preprocessing."""
    classifier: Any
    """The fitted ``weka.classifiers.Classifier``."""
    fit_seconds: float

    @property
    def selected_attributes(self) -> tuple[str, ...] | None:
        """The names in CFS's subset, whether or not it was used, or None if CFS did not run."""
        indices = self.preprocessing.selected_indices
        if indices is None:
            return None
        if self.preprocessing.subset_rejection:
            return tuple(self.attributes[index].name for index in indices)
        return tuple(attribute.name for attribute in self.attributes)

    def export_estimator(self) -> Any:
        """Return a copy of the Python estimator behind ``classifier``, which must be an automaton."""
        return deserialize_model(bytes(self.classifier.exportModelBytes()))

    def predict_probabilities(self, task: Task, rows: Array | None = None) -> TimedProbabilities:
        """Predict the rows at the indices ``rows``, by default all. The classifier never sees the labels.

        ``task`` has the attributes of the task given to ``fit``; with image features, it is that task.
        """
        with _translate_java_errors(self.learner.spec, task):
            instances = self.preprocessing.transform(task, rows).to_instances()
            probabilities, seconds = time_prediction(self.classifier, instances)
        if not np.isfinite(probabilities).all():
            raise LearnerError(self.learner.spec, task, "the classifier returned non-finite probabilities")
        return TimedProbabilities(probabilities, seconds)


def create_learners(
    spec: str, select: str, time_limit: float | None = None, class_weight: str | None = None
) -> list[Learner]:
    """Return the learners that a comparison runs for one SPEC: two for ``select="both"``, otherwise one."""
    if select != "both":
        return [Learner(spec, select, time_limit, class_weight)]
    learner = Learner(spec, "none", time_limit, class_weight)
    if not learner.uses_preprocessing:
        return [learner]
    return [learner, replace(learner, select="cfs", alias=spec + CFS_SUFFIX)]


def get_default_specs(tasks: Sequence[Task]) -> list[str]:
    """Return the short names of the automata and baselines that support at least one of the tasks."""
    return [spec for spec in SHORT_NAMES if any(map(Learner(spec).supports_task, tasks))]


@contextmanager
def _translate_java_errors(spec: str, task: Task) -> Iterator[None]:
    try:
        yield
    except JException as error:
        raise LearnerError(spec, task, format_java_exception(error)) from error
