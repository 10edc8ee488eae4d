import numpy as np
import pandas as pd
import pytest

from tests.data.samples import FRAME, get_load_error, join_notes, load_source, save_table, save_with_column

DAY_MS = 86_400_000
NAN = np.nan


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1e3", "-.5", "+2", "3."], [1000, -0.5, 2, 3]),
        (["0.1", "", "?", "NA", "n/a", "None", "-", "#DIV/0!", "NaN"], [0.1, *[NAN] * 8]),
        (["1,234.5", "12", "1,234,567"], [1234.5, 12, 1234567]),
        (["1.234,5", "12", "1 234,5"], [1234.5, 12, 1234.5]),
        (["1,234", "5,678"], [1234, 5678]),  # The other columns have decimal points.
        (["12.3%", "7 %", "0.5", "", "(1%)"], [0.123, 0.07, 0.5, NAN, -0.01]),
        (["$1,200.00", "-$3", "($4.50)"], [1200, -3, -4.5]),
        (["−1.5", "2"], [-1.5, 2]),
        (["inf", "-Infinity", "1e999", "1"], [NAN, NAN, NAN, 1]),
        (["1970-01-02", "", "1970-01-01T01:00:01+01:00"], [DAY_MS, NAN, 1000]),
        (["13/01/1970", "02/01/1970"], [12 * DAY_MS, DAY_MS]),
        (["1/13/1970 1:00 PM", "1/2/1970 12:00 AM"], [12 * DAY_MS + 13 * 3_600_000, DAY_MS]),
        (["02.01.70"], [DAY_MS]),
        (["2 Jan 1970", "3 January 1970"], [DAY_MS, 2 * DAY_MS]),
        (["1970-01-02 00:00:00", "13/01/1970", "03/01/70"], [DAY_MS, 12 * DAY_MS, 2 * DAY_MS]),
        (
            ["1/13/1970", "1970-01-02", "1/3/1970 0:01", "Jan 4, 1970"],
            [12 * DAY_MS, DAY_MS, 2 * DAY_MS + 60_000, 3 * DAY_MS],
        ),
        (["1970-01-02", "3.1.1970"], [DAY_MS, 2 * DAY_MS]),
    ],
)
def test_numbers_and_dates_are_numeric(tmp_path, cells, expected):
    task = load_source(save_with_column(tmp_path, "x", cells))
    assert task.attributes[0] == ("x", None)
    np.testing.assert_array_equal(task.values[: len(cells), 0], expected)


@pytest.mark.parametrize(
    ("cells", "expected_categories"),
    [
        (["None", "mild", "-", "NA", "?", ""], ("None", "mild", "-")),
        (["EU", "NA", "AS"], ("EU", "NA", "AS")),
        (["2", "3", "4", "5more"], ("2", "3", "4", "5more")),
        (["10-19", "20-29"], ("10-19", "20-29")),
        (["1.2.3", "1.2.4"], ("1.2.3", "1.2.4")),
        (["$5", "€5"], ("$5", "€5")),
        (["=1+1", "<b>"], ("=1+1", "<b>")),
    ],
)
def test_other_strings_are_nominal(tmp_path, cells, expected_categories):
    assert load_source(save_with_column(tmp_path, "x", cells)).attributes[0].values == expected_categories


@pytest.mark.parametrize(
    ("cells", "expected_note"),
    [
        (["12%", "7%"], "'12%' is read as 0.12"),
        (["1", "inf"], "15 infinite values, first on line 3"),
        (["2020-01-01"], "dates"),
        ([f"2020-01-{day:02}" if day < 13 else f"{day}/01/2020" for day in range(1, 29)], "swapped day"),
        (["2", "3", "4", "5more"], "line 5 contains '5more'"),
        (["01234", "56789"], "'01234' is read as 1234"),
    ],
)
def test_type_conversions_produce_notes(tmp_path, cells, expected_note):
    assert expected_note in join_notes(load_source(save_with_column(tmp_path, "x", cells)))


