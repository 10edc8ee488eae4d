import numpy as np
import pytest

from tests.heatboost import reference
from tests.heatboost.builders import make_training_data
from weka_ca.heatboost.lattice import FEATURE, SPAN, THRESHOLD
from weka_ca.heatboost.loss import allocate_gradient_buffers
from weka_ca.heatboost.univariate import (
    UNIVARIATE_L2_REGULARIZATION,
    allocate_univariate_test,
    draw_univariate_candidates,
    score_univariate_candidate,
    select_univariate_candidate,
)


def run_univariate_test(data, gradients, rng_state):
    """Score every feature of ``data``, of which there are at most four."""
    buffers, test = allocate_gradient_buffers(1, len(gradients)), allocate_univariate_test()
    buffers.gradients[0], buffers.hessians[0] = gradients, 0.25
    for candidate in range(draw_univariate_candidates(np.arange(len(data.binned)), 1, rng_state, test)):
        score_univariate_candidate(candidate, data, buffers, test)
    return test


def test_univariate_z_score_is_standard_normal_for_noise(rng, rng_state):
    data = make_training_data(rng.integers(256, size=(1, 8000)), 256)
    z_scores = [
        run_univariate_test(data, rng.choice([-0.5, 0.5], 8000), rng_state).z_scores[0] for _ in range(300)
    ]
    assert np.mean(z_scores) == pytest.approx(0, abs=0.3)
    assert np.std(z_scores) == pytest.approx(1, abs=0.15)


def test_univariate_gain_is_the_loss_reduction_up_to_a_constant(rng, rng_state):
    # The gradients differ only in sign, so the expectation under noise is the same for all of them.
    bins = rng.integers(64, size=2000)
    data = make_training_data(bins[np.newaxis], 64)
    differences = []
    for n_biased_bins in (0, 2, 8):
        gradients = np.where(bins < n_biased_bins, 0.5, rng.choice([-0.5, 0.5], 2000))
        gain = run_univariate_test(data, gradients, rng_state).gains[0]
        reduction = reference.compute_loss_reduction(
            bins, gradients[:, np.newaxis], np.full(2000, 0.25), UNIVARIATE_L2_REGULARIZATION
        )
        differences.append(reduction - gain)
    assert np.ptp(differences) < 0.01


@pytest.mark.parametrize("has_signal", [False, True])
def test_univariate_split_is_found_only_for_an_informative_feature(rng, rng_state, has_signal):
    data = make_training_data(rng.integers(256, size=(3, 8000)), 256)
    gradients = np.where(has_signal & (data.binned[1] % 32 == 0), 0.5, rng.choice([-0.5, 0.5], 8000))
    splits, gains = np.zeros((2, 4), np.int32), np.zeros(2, np.float32)
    is_found = select_univariate_candidate(
        run_univariate_test(data, gradients, rng_state), 3, data.last_bins, splits, gains
    )
    assert is_found == has_signal == (gains[0] > 0)
    assert splits[0, [FEATURE, THRESHOLD, SPAN]].tolist() == ([1, 0, 255] if has_signal else [0, 0, 0])
