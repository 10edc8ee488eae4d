"""The default automaton's feature vector: its layout and its invariances."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from tests.deepca import texture_reference as reference
from tests.synthetic_images import TEXTURES, generate_textures, generate_tissue
from weka_ca import DeepCAFeatures
from weka_ca.deepca.automata import texture
from weka_ca.deepca.descriptors import FEATURE_NAMES, compute_map_descriptors
from weka_ca.deepca.texture.blocks import FeatureKind, FeatureSelection, get_kind_mask
from weka_ca.deepca.texture.colour import N_COLOUR_LEVELS
from weka_ca.deepca.texture.grid import ROW_PADDING
from weka_ca.deepca.texture.projection import N_COMPONENTS
from weka_ca.deepca.texture.rules import apply_rules, get_channel_names

IMAGES, LABELS = generate_textures(3, TEXTURES)
SHAPES = [(1, 1), (2, 45), (27, 27), (26, 35)]


@pytest.fixture(scope="module")
def transformer():
    return DeepCAFeatures(layers=5).fit(IMAGES, LABELS)


def generate_noise(shape):
    return np.random.default_rng(0).integers(60, 200, (*shape, 3), np.uint8)


def compute_features(transformer, image):
    return transformer.automaton_.compute_features(image.transpose(2, 0, 1))


def list_feature_names(transformer):
    return [name for block in transformer.automaton_.blocks for name in block.names]


def iter_reference_region_features(channels, layer_index, states):
    texture_names, colour_names = get_channel_names(layer_index)
    # The texture channels come last, because their own covariance matrix takes precedence.
    for names in (texture_names + colour_names, texture_names):
        cells = np.array([channels[name].ravel() for name in names])
        yield from zip([f"mean_{name}" for name in names], cells.mean(axis=1), strict=True)
        for (row, column), value in np.ndenumerate(reference.compute_log_covariance(cells)):
            yield (
                f"variance_{names[row]}" if row == column else f"covariance_{names[row]}_{names[column]}",
                value,
            )
    if states:
        for (state, column), value in np.ndenumerate(reference.pool_states(cells, states)):
            yield f"state{state + 1}_{[*texture_names, 'frequency'][column]}", value


def compute_reference_features(automaton, planes):
    features, pooled, maps = {}, planes, reference.convert_to_densities(planes)
    for level in range(1, N_COLOUR_LEVELS + 1):
        pooled = np.array(list(map(reference.pool_maxima, pooled)), np.float32, order="C")
        names = [f"colour{level}_{name}" for name in FEATURE_NAMES]
        features.update(zip(names, compute_map_descriptors(pooled), strict=True))
    for index in range(automaton.n_layers):
        prefix, density = f"layer{index + 1}", maps["density"]
        for name, fraction in reference.compute_code_fractions(density).items():
            features[f"{prefix}_{name}"] = fraction**0.5
        channels, maps = reference.apply_rules(maps)
        centre = tuple(slice(size // 3, size - size // 3) for size in density.shape)
        for region_prefix, region in ((prefix, ...), (f"{prefix}_centre", centre)):
            region_channels = {name: channel[region] for name, channel in channels.items()}
            for name, value in iter_reference_region_features(
                region_channels, index, automaton.states.get(index)
            ):
                features[f"{region_prefix}_{name}"] = value
    return features


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_each_feature_has_the_value_that_its_name_denotes(transformer, shape):
    image, names = generate_noise(shape), list_feature_names(transformer)
    expected = compute_reference_features(transformer.automaton_, image.transpose(2, 0, 1))
    assert len(set(names)) == len(names)
    # The reference omits the codes that no cell has.
    assert all("_order_" in name or "_contrast_" in name for name in set(names) - set(expected))
    assert_allclose(
        compute_features(transformer, image), [expected.get(name, 0) for name in names], atol=5e-3
    )


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_row_padding_never_reaches_a_feature(transformer, monkeypatch, shape):
    def apply_rules_with_nan_padding(maps):
        cells, next_maps = apply_rules(maps)
        cells[..., -ROW_PADDING:] = np.nan
        return cells, next_maps

    expected = compute_features(transformer, generate_noise(shape))
    monkeypatch.setattr(texture, "apply_rules", apply_rules_with_nan_padding)
    assert np.isfinite(expected).all()
    assert_array_equal(compute_features(transformer, generate_noise(shape)), expected)


@pytest.mark.parametrize("shape", SHAPES[1:], ids=str)
def test_features_are_invariant_to_flips_and_quarter_turns(transformer, shape):
    expected, *others = (
        compute_features(transformer, image) for image in reference.list_symmetries(generate_noise(shape))
    )
    for features in others:
        assert_allclose(features, expected, atol=5e-3)


def test_texture_features_ignore_colour_and_stain_features_do_not(transformer):
    image = generate_noise((26, 35))
    grey_image = np.asarray(Image.fromarray(image).convert("L").convert("RGB"))
    changes = np.abs(compute_features(transformer, image) - compute_features(transformer, grey_image))
    blocks = transformer.automaton_.blocks
    assert changes[get_kind_mask(blocks, FeatureKind.TEXTURE, FeatureKind.CENTRE_TEXTURE)].max() < 2e-3
    assert changes[get_kind_mask(blocks, FeatureKind.STAIN)].max() > 0.1


@pytest.mark.parametrize(
    ("selection", "kind_names"),
    [
        (FeatureSelection(has_structure=False), "COLOUR"),
        (FeatureSelection(has_centre=False), "COLOUR TEXTURE STAIN"),
        (FeatureSelection(has_colour=False), "TEXTURE STAIN CENTRE_TEXTURE CENTRE_STAIN"),
    ],
)
def test_selection_sets_only_the_other_features_to_0(transformer, selection, kind_names):
    automaton, planes = transformer.automaton_, IMAGES[0].transpose(2, 0, 1)
    is_selected = get_kind_mask(automaton.blocks, *(FeatureKind[name] for name in kind_names.split()))
    expected = automaton.compute_features(planes) * is_selected
    assert_array_equal(automaton.compute_features(planes, selection), expected)


def test_compact_colour_features_keep_their_names(transformer):
    features = dict(
        zip(list_feature_names(transformer), compute_features(transformer, IMAGES[0]), strict=True)
    )
    expected = [features[name] for name in transformer.get_feature_names_out()[:-N_COMPONENTS]]
    assert_array_equal(transformer.transform(IMAGES[:1])[0, :-N_COMPONENTS], expected)


def test_components_are_uncorrelated_and_ordered_by_variance_up_to_the_rank(transformer):
    components, rank = transformer.transform(IMAGES)[:, -N_COMPONENTS:], len(IMAGES) - 1
    assert_allclose(np.corrcoef(components[:, :rank].T), np.eye(rank), atol=1e-3)
    assert (np.diff(components[:, :rank].var(axis=0)) < 0).all()
    assert not components[:, rank:].any()


def test_components_of_training_images_do_not_reveal_a_random_minority_class():
    rng, is_minority = np.random.default_rng(0), np.arange(200) % 5 == 0
    images = [generate_tissue(1, rng, (20, 20)) for _ in is_minority]
    components = DeepCAFeatures(layers=2).fit_transform(images, is_minority)[:, -N_COMPONENTS:]
    squared_norms = np.square(components / components.std(axis=0)).sum(axis=1)
    assert squared_norms[is_minority].mean() < 1.25 * squared_norms[~is_minority].mean()
