"""Each kernel of the default automaton against its reference implementation."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.deepca import texture_reference as reference
from weka_ca.deepca.texture.blocks import list_feature_blocks
from weka_ca.deepca.texture.codes import CANONICAL_CODES, compute_code_histograms
from weka_ca.deepca.texture.colour import pool_maxima
from weka_ca.deepca.texture.grid import ROW_PADDING, downsample
from weka_ca.deepca.texture.moments import centre_channels, compute_log_covariances
from weka_ca.deepca.texture.rules import apply_rules, convert_to_densities, get_channel_names
from weka_ca.deepca.texture.states import N_STATES, CellStates, pool_states

SHAPES = [(1, 1), (1, 6), (7, 1), (2, 2), (2, 37), (9, 12), (12, 9), (16, 16), (19, 21)]


@pytest.fixture(params=SHAPES, ids=str)
def planes(request):
    return np.random.default_rng(0).integers(0, 256, (3, *request.param), np.uint8)


def generate_cells(n_channels, shape):
    """Return correlated float32 channels whose variances span the range of ``LOG_NODES``."""
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(n_channels, n_channels)) * np.geomspace(0.001, 0.2, n_channels)
    return (0.5 + np.tensordot(mixing, rng.normal(size=(n_channels, *shape)), 1)).astype(np.float32)


def test_densities_match_reference(planes):
    expected = list(reference.convert_to_densities(planes).values())
    assert_allclose(convert_to_densities(planes), expected, atol=1e-5)


def test_downsampling_matches_reference_and_ignores_row_padding(planes):
    plane = planes[0].astype(np.float32)
    expected = reference.downsample(plane)
    output = np.full(expected.shape, np.nan, np.float32)
    downsample(np.pad(plane, [(0, 0), (0, ROW_PADDING)], constant_values=np.nan), plane.shape[1], output)
    assert_allclose(output, expected, atol=1e-3)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_max_pooling_matches_reference(planes, dtype):
    assert_array_equal(pool_maxima(planes.astype(dtype)), list(map(reference.pool_maxima, planes)))


def test_rules_of_each_layer_match_reference_by_channel_name(planes):
    maps, expected_maps = convert_to_densities(planes), reference.convert_to_densities(planes)
    for layer_index in range(4):
        cells, maps = apply_rules(maps)
        expected_channels, expected_maps = reference.apply_rules(expected_maps)
        texture_names, colour_names = get_channel_names(layer_index)
        for name, channel in zip(texture_names + colour_names, cells, strict=True):
            assert_allclose(channel[:, :-ROW_PADDING], expected_channels[name], atol=1e-4, err_msg=name)
        assert_allclose(maps, list(expected_maps.values()), atol=1e-4)


def test_there_is_one_code_class_for_each_orbit_of_the_symmetries_of_the_square():
    assert len(CANONICAL_CODES) == 51  # By Burnside's lemma.


@pytest.mark.parametrize("level_count", [1, 3, 256])
def test_code_histograms_match_reference_by_feature_name(planes, level_count):
    plane = (planes[0].astype(np.float32) % level_count) / 64
    names = [name.removeprefix("layer1_") for name in list_feature_blocks(1, False)[1].names]
    fractions = reference.compute_code_fractions(plane)
    assert_allclose(compute_code_histograms(plane) ** 2, [fractions[name] for name in names], atol=1e-6)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_centring_reads_only_the_rectangle(shape):
    cells = generate_cells(5, shape)
    cells[3] = 0.3
    padded = np.pad(cells, [(0, 0), (1, 2), (3, ROW_PADDING)], constant_values=np.nan)
    means, deviations = centre_channels(padded, 1, 3, *shape)
    assert_allclose(means, cells.mean(axis=(1, 2)), atol=1e-5)
    assert_allclose(deviations + means[:, None], cells.reshape(5, -1), atol=1e-5)
    assert not deviations[3].any()


@pytest.mark.parametrize("shape", [(1, 1), (1, 6), (19, 21)], ids=str)
@pytest.mark.parametrize(("n_texture_channels", "n_channels"), [(7, 13), (8, 16), (27, 35)])
def test_log_covariances_match_an_eigendecomposition(shape, n_texture_channels, n_channels):
    cells = generate_cells(n_channels, shape)
    texture, joint = compute_log_covariances(centre_channels(cells, 0, 0, *shape)[1], n_texture_channels)
    expected_texture, expected_joint = (
        reference.compute_log_covariance(cells.reshape(n_channels, -1)[:count])[np.tril_indices(count)]
        for count in (n_texture_channels, n_channels)
    )
    assert_allclose(texture, expected_texture, atol=2e-3)
    assert_allclose(joint, expected_joint[len(texture) :], atol=2e-3)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_state_pooling_matches_reference(shape):
    states = CellStates.fit(generate_cells(6, (200,)).T - np.eye(6)[0] / 2, np.random.default_rng(0))
    cells = generate_cells(6, shape)
    features = pool_states(*centre_channels(cells, 0, 0, *shape), *states).reshape(N_STATES, -1)
    assert_allclose(features, reference.pool_states(cells.reshape(6, -1), states), atol=1e-3)
    assert np.square(features[:, -1]).sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.filterwarnings("error")
def test_empty_clusters_need_no_warning_filter(monkeypatch):
    # Folds run on threads, and overlapping ``catch_warnings`` blocks restore each other's filters.
    with monkeypatch.context() as patch:
        patch.setattr(warnings, "filterwarnings", lambda *arguments, **keywords: None)
        states = CellStates.fit(np.ones((50, 3), np.float32), np.random.default_rng(0))
    assert_array_equal(states.prototypes, np.zeros((N_STATES, 3)))
