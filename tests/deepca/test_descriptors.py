import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.deepca import reference
from weka_ca.deepca.descriptors import FEATURE_NAMES, compute_map_descriptors


def label_features(descriptor):
    return dict(zip(FEATURE_NAMES, descriptor, strict=True))


@given(st.integers(1, 70), st.integers(1, 300), st.sampled_from([2, 4, 256]), st.integers(0, 99))
def test_descriptor_matches_reference(height, width, n_levels, seed):
    planes = np.random.default_rng(seed).integers(n_levels, size=(3, height, width)) * (255 // (n_levels - 1))
    descriptor = compute_map_descriptors(planes.astype(np.float32))
    assert label_features(descriptor) == pytest.approx(reference.compute_descriptor(planes))


def test_batched_feature_maps_are_described_independently():
    feature_maps = np.random.default_rng(0).integers(256, size=(4, 3, 9, 13))
    descriptors = compute_map_descriptors(feature_maps.astype(np.float32))
    for planes, descriptor in zip(feature_maps, descriptors, strict=True):
        assert label_features(descriptor) == pytest.approx(reference.compute_descriptor(planes))


def test_illumination_changes_only_density_percentiles():
    planes = np.random.default_rng(0).integers(120, 256, (3, 60, 60)).astype(np.float32)
    differences = compute_map_descriptors(planes * np.float32(0.8)) - compute_map_descriptors(planes)
    changed_names = [
        name for name, difference in label_features(differences).items() if abs(difference) > 0.04
    ]
    assert changed_names == ["density_p3", "density_p20", "density_p50", "density_p80", "density_p97"]
