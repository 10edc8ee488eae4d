import csv
import json
import re

import pandas as pd
import pytest

from tests.data.readers.workbooks import save_sheet
from tests.data.samples import (
    FRAME,
    HEADER,
    ROWS,
    assert_is_survey,
    format_lines,
    get_load_error,
    join_notes,
    load_source,
    save_table,
)
from weka_ca.data.options import ReadOptions
from weka_ca.data.readers import read_file
from weka_ca.data.sources import add_expected_columns, load_with_test_set
from weka_ca.errors import InputError

QUESTIONS = ["Your weight,\nin kg", "Your age", "Where do you live?", "Are you sick?"]
IMPORT_IDS = [json.dumps({"ImportId": f"QID{number}"}) for number in range(4)]
HEADERS = {
    "questions": [HEADER, QUESTIONS],
    "questions and import IDs": [HEADER, QUESTIONS, IMPORT_IDS],
    "units": [HEADER, ["kg", "years", "", ""]],
    "units with placeholders": [HEADER, ["[kg]", "[a]", "-", "-"]],
    "one unit": [HEADER, ["kg", "", "", ""]],
    "one unit with placeholders": [HEADER, ["kg", "-", "-", "[-]"]],
    "SurveyMonkey": [HEADER, ["", "", "Response", "Response"]],
    "types and flags": [HEADER, ["c", "c", "d", "d"], ["", "", "", "class"]],
    "group": [["Body", "", "town", "sick"], ["weight", "age", "", ""]],
    "repeated group": [["Body", "Body", "town", "sick"], ["weight", "age", "", ""]],
    "groups above all names": [["Body", "", "Site", "Result"], HEADER],
    "group and units": [["Body", "", "town", "sick"], ["weight", "age", "", ""], ["kg", "years", "", ""]],
    "sparse group row": [["weight", "Person", "", ""], ["", "age", "town", "sick"]],
    "title and units": [["Survey"], [], HEADER, ["kg", "years", "", ""]],
}


def save_csv(directory, rows, name="survey.csv"):
    with (directory / name).open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)
    return directory / name


@pytest.mark.parametrize("save", [save_csv, save_sheet])
@pytest.mark.parametrize("variant", HEADERS)
def test_additional_header_rows_are_not_data(tmp_path, variant, save):
    task = load_source(save(tmp_path, [*HEADERS[variant], *ROWS]))
    assert_is_survey(task)
    assert "--header-rows" in join_notes(task)


@pytest.mark.parametrize(
    ("header", "expected_names"),
    [
        ([["Body", None, "town", "sick"], ["weight", "age"]], HEADER),
        ([["Score", None, "town", "sick"], [2023, 2024]], ["2023", "2024", "town", "sick"]),
    ],
)
def test_merged_header_cells(tmp_path, header, expected_names):
    path = save_sheet(tmp_path, [*header, *ROWS], merges=["A1:B1", "C1:C2", "D1:D2"])
    assert_is_survey(load_source(path), expected_names)


def test_duplicate_names_are_qualified_by_their_groups(tmp_path):
    path = save_csv(tmp_path, [["Left", "", "Right", "sick"], ["x", "y", "x", ""], *ROWS])
    assert_is_survey(load_source(path), ["Left x", "y", "Right x", "sick"])


def test_question_rows_above_nominal_columns(tmp_path):
    rows = [row[2:] for row in [HEADER, QUESTIONS, IMPORT_IDS, *ROWS]]
    task = load_source(save_csv(tmp_path, rows))
    assert (len(task), task.classes) == (30, ("no", "yes"))


@pytest.mark.parametrize("row_count", [1, 2, 30])
def test_file_to_predict_has_the_same_header_rows(tmp_path, row_count):
    path = save_csv(tmp_path, [row[:3] for row in [HEADER, QUESTIONS, IMPORT_IDS, *ROWS[:row_count]]])
    table = read_file(path, add_expected_columns(HEADER[:3], ReadOptions()))
    assert (list(table.columns), len(table)) == (HEADER[:3], row_count)


@pytest.mark.parametrize(
    "first_row",
    [
        [1.5, 20, "Oslo", "unsure"],
        ["", "", "Oslo", "no"],
        ["", "", "", "unsure"],
        ["?", "?", "?", "no"],
        ["", "", "Oslo", "unsure"],
        ["NA", "", "Frankfurt am Main", "not yet known"],
    ],
)
@pytest.mark.parametrize("header", [[HEADER], HEADERS["units"], [["x", "x", "town", "sick"]]])
def test_unusual_first_row_is_data(tmp_path, header, first_row):
    assert len(load_source(save_csv(tmp_path, [*header, first_row, *ROWS]))) == 31


@pytest.mark.parametrize("marker", ["<LOD", "ND"])
def test_first_row_of_markers_is_not_dropped(tmp_path, marker):
    path = save_csv(tmp_path, [HEADER, [marker, marker, "Oslo", "blank"], *ROWS])
    assert "--header-rows 2" in get_load_error(path)
    assert len(load_source(path, missing=marker)) == 31


