"""Finding the test rows that training has seen: the same pattern, image or subject, or a near-copy."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from weka_ca.data.leakage.detected_groups import encode_subjects
from weka_ca.data.leakage.near_copies import find_near_test_rows
from weka_ca.data.leakage.references import find_renumbered_copies
from weka_ca.data.task import Task
from weka_ca.errors import InputError
from weka_ca.evaluation.metrics import Metric
from weka_ca.evaluation.predictions import FoldPredictions, ResamplePredictions
from weka_ca.evaluation.records import FoldRecord
from weka_ca.schema import Array


class Overlap(NamedTuple):
    """The overlap of a task's test folds with their training sets. All classifiers have the same."""

    is_seen: dict[tuple[int, int], Array]
    """By repeat and fold, a flag for each test row."""
    repeat_count: int
    is_supplied: bool
    """Whether the test rows are the task's last rows, as those of ``--test`` are."""

    @property
    def seen_count(self) -> int:
        """The mean over the repeats, as is ``test_count``."""
        return round(sum(map(np.count_nonzero, self.is_seen.values())) / self.repeat_count)

    @property
    def test_count(self) -> int:
        return round(sum(map(len, self.is_seen.values())) / self.repeat_count)


class _RowKeys(NamedTuple):
    codes: list[Array]
    """Rows with an equal code in one of these arrays overlap."""
    reference_names: list[str]
    """The attributes in which copies may differ."""
    near_flags: dict[int, Array]
    """The results of ``find_near_test_rows``, by training row count."""


_keys_by_task = WeakKeyDictionary[Task, _RowKeys]()  # The terminal, the report and MLflow each need them.


def find_seen_rows(task: Task, test: Array) -> Array:
    """Return a flag for each of the rows ``test``, given that all other rows are training rows."""
    keys, training_row_count = _get_row_keys(task), len(task) - len(test)
    flags = [np.bincount(codes)[codes[test]] > np.bincount(codes[test])[codes[test]] for codes in keys.codes]
    if np.array_equal(test, np.arange(training_row_count, len(task))):
        if training_row_count not in keys.near_flags:
            keys.near_flags[training_row_count] = find_near_test_rows(task, training_row_count)
        flags.append(keys.near_flags[training_row_count])
    return reduce(np.logical_or, flags)


def describe_seen_rows(task: Task, seen_count: int, test_count: int) -> str:
    """Return a clause that states the overlap that ``find_seen_rows`` found."""
    keys, noun, verb = _get_row_keys(task), task.row_noun, "has" if seen_count == 1 else "have"
    is_approximate = keys.reference_names or any(flags.any() for flags in keys.near_flags.values())
    shared = " or ".join(
        ["values" if task.attributes else "pixels", *map(repr, task.subjects | task.identifiers)]
    )
    likeness = "the same or nearly the same" if is_approximate else "the same"
    return f"{seen_count:,} of {test_count:,} test {noun}s {verb} {likeness} {shared} as a training {noun}"


def _get_row_keys(task: Task) -> _RowKeys:
    if task not in _keys_by_task:
        hashes, reference_names = find_renumbered_copies(task) or (task.compute_row_hashes(), [])
        patterns = np.unique(hashes, return_inverse=True)[1]
        subjects = map(encode_subjects, (task.subjects | task.identifiers).values())
        _keys_by_task[task] = _RowKeys([patterns, *subjects], reference_names, {})
    return _keys_by_task[task]


def measure_overlap(task: Task, records: Sequence[FoldRecord]) -> Overlap | None:
    """Return None if a split omits rows, as fold lists can: a record does not list its training rows."""
    if not records or any(record.n_train + len(record.test) != len(task) for record in records):
        return None
    try:
        is_seen = {(record.repeat, record.fold): find_seen_rows(task, record.test) for record in records}
    except InputError, OSError:  # An image that was removed during the comparison must not cost the report.
        return None
    first = records[0]
    return Overlap(
        is_seen,
        len({record.repeat for record in records}),
        len(records) == 1 and np.array_equal(first.test, np.arange(first.n_train, len(task))),
    )


def score_pooled_rows(
    predictions: ResamplePredictions, overlap: Overlap, metric: Metric, *, is_seen: bool | None
) -> float:
    """Return the mean over repeats of ``metric`` on the seen, the unseen or all test rows, or NaN."""
    folds_by_repeat: dict[int, list[FoldPredictions]] = {}
    for record, fold in zip(predictions.successful_records, predictions.iterate_folds(), strict=True):
        if is_seen is not None:
            fold = fold.select_rows(overlap.is_seen[record.repeat, record.fold] == is_seen)
        folds_by_repeat.setdefault(record.repeat, []).append(fold)
    pooled = map(FoldPredictions.pool_folds, folds_by_repeat.values())
    scores = [metric.compute(rows) for rows in pooled if rows.total_weight > 0]
    defined_scores = [score for score in scores if not np.isnan(score)]
    return float(np.mean(defined_scores)) if defined_scores else np.nan
