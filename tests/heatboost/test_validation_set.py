"""The arguments ``X_val``, ``y_val`` and ``sample_weight_val`` of ``fit``."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from weka_ca import HeatBoostClassifier
from weka_ca.errors import InputError


def generate_rows(n_rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"size": rng.normal(50, 10, n_rows), "city": rng.choice(["Lima", "Oslo"], n_rows)})
    log_odds = (frame["size"] - 50) / 4 + 2 * (frame.city == "Oslo") - 2
    return frame, np.where(log_odds + rng.logistic(size=n_rows) > 0, "yes", "no")


(X, Y), (X_VAL, Y_VAL) = generate_rows(400, seed=1), generate_rows(200, seed=2)


def fit_and_predict(class_weight=None, **arguments):
    model = HeatBoostClassifier(random_state=1, class_weight=class_weight)
    return model.fit(X, Y, **({"X_val": X_VAL, "y_val": Y_VAL} | arguments)).predict_proba(X_VAL)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"X_val": X_VAL}, "needs both X_val and y_val, but y_val is None"),
        ({"y_val": Y_VAL}, "needs both X_val and y_val, but X_val is None"),
        ({"sample_weight_val": np.ones(200)}, "needs both X_val and y_val"),
        ({"X_val": X_VAL, "y_val": Y_VAL[1:]}, "X_val has 200 rows, but y_val has 199 labels"),
        ({"X_val": X_VAL, "y_val": np.c_[Y_VAL, Y_VAL]}, "y_val must have one label per row"),
        ({"X_val": X_VAL[:0], "y_val": Y_VAL[:0]}, "X_val has no rows"),
        ({"X_val": X_VAL[:2], "y_val": ["no", "maybe"]}, "y_val has the label 'maybe', which is not in y"),
        ({"X_val": X_VAL[:2], "y_val": ["no", None]}, "y_val has the label None"),
        ({"X_val": X_VAL[["size"]], "y_val": Y_VAL}, "X_val is invalid: The feature names should match"),
        ({"X_val": X_VAL.assign(size="big"), "y_val": Y_VAL}, "X_val is invalid: row 0: column 'size'"),
        ({"X_val": X_VAL, "y_val": Y_VAL, "sample_weight_val": [1]}, "sample_weight_val has shape"),
        (
            {"X_val": X_VAL[:1], "y_val": ["no"], "sample_weight_val": [0]},
            "sample_weight_val must not be zero",
        ),
        ({"X_val": X_VAL[:1], "y_val": ["no"], "sample_weight": Y == "yes"}, "y_val has only classes whose"),
    ],
)
def test_invalid_validation_set_is_rejected_and_leaves_the_estimator_unfitted(arguments, expected_message):
    model = HeatBoostClassifier()
    with pytest.raises(InputError, match=expected_message):
        model.fit(X, Y, **arguments)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_categories_are_matched_by_name():
    reordered = X_VAL.assign(city=pd.Categorical(X_VAL.city, ["Pune", "Oslo", "Lima"]))
    assert_array_equal(fit_and_predict(X_val=reordered, y_val=pd.Series(Y_VAL)), fit_and_predict())


def test_unseen_category_is_missing_with_a_warning():
    with pytest.warns(UserWarning, match="not seen in training"):
        actual = fit_and_predict(X_val=X_VAL.assign(city="Pune"))
    assert_array_equal(actual, fit_and_predict(X_val=X_VAL.assign(city=None)))


def test_rows_of_zero_weight_are_ignored():
    actual = fit_and_predict(sample_weight_val=np.arange(200) < 50)
    assert_array_equal(actual, fit_and_predict(X_val=X_VAL[:50], y_val=Y_VAL[:50]))


def test_class_weight_applies_to_the_validation_rows():
    weights, validation_weights = (np.where(labels == "yes", 8, 1) for labels in (Y, Y_VAL))
    expected = fit_and_predict(sample_weight=weights, sample_weight_val=validation_weights)
    assert_array_equal(fit_and_predict({"yes": 8}), expected)


def test_pipeline_transforms_and_routes_the_validation_set():
    scaler, weights = make_column_transformer((StandardScaler(), ["size"])), np.arange(200) % 4
    expected = HeatBoostClassifier(random_state=1).fit(
        scaler.fit_transform(X), Y, X_val=scaler.transform(X_VAL), y_val=Y_VAL, sample_weight_val=weights
    )
    with config_context(enable_metadata_routing=True):
        model = HeatBoostClassifier(random_state=1)
        model.set_fit_request(X_val=True, y_val=True, sample_weight_val=True)
        pipeline = Pipeline([("scale", scaler), ("model", model)], transform_input=["X_val"])
        pipeline.fit(X, Y, X_val=X_VAL, y_val=Y_VAL, sample_weight_val=weights)
    assert_array_equal(pipeline.predict_proba(X), expected.predict_proba(scaler.transform(X)))


def test_validation_labels_decide_the_calibration_but_are_not_learned():
    flipped = np.where(Y_VAL == "yes", "no", "yes")
    informed, misled = (fit_and_predict(y_val=labels)[:, 1] for labels in (Y_VAL, flipped))
    assert misled.std() < informed.std() / 2

    # Only the validation rows could teach that a very large size means "no".
    outliers = X_VAL.assign(size=X_VAL["size"] + 100)
    model = HeatBoostClassifier(random_state=1)
    model.fit(X, Y, X_val=pd.concat([X_VAL, outliers[:20]]), y_val=[*Y_VAL, *["no"] * 20])
    assert (model.predict(outliers) == "yes").all()
