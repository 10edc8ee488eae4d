import numpy as np
import pytest

from weka_ca.evaluation.grouping import partition_groups


@pytest.mark.parametrize("relative_sizes", [np.ones(10), np.array([0.2, 0.8])])
def test_bulk_assignment_is_stratified_and_depends_on_the_seed(relative_sizes):
    rng = np.random.default_rng(0)
    groups = np.unique(rng.integers(60_000, size=50_000), return_inverse=True)[1]
    labels = rng.choice(3, len(groups), p=[0.9, 0.095, 0.005])
    first, second = (
        partition_groups(groups, labels, relative_sizes, np.random.default_rng(seed), 100) for seed in (1, 2)
    )
    counts = np.zeros((len(relative_sizes), 3))
    np.add.at(counts, (first[groups], labels), 1)
    assert counts == pytest.approx(
        np.outer(relative_sizes / relative_sizes.sum(), np.bincount(labels)), abs=4
    )
    assert np.mean(first != second) > 0.25


def test_greedy_assignment_equals_that_of_stored_results():
    groups, labels = np.arange(60) % 13, np.arange(60) % 7 // 3
    assert partition_groups(groups, labels, np.ones(4), np.random.default_rng(1)).tolist() == [
        3,
        0,
        3,
        1,
        1,
        0,
        2,
        1,
        2,
        0,
        3,
        2,
        0,
    ]
