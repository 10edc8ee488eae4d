import csv
import gzip
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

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
from weka_ca.data.readers import delimited, read_file
from weka_ca.data.readers.text import read_text

CLEAN_LINES = format_lines()
TEXT = "\n".join(CLEAN_LINES) + "\n"
VARIANTS = {
    "clean": TEXT,
    "no last line break": TEXT.rstrip(),
    "Excel UTF-8": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel Unicode": TEXT.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "Excel European": TEXT.replace(",", ";").replace(".", ",").encode("cp1252"),
    "old Mac": TEXT.replace("\n", "\r"),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "spaces and decimal commas": [f'{a} {b} "{c}" {d}'.replace(".", ",") for a, b, c, d in [HEADER, *ROWS]],
    "title and decimal commas": ["Survey, spring", *(line.replace(".", ",") for line in format_lines(";"))],
    "pipes": format_lines("|"),
    "sep line": ["sep=:", *format_lines(":")],
    "padded": format_lines(" , "),
    "all quoted": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "padded quotes": ['"' + line + '"' for line in format_lines('", "')],
    "aligned by spaces": [f'  {a:<8} {b:<5} "{c}"   {d} ' for a, b, c, d in [HEADER, *ROWS]],
    "WEKA's quotes": TEXT.replace("La Coruña", "'La Coruña'").replace("L'Aquila", r"'L\'Aquila'"),
    "title": ["Survey", "", *CLEAN_LINES],
    "padded title": ["Survey,,,", "Exported,2024-05-01,,", ",,,", *CLEAN_LINES],
    "wide title": ["Survey, spring, all towns", "", *CLEAN_LINES],
    "comments": ["# made by hand, twice", *CLEAN_LINES[:9], "# a comment", *CLEAN_LINES[9:]],
    "blank rows": [*CLEAN_LINES[:5], "", ",,,", "  ", *CLEAN_LINES[5:], ",,,", ""],
    "blank first column": ["," + line for line in CLEAN_LINES],
    "commas after rows": [CLEAN_LINES[0], *(line + "," for line in CLEAN_LINES[1:])],
    "comma after header": [CLEAN_LINES[0] + ",", *CLEAN_LINES[1:]],
    "commas after some rows": [line + "," * (number % 3) for number, line in enumerate(CLEAN_LINES)],
    "concatenated files": [*CLEAN_LINES[:12], CLEAN_LINES[0], *CLEAN_LINES[12:]],
    "totals": [*CLEAN_LINES, "Total,1234,,"],
    "footnote": [*CLEAN_LINES, "", "Source: our own survey"],
    "pandas index": FRAME.set_axis(np.arange(30) * 7 % 41).to_csv(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_file_variants_load_like_the_clean_file(tmp_path, variant):
    assert_is_survey(load_source(save_table(tmp_path, VARIANTS[variant])))


def test_clean_file_has_no_notes(tmp_path):
    assert load_source(save_table(tmp_path, TEXT)).notes == ()


@pytest.mark.parametrize(
    ("variant", "expected_note"),
    [
        ("title", "starts on line 3"),
        ("comments", "first on line 11"),
        ("concatenated files", "1 repeated header, first on line 13"),
        ("totals", "1 row without a label, first on line 32"),
        ("footnote", "line 33"),
        ("Excel European", "Windows-1252"),
    ],
)
def test_skipped_lines_and_assumptions_produce_notes(tmp_path, variant, expected_note):
    assert expected_note in join_notes(load_source(save_table(tmp_path, VARIANTS[variant])))


def test_reads_gzip_and_rejects_truncated_gzip(tmp_path):
    compressed = gzip.compress(TEXT.encode())
    task = load_source(save_table(tmp_path, compressed, "survey.CSV.gz"))
    assert_is_survey(task)
    assert task.name == "survey"
    assert "corrupt gzip" in get_load_error(save_table(tmp_path, compressed[:-20], "truncated.csv.gz"))


@pytest.mark.parametrize(
    "lines", [format_lines(header=False), [line.replace(".", ",") for line in format_lines(";", False)]]
)
def test_headerless_file_keeps_its_first_row(tmp_path, lines):
    task = load_source(save_table(tmp_path, lines, "survey.data"))
    assert_is_survey(task, [f"column{number}" for number in (1, 2, 3, 4)])
    assert "--header" in join_notes(task)


@pytest.mark.parametrize(
    ("first_row", "body", "is_header"),
    [
        ("high,red,no", ["low,red,no", "high,blue,yes", "low,blue,yes"], False),
        ("price,colour,sold", ["low,red,no", "high,blue,yes", "low,blue,yes"], True),
        ("400,402.5,405,kind", ["0.1,0.5,0.2,a", "0.3,0.1,0.9,b"], True),
        ("400,402.5,405,a", ["0.1,0.5,0.2,a", "0.3,0.1,0.9,b"], False),
        ("0,1,2", ["0.1,0.5,0", "0.3,0.1,1"], True),
        ("0.2,0.7,1", ["0.1,0.5,0", "0.3,0.1,1"], False),
        ("?,0.7,rare", ["0.1,0.5,a", "0.3,0.1,b"], False),
    ],
)
def test_detects_whether_first_row_is_a_header(tmp_path, first_row, body, is_header):
    path = save_table(tmp_path, [first_row, *body * 6])
    assert len(load_source(path)) == len(body) * 6 + (not is_header)
    assert len(load_source(path, header=True)) == len(body) * 6


@pytest.mark.parametrize(
    ("csv_cell", "expected"),
    [
        (r'"a \""b\"" c"', r"a \"b\" c"),
        (r'"a \"b\""', 'a "b"'),
        (r"""'-A \"x, y\"'""", '-A "x, y"'),
        ('"C:\\"', "C:\\"),
        ('5" disk', '5" disk'),
        ("'s-Hertogenbosch", "'s-Hertogenbosch"),
    ],
)
def test_parses_quoting_styles(tmp_path, csv_cell, expected):
    task = load_source(save_table(tmp_path, [CLEAN_LINES[0], f"1.5,20,{csv_cell},no", *CLEAN_LINES[2:]]))
    assert (task.attributes[2].values[0], len(task)) == (expected, 30)


def test_multiline_value_keeps_quotes_and_line_numbers(tmp_path):
    rows = [CLEAN_LINES[0], '1.5,20,"The ""Old"",\nTown",no', *CLEAN_LINES[2:]]
    assert load_source(save_table(tmp_path, rows)).attributes[2].values[0] == 'The "Old",\nTown'
    rows[9] = "1.5,20,no"
    assert "line 11:" in get_load_error(save_table(tmp_path, rows))


@pytest.mark.parametrize(
    ("line", "invalid_line", "expected_message"),
    [
        (8, "1.5,Besançon,no", "3 cells, but the table has 4"),
        (2, "1.5,Besançon,no", "3 cells"),
        (31, "1.5", "1 cell"),
        (8, "1,5,20,Besançon,no", "5 cells"),
        (8, '1.5,20,"Besançon,no', "quote"),
        (8, '1.5,20,Besançon,"no', "quote"),
    ],
)
def test_parse_error_names_the_line(tmp_path, line, invalid_line, expected_message):
    message = get_load_error(
        save_table(tmp_path, [*CLEAN_LINES[: line - 1], invalid_line, *CLEAN_LINES[line:]])
    )
    assert f"survey.csv, line {line}: " in message
    assert expected_message in message


def test_non_numeric_value_error_names_the_line(tmp_path):
    path = save_table(tmp_path, [*CLEAN_LINES[:7], "1.5O,20,Besançon,no", *CLEAN_LINES[8:]])
    assert "survey.csv: column 'weight' is numeric, but line 8 contains '1.5O'" in get_load_error(path)


def test_unbalanced_quotes_do_not_merge_rows(tmp_path):
    rows = [
        *CLEAN_LINES[:4],
        '1.5,20,"Besançon,no',
        *CLEAN_LINES[4:9],
        '1.5,20,"Besançon,no',
        *CLEAN_LINES[9:],
    ]
    assert "line 5: unterminated quote" in get_load_error(save_table(tmp_path, rows))


@pytest.mark.parametrize("ending", ["", ","])
def test_header_shorter_than_rows_indicates_row_names(tmp_path, ending):
    rows = [CLEAN_LINES[0], *(f"r{number},{line}{ending}" for number, line in enumerate(CLEAN_LINES[1:]))]
    assert_is_survey(load_source(save_table(tmp_path, rows)))


def test_rejects_row_shifted_into_a_trailing_column(tmp_path):
    rows = [line + "," for line in CLEAN_LINES]
    rows[7] = "1,5,20,Besançon,no"
    assert "line 8" in get_load_error(save_table(tmp_path, rows))


def test_renames_duplicate_and_blank_column_names(tmp_path):
    task = load_source(save_table(tmp_path, ["a,a,,a_2", *CLEAN_LINES[1:]]))
    assert_is_survey(task, ["a", "a_3", "column3", "a_2"])
    assert "'a_3'" in join_notes(task)


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b"", "no table"),
        (CLEAN_LINES[0], "header but no data"),
        (bytes(range(256)) * 4, "not text"),
        ('[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]', "JSON"),
        ("% a comment\n@relation r\n@attribute a real\n", "ARFF"),
        ("\n".join(format_lines("~")).replace("La ", "La"), "--delimiter"),
    ],
)
def test_rejects_files_without_a_table(tmp_path, content, expected_message):
    assert expected_message in get_load_error(save_table(tmp_path, content))


