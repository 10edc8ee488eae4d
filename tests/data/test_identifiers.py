import numpy as np
import pytest

from tests.data.samples import FRAME, assert_is_survey, join_notes, load_source, save_with_column

INDEX = np.arange(30)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("id", INDEX * 17 + 1000),
        ("PassengerId", INDEX + 892),
        ("Sample code number", INDEX**2 + 1_000_025),
        ("Unnamed: 0", INDEX * 3 + 5),
        ("case_id", [*range(100, 129), "17b"]),
        ("n", INDEX + 1),
        ("n", INDEX * 7 % 30),
        ("No", INDEX + 1001),
        ("No.", INDEX * 10 + 10),
        ("InvoiceNr", INDEX * 7 % 30 + 5001),
        ("patient", [f"P{row % 10}" for row in INDEX]),
        ("subject", INDEX % 6),
        ("name", [f"P-{row}" for row in INDEX]),
        ("remark", [f"came back after {row} days" for row in INDEX]),
        ("patient_id", INDEX // 2),
        ("patient", [f"P-{row // 2}" for row in INDEX]),
    ],
)
def test_identifier_is_excluded_unless_kept(tmp_path, name, cells):
    path = save_with_column(tmp_path, name, cells)
    task = load_source(path)
    assert_is_survey(task)
    assert f"Excluded column {name!r}" in join_notes(task)
    assert load_source(path, keep=(name,)).attributes[0].name == name


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("income", INDEX * 1013 + 20_000),
        ("year", INDEX + 1990),
        ("lipid", INDEX * 3 + 100),
        ("index", INDEX / 7),
        ("ward_id", INDEX % 3),
        ("Age (years)", INDEX + 1),
        ("x", INDEX),
        ("Jahr", INDEX + 1990),
        ("NO", INDEX * 13 % 30 * 7),
        ("Reynolds number", INDEX * 500 + 100),
        ("patient", ["no", "yes"]),
        ("country", [f"C{row % 14}" for row in INDEX]),
    ],
)
def test_feature_that_resembles_an_identifier_is_kept(tmp_path, name, cells):
    assert load_source(save_with_column(tmp_path, name, cells)).attributes[0].name == name


@pytest.mark.parametrize(
    ("name", "cells", "is_kept"),
    [
        ("Nr", INDEX + 1, False),
        ("Zeile", INDEX + 1, False),
        ("Age (years)", INDEX + 1, True),
        ("year", INDEX + 1990, True),
        ("rank", INDEX * 7 % 30, True),
    ],
)
def test_row_number_is_detected_after_the_first_column(name, cells, is_kept):
    frame = FRAME.sort_values("sick")
    frame.insert(1, name, cells)
    assert (load_source(frame).attributes[1].name == name) == is_kept
