"""The steps before a table classifier: feature extraction from images, then feature selection."""

from dataclasses import dataclass, replace

from weka_ca.data.task import ImageTask, Task
from weka_ca.learners.choices import DEFAULT_PRESET
from weka_ca.learners.image_features import ImageFeatures, extract_image_features
from weka_ca.learners.selection import WorkBudget, WorkBudgetError, select_by_cfs
from weka_ca.learners.subset_rejection import SubsetRejection
from weka_ca.learners.subset_validation import validate_subset
from weka_ca.schema import Array


@dataclass(frozen=True, eq=False)
class FoldPreprocessing:
    """Preprocessing fitted to one set of training rows. The default instance is the identity.

    All table learners of a fold share one instance, so their inputs are identical and CFS runs once.
    """

    image_features: ImageFeatures | None = None
    selected_indices: tuple[int, ...] | None = None
    """CFS's subset, or None if CFS did not run. If an empty one is used, classifiers get no attributes."""
    subset_rejection: SubsetRejection | None = None
    """Why classifiers get all attributes under ``select="auto"``."""

    def transform(self, task: Task, rows: Array | None = None) -> Task:
        """Return the rows at the indices ``rows``, by default all, as a classifier receives them."""
        if self.image_features is not None and isinstance(task, ImageTask):
            task = task.to_table(self.image_features.attributes, self.image_features.values)
        if rows is not None:
            task = task.select_rows(rows)
        if self.selected_indices is None or self.subset_rejection:
            return task
        return task.select_attributes(self.selected_indices)


def fit_preprocessing(
    task: Task,
    train_rows: Array | None,
    select: str,
    time_limit: float | None = None,
    preset: str = DEFAULT_PRESET,
) -> FoldPreprocessing:
    """Fit to the rows at the indices ``train_rows``, or to all rows.

    ``time_limit`` applies to ``select="cfs"``. ``auto`` has a work budget, so that load cannot change it.
    ``preset`` is that of the image features.
    """
    image_features = extract_image_features(task, train_rows, preset) if isinstance(task, ImageTask) else None
    preprocessing = FoldPreprocessing(image_features)
    if select == "none":
        return preprocessing
    training_task = preprocessing.transform(task, train_rows)
    if select == "cfs":
        return replace(preprocessing, selected_indices=_select_within_time_limit(training_task, time_limit))
    try:
        subset = select_by_cfs(training_task, WorkBudget())
    except WorkBudgetError:
        return replace(preprocessing, subset_rejection=SubsetRejection.OVER_BUDGET)
    rejection = validate_subset(training_task, subset)
    return replace(preprocessing, selected_indices=subset, subset_rejection=rejection)


def _select_within_time_limit(task: Task, time_limit: float | None) -> tuple[int, ...]:
    try:
        return select_by_cfs(task, time_limit=time_limit)
    except TimeoutError as error:
        raise TimeoutError(f"{error}; use --select auto") from None
