"""Results that are missing although nothing failed: learners that were skipped, or were interrupted."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from weka_ca.data.task import Task
from weka_ca.evaluation.records import FoldRecord
from weka_ca.evaluation.resampling import Split
from weka_ca.formatting import format_count
from weka_ca.learners.cost import DataShape
from weka_ca.learners.cost_limits import describe_excessive_cost
from weka_ca.learners.learner import Learner

type Omissions = dict[str, dict[str, str]]
"""The value of ``ScoreTable.omitted``: a reason by data set, then by classifier."""

SKIPPED_PREFIX = "skipped, because "
"""Starts the reason of a skipped learner."""


def find_skipped_learners(
    learners: Sequence[Learner],
    tasks: Sequence[Task],
    splits: Mapping[str, list[Split]],
    stored_records: Iterable[FoldRecord],
) -> Omissions:
    """Find the learners whose estimated cost is excessive, except those with all folds already stored."""
    stored_counts = Counter((record.dataset, record.classifier) for record in stored_records)
    skipped: Omissions = {}
    for task in tasks:
        # One repeat, so that --repeats does not change which classifiers are compared.
        folds = [split for split in splits[task.name] if split.repeat == 1]
        shape = DataShape.from_task(task, len(folds[0].train), len(folds[0].test))
        for learner in learners:
            is_complete = stored_counts[task.name, learner.label] == len(splits[task.name])
            if not is_complete and (cause := describe_excessive_cost(learner.spec, shape, len(folds))):
                skipped.setdefault(task.name, {})[learner.label] = SKIPPED_PREFIX + cause
    return skipped


def describe_unfinished_result(completed_count: int, fold_count: int) -> str:
    return f"interrupted after {completed_count:,} of {format_count(fold_count, 'fold')}"
