import copy

import numpy as np
import pytest

from tests.heatboost.builders import fit_mixed_table
from weka_ca import HeatBoostClassifier, load_model, save_model
from weka_ca.heatboost.lattice import FEATURE, SPAN, STRIDE, THRESHOLD


@pytest.fixture(scope="module")
def model_and_values():
    return fit_mixed_table(2000, 3, max_rounds=12)


@pytest.fixture
def model(model_and_values):
    return model_and_values[0]


def restore_modified_state(model, key, array):
    copy.copy(model).restore_state(model.export_state() | {key: array})


def test_round_trip_preserves_predictions_description_and_dtypes(model_and_values, tmp_path):
    model, values = model_and_values
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_encoded(values), model.predict_encoded(values))
    assert loaded.describe() == model.describe()
    # Another dtype would recompile the kernels.
    for key, array in model.export_state().items():
        assert loaded.export_state()[key].dtype == array.dtype


@pytest.mark.parametrize("labels", [[0, 0], [0, 1]])
def test_model_without_lattices_round_trips(tmp_path, labels):
    model = HeatBoostClassifier().fit([[1.0], [1.0]], labels)
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba([[2.0]]), model.predict_proba([[2.0]]))


def test_restore_validates_shape_dtype_and_range_of_every_array(model):
    for key, array in model.export_state().items():
        out_of_range = np.full(array.shape, np.nan if array.dtype.kind == "f" else 2**40)
        invalid_arrays = [array[:0], array[np.newaxis], array.astype(complex), out_of_range]
        # Any int64 is a valid hash.
        for invalid_array in invalid_arrays[: -1 if key == "constructed.keys" else None]:
            with pytest.raises(ValueError):
                restore_modified_state(model, key, invalid_array)


@pytest.mark.parametrize(
    ("column", "value"),
    [(FEATURE, 10_000), (FEATURE, -1), (THRESHOLD, 255), (SPAN, 200), (STRIDE, 9), (STRIDE, -1)],
)
def test_restore_rejects_a_split_that_indexes_out_of_bounds(model, column, value):
    splits = model.export_state()["lattices.cuts"].copy()
    splits[0, 0, column] = value
    with pytest.raises(ValueError, match="lattices"):
        restore_modified_state(model, "lattices.cuts", splits)


@pytest.mark.parametrize(
    "key",
    [
        "axes.missing_levels",
        "axes.code_levels",
        "axes.level_starts",
        "blends.sizes",
        "blends.terms",
        "classes",
    ],
)
def test_restore_rejects_a_small_out_of_range_index(model, key):
    array = model.export_state()[key].copy()
    array.flat[-1] = 250
    with pytest.raises(ValueError, match=key):
        restore_modified_state(model, key, array)
