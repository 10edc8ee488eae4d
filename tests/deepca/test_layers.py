import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.deepca import reference
from weka_ca.deepca.layers import apply_layer


@pytest.mark.parametrize("as_published", [False, True])
def test_all_512_rules_match_reference(as_published):
    plane = np.random.default_rng(0).uniform(0, 255, (9, 13))
    expected = [reference.apply_layer(plane, rule, as_published) for rule in range(512)]
    np.testing.assert_allclose(
        apply_layer(plane, np.arange(512), as_published=as_published), expected, atol=1e-3
    )


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 2), st.booleans(), st.integers(0, 99))
def test_per_channel_rules_match_reference_for_any_size_and_stride(height, width, stride, as_published, seed):
    rng = np.random.default_rng(seed)
    patches, rules = rng.uniform(0, 255, (2, 3, height, width)), rng.integers(512, size=3)
    expected = np.array([reference.apply_layer_by_channel(patch, rules, as_published) for patch in patches])
    actual = apply_layer(patches, rules, as_published=as_published, stride=stride)
    np.testing.assert_allclose(actual, expected[..., ::stride, ::stride], atol=1e-3)


def test_alternative_rules_are_broadcast_over_the_same_planes():
    rng = np.random.default_rng(0)
    planes, alternatives = rng.uniform(0, 255, (3, 9, 13)), rng.integers(512, size=(4, 3))
    expected = [reference.apply_layer_by_channel(planes, rules) for rules in alternatives]
    np.testing.assert_allclose(apply_layer(planes, alternatives), expected, atol=1e-3)
