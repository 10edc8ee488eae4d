"""The shortcuts past pandas's Series and scikit-learn's validation must give the general path's results."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.utils.validation import check_X_y

from weka_ca.estimators.encoding.cells import convert_series, normalize_type
from weka_ca.estimators.encoding.column import create_column_encoder
from weka_ca.estimators.encoding.column_arrays import list_column_arrays
from weka_ca.estimators.encoding.context import EncodingContext
from weka_ca.estimators.encoding.dtypes import infer_encoder
from weka_ca.estimators.targets import factorize_targets

WORDS = ["b", "a", "None", "c", "a", "b"] * 4
WITH_NULLS = ["b", None, "A ", "unseen", "?", "a"] * 4
COLUMNS = [
    *(
        pd.Series(cells, dtype=dtype)
        for cells in (WORDS, WITH_NULLS)
        for dtype in ("category", "str", "string[python]", object, pd.ArrowDtype(pa.string()))
    ),
    pd.Series(pd.Categorical(WORDS, ["c", "unused", "b", "a", "None"])),
    pd.Series([3, 1, 2, 1] * 6, dtype="category"),
    pd.Series([3.0, 1.5, None, 1] * 6, dtype="category"),
    pd.Series([True, False] * 12, dtype="category"),
    pd.concat([pd.Series(WORDS[:9]), pd.Series(WITH_NULLS[9:])], ignore_index=True),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("training_index", [0, 5, 11, 12, 13])
def test_nominal_columns_are_encoded_as_by_the_column_encoder(training_index):
    encoder = infer_encoder(COLUMNS[training_index].to_frame("x"))
    column_encoder = create_column_encoder(encoder.attributes[0], encoder.formats[0])
    for series in COLUMNS:
        is_pandas = series.dtype != object  # None in an object column did not come from read_csv.
        context, expected_context = EncodingContext(is_pandas), EncodingContext(is_pandas)
        expected = column_encoder.encode_cells(normalize_type(convert_series(series)), expected_context)
        assert_array_equal(encoder.encode_frame(series.to_frame("x"), context)[:, 0], expected)
        assert context.notes == expected_context.notes
        rows = [encoder.encode_frame(series.iloc[[row]].to_frame("x"), context) for row in range(6)]
        assert_array_equal(np.ravel(rows), expected[:6])


def test_column_arrays_are_the_same_through_the_public_interface():
    class PublicFrame(pd.DataFrame):
        _iter_column_arrays = None

    frame = pd.DataFrame({"word": pd.Categorical(WORDS), "number": np.arange(24.0), "text": WITH_NULLS})
    encoder = infer_encoder(PublicFrame(frame))
    assert len(list_column_arrays(PublicFrame(frame))) == 3
    assert encoder.attributes == infer_encoder(frame).attributes
    assert_array_equal(
        *(encoder.encode_frame(rows, EncodingContext()) for rows in (PublicFrame(frame), frame))
    )


@pytest.mark.parametrize(
    "y",
    [
        np.array(WORDS),
        np.arange(24, dtype=np.uint8) % 3,
        pd.Series(np.arange(24) > 5),
        *(COLUMNS[index] for index in (0, 1, 3, 10, 11)),
    ],
    ids=lambda y: str(y.dtype),
)
def test_classes_and_labels_equal_those_after_scikit_learns_validation(y):
    expected = np.unique(check_X_y(np.zeros((24, 1)), y)[1], return_inverse=True)
    for actual_array, expected_array in zip(factorize_targets(y, 24), expected, strict=True):
        assert_array_equal(actual_array, expected_array, strict=True)


@pytest.mark.parametrize(
    "y",
    [
        np.arange(24),
        np.zeros(23, int),
        np.zeros((24, 1), int),
        np.full(24, 0.5),
        pd.Series(WITH_NULLS),
        pd.Series([1, "a"] * 12),
        pd.Series([[1]] * 24),
    ],
)
def test_targets_that_need_an_error_or_a_warning_are_left_to_scikit_learn(y):
    assert factorize_targets(y, 24) is None
