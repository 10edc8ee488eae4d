import numpy as np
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

WEIGHT, AGE = FRAME.weight, FRAME.age
SUMS = f"{WEIGHT.sum()},{AGE.sum()}"
MEANS = f"{WEIGHT.mean():.2f},{AGE.mean():.1f}"
FOOTERS = {
    "sums": [f"{SUMS},Total,30"],
    "label in a numeric column": [f"Gesamt,{AGE.sum()},,30"],
    "label in the class column": [f"{SUMS},,合計"],
    "no label": [f"{SUMS},,"],
    "rounded": [f"{WEIGHT.sum():.0f},,Итого,все"],
    "count in a nominal column": [",,30,Total"],
    "count in a numeric column": ["30,,,Total"],
    "short row": [SUMS],
    "means": [f"{MEANS},Moyenne,tous"],
    "after a blank row": ["", f"{SUMS},Total,30"],
    "before a footnote": [f"{SUMS},Total,30", "Source: our survey,,,"],
    "several": [
        f"{WEIGHT.min()},{AGE.min()},Min,all",
        f"{SUMS},Sum,all",
        f"{MEANS},Mean,all",
        f"{WEIGHT.std():.2f},{AGE.std():.2f},SD,all",
    ],
}
TOTALS = ["Total", 1, None, 30]


@pytest.mark.parametrize("variant", FOOTERS)
def test_totals_rows_are_skipped_with_a_note(tmp_path, variant):
    task = load_source(save_table(tmp_path, [*format_lines(), *FOOTERS[variant]]))
    assert_is_survey(task)
    assert "totals row" in join_notes(task)


def test_totals_with_decimal_commas_and_thousands_separators(tmp_path):
    footer = f"{WEIGHT.sum()};{AGE.sum():,}".replace(",", " ").replace(".", ",") + ";Summe;30"
    lines = [line.replace(".", ",") for line in format_lines(";")]
    assert_is_survey(load_source(save_table(tmp_path, [*lines, footer])))


def test_totals_of_numeric_classes_are_not_a_class(tmp_path):
    frame = pd.DataFrame({"weight": WEIGHT, "sick": np.arange(30) % 2})
    frame.loc[30] = frame.sum()
    frame.to_csv(tmp_path / "s.csv", index=False)
    assert len(load_source(tmp_path / "s.csv").classes) == 2


def test_subtotals_and_leading_totals_are_skipped(tmp_path):
    header, *lines = format_lines()
    subtotals = [
        f"{part.weight.sum()},{part.age.sum()},Part,{len(part)}" for part in (FRAME[:12], FRAME[12:])
    ]
    total = f"{SUMS},Total,30"
    rows = [header, *lines[:12], subtotals[0], *lines[12:], subtotals[1], total]
    assert_is_survey(load_source(save_table(tmp_path, rows)))
    path = save_table(tmp_path, [header, total, *lines])
    assert_is_survey(load_source(path))
    assert len(load_source(path, header_rows=1)) == 31


@pytest.mark.parametrize(
    "last_line",
    ["2.5,40,Total,no", "2.5,40,Oslo,unsure", f"{MEANS},Besançon,no", f"{WEIGHT.sum()},40,Besançon,no"],
)
def test_real_last_row_is_kept(tmp_path, last_line):
    assert len(load_source(save_table(tmp_path, [*format_lines(), last_line]))) == 31


def test_row_index_is_not_a_count(tmp_path):
    frame = FRAME.copy()
    frame.loc[30] = [None, None, "Oslo", "unsure"]
    frame.to_csv(tmp_path / "s.csv", index_label="index")
    assert len(load_source(tmp_path / "s.csv")) == 31


def test_random_tables_lose_no_rows(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(150):
        shape = rng.integers(5, 60), rng.integers(2, 30)
        values = [rng.poisson(0.1, shape), rng.integers(-1, 2, shape), rng.normal(size=shape).round(1)]
        frame = pd.DataFrame(values[rng.integers(3)]).add_prefix("x").mask(rng.random(shape) < 0.05)
        frame.assign(y=rng.geometric(0.6, len(frame))).to_csv(tmp_path / "s.csv", index=False)
        assert len(read_file(tmp_path / "s.csv", ReadOptions())) == len(frame)


def test_sums_with_ordinary_categories_require_an_option(tmp_path):
    path = save_table(tmp_path, [*format_lines(), f"{SUMS},Besançon,no"])
    assert "line 32: the row has the sums" in get_load_error(path)
    assert_is_survey(load_source(path, footer_rows=1))
    assert len(load_source(path, footer_rows=0)) == 31


def test_footer_rows_option_counts_footnotes(tmp_path):
    path = save_table(tmp_path, [*format_lines(), "7,7,Checksum", "", "Source: our survey"])
    assert_is_survey(load_source(path, footer_rows=2))


def test_excel_table_defines_its_totals_row_and_its_extent(tmp_path):
    rows = [
        ["A wide", "title", "above", "the", "table", "here"],
        HEADER,
        *ROWS,
        TOTALS,
        [],
        ["a", "b", "c", "d"],
    ]
    for index in range(1, 30):
        rows[index] = [*rows[index], None, f"note {index}"]
    path = save_sheet(
        tmp_path, rows, tables=[{"displayName": "Survey", "ref": "A2:D33", "totalsRowCount": 1}]
    )
    task = load_source(path)
    assert_is_survey(task)
    assert "1 totals row, first on row 33" in join_notes(task)
    assert "outside the Excel table 'Survey'" in join_notes(task)


def test_cells_appended_to_an_excel_table_are_read(tmp_path):
    path = save_sheet(tmp_path, [HEADER, *ROWS], tables=[{"displayName": "Survey", "ref": "A1:C25"}])
    assert_is_survey(load_source(path))


def test_sheet_option_selects_an_excel_table(tmp_path):
    tables = [{"displayName": "Pilot", "ref": "A1:D5"}, {"displayName": "Main", "ref": "A7:D37"}]
    path = save_sheet(tmp_path, [HEADER, *ROWS[:4], [], HEADER, *ROWS], tables=tables)
    assert_is_survey(load_source(path))
    assert len(load_source(path, sheet="Pilot")) == 4


@pytest.mark.parametrize("formula", ["=SUM(B2:B31)", "=SUBTOTAL(109,B$2:B$31)", "=ROUND(AVERAGE(B2:B31),1)"])
def test_row_of_aggregate_formulas_is_skipped(tmp_path, formula):
    task = load_source(save_sheet(tmp_path, [HEADER, *ROWS, ["Yhteensä", formula, None, "=COUNTA(D2:D31)"]]))
    assert_is_survey(task)
    assert "totals row" in join_notes(task)


def test_row_with_an_imputed_average_is_not_a_totals_row(tmp_path):
    path = save_sheet(tmp_path, [HEADER, *ROWS, [2.5, "=AVERAGE(B2:B31)", "Besançon", "no"]])
    assert len(load_source(path, ignore="age")) == 31
