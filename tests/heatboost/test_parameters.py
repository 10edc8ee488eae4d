"""The parameters ``preset``, ``class_weight`` and ``monotonic_cst``."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils.class_weight import compute_class_weight

from weka_ca import HeatBoostClassifier, load_model, save_model
from weka_ca.errors import InputError

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"age": RNG.normal(size=300), "debt": RNG.normal(size=300)}).assign(
    city=RNG.choice(["Oslo", "Lima"], 300)
)
LABELS = (FRAME.age - FRAME.debt + RNG.normal(size=300) > 1.2).to_numpy().astype(int)
WEIGHTS = RNG.uniform(0.5, 2, 300)


def fit_model(labels=LABELS, weights=None, **parameters):
    return HeatBoostClassifier(random_state=1, max_rounds=20, **parameters).fit(FRAME, labels, weights)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("class_weight", ["balanced", {1: 4}, {0: 0.5, 1: 3, 7: 2}, {}], ids=str)
def test_class_weight_multiplies_the_sample_weights_as_in_scikit_learn(class_weight, weights):
    factors = compute_class_weight(class_weight, classes=np.arange(2), y=LABELS, sample_weight=weights)
    expected = fit_model(weights=factors[LABELS] * (1 if weights is None else weights))
    actual = fit_model(weights=weights, class_weight=class_weight)
    assert_allclose(actual.predict_proba(FRAME), expected.predict_proba(FRAME), atol=1e-5)


def test_class_with_zero_weight_gets_zero_probability():
    labels = np.where(FRAME.debt > 1, "c", np.array(["a", "b"])[LABELS])
    probabilities = fit_model(labels, class_weight={"b": 0}).predict_proba(FRAME)
    assert probabilities.any(axis=0).tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("parameters", "expected_message"),
    [
        ({"preset": "fast"}, "preset must be one of default, best, not 'fast'"),
        ({"class_weight": "equal"}, "class_weight must be None, balanced, or a dict"),
        ({"class_weight": {1: -2}}, "finite non-negative weights"),
        ({"class_weight": {1: np.nan}}, "finite non-negative weights"),
        ({"class_weight": {"1": 2}}, "class_weight has the key '1', which is not a class"),
        ({"class_weight": {0: 0, 1: 0}}, "class_weight must not be zero for all training rows"),
        ({"monotonic_cst": [1, 2, 0]}, "monotonic_cst must be None, or -1, 0 or 1"),
        ({"monotonic_cst": {"age": 0.5}}, "monotonic_cst must be None, or -1, 0 or 1"),
        ({"monotonic_cst": {0: 1}}, "as a dict by name"),
        ({"monotonic_cst": np.ones((1, 3))}, "monotonic_cst must be"),
        ({"monotonic_cst": 1}, "monotonic_cst must be"),
        ({"monotonic_cst": [1, 0]}, "monotonic_cst has length 2, but there are 3 attributes"),
        ({"monotonic_cst": {"Age": 1}}, "names 'Age', but the attributes are 'age', 'debt', 'city'"),
        ({"monotonic_cst": {"city": 1}}, "must be 0 for a nominal attribute, but constrains 'city'"),
    ],
)
def test_invalid_parameter_is_rejected(parameters, expected_message):
    with pytest.raises(InputError, match=expected_message):
        fit_model(**parameters)


def test_only_nonzero_constraints_require_two_classes():
    labels = np.arange(300) % 3
    with pytest.raises(InputError, match="monotonic_cst requires two classes, but there are 3"):
        fit_model(labels, monotonic_cst=[1, 0, 0])
    assert_array_equal(*(fit_model(labels, monotonic_cst=c).predict_proba(FRAME) for c in (None, [0, 0, 0])))


@pytest.mark.parametrize(
    "monotonic_cst", [np.array([1, -1, 0]), {"debt": -1, "age": 1}], ids=["array", "dict"]
)
def test_description_names_the_constrained_class(monotonic_cst):
    description = fit_model(np.array(["no", "yes"])[LABELS], monotonic_cst=monotonic_cst).describe()
    assert "The probability of 'yes' never falls with 'age'." in description
    assert "The probability of 'yes' never rises with 'debt'." in description


def copy_by_model_file(model, path):
    save_model(model, path)
    return load_model(path)


@pytest.mark.parametrize(
    "copy_model", [copy_by_model_file, lambda model, _: pickle.loads(pickle.dumps(model))]
)
@pytest.mark.parametrize(
    ("labels", "parameters"),
    [
        (LABELS, {"class_weight": {np.int64(1): np.float32(2.5)}, "monotonic_cst": np.array([1, -1, 0])}),
        (LABELS == 1, {"class_weight": {True: 3}, "monotonic_cst": {np.str_("age"): np.int8(1)}}),
        (LABELS.astype(str), {"class_weight": {"1": 3}, "monotonic_cst": pd.Series([1, 0, 0])}),
        (LABELS, {"class_weight": "balanced", "preset": "best"}),
    ],
)
def test_copy_has_parameters_that_reproduce_the_fit(copy_model, labels, parameters, tmp_path):
    model = fit_model(labels, **parameters)
    copy = copy_model(model, tmp_path / "model")
    assert copy.class_weight == parameters["class_weight"]
    for restored in (copy, clone(copy).fit(FRAME, labels)):
        assert_array_equal(restored.predict_proba(FRAME), model.predict_proba(FRAME))


def test_pickle_without_the_new_parameters_gets_their_defaults(tmp_path):
    model = fit_model()
    expected_parameters, expected = model.get_params(), model.predict_proba(FRAME)
    del model.preset, model.class_weight, model.monotonic_cst
    restored = pickle.loads(pickle.dumps(model))
    assert restored.get_params() == expected_parameters
    assert_array_equal(copy_by_model_file(restored, tmp_path / "model").predict_proba(FRAME), expected)
    assert_array_equal(restored.fit(FRAME, LABELS).predict_proba(FRAME), expected)


@pytest.mark.parametrize("preset", ["default", "best"])
def test_constraints_hold_for_the_second_class_even_against_the_data(preset):
    # The first label to appear sorts last, and the effect of age is not monotonic.
    labels = np.where(
        (np.sin(2 * FRAME.age) + FRAME.age / 2 - FRAME.debt > 0) | (FRAME.index == 0), "yes", "no"
    )
    model = HeatBoostClassifier(preset=preset, monotonic_cst={"age": 1, "debt": -1}, random_state=1)
    model.fit(FRAME, labels)
    rows, grid = FRAME.iloc[np.arange(20).repeat(60)], np.tile(np.linspace(-3, 3, 60), 20)
    for name, direction in model.monotonic_cst.items():
        curves = direction * model.predict_proba(rows.assign(**{name: grid}))[:, 1].reshape(20, 60)
        assert np.diff(curves).min() > -1e-6
        assert (curves[:, -1] - curves[:, 0]).mean() > 0.3
