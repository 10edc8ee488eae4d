from dataclasses import replace

import numpy as np
import pytest

from tests.synthetic_images import generate_colour_classes
from weka_ca import DeepCAClassifier, DeepCAFeatures, InputError
from weka_ca.deepca.hyperparameters import PRESETS, resolve_hyperparameters


def test_paper_preset_has_the_published_settings():
    paper = resolve_hyperparameters(DeepCAClassifier("paper").get_params())
    assert (paper.image_size, paper.patches, paper.layers, paper.contrast) == ((350, 320), 100, 5, True)
    assert (paper.optimiser, paper.epochs, paper.batch_size, paper.learning_rate) == ("sgdm", 30, 1, 1e-6)
    model = DeepCAClassifier("paper", patches=1, epochs=1).fit(*generate_colour_classes(1))
    assert model.automaton_.rules.tolist() == [[[511] * 3] * 5]
    assert "12288 - 64 - 64 - 32 - 2" in model.describe()


@pytest.mark.parametrize("hidden", ["32,16", "32 16", (32, 16), [32, 16]])
def test_parameter_overrides_only_its_own_field(hidden):
    estimator = DeepCAClassifier("reconstruction", hidden=hidden, layers=np.int64(2))
    estimator.check_parameters()
    expected = replace(PRESETS["reconstruction"], hidden=(32, 16), layers=2)
    assert resolve_hyperparameters(estimator.get_params()) == expected


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("preset", "best"),
        ("layers", 11),
        ("layers", 2.5),
        ("patches", -1),
        ("rules", 512),
        ("contrast", "yes"),
        ("head", "forest"),
        ("hidden", "64,,x"),
        ("hidden", "0"),
        ("learning_rate", np.nan),
        ("n_jobs", 0),
        ("penalty", -1),
        ("class_weight", "equal"),
    ],
)
def test_error_names_the_invalid_parameter_and_its_value(name, value):
    with pytest.raises(InputError, match=f"^{name} must be .*, not {value!r}$"):
        DeepCAClassifier(**{name: value}).check_parameters()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"preset": "pyramid", "head": "ridge"}, "head=ridge .* not preset=pyramid"),
        ({"preset": "paper", "head": "ridge"}, "head=ridge .* not preset=paper"),
        ({"rules": 1, "head": "ridge"}, "head=ridge .* with rules=1$"),
        ({"rules": "none", "head": "ridge"}, "head=ridge .* with rules=none$"),
        ({"preset": "reconstruction", "rules": "fixed"}, "rules=fixed .* not preset=reconstruction"),
    ],
)
def test_error_names_the_incompatible_parameters(parameters, message):
    with pytest.raises(InputError, match=message):
        DeepCAClassifier(**parameters).check_parameters()


@pytest.mark.parametrize("rules", ["none", 1, "511"])
def test_numbered_or_absent_rules_change_the_default_preset_to_pyramid(rules):
    default, pyramid = (
        DeepCAClassifier(preset, rules=rules).get_params() for preset in ("default", "pyramid")
    )
    assert resolve_hyperparameters(default) == resolve_hyperparameters(pyramid)


@pytest.mark.parametrize("estimator_type", [DeepCAClassifier, DeepCAFeatures])
def test_fit_validates_parameters(estimator_type):
    with pytest.raises(InputError, match="layers must be"):
        estimator_type(layers=11).fit(*generate_colour_classes(1))
