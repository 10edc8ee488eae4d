"""Labels must reach a model only through the training rows, and never through a row's own features."""

import numpy as np
import pytest

from tests.heatboost.planted_tables import generate_planted_table
from weka_ca import HeatBoostClassifier
from weka_ca.heatboost import preparation
from weka_ca.heatboost.constructed_attributes import Operation
from weka_ca.heatboost.construction import Construction
from weka_ca.heatboost.lattice import SPAN
from weka_ca.schema import Attribute

CATEGORY_COUNTS = 3, 20, 300, 5000
NOISE_ATTRIBUTES = (
    *(Attribute(f"n{count}", tuple(map(str, range(count)))) for count in (*CATEGORY_COUNTS, 30)),
    *map(Attribute, "xy"),
)


def generate_noise(rng, n_rows):
    """One category of the last nominal attribute has most rows."""
    skewed = rng.integers(30, size=n_rows) * (rng.random(n_rows) < 0.1)
    codes = rng.integers(CATEGORY_COUNTS, size=(n_rows, len(CATEGORY_COUNTS)))
    return np.column_stack([codes, skewed, rng.normal(size=(n_rows, 2))])


@pytest.mark.parametrize("group_size", [1, 4])
@pytest.mark.parametrize("frequencies", [[0.5, 0.5], [0.97, 0.03], [0.6, 0.3, 0.09, 0.01]], ids=str)
def test_random_labels_give_the_class_frequencies(rng, monkeypatch, preset, group_size, frequencies):
    constructions = [Construction(Operation.CROSS, columns) for columns in ([0, 1], [1, 2], [0, 4], [5])]
    constructions.append(Construction(Operation.RATIO, [5, 6]))
    monkeypatch.setattr(preparation, "select_constructions", lambda *_: constructions)
    groups, classes = np.arange(600).repeat(group_size), np.arange(len(frequencies))
    labels = rng.permutation(classes.repeat(np.rint(np.multiply(frequencies, 600)).astype(int)))
    model = HeatBoostClassifier(preset=preset, random_state=1).fit_encoded(
        generate_noise(rng, 600)[groups], labels[groups], NOISE_ATTRIBUTES, classes, groups=groups
    )
    probabilities = model.predict_encoded(generate_noise(rng, 1000))
    # The Kullback-Leibler divergence is the expected log-loss on new rows, minus that of chance.
    assert (np.log(frequencies / probabilities) @ frequencies).mean() < 0.02
    np.testing.assert_allclose(probabilities.mean(axis=0), frequencies, rtol=0.3)


def test_validation_rows_reach_no_split_or_cell_value_of_the_boosters(preset):
    values, labels = generate_planted_table(2500)
    validation_values, validation_labels = generate_planted_table(500, seed=1)
    models = [
        HeatBoostClassifier(preset=preset, max_rounds=2, random_state=1).fit(
            values, labels, X_val=X_val, y_val=y_val
        )
        for X_val, y_val in [(validation_values, validation_labels), (values[:500] * 1.5, labels[:500])]
    ]
    first, second = (model._ensemble.predictor.lattices for model in models)
    # The first booster's lattices. The validation rows set only their scales.
    np.testing.assert_array_equal(first.splits[:2, :, SPAN:], second.splits[:2, :, SPAN:])
    cells = slice(first.value_offsets[2])
    np.testing.assert_array_equal(first.quantized_values[cells], second.quantized_values[cells])
    assert (first.scales[:2] != second.scales[:2]).all()
