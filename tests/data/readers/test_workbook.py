import datetime
import zipfile

import numpy as np
import openpyxl
import pytest

from tests.data.samples import (
    HEADER,
    ROWS,
    assert_is_survey,
    get_load_error,
    join_notes,
    load_source,
    save_table,
)
from weka_ca.data.options import ReadOptions
from weka_ca.data.readers import read_file


def save_workbook(directory, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(directory / "survey.xlsx")
    return directory / "survey.xlsx"


def test_reads_offset_table_below_a_title(tmp_path):
    rows = [[], [None, "Survey"], [], *([None, *row] for row in [HEADER, *ROWS])]
    task = load_source(save_workbook(tmp_path, data=rows))
    assert_is_survey(task)
    assert "starts on row 4" in join_notes(task)


def test_selects_first_sheet_with_a_table_unless_one_is_named(tmp_path):
    path = save_workbook(
        tmp_path, cover=[["Read me"], ["first"]], spring=[HEADER, *ROWS], autumn=[HEADER, *ROWS[:9]]
    )
    assert_is_survey(load_source(path))
    assert "'spring'" in join_notes(load_source(path))
    assert len(load_source(path, sheet="autumn")) == 9
    assert "'cover', 'spring', 'autumn'" in get_load_error(path, sheet="winter")


def test_converts_date_boolean_and_error_cells(tmp_path):
    rows = [
        [datetime.datetime(1970, 1, 2, 12), True, 0.1 + 0.25, 1],
        [datetime.date(1970, 1, 3), False, "1e-30", 0.0],
        [None, True, "#DIV/0!", 1],
    ]
    task = load_source(save_workbook(tmp_path, data=[["seen", "member", "ratio", "y"], *rows]))
    assert task.classes == ("0", "1")
    assert task.attributes[1].values == ("TRUE", "FALSE")
    np.testing.assert_array_equal(task.values, [[129.6e6, 0, 0.35], [172.8e6, 1, 1e-30], [np.nan, 0, np.nan]])


def test_error_names_the_sheet_row(tmp_path):
    path = save_workbook(tmp_path, data=[[], HEADER, *ROWS[:5], ["heavy", *ROWS[5][1:]], *ROWS[6:]])
    assert "survey.xlsx: column 'weight' is numeric, but row 8 contains 'heavy'" in get_load_error(path)


def test_annotation_beside_the_table_is_skipped(tmp_path):
    path = save_workbook(tmp_path, data=[HEADER, *ROWS[:5], [*ROWS[5], None, "check this"], *ROWS[6:]])
    task = load_source(path)
    assert_is_survey(task)
    assert "row 7" in join_notes(task)


def test_vertically_merged_label_fills_its_rows(tmp_path):
    path = save_workbook(
        tmp_path, data=[[], [None, "x", "y"], *([None, row / 2, "ab"[row // 3]] for row in range(6))]
    )
    workbook = openpyxl.load_workbook(path)
    workbook.active.merge_cells("C3:C5")
    workbook.save(path)
    assert load_source(path).labels.tolist() == [0, 0, 0, 1, 1, 1]


def test_reads_opendocument(tmp_path):
    def format_cell(value):
        value_type = (
            'float" office:value' if isinstance(value, int | float) else 'string" office:string-value'
        )
        return f'<table:table-cell office:value-type="{value_type}="{value}"></table:table-cell>'

    rows = "".join(
        f"<table:table-row>{''.join(map(format_cell, row))}</table:table-row>" for row in [HEADER, *ROWS]
    )
    with zipfile.ZipFile(tmp_path / "survey.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="data">{rows}</table:table>')
    assert_is_survey(load_source(tmp_path / "survey.ods"))


def test_rejects_truncated_and_empty_workbooks(tmp_path):
    content = save_workbook(tmp_path, data=[HEADER, *ROWS]).read_bytes()
    assert "not a readable workbook" in get_load_error(save_table(tmp_path, content[:900], "truncated.xlsx"))
    assert "no table" in get_load_error(save_workbook(tmp_path, data=[]))


def test_distant_cell_is_rejected_before_allocation(tmp_path):
    path = save_workbook(tmp_path, data=[HEADER, *ROWS])
    workbook = openpyxl.load_workbook(path)
    workbook.active["XFD1048576"] = 1
    workbook.save(path)
    assert "limit" in get_load_error(path)


@pytest.mark.parametrize("decimal", [",", None])
def test_decimal_comma_applies_only_to_string_cells(tmp_path, decimal):
    rows = [["real", "text", "y"], [1.234, "0,5", "a"], [3, "1.234", "b"], [2.125, 4.375, "a"]]
    task = load_source(save_workbook(tmp_path, data=rows), decimal=decimal)
    assert task.values.tolist() == [[1.234, 0.5], [3, 1234], [2.125, 4.375]]


def test_date_cells_beside_text_are_written_in_iso_format(tmp_path):
    cells = [datetime.date(2024, 7, 3), "19/04/2024", datetime.datetime(2024, 1, 2, 8, 30)]
    path = save_workbook(tmp_path, data=[["seen", "y"], *([cell, "a"] for cell in cells)])
    table = read_file(path, ReadOptions())
    assert table.columns["seen"].to_pylist() == ["2024-07-03", "19/04/2024", "2024-01-02 08:30:00"]
