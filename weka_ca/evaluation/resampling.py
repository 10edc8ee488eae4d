"""Training and test splits, computed once per task and shared by every learner."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from weka_ca.bridge.instances import build_instances
from weka_ca.bridge.jvm import load_java_class
from weka_ca.data.breakhis import read_fold_lists
from weka_ca.data.task import GroupOrigin, Task
from weka_ca.errors import InputError
from weka_ca.evaluation.grouping import GREEDY_GROUP_COUNT, partition_groups
from weka_ca.evaluation.overlap import describe_seen_rows, find_seen_rows
from weka_ca.formatting import format_truncated_list
from weka_ca.schema import Array, Attribute

MAX_REPEATS = 1000
MAX_SEED = 2**31 - 1
MAX_GREEDY_GIVEN_GROUPS = 200_000
"""Up to this many given groups, all are assigned one at a time, because stored results have those splits."""
_MAX_LISTED_CLASSES = 10


class Split(NamedTuple):
    """Row indices into a task. The order of ``train`` matters, because many learners depend on it."""

    repeat: int
    fold: int
    train: Array
    test: Array


@dataclass(frozen=True)
class ResamplingConfig:
    """Cross-validation, unless ``holdout``, ``n_train`` or ``fold_lists`` is given."""

    folds: int = 10
    repeats: int = 1
    seed: int = 1
    holdout: float | None = None
    """The fraction of the rows to test on."""
    n_train: int | None = None
    """The number of leading training rows; the remaining rows are a supplied test set."""
    fold_lists: tuple[Path, ...] = ()
    """BreaKHis's official lists, one split each."""

    def __post_init__(self) -> None:
        if self.folds < 2:
            raise InputError(f"folds must be 2 or more, not {self.folds}")
        if not 1 <= self.repeats <= MAX_REPEATS:
            raise InputError(f"repeats must be from 1 to {MAX_REPEATS}, not {self.repeats}")
        if not 0 <= self.seed <= MAX_SEED:
            raise InputError(f"seed must be from 0 to {MAX_SEED}, not {self.seed}")
        if self.holdout is not None and not 0 < self.holdout < 1:
            raise InputError(f"holdout must be a fraction between 0 and 1, such as 0.2, not {self.holdout:g}")
        if (self.holdout is not None) + (self.n_train is not None) + bool(self.fold_lists) > 1:
            raise InputError("give only one of holdout, test and fold_lists")
        if self.is_predefined and self.repeats > 1:
            raise InputError(f"repeats must be 1 with a test set or fold lists, not {self.repeats}")

    @property
    def is_predefined(self) -> bool:
        """Whether the user supplied the splits, so that none is random."""
        return self.n_train is not None or bool(self.fold_lists)

    def __str__(self) -> str:
        """Journals store this text and compare it on resume, so it must not change."""
        if self.fold_lists:
            return "the fold lists " + ", ".join(path.name for path in self.fold_lists)
        if self.n_train is not None:
            return "a supplied test set"
        method = f"{100 * self.holdout:g}% holdout" if self.holdout else f"{self.folds}-fold cross-validation"
        return method if self.repeats == 1 else f"{self.repeats} × {method}"


def make_splits(task: Task, config: ResamplingConfig) -> list[Split]:
    """Without groups these are WEKA's own splits. Repeat r uses the seed ``config.seed + r - 1``."""
    if config.fold_lists:
        return [
            Split(1, fold, *rows) for fold, rows in enumerate(read_fold_lists(config.fold_lists, task), 1)
        ]
    if config.n_train is not None:
        return [Split(1, 1, np.arange(config.n_train), np.arange(config.n_train, len(task)))]
    split_task = _split_rows if task.groups is None else _split_groups
    return [
        Split(repeat, fold, train.astype(np.int32), test.astype(np.int32))
        for repeat in range(1, config.repeats + 1)
        for fold, (train, test) in enumerate(split_task(task, config, config.seed + repeat - 1), 1)
    ]


