import gzip

import numpy as np
import pytest

from tests.data.samples import (
    ROWS,
    TOWNS,
    assert_is_survey,
    get_load_error,
    join_notes,
    load_source,
    save_table,
)
from tests.harness import run_cli

QUOTED_TOWNS = {town: '"' + town + '"' for town in TOWNS}
HEADER_LINES = [
    "% A survey 😀",
    "@RELATION survey",
    "@attribute weight real",
    "@attribute age integer [0,120]",
    "@attribute town {" + ", ".join(QUOTED_TOWNS.values()) + "}",
    "@attribute sick {no,yes}",
    "@data",
]
DENSE_ROWS = [f"{weight},{age},{QUOTED_TOWNS[town]},{sick}" for weight, age, town, sick in ROWS]
SPARSE_ROWS = [
    f"{{0 {weight}, 1 {age}"
    + (town != TOWNS[0]) * f", 2 {QUOTED_TOWNS[town]}"
    + (sick == "yes") * ", 3 yes"
    + "}"
    for weight, age, town, sick in ROWS
]
TEXT = "\n".join(HEADER_LINES + DENSE_ROWS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("dense.arff", TEXT),
        ("sparse.arff", HEADER_LINES + SPARSE_ROWS),
        ("notepad.ARFF", TEXT.replace("\n", "\r\n").encode("utf-8-sig")),
        ("windows.arff", TEXT.replace("😀", "").encode("cp1252")),
        ("compressed.arff.gz", gzip.compress(TEXT.encode(), mtime=0)),
    ],
    ids=lambda value: value if str(value).lower().endswith(("arff", "gz")) else "",
)
def test_file_variants_load_identically(tmp_path, name, content):
    assert_is_survey(load_source(save_table(tmp_path, content, name)))


def test_declared_values_keep_their_order_even_if_absent(tmp_path):
    task = load_source(save_table(tmp_path, TEXT.replace("{no,yes}", "{yes,NA,no}"), "s.arff"))
    assert task.classes == ("yes", "NA", "no")
    assert task.labels[:2].tolist() == [2, 0]


def test_reads_dates_strings_weights_and_unlabelled_rows(tmp_path):
    header = (
        '@relation r\n@attribute day date "yyyy-MM-dd"\n@attribute remark string\n@attribute size string\n'
    )
    rows = [
        f"1970-01-{row + 1:02},'said {row} in passing',{'SL'[row % 2]},{'ab'[row % 2]},{{{row}}}"
        for row in range(12)
    ]
    rows[2] = "?,x,S,?"
    path = save_table(tmp_path, [header + "@attribute y {a,b}\n@data\n% first\n", *rows], "s.arff")
    task = load_source(path)
    labelled_rows = [0, 1, *range(3, 12)]
    assert task.attributes == (("day", None), ("size", ("S", "L")))
    assert task.values[:, 0].tolist() == [row * 86_400_000 for row in labelled_rows]
    assert task.rows.tolist() == task.weights.tolist() == labelled_rows
    assert "'remark': it appears to be free text" in join_notes(task)
    assert "without a label, first on line 11" in join_notes(task)


@pytest.mark.parametrize(
    "row_format", ["{},{},{},{{{}}}", "{{0 {},1 {},2 {}}},{{{}}}"], ids=["dense", "sparse"]
)
def test_large_file_keeps_values_weights_and_line_numbers(tmp_path, row_format):
    header = ["@relation r", "@attribute x real", "@attribute size string", "@attribute y {a,b}", "@data"]
    x, sizes = np.random.default_rng(0).random(30_000), np.repeat(["S", "M", "L"], 10_000)
    rows = [row_format.format(x[row], sizes[row], "ab"[row % 2], 1 + row % 7) for row in range(30_000)]
    task = load_source(save_table(tmp_path, header + rows, "s.arff"))
    assert task.values[:, 0].tolist() == x.tolist()
    assert [task.attributes[1].values[int(code)] for code in task.values[:, 1]] == sizes.tolist()
    assert task.weights.tolist() == [1 + row % 7 for row in range(30_000)]
    for invalid_line in ("1,S,maybe", "1,S,a,extra"):
        rows[25_000] = invalid_line
        assert "line 25006: " in get_load_error(save_table(tmp_path, header + rows, "s.arff"))


def test_numeric_class_attribute_becomes_nominal(tmp_path):
    text = TEXT.replace("{no,yes}", "numeric").replace(",no", ",1").replace(",yes", ",-1")
    task = load_source(save_table(tmp_path, text, "s.arff"))
    assert task.classes == ("-1", "1")
    assert task.weights is None


def test_infinity_is_missing(tmp_path):
    task = load_source(save_table(tmp_path, [*HEADER_LINES, "Infinity,1,?,no", *DENSE_ROWS], "s.arff"))
    assert np.isnan(task.values[0]).tolist() == [True, False, True]
    assert "infinite value, first on line 8" in join_notes(task)


@pytest.mark.parametrize(
    ("line", "invalid_line", "expected_message"),
    [
        (10, "1,2,?,maybe", "'maybe'"),
        (10, "1,2,?", "premature end of line"),
        (37, "1,2", "premature end"),
        (10, "1,two,?,no", "'two'"),
        (10, "1,2,?,no,extra", "5 values, but the header declares 4 attributes"),
        (10, "1,2,?,no,{-1}", "the weight must be finite and non-negative, not -1"),
        (3, "@attribute weight heavy", "attribute type"),
        (6, "@attribute sick {no,no}", "duplicate"),
    ],
)
def test_parse_error_names_the_line(tmp_path, line, invalid_line, expected_message):
    rows = HEADER_LINES + DENSE_ROWS
    rows[line - 1] = invalid_line
    message = get_load_error(save_table(tmp_path, rows, "s.arff"))
    assert f"s.arff, line {line}: " in message
    assert expected_message in message


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (["a,b", "1,2"], "no @data"),
        (HEADER_LINES, "no rows"),
        (
            ["@relation r", "@attribute b relational", "@attribute x real", "@end b", *HEADER_LINES[5:]],
            "relational",
        ),
    ],
)
def test_rejects_files_without_a_usable_table(tmp_path, content, expected_message):
    assert expected_message in get_load_error(save_table(tmp_path, content, "s.arff"))


def test_out_of_memory_error_suggests_heap_option(tmp_path):
    save_table(tmp_path, [*HEADER_LINES[1:], *["% " + "x" * 1000] * 40_000, *DENSE_ROWS], "s.arff")
    result = run_cli("compare", "s.arff", "--heap", "32m", cwd=tmp_path)
    (message,) = [line for line in result.stderr.splitlines() if not line.startswith("[")]  # Not progress.
    assert result.returncode == 2
    assert "s.arff: WEKA ran out of memory while reading it" in message
    assert "a larger --heap" in message
