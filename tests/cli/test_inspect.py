import json

import pytest

from tests.data.image_samples import SLIDE_PATHS, save_distinct_images, save_image_table
from tests.data.samples import FRAME, format_lines, save_table
from weka_ca.cli.main import build_parser, main
from weka_ca.cli.read_options import build_read_options
from weka_ca.data.options import ReadOptions


def test_json_summary_goes_to_stdout_and_notes_to_stderr(tmp_path, capsys):
    path = save_table(tmp_path, ["a,b,empty,y", "1,u,,no", "?,,,yes", "4,v,,yes", "5,v,,"])
    assert main(["inspect", str(path), "--json"]) == 0
    output = capsys.readouterr()
    assert json.loads(output.out) == {
        "rows": 3,
        "target": "y",
        "classes": {"no": 1, "yes": 2},
        "attributes": [
            {"name": "a", "type": "numeric", "missing": 1, "mean": 2.5},
            {"name": "b", "type": "nominal", "missing": 1},
            {"name": "empty", "type": "numeric", "missing": 3, "mean": None},
        ],
    }
    assert "without a label" in output.err


@pytest.mark.parametrize("is_table", [False, True])
def test_json_summary_of_images_has_the_form_of_a_table(tmp_path, capsys, is_table):
    directory = save_distinct_images(tmp_path, SLIDE_PATHS)
    source = str(save_image_table(directory, SLIDE_PATHS) if is_table else directory)
    expected = {"rows": 12, "target": "class", "classes": {"stroma": 6, "tumour": 6}, "attributes": []}
    assert main(["inspect", source, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == expected
    assert main(["inspect", source, "--json", "--group-pattern", r"slide \d"]) == 0
    groups = {"count": 3, "origin": "given", "columns": []}
    assert json.loads(capsys.readouterr().out) == expected | {"groups": groups}


def test_text_summary_lists_counts_classes_and_attributes(tmp_path, capsys):
    assert main(["inspect", str(save_table(tmp_path, format_lines())), "--group", "town"]) == 0
    assert capsys.readouterr().out.splitlines()[:5] == [
        "survey: 30 rows, 2 attributes, 3 groups",
        "Class 'sick': 'no' (15), 'yes' (15)",
        "",
        "Attribute  Type     Missing  Mean or values",
        f"weight     numeric        0  {FRAME.weight.mean():.6g}",
    ]


def test_invalid_file_prints_one_line_and_exits_with_status_2(tmp_path, capsys):
    path = save_table(tmp_path, [*format_lines(), "1.5,20"])
    assert main(["inspect", str(path)]) == 2
    assert (
        capsys.readouterr().err
        == f"weka-ca: {path}, line 32: the row has 2 cells, but the table has 4 columns\n"
    )


def test_read_options_round_trip_through_arguments():
    options = ReadOptions(
        "a b", "g", ("x", "-y"), ("k",), ("n",), ("-999",), False, "cp1250", ";", ",", "%d", "s"
    )
    assert (
        build_read_options(build_parser().parse_args(["inspect", "iris", *options.to_arguments()])) == options
    )
