from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness import make_task
from weka_ca.errors import InputError
from weka_ca.evaluation.resampling import ResamplingConfig, describe_splits, make_splits


def make_grouped_task(group_count, seed=0):
    task = make_task((120, 60), seed)
    group_indices = np.random.default_rng(seed).integers(0, group_count, len(task))
    group_indices[:group_count] = np.arange(group_count)
    return replace(task, groups=np.char.add("patient ", group_indices.astype(str)))


def join_notes(task, config):
    return " ".join(describe_splits(task, config, make_splits(task, config)))


def test_each_repeat_tests_every_row_once_with_its_own_seed():
    task = make_task()
    splits = make_splits(task, ResamplingConfig(folds=3, repeats=2, seed=5))
    assert [(split.repeat, split.fold) for split in splits] == [(r, f) for r in (1, 2) for f in (1, 2, 3)]
    assert sorted(np.concatenate([split.test for split in splits[:3]])) == list(range(len(task)))
    for split, expected in zip(splits[3:], make_splits(task, ResamplingConfig(folds=3, seed=6)), strict=True):
        assert split.train.tolist() == expected.train.tolist()
    assert splits[0].test.tolist() != splits[3].test.tolist()


@given(
    group_count=st.integers(2, 40), seed=st.integers(0, 99), holdout=st.sampled_from([None, 0.05, 0.3, 0.9])
)
def test_no_split_divides_a_group_or_is_empty(group_count, seed, holdout):
    task = make_grouped_task(group_count, seed)
    splits = make_splits(task, ResamplingConfig(seed=seed, holdout=holdout))
    assert len(splits) == (1 if holdout else min(10, group_count))
    for split in splits:
        assert len(split.train) and len(split.test)
        assert sorted([*split.train, *split.test]) == list(range(len(task)))
        assert not set(task.groups[split.train]) & set(task.groups[split.test])


def test_grouped_folds_are_stratified_and_differ_between_repeats():
    task = make_task((200, 100))
    task = replace(task, groups=np.array([f"{label}-{row % 20}" for row, label in enumerate(task.labels)]))
    splits = make_splits(task, ResamplingConfig(folds=5, repeats=2))
    for split in splits:
        assert np.bincount(task.labels[split.test]) == pytest.approx([40, 20], rel=0.25)
    assert len({tuple(split.test) for split in splits}) == 10
    (holdout,) = make_splits(task, ResamplingConfig(holdout=0.2))
    assert np.bincount(task.labels[holdout.test]) == pytest.approx([40, 20], rel=0.25)


def test_notes_report_rare_classes_few_groups_and_group_overlap():
    assert join_notes(make_task(), ResamplingConfig()) == ""
    assert "k2 (3)" in join_notes(make_task((30, 30, 3)), ResamplingConfig())
    assert "In 1 of 10 splits a tested class has no training row" in join_notes(
        make_task((30, 30, 1)), ResamplingConfig()
    )
    assert "only 4 groups" in join_notes(make_grouped_task(4), ResamplingConfig())
    assert "30 of 30 test rows share a group" in join_notes(
        make_grouped_task(4), ResamplingConfig(n_train=150)
    )


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        (make_task((3, 3)), {}, "6 rows are too few for 10 folds"),
        (make_task((3, 3)), {"holdout": 0.01}, "too few"),
        (make_grouped_task(1), {}, "all rows are in the group"),
        (make_task(), {"folds": 1}, "2 or more"),
        (make_task(), {"holdout": 20}, "holdout must be a fraction.*not 20"),
        (make_task(), {"repeats": 0}, "repeats"),
        (make_task(), {"seed": -1}, "seed"),
        (make_task(), {"n_train": 50, "repeats": 2}, "repeats must be 1.*not 2"),
        (make_task(), {"n_train": 50, "holdout": 0.2}, "only one"),
    ],
)
def test_invalid_resampling_is_rejected(task, options, message):
    with pytest.raises(InputError, match=message):
        make_splits(task, ResamplingConfig(**options))
