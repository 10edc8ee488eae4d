import numpy as np
import pytest

from weka_ca import VotingCAClassifier
from weka_ca.automata.binning.leave_group_out import compute_grouped_accuracies
from weka_ca.automata.binning.leave_one_out import (
    MIN_LIKELIHOOD,
    BinnedSample,
    compute_accuracies,
    compute_log_losses,
    index_groups,
)


@pytest.mark.parametrize("has_groups", [False, True])
def test_leave_one_out_kernels_match_an_explicit_loop(has_groups):
    rng, row_count = np.random.default_rng(0), 50
    bin_counts, candidates = np.array([[1, 3, 6], [1, 2, 5]]), np.array([[0, 0], [1, 0], [1, 1], [2, 2]])
    bin_indices = rng.integers(bin_counts[..., None], size=(2, 3, row_count)).astype(np.uint8)
    labels, weights = np.repeat([0, 1, 3], [20, 18, 12]), rng.integers(1, 3, row_count) * 1.0
    class_prior = np.bincount(labels, weights) / weights.sum()
    groups = rng.integers(9, size=row_count) if has_groups else np.arange(row_count)

    expected, row_scores = [], np.zeros(row_count)
    for grid_indices in candidates:
        cells = bin_indices[[0, 1], grid_indices].T
        row_losses, is_singleton = np.zeros(row_count), np.zeros(row_count)
        for row, label in enumerate(labels):
            is_voter = (cells == cells[row]).all(axis=1) & (groups != groups[row])
            votes = np.bincount(labels[is_voter], weights[is_voter], 4)
            probability = (votes[label] + class_prior[label]) / (votes.sum() + 1)
            row_losses[row] = -np.log(np.interp(probability, [0, 1], [MIN_LIKELIHOOD, 1]))
            is_singleton[row] = not is_voter.any()
            if is_voter.any():
                row_scores[row] = (1 + np.sign(votes[label] - np.delete(votes, label).max())) / 2
        expected.append(np.average([row_losses, row_scores, is_singleton], axis=1, weights=weights))

    sample = BinnedSample(bin_indices, bin_counts, np.array([0, 20, 38, 38, 50]), weights)
    if has_groups:
        sample = sample._replace(groups=index_groups(groups, labels))
        accuracies, singleton_fractions = compute_grouped_accuracies(sample, candidates)
    else:
        accuracies, singleton_fractions = compute_accuracies(sample, candidates, 30)
    losses = compute_log_losses(sample, candidates, np.zeros((2, 30)))
    np.testing.assert_allclose(np.c_[losses, accuracies, singleton_fractions], expected, rtol=1e-5)
    assert singleton_fractions[-1] > 0


@pytest.mark.parametrize("attribute_count", [6, 300])
def test_search_refines_only_informative_attributes(attribute_count):
    X = np.random.default_rng(1).random((1500, attribute_count))
    bin_counts = VotingCAClassifier(random_state=0).fit(X, X[:, 2] + X[:, 5] > 1).cell_counts_
    assert bin_counts[[2, 5]].min() >= 8
    assert np.delete(bin_counts, [2, 5]).prod() <= 4


def test_search_finds_an_interaction_without_marginal_effects():
    X = np.random.default_rng(2).random((3000, 4))
    y = (X[:, 2] > 0.5) ^ (X[:, 3] > 0.5)
    assert VotingCAClassifier(random_state=0).fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.95


def test_search_resolves_a_boundary_near_the_minimum_of_a_skewed_attribute():
    rng = np.random.default_rng(3)
    X = np.c_[rng.lognormal(0, 1.5, 3000), rng.random((3000, 5)) < 0.02]
    y = X[:, 0] > 2
    assert VotingCAClassifier(random_state=0).fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.95
