import datetime
import enum
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from weka_ca import InputError, VotingCAClassifier
from weka_ca.data.options import DEFAULT_OPTIONS
from weka_ca.data.readers.frames import read_frame
from weka_ca.data.sources import load_task
from weka_ca.data.table_encoding import encode_table
from weka_ca.estimators.encoding.context import EncodingContext
from weka_ca.estimators.encoding.dtypes import infer_encoder
from weka_ca.estimators.encoding.formats import ColumnFormat, ColumnKind
from weka_ca.estimators.encoding.markers import PANDAS_MISSING_MARKERS
from weka_ca.estimators.encoding.table import MAX_CELLWISE_ROWS, TableEncoder
from weka_ca.schema import Attribute

NAN = np.nan
DAY_MS = 86_400_000


def encode_frame(frame, attributes, formats=None):
    return TableEncoder(attributes, formats).encode_frame(frame, EncodingContext(is_pandas=True))


@pytest.mark.parametrize("copy_count", [1, MAX_CELLWISE_ROWS])
@pytest.mark.parametrize(
    ("column", "expected_categories", "expected"),
    [
        (pd.Series([1.5, NAN, np.inf]), None, [1.5, NAN, np.inf]),
        (pd.Series([1, None, 3], dtype="Int64"), None, [1, NAN, 3]),
        (pd.Series([1, None, 2.5], dtype=object), None, [1, NAN, 2.5]),
        (pd.Series([Decimal("1.5"), None, Decimal(2)]), None, [1.5, NAN, 2]),
        (pd.Series([True, False, True]), None, [1, 0, 1]),
        (pd.Series([True, None, False]), None, [1, NAN, 0]),
        (pd.Series(pd.to_datetime(["1970-01-02", None, "1969-12-31"])), None, [DAY_MS, NAN, -DAY_MS]),
        (pd.Series(pd.to_datetime(["1970-01-02T01:00+01:00", None, None])), None, [DAY_MS, NAN, NAN]),
        (pd.Series([86_400, None, 1], dtype="timestamp[s, tz=CET][pyarrow]"), None, [DAY_MS, NAN, 1000]),
        (pd.Series(pd.to_timedelta(["1D", None, "1s"])), None, [DAY_MS, NAN, 1000]),
        (pd.Series(pd.to_timedelta([-1500, None, 1500], "us")), None, [-1, NAN, 1]),
        (pd.Series([datetime.date(1970, 1, 2), None, datetime.date(1970, 1, 1)]), None, [DAY_MS, NAN, 0]),
        (
            pd.Series([datetime.date(1970, 1, 2), NAN, datetime.datetime(1970, 1, 1, 0, 1)]),
            None,
            [DAY_MS, NAN, 60_000],
        ),
        (
            pd.Series([datetime.date(1970, 1, 2), None, None], dtype="date32[pyarrow]"),
            None,
            [DAY_MS, NAN, NAN],
        ),
        (pd.Series([datetime.timedelta(1), None, None], dtype=object), None, [DAY_MS, NAN, NAN]),
        (pd.Series([True, None, False], dtype="bool[pyarrow]"), None, [1, NAN, 0]),
        (pd.Series([Decimal("1.5"), None, 2], dtype=pd.ArrowDtype(pa.decimal128(3, 1))), None, [1.5, NAN, 2]),
        (pd.Series(pd.PeriodIndex(["2024Q2", None, "2024Q1"], freq="Q")), ("2024Q1", "2024Q2"), [1, NAN, 0]),
        (pd.Series([2**70, None, 1]), None, [2.0**70, NAN, 1]),
        (pd.Series(["nan", None, "None"]), ("None", "nan"), [1, NAN, 0]),
        (pd.Series(["nan", None, "None"], dtype=object), ("None", "nan"), [1, NAN, 0]),
        (pd.Series(["b", None, "a"], dtype="string"), ("a", "b"), [1, NAN, 0]),
        (pd.Series(["b", 1, 1.0]), ("1", "b"), [1, 0, 0]),
        (pd.Categorical(["lo", None, "hi"], ["lo", "mid", "hi"]), ("lo", "mid", "hi"), [0, NAN, 2]),
        (pd.Categorical(np.array([0.1, NAN, 0.1], np.float32)), (str(float(np.float32(0.1))),), [0, NAN, 0]),
        (pd.Categorical([2**60 + 1, None, 2**60]), (str(2**60), str(2**60 + 1)), [1, NAN, 0]),
        (pd.Series([None] * 3), (), [NAN] * 3),
    ],
)
def test_cellwise_and_columnwise_encoding_agree(column, expected_categories, expected, copy_count):
    frame = pd.concat([pd.DataFrame({"x": column, "other": 7})] * copy_count)
    original = frame.copy()
    encoder = infer_encoder(frame)
    attributes, formats = encoder.attributes, encoder.formats
    assert attributes == (Attribute("x", expected_categories), Attribute("other"))
    np.testing.assert_array_equal(
        encode_frame(frame, attributes, formats), np.c_[expected * copy_count, [7] * len(frame)]
    )
    for row in range(3):
        np.testing.assert_array_equal(
            encode_frame(frame[row : row + 1], attributes, formats), [[expected[row], 7]]
        )
    pd.testing.assert_frame_equal(frame, original)


