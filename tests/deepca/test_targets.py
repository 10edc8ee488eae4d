import numpy as np

from weka_ca.deepca.fisher_score import MIN_FISHER_SCORE, compute_fisher_scores
from weka_ca.deepca.targets import Targets


def test_balanced_weights_equalize_classes_and_groups_within_a_class():
    labels, groups = np.array([0, 0, 0, 0, 1, 1]), np.array([0, 0, 0, 1, 1, 1])
    weights = Targets(labels, groups, np.ones(6), n_classes=3).compute_balanced_weights()
    np.testing.assert_allclose(weights, [0.5, 0.5, 0.5, 1.5, 1.5, 1.5])


def test_fisher_score_is_the_variance_ratio_corrected_for_chance():
    # The first column has a between-class variance of 4 and a within-class variance of 1, over 4 groups.
    features = np.array([[0, 1, 5], [2, 3, 5], [4, 1, 5], [6, 3, 5]], float)
    targets = Targets(np.array([0, 0, 1, 1]), np.arange(4), np.ones(4), n_classes=2)
    expected = [4 - 1 / 4, MIN_FISHER_SCORE, MIN_FISHER_SCORE]
    np.testing.assert_allclose(compute_fisher_scores(features, targets), expected, rtol=1e-3)
