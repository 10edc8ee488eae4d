"""The units of work. Plain descriptions go in and plain records come out, in a thread or on Dask."""

from dataclasses import replace
from typing import NamedTuple

from jpype import JException

from weka_ca.data.task import Task
from weka_ca.evaluation.records import FoldRecord
from weka_ca.evaluation.resampling import Split
from weka_ca.learners.learner import Learner, LearnerError
from weka_ca.learners.preprocessing import FoldPreprocessing
from weka_ca.learners.spec import format_java_exception


class Failure(NamedTuple):
    """An exception as text. A Java exception cannot be returned from a Dask worker."""

    message: str


def preprocess_fold(task: Task, split: Split, learner: Learner) -> FoldPreprocessing | Failure:
    """Fit the preprocessing of ``learner`` to the training rows."""
    try:
        return learner.fit_preprocessing(task, split.train)
    except Exception as error:
        return Failure(f"preprocessing failed: {format_exception(error)}")


def run_fold(
    task: Task, split: Split, learner: Learner, preprocessing: FoldPreprocessing
) -> FoldRecord | Failure:
    """Fit a learner to the training rows and predict the test rows."""
    try:
        fitted = learner.fit(task, split.train, preprocessing)
        probabilities, predict_seconds = fitted.predict_probabilities(task, split.test)
    except Exception as error:
        return Failure(format_exception(error))
    return replace(
        create_record(task, split, learner),
        probabilities=probabilities,
        fit_seconds=fitted.fit_seconds,
        predict_seconds=predict_seconds,
        selected=fitted.selected_attributes,
        subset_rejection=preprocessing.subset_rejection,
    )


def create_record(task: Task, split: Split, learner: Learner, error: str | None = None) -> FoldRecord:
    """Create a record without predictions."""
    return FoldRecord(
        task.name, learner.label, split.repeat, split.fold, len(split.train), split.test, error=error
    )


def format_exception(error: Exception) -> str:
    if isinstance(error, LearnerError):
        return error.reason
    return (
        format_java_exception(error) if isinstance(error, JException) else f"{type(error).__name__}: {error}"
    )
