from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from tests.data.samples import FRAME, assert_is_survey, get_load_error, join_notes, load_source, save_table


@pytest.fixture(params=["DataFrame", "Parquet"])
def as_source(request, tmp_path):
    """A function that returns a DataFrame itself, or the path of its Parquet file."""

    def convert_frame(frame):
        if request.param == "DataFrame":
            return frame
        frame.to_parquet(tmp_path / "survey.parquet", row_group_size=7)
        return tmp_path / "survey.parquet"

    return convert_frame


@pytest.mark.parametrize(
    "frame",
    [FRAME, FRAME.convert_dtypes(), FRAME.astype(object), FRAME.set_axis(np.arange(30)[::-1] ** 2)],
    ids=["plain", "nullable", "objects", "index"],
)
def test_dtype_and_index_variants_load_identically(as_source, frame):
    assert_is_survey(load_source(as_source(frame)))


def test_dtypes_determine_attribute_types(as_source):
    frame = pd.DataFrame(
        {
            "grade": pd.Categorical(["b", None, "a"], ["c", "b", "a"]),
            "member": pd.array([True, None, False]),
            "seen": pd.to_datetime(["1970-01-01 01:00:01", None, "1970-01-01 01:00:02"]).tz_localize("CET"),
            "waited": pd.to_timedelta([1, None, 2], "s"),
            "price": [Decimal("1.5"), None, Decimal("2.25")],
            "code": ["1", None, "2"],
            "y": [1.0, 0.0, 1.0],
        }
    )
    task = load_source(as_source(frame))
    assert [values for _, values in task.attributes] == [
        ("c", "b", "a"),
        ("False", "True"),
        None,
        None,
        None,
        ("1", "2"),
    ]
    np.testing.assert_array_equal(
        task.values, [[1, 1, 1e3, 1e3, 1.5, 0], [np.nan] * 6, [2, 0, 2e3, 2e3, 2.25, 1]]
    )
    assert task.classes == ("0", "1")


def test_fractions_of_a_millisecond_are_rounded_toward_zero(as_source):
    durations = pd.to_timedelta([-1500, 1500, -500], "us")
    frame = pd.DataFrame({"time": pd.Timestamp(0) + durations, "duration": durations, "y": ["a", "b", "a"]})
    assert load_source(as_source(frame)).values.tolist() == [[-1, -1], [1, 1], [0, 0]]


def test_measurements_stored_as_text_are_numeric(as_source):
    task = load_source(as_source(FRAME.astype({"weight": str})))
    assert_is_survey(task)
    assert "stored as text" in join_notes(task)


def test_named_index_is_not_the_target(as_source):
    assert_is_survey(
        load_source(as_source(FRAME.set_axis(pd.Index([f"p{row}" for row in range(30)], name="person"))))
    )


def test_reads_mixed_objects_and_integer_column_names():
    frame = pd.DataFrame([[1.5, pd.Interval(0, 1), "a"], ["?", pd.Interval(1, 2), 2], [2.5, None, "a"]])
    task = load_source(frame)
    assert [attribute.name for attribute in task.attributes] == ["0", "1"]
    np.testing.assert_array_equal(task.values[:, 0], [1.5, np.nan, 2.5])
    assert task.classes == ("a", "2")


def test_interval_categories_keep_their_pandas_names():
    task = load_source(FRAME.assign(sick=pd.cut(FRAME.age, [0, 40, 99])))
    assert task.classes == ("(0, 40]", "(40, 99]")


def test_large_integer_groups_stay_distinct(as_source):
    frame = FRAME.assign(person=2**60 + np.arange(30) // 2)
    assert len(set(load_source(as_source(frame), group="person").groups)) == 15


def test_rejects_corrupt_parquet_and_empty_dataframe(tmp_path):
    assert "not a readable Parquet" in get_load_error(save_table(tmp_path, b"PAR1 and no more", "s.parquet"))
    assert "no rows" in get_load_error(FRAME[:0])