@pytest.mark.parametrize("copy_count", [1, MAX_CELLWISE_ROWS])
def test_categories_match_by_value_and_unseen_ones_are_missing(copy_count):
    frame = pd.DataFrame({"x": [2.0, NAN, 1.0, 5.0] * copy_count})
    encoded = encode_frame(frame, [Attribute("x", ("1", "2"))])
    np.testing.assert_array_equal(encoded.ravel(), [1, NAN, 0, NAN] * copy_count)


def test_text_in_numeric_column_raises_error_with_its_name():
    with pytest.raises(InputError, match="'age' was numeric"):
        encode_frame(pd.DataFrame({"age": ["old"]}), [Attribute("age")])


@pytest.mark.parametrize("row_count", [1, MAX_CELLWISE_ROWS + 1])
@pytest.mark.parametrize(
    ("value", "categories", "expected"),
    [
        (7, ("x", "007"), 1),
        ("007", ("x", "7"), 1),
        ("7.0", ("x", "7"), 1),
        ("7,00", ("x", "7"), 1),
        (7.0, ("x", "7.0"), 1),
        ("TRUE", ("False", "True"), 1),
        (True, ("FALSE", "TRUE"), 1),
        (" Oslo ", ("x", "Oslo"), 1),
        (12345678901.0, ("x", "12345678901"), 1),
        (12345678901.0, ("x", "1.2345678901e+10"), 1),
        (0.00001, ("x", "1e-05"), 1),
        (0.00001, ("x", "0.00001"), 1),
        (1e-7, ("x", "1e-07"), 1),
        (1e-7, ("x", "1e-7"), 1),
        (datetime.date(2024, 1, 2), ("x", "2024-01-02"), 1),
        (pd.Timestamp("2024-01-02 03:04"), ("x", "2024-01-02 03:04:00"), 1),
        (pd.Timestamp("2024-01-02 03:04"), ("x", "2024-01-02 03:04:00.000000"), 1),
        ("01", ("1", "01"), 1),
        ("1", ("01", "001"), NAN),
        ("yes", ("No", "Yes"), 1),
        ("YES", ("yes", "Yes"), NAN),
        (" yes", ("Yes", "yes"), 1),
        ("new  york", ("x", "New York"), 1),
        ("Besanc\u0327on", ("x", "Besançon"), 1),
        ("None", ("x", "none"), NAN),
        ("?", ("x", "y"), NAN),
        (1.1, ("x", "1.10"), 1),
        ("1.100", ("1.1", "1.10"), NAN),
        ("1e3", ("x", "1000"), 1),
        (1.5, ("x", "1,5"), 1),
        (Decimal("1.10"), ("x", "1.10"), 1),
        (2**60 + 1, (str(2**60), str(2**60 + 1)), 1),
        (datetime.time(10, 30), ("x", "10:30"), 1),
        (datetime.time(10, 30), ("x", "10:30:00.000000"), 1),
        (pd.Timedelta("1D"), ("x", "1 days 00:00:00"), 1),
        ("P1DT0H0M0S", ("x", "1 days"), 1),
        (pd.Period("2024-01", "M"), ("x", "2024-01"), 1),
        (pd.Period("2024-01", "M"), ("1", "648"), 1),
        (pd.Timestamp("2024-01-02 03:04", tz="CET"), ("x", "2024-01-02T02:04:00Z"), 1),
    ],
)
def test_estimators_and_readers_match_categories_identically(value, categories, expected, row_count):
    frame, attributes = pd.DataFrame({"x": [value] * row_count}), [Attribute("x", categories)]
    table = read_frame(frame, "the input", DEFAULT_OPTIONS)
    np.testing.assert_array_equal(encode_frame(frame, attributes), [[expected]] * row_count)
    np.testing.assert_array_equal(encode_table(table, attributes, ""), [[expected]] * row_count)


Colour = enum.Enum("Colour", {"RED": "red", "BLUE": "blue"}, type=str)


@pytest.mark.parametrize("copy_count", [1, MAX_CELLWISE_ROWS])
@pytest.mark.parametrize(
    "values",
    [
        [b"sunny", b"?"],
        [b"yes", b"YES"],
        [b"a", b"\xff"],
        list(Colour),
        [pd.Interval(0, 40), pd.Interval(40, 80)],
        [datetime.time(1, tzinfo=datetime.UTC), datetime.time(2, tzinfo=datetime.UTC)],
        [datetime.timedelta(microseconds=1), datetime.timedelta(microseconds=2)],
        [(1, 2), (3, 4)],
    ],
    ids=str,
)
def test_objects_match_the_categories_of_format_version_1(values, copy_count):
    frame = pd.DataFrame({"x": pd.Series([*values, None] * copy_count, dtype=object)})
    encoded = encode_frame(frame, [Attribute("x", tuple(map(str, values)))])
    np.testing.assert_array_equal(encoded.ravel(), [0, 1, NAN] * copy_count)