def test_non_numeric_value_among_measurements_requires_an_option(tmp_path):
    path = save_with_column(tmp_path, "x", ["1.5", "2.5", "<0.1"])
    expected_message = (
        "column 'x' is numeric, but line 4 contains '<0.1'; use --nominal x or --missing '<0.1'"
    )
    assert expected_message in get_load_error(path)
    assert np.isnan(load_source(path, missing=("<0.1",)).values[2, 0])
    assert load_source(path, nominal=("x",)).attributes[0].values == ("1.5", "2.5", "<0.1")
    assert load_source(path, ignore=("x",)).attributes[0].name == "weight"


@pytest.mark.parametrize(
    ("cell", "expected_option"),
    [("D", "--missing D"), ("-x", "--missing=-x"), ("a\nb", "--missing TEXT"), ("a" * 61, "--missing TEXT")],
)
def test_suggested_options_can_be_copied_to_a_shell(tmp_path, cell, expected_option):
    message = get_load_error(save_with_column(tmp_path, "boat size", ["1.5", "2.5", cell]))
    assert message.endswith(f"use --nominal 'boat size' or {expected_option}")


def test_measurements_with_a_frequent_non_numeric_value_are_rejected(tmp_path):
    assert "'ND'" in get_load_error(save_with_column(tmp_path, "x", [*np.arange(12) / 8, *["ND"] * 18]))


def test_missing_option_matches_numbers_by_value(tmp_path):
    task = load_source(save_with_column(tmp_path, "x", ["-999", "-999.0", "1"]), missing=("-999",))
    np.testing.assert_array_equal(task.values[:3, 0], [NAN, NAN, 1])


