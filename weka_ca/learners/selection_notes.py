"""The note that tells the user which attributes a trained model uses."""

from weka_ca.data.task import Task
from weka_ca.formatting import format_count, format_quoted_list
from weka_ca.learners.learner import FittedLearner

_MAX_LISTED_ATTRIBUTES = 20


def describe_selection(fitted: FittedLearner, task: Task) -> list[str]:
    """Return a note about the attributes that CFS selected from ``task``, and whether the model uses them."""
    names, rejection = fitted.selected_attributes, fitted.preprocessing.subset_rejection
    if rejection:
        usage = f"The model uses all {format_count(len(task.attributes), 'attribute')}"
        subset = "" if names is None else f" and not the {len(names):,} that CFS selected"
        return [f"{usage}{subset}, because {rejection.reason}."]
    if names is None:
        return []
    if not names:
        return ["CFS selected no attributes, so the model predicts the class priors, and it needs Java."]
    listed_names = format_quoted_list(names, _MAX_LISTED_ATTRIBUTES)
    return [f"CFS selected {len(names)} of {len(task.attributes)} attributes: {listed_names}."]