def test_intervals_match_in_all_dtypes():
    bands = pd.Series(pd.cut([10, 50, NAN], [0, 40, 80]))
    frames = [pd.DataFrame({"x": bands.astype(dtype)}) for dtype in ("category", object, "interval[float64]")]
    for encoder in map(infer_encoder, frames):
        for frame in frames:
            np.testing.assert_array_equal(encoder.encode_frame(frame, EncodingContext()).ravel(), [0, 1, NAN])


@pytest.mark.parametrize("create_table", [pa.table, pl.DataFrame, pd.DataFrame])
@pytest.mark.parametrize(
    ("categories", "value"),
    [(("01", "1"), 1), (("1.1", "1.10"), 1.1), (("TRUE", "true"), True), (None, 1.2), (None, 5.0)],
)
def test_converted_value_is_rejected_in_all_containers(create_table, categories, value):
    kind = ColumnKind.NOMINAL if categories else ColumnKind.NUMBER
    model = VotingCAClassifier().fit_encoded(
        np.array([[0.0], [1.0]]), np.arange(2), [Attribute("x", categories)], np.arange(2)
    )
    model.set_formats([ColumnFormat(kind, ",", has_dotted_integers=not categories, is_from_reader=True)])
    with pytest.raises(InputError, match=r"as (a )?string"):
        model.predict(create_table({"x": [value]}))
    assert len(model.predict(create_table({"x": [categories[1] if categories else "1.200"]}))) == 1


def build_arrow_table():
    steps = np.arange(24)
    return pa.table(
        {
            "day": [datetime.date(2024, 1, 1 + step) for step in steps],
            "seen": pa.array(steps * DAY_MS, pa.timestamp("ms", "Europe/Berlin")),
            "waited": pa.array(steps * 1000, pa.duration("ms")),
            "shift": [datetime.time(6 + step % 3) for step in steps],
            "price": [Decimal(int(step)) / 4 for step in steps],
            "count": [None if step == 3 else step % 5 for step in steps],
            "member": [None if step == 4 else bool(step % 2) for step in steps],
            "town": ["Oslo", "Bern", None] * 8,
            "grade": pa.array(["a", "b"] * 12).dictionary_encode(),
        }
    )


CONTAINERS = {
    "pyarrow": lambda table: table,
    "Polars": pl.from_arrow,
    "pandas": lambda table: table.to_pandas(),
    "Arrow-backed": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "nullable": lambda table: table.to_pandas().convert_dtypes(),
    "objects": lambda table: table.to_pandas().astype(object),
    "categorical": lambda table: table.to_pandas().astype("category"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("fit_container", list(CONTAINERS)[:-1])
def test_all_containers_give_the_same_predictions(fit_container):
    table, labels = build_arrow_table(), np.arange(24) % 3
    model = VotingCAClassifier(3, random_state=0).fit(CONTAINERS[fit_container](table), labels)
    assert [item.name for item in model.attributes_ if item.is_nominal] == ["shift", "town", "grade"]
    expected = model.encoder_.encode_frame(table.to_pandas(), EncodingContext())
    assert np.isnan(expected).sum() == 10
    for convert_table in CONTAINERS.values():
        for rows in (slice(24), slice(3, 4)):
            actual = model.predict_proba(convert_table(table[rows]))
            np.testing.assert_array_equal(actual, model.predict_encoded(expected[rows]))


@pytest.mark.parametrize("container", ["pyarrow", "Polars", "Arrow-backed"])
def test_arrow_containers_load_as_the_same_task_as_pandas(container):
    table = build_arrow_table()
    actual, expected = load_task(CONTAINERS[container](table)), load_task(table.to_pandas())
    np.testing.assert_array_equal(actual.values, expected.values)
    assert actual.classes == ("a", "b")


def test_time_without_a_zone_is_read_in_the_training_zone():
    times = pd.DataFrame({"x": pd.to_datetime(["2024-01-02 09:00", "2024-07-02 09:00"])})
    aware = times.assign(x=times.x.dt.tz_localize("Europe/Berlin"))
    encoder = infer_encoder(aware)
    expected = encoder.encode_frame(aware, EncodingContext())
    for frame in (times, times.astype(str), aware.astype(str), aware.assign(x=aware.x.dt.tz_convert("UTC"))):
        np.testing.assert_array_equal(encoder.encode_frame(frame, EncodingContext()), expected)


def test_unseen_category_produces_a_warning():
    model = VotingCAClassifier().fit(pd.DataFrame({"x": ["Yes", "No"]}), [0, 1])
    with pytest.warns(UserWarning, match=r"'x' has 1 value not seen in training \('maybe'\)"):
        model.predict(pd.DataFrame({"x": ["maybe", "yes"]}))


def test_pandas_missing_markers_are_those_of_the_installed_pandas():
    assert pd._libs.parsers.STR_NA_VALUES == PANDAS_MISSING_MARKERS


def test_encoder_imports_neither_pandas_nor_pyarrow():
    script = (
        "import sys, weka_ca.estimators.encoding.table; print({'pandas', 'pyarrow'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
