import numpy as np
import pytest

from weka_ca.heatboost.design_effect import estimate_design_effect
from weka_ca.heatboost.row_order import draw_row_order


@pytest.mark.parametrize("n_groups", [2, 5, 100])
@pytest.mark.parametrize("n_boosters", [4, 8])
def test_validation_rows_share_no_group_with_the_training_sample(rng, n_groups, n_boosters):
    groups = rng.permutation(np.r_[np.arange(n_groups), rng.integers(n_groups, size=600)])
    order = draw_row_order(rng.integers(3, size=len(groups)), groups, rng)
    assert sorted(order.rows) == list(range(len(groups)))
    for index in range(n_boosters):
        start, stop = order.get_validation_range(index, n_boosters)
        held_out = set(groups[order.rows[start:stop]])
        assert len(held_out) == pytest.approx(max(n_groups / 8, 1), abs=0.5)
        assert np.isin(groups, list(held_out)).sum() == stop - start
        sampled = set(groups[order.rows[order.sample_indices(300, (start, stop))]])
        assert not sampled & held_out
        assert len(sampled) > 0.9 * (n_groups - len(held_out))


def test_groups_with_a_rare_label_are_spread_over_the_order(rng):
    groups, labels = np.arange(800) // 5, (np.arange(800) % 100 == 0).astype(int)
    order = draw_row_order(labels, groups, rng)
    assert labels[order.rows].reshape(2, -1).sum(axis=1) == pytest.approx([4, 4], abs=1)


@pytest.mark.parametrize(
    ("has_group_labels", "has_group_values", "expected"),
    [(True, True, 5), (True, False, 1), (False, True, 1)],
)
def test_design_effect_needs_both_labels_and_attributes_to_repeat(
    rng, has_group_labels, has_group_values, expected
):
    rows, groups = np.arange(3000), np.arange(3000) // 5
    labels = rng.integers(3, size=3000)[groups if has_group_labels else rows]
    values = rng.normal(size=(3000, 8))[groups if has_group_values else rows]
    order = draw_row_order(labels, groups, rng)
    assert estimate_design_effect(values, order, labels[order.rows], rng) == pytest.approx(expected, abs=0.2)


def test_one_large_group_leaves_the_effective_sample_size_at_the_number_of_groups(rng):
    groups = np.minimum(np.arange(1000), 799)
    labels, values = rng.integers(2, size=800)[groups], rng.normal(size=(800, 4))[groups]
    order = draw_row_order(labels, groups, rng)
    assert 1000 / estimate_design_effect(values, order, labels[order.rows], rng) == pytest.approx(800)
