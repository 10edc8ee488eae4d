import errno
import os
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError

from tests.persistence.synthetic import CLASSES, decode_matrix, generate_matrix
from weka_ca import InputError, VotingCAClassifier, load_model, save_model
from weka_ca.persistence.container import pack_container, read_container, unpack_container
from weka_ca.persistence.format import deserialize_model, serialize_model
from weka_ca.persistence.metadata import decode_extra

LABELS = np.arange(60) % 3
MATRIX = generate_matrix(LABELS, np.random.default_rng(0))
FRAME = decode_matrix(MATRIX)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda children: (
        st.lists(children, max_size=3)
        | st.dictionaries(st.sampled_from(["kind", "dtype", "labels"]), children)
    ),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def model():
    return VotingCAClassifier(cells=(4, 3, 3), random_state=np.int64(7)).fit(FRAME, CLASSES[LABELS])


def serialize_with(model, **overrides):
    description, arrays = unpack_container(serialize_model(model))
    return pack_container(description | overrides, arrays)


def test_round_trip_preserves_the_estimator_and_extra(model, tmp_path):
    save_model(model, str(tmp_path / "trees.model"), extra={"selected": ["girth"]})
    loaded = load_model(tmp_path / "trees.model")
    np.testing.assert_array_equal(loaded.predict_proba(FRAME), model.predict_proba(FRAME))
    np.testing.assert_array_equal(loaded.feature_names_in_, model.feature_names_in_, strict=True)
    assert loaded.get_params() == model.get_params()
    assert (loaded.attributes_, loaded.n_features_in_) == (model.attributes_, 3)
    assert decode_extra(read_container(tmp_path / "trees.model")) == {"selected": ["girth"]}
    assert serialize_model(loaded) == serialize_model(model)


@pytest.mark.parametrize(
    "classes",
    [
        np.array([-1, 0, 7], np.int8),
        np.array([1, 2, 2**63 + 1], np.uint64),
        np.array([0.0, 1.0, 2.0], np.float32),
        np.array([False, True, True]),
        np.array(["São", "<=50K", "1"]),
        np.array(["a", "None", "nan"], object),
    ],
    ids=lambda classes: str(classes.dtype),
)
def test_round_trip_preserves_the_dtype_of_classes(classes):
    model = VotingCAClassifier(random_state=0).fit(MATRIX, classes[LABELS])
    loaded = deserialize_model(serialize_model(model))
    np.testing.assert_array_equal(loaded.predict(MATRIX), model.predict(MATRIX), strict=True)
    assert not hasattr(loaded, "feature_names_in_")


def test_random_state_object_is_saved_as_none():
    model = VotingCAClassifier(random_state=np.random.RandomState(0)).fit(MATRIX, LABELS)
    assert deserialize_model(serialize_model(model)).random_state is None


def test_save_rejects_parameters_made_invalid_after_fit():
    model = VotingCAClassifier().fit(MATRIX, LABELS).set_params(n_jobs="many")
    with pytest.raises(InputError, match="n_jobs"):
        serialize_model(model)


def test_save_rejects_unfitted_and_unregistered_estimators(tmp_path):
    with pytest.raises(NotFittedError):
        save_model(VotingCAClassifier(), tmp_path / "model")
    with pytest.raises(InputError, match="DummyClassifier cannot be saved"):
        save_model(DummyClassifier().fit(MATRIX, LABELS), tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_failed_save_preserves_the_existing_file(model, tmp_path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "model"
    save_model(model, path, extra={"revision": 1})
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        save_model(model, path, extra={"revision": 2})
    assert decode_extra(read_container(path)) == {"revision": 1}
    assert list(tmp_path.iterdir()) == [path]


def test_load_error_names_the_file_and_the_cause(model, tmp_path):
    for content, cause in [
        (pickle.dumps(model), "not a weka-ca model"),
        (b"", "truncated"),
        (serialize_model(model)[:-1], "truncated"),
        (serialize_with(model, kind="Life", written_by="9.0"), "9.0 wrote .* kind 'Life'.*upgrade"),
        (serialize_with(model, parameters={"wrap": True}), "parameter 'wrap'.*upgrade"),
        (serialize_with(model, parameters={"predict": 1}), "parameter 'predict'"),
        (serialize_with(model, kind="WEKA"), "needs Java"),
        (serialize_with(model, feature_names=["height"]), "corrupt: feature_names has length 1"),
        (serialize_with(model, formats=[{}]), "corrupt: formats has length 1"),
        (serialize_with(model, formats=[{"null_category": "x"}] * 3), "corrupt: the format of column"),
        (serialize_with(model, class_names=["a", "a", "b"]), "corrupt: class_names"),
        (serialize_with(model, classes={"dtype": "<U1", "labels": ["ash"]}), "corrupt: classes"),
        (serialize_with(model, classes={"dtype": "<i8", "labels": [1, 1, 2]}), "corrupt: classes"),
    ]:
        (tmp_path / "bad.model").write_bytes(content)
        with pytest.raises(InputError, match=rf"bad\.model: .*{cause}"):
            load_model(tmp_path / "bad.model")


@pytest.mark.parametrize(
    "key", ["kind", "parameters", "attributes", "classes", "feature_names", "extra", "formats", "class_names"]
)
@given(value=JSON_VALUES)
def test_any_description_is_rejected_or_preserves_predictions(model, key, value):
    try:
        loaded = deserialize_model(serialize_with(model, **{key: value}))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        np.testing.assert_array_equal(loaded.predict_encoded(MATRIX), model.predict_encoded(MATRIX))
