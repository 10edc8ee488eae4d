import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from weka_ca import InputError, VotingCAClassifier
from weka_ca.schema import Attribute

FRAME = pd.DataFrame({"size": [1.0, 2, 8, 9], "ward": pd.Categorical([20, 10, 20, 10])})
LABELS = ["a", "b", "c", "d"]


def test_dataframe_column_names_are_stored_and_validated():
    model = VotingCAClassifier(4).fit(FRAME, pd.Series(LABELS, dtype="category"))
    assert model.feature_names_in_.tolist() == ["size", "ward"]
    assert model.predict(FRAME).tolist() == LABELS
    with pytest.raises(ValueError, match="same order"):
        model.predict(FRAME[["ward", "size"]])
    assert not hasattr(model.fit(FRAME.to_numpy(), LABELS), "feature_names_in_")


def test_predict_reads_nominal_array_columns_as_values_not_indices():
    model = VotingCAClassifier(4).fit(FRAME, LABELS)
    with pytest.warns(UserWarning, match="feature names"):
        assert model.predict(FRAME.to_numpy(dtype=float)).tolist() == LABELS


def test_model_from_fit_encoded_selects_columns_by_name():
    attributes = [Attribute("size"), Attribute("ward", ("10", "20"))]
    values = np.array([[1.0, 1], [2, 0], [8, 1], [9, 0]])
    model = VotingCAClassifier(4).fit_encoded(values, np.arange(4), attributes, np.array(LABELS))
    assert model.predict(FRAME.assign(note="x")[["note", "ward", "size"]]).tolist() == LABELS
    with pytest.raises(InputError, match=r"lacks.*ward"):
        model.predict(FRAME.rename(columns={"ward": "room"}))
    with pytest.raises(InputError, match="more than one column named ward"):
        model.predict(FRAME[["size", "ward", "ward"]])


def test_model_fitted_on_an_array_matches_dataframe_columns_in_order():
    model = VotingCAClassifier(4).fit(FRAME.to_numpy(dtype=float), LABELS)
    with pytest.warns(UserWarning, match="feature names"):
        assert model.predict(FRAME).tolist() == LABELS


def test_fit_ignores_rows_of_weight_zero():
    model = VotingCAClassifier(4).fit([[0], [1], [1e6]], ["a", "b", "c"], sample_weight=[1, 1, 0])
    assert model.predict([[0], [1], [1e6]]).tolist() == ["a", "b", "b"]


@pytest.mark.parametrize("weights", [[1, 1], [1, 1, 1, -1], [1, 1, 1, np.nan], [0] * 4])
def test_fit_rejects_invalid_weights(weights):
    with pytest.raises(InputError, match="sample_weight"):
        VotingCAClassifier().fit(FRAME, LABELS, weights)


def test_failed_fit_leaves_the_estimator_unfitted():
    model = VotingCAClassifier([4, 4]).fit(FRAME, LABELS)
    with pytest.raises(InputError, match=r"cells=.* has 2 counts"):
        model.fit(FRAME[["size"]], LABELS)
    with pytest.raises(NotFittedError):
        model.predict(FRAME[["size"]])