def test_encoding_option_overrides_detection(tmp_path):
    path = save_table(tmp_path, TEXT.replace("Besançon", "Łódź").replace("ñ", "n"), encoding="cp1250")
    assert load_source(path, encoding="cp1250").attributes[2].values[0] == "Łódź"
    assert "line 2: not utf-8" in get_load_error(path, encoding="utf-8")
    assert "not a known encoding" in get_load_error(path, encoding="no-such-encoding")


@given(st.lists(st.text("µ°±§½éßñÅøŁж中€–“😀 aZ9", min_size=1, max_size=6), min_size=1, max_size=8))
def test_valid_utf8_is_always_decoded_as_utf8(tmp_path_factory, words):
    text = "a,b\n" + "".join(f"{word},1\n" for word in words)
    assert read_text(save_table(tmp_path_factory.getbasetemp(), text), None, []) == text


@given(
    st.lists(st.lists(st.text('ab1 ,;"é', max_size=5), min_size=3, max_size=3), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
)
def test_arrow_and_csv_parsers_round_trip_cells(tmp_path_factory, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["x", "y", "z"], ["1", "2", "3"], *rows])
    path = save_table(tmp_path_factory.getbasetemp(), text.getvalue())
    expected = [["1", "2", "3"], *filter(any, ([cell.strip() for cell in row] for row in rows))]
    options = ReadOptions(header=True, delimiter=delimiter)
    arrow_table = read_file(path, options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_parse_with_arrow", lambda *_: None)
        csv_table = read_file(path, options)
    for table in (arrow_table, csv_table):
        assert np.transpose([cells.to_pylist() for cells in table.columns.values()]).tolist() == expected
    assert arrow_table.line_numbers.tolist() == csv_table.line_numbers.tolist()


@pytest.mark.parametrize(
    ("first_lines", "row", "cells"),
    [
        (["age,tags,c"], "3,a;b,no", ["3", "a;b", "no"]),
        (["Tags", "age,tags,c"], "3,a;b;c;d,no", ["3", "a;b;c;d", "no"]),
        (["age;tags;c"], "3;a|b;no", ["3", "a|b", "no"]),
        (["age;tags"], "3;a,b,c", ["3", "a,b,c"]),
        (['"sex","gt","c"'], '"m","0|1","no"', ["m", "0|1", "no"]),
        ([], '"m","0|1|1|0","no"', ["m", "0|1|1|0", "no"]),
        ([], "3,a;b,no", ["3", "a;b", "no"]),
        ([], "1,5;2,5", ["1,5", "2,5"]),
        (["weight, kg;height, m"], "1,5;2,5", ["1,5", "2,5"]),
        (["Survey, spring", "weight, kg;age"], "1,5;20", ["1,5", "20"]),
        (["Daily readings", "time stamp,x"], "2020-01-01 10:00,1", ["2020-01-01 10:00", "1"]),
    ],
)
def test_detects_delimiter_when_a_column_contains_another(tmp_path, first_lines, row, cells):
    table = read_file(
        save_table(tmp_path, [*first_lines, *[row] * 20]), ReadOptions(header=bool(first_lines))
    )
    assert [column.to_pylist() for column in table.columns.values()] == [[cell] * 20 for cell in cells]


@pytest.mark.parametrize(
    ("csv_cell", "expected"),
    [("'Paris, TX'", "Paris, TX"), ("'New York'", "New York"), (r"'d\'Or'", "d'Or"), (r'"a \"b\""', 'a "b"')],
)
def test_detects_quoting_that_starts_after_the_sample(tmp_path, csv_cell, expected):
    task = load_source(save_table(tmp_path, ["x,town,y", *["1,Oslo,a"] * 150, f"2,{csv_cell},b"]))
    assert task.attributes[1].values == ("Oslo", expected)
