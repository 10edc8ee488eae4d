import numpy as np

from weka_ca.heatboost.rng import draw_index


def test_indices_are_uniform(rng_state):
    with np.errstate(over="ignore"):
        counts = np.bincount([draw_index(rng_state, 5) for _ in range(5000)])
    np.testing.assert_allclose(counts, [1000] * 5, atol=100)
