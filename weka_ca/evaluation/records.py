"""The output of one fold: plain data, which crosses Dask and is stored in the journal."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weka_ca.learners.subset_rejection import SubsetRejection
from weka_ca.schema import Array

UNCLASSIFIED = -1


def compute_predicted_classes(probabilities: Array) -> Array:
    """Return the index of each row's most probable class, or ``UNCLASSIFIED`` for a row of zeros."""
    return np.where(probabilities.max(axis=1) > 0, probabilities.argmax(axis=1), UNCLASSIFIED)


@dataclass(frozen=True, eq=False)
class FoldRecord:
    """One classifier's predictions on one test fold, or the cause of its failure."""

    dataset: str
    classifier: str
    repeat: int
    """One-based, as WEKA numbers runs."""
    fold: int
    """One-based, as WEKA numbers folds."""
    n_train: int
    test: Array
    """The indices of the test rows in the task."""
    probabilities: Array | None = None
    """Of shape (n_test, n_classes); None if the fold failed."""
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    selected: tuple[str, ...] | None = None
    """The names of the attributes that CFS selected, if it ran."""
    error: str | None = None
    subset_rejection: SubsetRejection | None = None
    """Why the classifier got all attributes under ``--select auto``."""

    @property
    def key(self) -> tuple[str, str, int, int]:
        return self.dataset, self.classifier, self.repeat, self.fold

    @property
    def has_selection(self) -> bool:
        """Whether CFS ran or was over its budget. If ``subset_rejection`` is None, its subset was used."""
        return self.selected is not None or self.subset_rejection is not None

    @cached_property
    def predicted(self) -> Array:
        """The predicted class index of each test row, or ``UNCLASSIFIED``."""
        assert self.probabilities is not None
        return compute_predicted_classes(self.probabilities)