def describe_splits(task: Task, config: ResamplingConfig, splits: list[Split]) -> tuple[str, ...]:
    """Return notes on the properties of ``splits`` that affect how the scores should be read."""
    notes: list[str] = []
    if config.holdout is None and not config.is_predefined:
        notes += _describe_cross_validation(task, config, fold_count=splits[-1].fold)
    unseen_count = sum(
        not np.isin(task.labels[split.test], task.labels[split.train]).all() for split in splits
    )
    if unseen_count:
        notes.append(f"In {unseen_count} of {len(splits)} splits a tested class has no training row.")
    if config.n_train is not None and (seen_count := int(find_seen_rows(task, splits[0].test).sum())):
        notes.append(f"{describe_seen_rows(task, seen_count, len(splits[0].test))}.")
    # The detected groups of a supplied test set are never those of training.
    is_comparable = task.group_origin is GroupOrigin.GIVEN or config.n_train is None
    if task.groups is not None and config.is_predefined and is_comparable:
        _, groups = np.unique(task.groups, return_inverse=True)
        overlap_count = sum(np.isin(groups[split.test], groups[split.train]).sum() for split in splits)
        test_count = sum(len(split.test) for split in splits)
        notes.append(
            f"{overlap_count} of {test_count} test {task.row_noun}s share a {task.group_noun} with training "
            f"({overlap_count / test_count:.0%})."
        )
    return tuple(notes)


def _describe_cross_validation(task: Task, config: ResamplingConfig, fold_count: int) -> Iterator[str]:
    if fold_count < config.folds:
        yield f"There are only {fold_count} groups, so there are {fold_count} folds, one for each."
    class_counts = zip(task.classes, np.bincount(task.labels, minlength=len(task.classes)), strict=True)
    if rare_classes := [f"{name} ({count})" for name, count in class_counts if 0 < count < fold_count]:
        names = format_truncated_list(rare_classes, _MAX_LISTED_CLASSES)
        yield f"Some test folds lack the classes with fewer rows than the {fold_count} folds: {names}."


def _split_rows(task: Task, config: ResamplingConfig, seed: int) -> Iterator[tuple[Array, Array]]:
    # WEKA itself splits a table of row indices, by the steps of its Evaluation class.
    attributes = [Attribute("row"), task.target._replace(name="class")]
    instances = build_instances(task.name, attributes, np.column_stack([np.arange(len(task)), task.labels]))
    rng = load_java_class("java.util.Random")(seed)
    instances.randomize(rng)
    if config.holdout is not None:
        n_train = int(len(task) * (100 - 100 * config.holdout) / 100 + 0.5)
        if not 0 < n_train < len(task):
            raise InputError(f"{task.name}: {len(task)} rows are too few for a {config}")
        shuffled = _read_row_indices(instances)
        yield shuffled[:n_train], shuffled[n_train:]
        return
    if len(task) < config.folds:
        raise InputError(
            f"{task.name}: {len(task)} rows are too few for {config.folds} folds; the maximum is {len(task)}"
        )
    instances.stratify(config.folds)
    for fold in range(config.folds):
        train, test = instances.trainCV(config.folds, fold, rng), instances.testCV(config.folds, fold)
        yield _read_row_indices(train), _read_row_indices(test)


def _read_row_indices(instances: Any) -> Array:
    return np.array(instances.attributeToDoubleArray(0))


def _split_groups(task: Task, config: ResamplingConfig, seed: int) -> Iterator[tuple[Array, Array]]:
    assert task.groups is not None
    names, groups = np.unique(task.groups, return_inverse=True)
    if len(names) < 2:
        raise InputError(f"{task.name}: all rows are in the group {str(names[0])!r}, so none can be held out")
    rng = np.random.default_rng(seed)
    fold_count = 1 if config.holdout else min(config.folds, len(names))
    relative_sizes = np.array([config.holdout, 1 - config.holdout]) if config.holdout else np.ones(fold_count)
    is_all_greedy = task.group_origin is GroupOrigin.GIVEN and len(names) <= MAX_GREEDY_GIVEN_GROUPS
    greedy_count = len(names) if is_all_greedy else GREEDY_GROUP_COUNT
    partitions = partition_groups(groups, task.labels, relative_sizes, rng, greedy_count)[groups]
    for fold in range(fold_count):
        yield rng.permutation(np.flatnonzero(partitions != fold)), np.flatnonzero(partitions == fold)
