"""Group encoding, and its effect on every table classifier."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, cross_validate

from weka_ca import HeatBoostClassifier, SCAClassifier, VotingCAClassifier
from weka_ca.automata.sca.holdout import sample_validation_mask
from weka_ca.errors import InputError
from weka_ca.estimators.groups import encode_groups, ungroup_dominant_groups
from weka_ca.persistence.format import deserialize_model, serialize_model

parametrize_classifiers = pytest.mark.parametrize(
    "classifier_class", [HeatBoostClassifier, SCAClassifier, VotingCAClassifier]
)


def make_subjects(subject_count, copy_count, seed, has_signal=False):
    """Return near-copies of each subject in a random order, with their labels and groups."""
    rng = np.random.default_rng(seed)
    subjects = rng.normal(size=(subject_count, 6))
    labels = (has_signal * 4 * (subjects[:, 0] + subjects[:, 1]) + rng.logistic(size=subject_count)) > 0
    groups = rng.permutation(np.repeat(np.arange(subject_count), copy_count))
    frame = pd.DataFrame(subjects[groups] + rng.normal(0, 0.03, (len(groups), 6)), columns=list("abcdef"))
    frame["town"] = pd.Categorical((groups % 50).astype(str))
    return frame, labels[groups], groups


@pytest.mark.parametrize(
    "groups",
    [
        [7, 3, 7, None, None, 3],
        [7.5, 3, 7.5, np.nan, np.nan, 3.0],
        ["1", 1, "1", np.nan, np.nan, 1],
        np.array([7.5, 3, 7.5, np.nan, np.nan, 3]),
        np.array([[9], [8], [9], [1], [2], [8]]),
        pd.Series(["z", "a", "z", None, None, "a"], index=range(6, 0, -1)),
        pd.Series([7, 3, 7, pd.NA, pd.NA, 3], dtype="Int64"),
        pd.Series(["z", "a", "z", None, None, "a"], dtype="string"),
        pd.Categorical(["z", "a", "z", None, None, "a"]),
        pd.to_datetime(["2021", "2020", "2021", None, None, "2020"]),
        pd.MultiIndex.from_arrays([[1, 1, 1, 2, 2, 1], list("abaabb")]),
    ],
)
def test_groups_are_numbered_by_first_appearance_and_missing_ones_are_singletons(groups):
    assert encode_groups(groups, np.ones(6, bool)).tolist() == [0, 1, 0, 2, 3, 1]


def test_dropped_rows_leave_no_gaps_in_the_group_indices():
    assert encode_groups(list("abbc"), np.array([False, True, True, True])).tolist() == [0, 0, 1]
    assert encode_groups(list("abbc"), np.array([True, False, True, True])) is None


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([1, 2], r"shape \(2,\).* 3 rows"),
        ("abc", "shape"),
        (np.ones((3, 2)), "shape"),
        ([{}] * 3, "hashable"),
    ],
)
def test_invalid_groups_are_rejected(groups, message):
    with pytest.raises(InputError, match=message):
        VotingCAClassifier().fit([[0], [1], [2]], [0, 1, 0], groups=groups)


def test_only_a_group_with_over_half_of_a_class_is_ungrouped():
    groups, labels = np.array([0, 0, 1, 1, 2, 2, 2, 3]), np.array([0, 0, 0, 0, 1, 1, 2, 1])
    assert ungroup_dominant_groups(groups, labels).tolist() == [0, 0, 1, 1, 2, 3, 4, 5]


def test_sca_holds_out_whole_groups_and_leaves_each_class_a_training_row():
    groups = np.arange(200) // 5
    labels = np.minimum(groups // 2, 8)
    is_validation = sample_validation_mask(labels, 0.8, np.random.default_rng(0), groups)
    assert set(is_validation.reshape(-1, 5).sum(axis=1)) == {0, 5}
    assert set(labels[~is_validation]) == set(labels)


@parametrize_classifiers
@pytest.mark.parametrize("subject_count", [150, 500])
def test_near_copies_with_random_labels_give_the_log_loss_of_the_prior(classifier_class, subject_count):
    X, y, groups = make_subjects(subject_count, 5, seed=0)
    X_test, y_test, _ = make_subjects(1000, 1, seed=1)
    grouped, ungrouped = (classifier_class(random_state=0).fit(X, y, groups=each) for each in (groups, None))
    assert log_loss(y_test, grouped.predict_proba(X_test)) < 1.05 * np.log(2)
    assert log_loss(y_test, ungrouped.predict_proba(X_test)) > 1.3 * np.log(2)


@parametrize_classifiers
def test_near_copies_are_as_accurate_as_one_row_per_subject(classifier_class):
    X, y, groups = make_subjects(200, 15, seed=0, has_signal=True)
    X_test, y_test, _ = make_subjects(1000, 1, seed=1, has_signal=True)
    rows = np.unique(groups, return_index=True)[1]
    expected = classifier_class(random_state=0).fit(X.iloc[rows], y[rows]).score(X_test, y_test)
    assert classifier_class(random_state=0).fit(X, y, groups=groups).score(X_test, y_test) > expected - 0.03


@parametrize_classifiers
def test_singleton_groups_give_the_model_without_groups(classifier_class):
    X, y, groups = make_subjects(100, 1, seed=0, has_signal=True)
    grouped, ungrouped = (classifier_class(random_state=0).fit(X, y, groups=each) for each in (groups, None))
    assert serialize_model(grouped) == serialize_model(ungrouped)


@parametrize_classifiers
@pytest.mark.parametrize("layout", ["one", "two", "three", "huge", "per class", "class in one group"])
def test_degenerate_groups_keep_every_class_predictable(classifier_class, layout):
    rows = np.arange(300)
    y = rows // 100
    X, X_test = np.random.default_rng(0).normal(size=(2, 300, 2)) + np.c_[5 * y, 5 * (y == 1)]
    groups = {
        "one": np.zeros(300),
        "two": rows % 2,
        "three": rows % 3,
        "huge": np.where(rows % 10, -1, rows // 20),
        "per class": y,
        "class in one group": np.where(y == 2, -1, rows // 5),
    }[layout]
    model = classifier_class(random_state=0).fit(X, y, groups=groups)
    assert model.score(X_test, y) > 0.95
    assert log_loss(y, model.predict_proba(X_test)) < 0.15
    assert_array_equal(deserialize_model(serialize_model(model)).predict_proba(X), model.predict_proba(X))


@parametrize_classifiers
def test_metadata_routing_passes_groups_to_fit(classifier_class):
    X, y, groups = make_subjects(100, 3, seed=0)
    with sklearn.config_context(enable_metadata_routing=True):
        classifier = classifier_class(random_state=0).set_fit_request(groups=True)
        results = cross_validate(
            classifier,
            X,
            y,
            cv=GroupKFold(2),
            params={"groups": groups},
            return_estimator=True,
            return_indices=True,
        )
    rows = results["indices"]["train"][0]
    expected = classifier_class(random_state=0).fit(X.iloc[rows], y[rows], groups=groups[rows])
    assert_array_equal(
        results["estimator"][0].predict_proba(X.iloc[rows]), expected.predict_proba(X.iloc[rows])
    )
