import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.deepca import reference
from weka_ca.deepca.contrast import enhance_contrast


@given(st.integers(1, 9), st.integers(1, 9), st.sampled_from([40, 256]), st.integers(0, 99))
def test_enhancement_matches_reference(height, width, n_values, seed):
    planes = np.random.default_rng(seed).integers(n_values, size=(3, height, width), dtype=np.uint8)
    expected = [reference.enhance_contrast(plane) for plane in planes]
    np.testing.assert_allclose(enhance_contrast(planes), expected, atol=0.501)


def test_enhancement_smooths_regions_and_sharpens_their_boundary():
    plane = np.where(np.arange(40) < 20, 100, 170) + np.random.default_rng(0).normal(0, 3, (40, 40))
    original = np.tile(plane.astype(np.uint8), (3, 1, 1))
    enhanced = enhance_contrast(original)
    assert enhanced[..., :18].std() < 0.6 * original[..., :18].std()
    assert enhanced[..., 20].mean() - enhanced[..., 19].mean() > 1.5 * (170 - 100)
