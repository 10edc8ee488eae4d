import numpy as np
import pytest
from scipy.stats import chi2_contingency, norm
from scipy.stats.contingency import crosstab

from tests.heatboost.builders import make_training_data
from weka_ca.heatboost.screening import compute_association_z_scores, compute_refit_weights


def test_association_z_scores_match_a_chi_square_test(rng):
    binned, labels = rng.integers(4, size=(4, 800)), np.arange(800) % 2
    binned[2] = np.where(rng.random(800) < 0.15, labels, binned[2])
    z_scores = compute_association_z_scores(make_training_data(binned, 4, labels), np.arange(800), 4, 2)
    expected = [norm.isf(chi2_contingency(crosstab(bins, labels).count).pvalue) for bins in binned]
    assert z_scores == pytest.approx(expected, rel=0.1, abs=0.05)
    assert z_scores.argmax() == 2


def test_refit_selects_only_dominant_features(rng):
    gains = rng.random(500)
    assert compute_refit_weights(gains) is None
    gains[[3, 77]] = 300, 20
    assert np.flatnonzero(compute_refit_weights(gains)).tolist() == [3, 77]
