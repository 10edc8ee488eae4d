"""Models with constructed attributes and every kind of component, under each preset."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score

from tests.heatboost import reference
from tests.heatboost.planted_tables import fit_planted_table, generate_planted_table
from weka_ca import load_model, save_model
from weka_ca.heatboost import ensemble, training_set
from weka_ca.heatboost.constructed_attributes import MAX_OPERANDS, NO_OPERAND, Operation

N_ROWS = 2400
TEST_VALUES = generate_planted_table(60, seed=1)[0]
TEST_VALUES[:4, :2] = [[0, 0], [1, -0.0], [np.inf, np.inf], [1e300, 1e-300]]


def use_prior_weights(_, predictions, prior_weights):
    return np.array(prior_weights) / sum(prior_weights)


@pytest.fixture(scope="module", params=[2, 3], ids="{} classes".format)
def model(request, preset):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(ensemble, "fit_component_weights", use_prior_weights)  # Keeps every component.
        model = fit_planted_table(N_ROWS, request.param, preset=preset, max_rounds=12)
    is_cross = model.export_state()["constructed.operations"] == Operation.CROSS
    assert is_cross.any() and not is_cross.all()
    return model


def test_predictions_match_the_reference_in_a_batch_and_by_row(model):
    expected = reference.predict_probabilities(model._ensemble.predictor, TEST_VALUES)
    assert_allclose(model.predict_encoded(TEST_VALUES), expected, atol=1e-5)
    assert_allclose([model.predict_encoded(row[np.newaxis])[0] for row in TEST_VALUES], expected, atol=1e-5)


def test_contributions_sum_to_the_log_odds(model):
    sums = model.explain_encoded(TEST_VALUES).sum(axis=-1)
    actual = expit(np.column_stack([-sums, sums])) if sums.ndim == 1 else softmax(sums, axis=1)
    assert_allclose(actual, model.predict_encoded(TEST_VALUES), atol=1e-4)


def test_model_file_and_pickle_preserve_the_model(model, tmp_path):
    save_model(model, tmp_path / "model")
    for restored in (load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(restored.predict_encoded(TEST_VALUES), model.predict_encoded(TEST_VALUES))
        assert restored.describe() == model.describe()
        for key, array in model.export_state().items():
            assert_array_equal(restored.export_state()[key], array, strict=True)


def test_restore_rejects_invalid_constructed_attributes(model):
    state = model.export_state()
    operations, operands, offsets, keys = model._ensemble.predictor.constructed
    is_cross = operations == Operation.CROSS
    invalid_arrays = {
        "operations": [
            np.full_like(operations, max(Operation) + 1),
            np.full_like(operations, Operation.CROSS),
            np.full_like(operations, Operation.SUM),
        ],
        "operands": [
            operands[:, :1],
            operands[:-1],
            np.full_like(operands, model.n_features_in_),
            np.full_like(operands, NO_OPERAND - 1),
            np.where(is_cross[:, np.newaxis], NO_OPERAND, operands),
            np.where(is_cross[:, np.newaxis], operands, NO_OPERAND),
            np.pad(operands, [(0, 0), (1, 0)], constant_values=NO_OPERAND),
            np.pad(operands, [(0, 0), (0, MAX_OPERANDS)], constant_values=NO_OPERAND),
        ],
        "key_offsets": [offsets + 1, offsets * 2, offsets * 0, offsets[:-1]],
        "keys": [keys[:-1], keys.astype(float), keys[::-1], keys * 0],
    }
    for field, arrays in invalid_arrays.items():
        key = f"constructed.{field}"
        incomplete_state = {other_key: state[other_key] for other_key in state if other_key != key}
        for invalid_state in [incomplete_state, *(state | {key: array} for array in arrays)]:
            with pytest.raises(ValueError, match="constructed"):
                copy.copy(model).restore_state(invalid_state)
    with pytest.raises(ValueError, match=r"axes\.attributes"):
        copy.copy(model).restore_state({key: state[key] for key in state if "constructed" not in key})


def test_model_is_independent_of_the_thread_count(preset):
    expected, *others = (
        fit_planted_table(N_ROWS, preset=preset, max_rounds=12, n_jobs=n_jobs).export_state()
        for n_jobs in (1, 2, 3)
    )
    for actual in others:
        np.testing.assert_equal(actual, expected)


def test_table_with_too_many_validation_predictions_to_stack_still_learns(monkeypatch, preset):
    monkeypatch.setattr(training_set, "_MAX_VALIDATION_PREDICTIONS", 0)
    values, labels = generate_planted_table(1000, seed=1)
    model = fit_planted_table(N_ROWS, preset=preset, max_rounds=12)
    assert roc_auc_score(labels, model.predict_encoded(values)[:, 1]) > 0.85