@pytest.mark.parametrize(
    ("cell", "with_point", "with_comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)]
)
def test_ambiguous_number_requires_decimal_option(tmp_path, cell, with_point, with_comma):
    path = save_table(tmp_path, ["x;y", "7;a", f"{cell};b"])
    assert f"line 3: '{cell}' in column 'x' is ambiguous; use --decimal" in get_load_error(path)
    assert load_source(path, decimal=".").values[1, 0] == with_point
    assert load_source(path, decimal=",").values[1, 0] == with_comma


def test_other_columns_determine_the_decimal_mark(tmp_path):
    task = load_source(save_table(tmp_path, ["x;z;y", "1.234;0,5;a", "7;2,25;b"]))
    assert task.values[0].tolist() == [1234, 0.5]


def test_ambiguous_date_requires_date_format_option(tmp_path):
    path = save_with_column(tmp_path, "x", ["01/01/1970", "02/01/1970"])
    assert "line 3: '02/01/1970' in column 'x' is ambiguous; use --date-format" in get_load_error(path)
    assert load_source(path, date_format="%d/%m/%Y").values[1, 0] == DAY_MS
    assert load_source(path, date_format="%m/%d/%Y").values[1, 0] == 31 * DAY_MS
    assert "--date-format" in get_load_error(path, date_format="%Q")


NUMBERS = [7 * step % 31 + 40 for step in range(30)]


@pytest.mark.parametrize(
    "templates",
    [
        ["{} g"], ["{}kg", "{} KG"], ["{} day", "{} days"], ["{}°C"], ["{} km/h"], ["{} m²"], ["{} sq ft"],
        ["CHF {}"], ["{} EUR"], ["₹{}"], ["R$ {},00"], ["{} g", "{} g", "{}"],
        ["{} Min", "{} min", "{} minutes"], ["{} ML", "{} ml"], ["{} mL/min/1.73m2"], ["{} x10^9/L"],
    ],
)  # fmt: skip
def test_numbers_with_one_unit_are_numeric(tmp_path, templates):
    cells = [templates[row % len(templates)].format(number) for row, number in enumerate(NUMBERS)]
    task = load_source(save_with_column(tmp_path, "x", [*cells[:-1], "n/a"]))
    assert task.attributes[0] == ("x", None)
    np.testing.assert_array_equal(task.values[:, 0], [*NUMBERS[:-1], NAN])
    assert f"{cells[0]!r} is read as 40" in join_notes(task)


@pytest.mark.parametrize(
    "templates",
    [
        ["{} g", "{} kg"],
        ["${}", "€{}"],
        ["{} mW", "{} MW"],
        ["{}.5k", "{}.5k", "{}"],
        ["{}cm", "{}mm"],
        ["{} lb", "{} kg"],
        ["{} days", "{} weeks"],
        ["{} °C", "{} °F"],
        ["{} mg/dL", "{} mmol/L"],
        ["{} MB", "{} GB"],
    ],
)
def test_mixed_units_are_rejected_with_options_that_work(tmp_path, templates):
    cells = [templates[row % len(templates)].format(number) for row, number in enumerate(NUMBERS)]
    path = save_with_column(tmp_path, "x", cells)
    message = get_load_error(path)
    assert f"mixes units: {cells[0]!r} on line 2" in message
    assert message.endswith("use --ignore x or --nominal x")
    assert load_source(path, nominal="x").attributes[0].values == tuple(cells)
    assert load_source(path, ignore="x").attributes[0].name == "weight"


@pytest.mark.parametrize(
    "cells",
    [
        ["36 months", "60 months"],
        ["0.5 mg", "1 mg", "2.5 mg"],
        ["6 months", "1 year", "2 years"],
        [*(f"{number} years" for number in range(2, 16)), "16+ years"],
        [f"{number:03}X" for number in range(15)],
        [f"A{number}" for number in range(15)],
        [f"INV {number}" for number in range(15)],
        [f"{number}th" for number in range(4, 19)],
        [f"{number}{'ABC'[number % 3]}" for number in range(15)],
        [f"{number % 12 + 1} {'pm' if number > 10 else 'am'}" for number in range(15)],
    ],
)
def test_codes_and_few_quantities_stay_nominal(tmp_path, cells):
    assert load_source(save_with_column(tmp_path, "x", cells)).attributes[0].values == tuple(cells)


@pytest.mark.parametrize(
    "templates", [["{} High St", "{} Oak Ave"], ["{} Jan", "{} Feb"], ["{}.2S", "{}.7N"], ["{}.5L", "{}.4T"]]
)
def test_suffixes_of_no_common_dimension_are_not_mixed_units(tmp_path, templates):
    cells = [templates[row % 2].format(row + 1) for row in range(30)]
    assert load_source(save_with_column(tmp_path, "x", cells), keep="x").attributes[0].values == tuple(cells)


@pytest.mark.parametrize("time_format", ["%I:%M %p", "%H:%M", "%H:%M:%S"])
def test_distinct_times_of_day_are_numeric(tmp_path, time_format):
    minutes = np.arange(30) * 7 % 30 * 49
    cells = pd.to_datetime(minutes, unit="m").strftime(time_format)
    task = load_source(save_with_column(tmp_path, "x", cells))
    assert task.values[:, 0].tolist() == list(minutes * 60_000)
    assert "times of day" in join_notes(task)


def test_text_among_numbers_with_a_unit_requires_an_option(tmp_path):
    path = save_with_column(tmp_path, "x", [*(f"{number} g" for number in NUMBERS[1:]), "<1 g"])
    assert "--missing '<1 g'" in get_load_error(path)
    np.testing.assert_array_equal(load_source(path, missing="<1 g").values[:, 0], [*NUMBERS[1:], NAN])


def test_workbook_column_of_date_cells_and_date_text_is_numeric(tmp_path):
    days = pd.date_range("1970-01-01", periods=30)
    cells = [day.to_pydatetime() if day.day % 2 else day.strftime("%d/%m/%Y") for day in days]
    pd.concat([pd.Series(cells, name="x"), FRAME], axis=1).to_excel(tmp_path / "dates.xlsx", index=False)
    assert load_source(tmp_path / "dates.xlsx").values[:, 0].tolist() == list(np.arange(30) * DAY_MS)
