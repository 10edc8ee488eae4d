import numpy as np
import pytest

from tests.heatboost.builders import make_training_data
from weka_ca.heatboost.row_order import draw_stratified_order
from weka_ca.heatboost.training_data import hold_out_rows


def test_contiguous_ranges_of_the_order_are_stratified(rng):
    labels = np.repeat([0, 1, 2], [700, 84, 16])
    order = draw_stratified_order(labels, rng)
    assert sorted(order) == list(range(800))
    for range_labels in labels[order].reshape(8, -1):
        assert np.bincount(range_labels) == pytest.approx([87.5, 10.5, 2], abs=2)


@pytest.mark.parametrize(("start", "stop"), [(0, 96), (21, 70), (32, 48), (5, 5)])
def test_holding_out_partitions_the_weights(rng, start, stop):
    data = make_training_data(np.zeros((1, 96)), 2, weights=1 + rng.random(96))
    training_weights, validation = hold_out_rows(data, start, stop)
    validation_weights = np.zeros(96, np.float32)
    validation_weights[validation.first_row :][: len(validation.weights)] = validation.weights
    assert np.flatnonzero(validation_weights).tolist() == list(range(start, stop))
    assert not training_weights[start:stop].any()
    np.testing.assert_array_equal(training_weights + validation_weights, data.weights)