def test_first_row_above_nominal_columns_is_kept_or_rejected(tmp_path):
    header, rows = ["q1", "q2", "buy"], [["Agree", "Disagree", "Yes"], ["Disagree", "Agree", "No"]] * 10
    path = save_csv(tmp_path, [header, ["Strongly agree", "Strongly agree", "Maybe"], *rows])
    assert len(load_source(path)) == 21
    path = save_csv(tmp_path, [header, ["Taste", "Price", "Purchase"], *rows])
    assert get_load_error(path).endswith("use --header-rows 2 or --header-rows 1")
    assert len(read_file(path, add_expected_columns(header, ReadOptions()))) == 21
    path = save_csv(tmp_path, [header, ["Taste", "Price", "Purchase"], IMPORT_IDS[:3], *rows])
    assert len(load_source(path)) == 20


@pytest.mark.parametrize("titles", [[], [["Survey"]], [["Survey"], []]])
def test_invalid_cell_in_first_data_row_advises_header_rows(tmp_path, titles):
    path = save_csv(tmp_path, [*titles, HEADER, ["kg", 1, "", "flag"], *ROWS])
    count = re.search(r"or --header-rows (\d) if the row is part of the header$", get_load_error(path))[1]
    assert_is_survey(load_source(path, header_rows=int(count)))
    assert "--header-rows" not in get_load_error(path, header_rows=1)
    assert "--header-rows" not in get_load_error(save_csv(tmp_path, [HEADER, *ROWS, ["kg", 1, "", "no"]]))


def test_ambiguous_row_is_rejected_with_options_that_work(tmp_path):
    path = save_csv(tmp_path, [["Score", "", "Site", "Result"], [2023, 2024, "", "sick"], *ROWS])
    assert get_load_error(path).endswith(
        "line 2: the row could be part of the header or data; use --header-rows 2 or --header-rows 1"
    )
    assert_is_survey(load_source(path, header_rows=2), ["2023", "2024", "Site", "sick"])
    assert len(load_source(path, header_rows=1)) == 31


def test_header_rows_option_counts_a_group_row_that_resembles_a_title(tmp_path):
    path = save_csv(tmp_path, [["Survey", "", "", ""], HEADER, *ROWS])
    assert_is_survey(load_source(path, header_rows=2))


def test_row_count_options_are_validated_and_reproduced():
    assert ReadOptions(header_rows=2, footer_rows=0).to_arguments() == ["--header-rows=2", "--footer-rows=0"]
    with pytest.raises(InputError, match="header_rows must be an integer of at least 1"):
        ReadOptions(header_rows=0)


def save_with_row_names(directory, frame=FRAME, name="survey.txt", **options):
    """Write the format of R's ``write.table``."""
    options = {"sep": " ", "quoting": csv.QUOTE_NONNUMERIC} | options
    frame.rename(index=str).to_csv(directory / name, index_label=False, **options)
    return directory / name


@pytest.mark.parametrize("delimiter", " \t,;|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_NONNUMERIC, csv.QUOTE_MINIMAL])
@pytest.mark.parametrize("decimal", ".,")
def test_row_names_are_skipped(tmp_path, delimiter, quoting, decimal):
    frame = FRAME.set_axis([row * 37 % 101 for row in range(30)])
    task = load_source(save_with_row_names(tmp_path, frame, sep=delimiter, quoting=quoting, decimal=decimal))
    assert_is_survey(task)
    assert "row name" in join_notes(task)


@pytest.mark.parametrize("row_count", [1, 3, 30])
@pytest.mark.parametrize("column_count", [1, 3])
def test_file_to_predict_has_row_names(tmp_path, row_count, column_count):
    frame = FRAME.iloc[:row_count, :column_count]
    options = add_expected_columns(HEADER[:column_count], ReadOptions())
    table = read_file(save_with_row_names(tmp_path, frame), options)
    assert {name: cells.to_pylist() for name, cells in table.columns.items()} == frame.astype(str).to_dict(
        "list"
    )


def test_row_names_with_trailing_spaces(tmp_path):
    content = save_with_row_names(tmp_path).read_bytes().replace(b"\n", b"  \n")
    assert_is_survey(load_source(save_table(tmp_path, content)))


def test_test_set_has_row_names(tmp_path):
    training, test = (
        save_with_row_names(tmp_path, FRAME[:26]),
        save_with_row_names(tmp_path, FRAME[26:], "test.txt"),
    )
    task, training_count = load_with_test_set(training, test)
    assert (training_count, task.values[:, 1].tolist()) == (26, FRAME.age.tolist())


def test_short_header_without_unique_row_names_requires_an_option(tmp_path):
    path = save_table(tmp_path, ["weight,age,town", *format_lines(header=False)])
    assert "use --row-names if" in get_load_error(path)
    assert_is_survey(load_source(path, row_names=False), [*HEADER[:3], "column4"])
    path = save_with_row_names(tmp_path, FRAME.set_axis(pd.Index(["a", "b"] * 15)))
    assert "use --row-names if" in get_load_error(path)
    assert_is_survey(load_source(path, row_names=True))
