"""The warning that accompanies the scores of images without patient or slide groups."""

from collections.abc import Collection, Iterable

from weka_ca.data.task import ImageTask, Task
from weka_ca.evaluation.scores import ScoreTable
from weka_ca.report.formatting import format_list

MAX_NAMED_DATASETS = 5


def describe_ungrouped_images(tasks: Iterable[Task], has_test_set: bool) -> str:
    """Return the warning, or an empty string. Groups that only keep copies together are not patients."""
    names = [task.name for task in tasks if isinstance(task, ImageTask) and not task.has_named_groups]
    if not names:
        return ""
    subject = f"The images of {format_list(names, MAX_NAMED_DATASETS)} have no patient or slide groups"
    if has_test_set:
        return (
            f"{subject}, so the test set was not checked for them. If images of one patient or slide are in "
            "both the training set and the test set, the scores can be far too high. Use --group-pattern "
            "REGEX to check the groups in the image paths."
        )
    return (
        f"{subject}, so images of one patient or slide may be in both the training and the test folds. The "
        "scores can then be far too high. Use --group-pattern REGEX to take the groups from the image paths."
    )


def build_group_warning(scores: ScoreTable, datasets: Collection[str] | None = None) -> str:
    """Return the warning for a table of the scores on ``datasets``, by default all of them."""
    tasks = {
        result.dataset: result.predictions.task
        for result in scores.results
        if result.predictions and (datasets is None or result.dataset in datasets)
    }
    return describe_ungrouped_images(tasks.values(), scores.metadata.has_test_set)
