import numpy as np
import pandas as pd
import pytest

from tests.data.samples import FRAME, get_load_error, join_notes, load_source, save_with_column


@pytest.mark.parametrize(
    ("cells", "expected_classes"),
    [
        (["1", "0"], ("0", "1")),
        (["10", "9", "-1"], ("-1", "9", "10")),
        (["1", "1.0", "2"], ("1", "2")),
        (["01", "001", "1", "10", "1.0"], ("001", "01", "1", "10")),
        (["1.1", "1.10"], ("1.1", "1.10")),
        (["0.5", "1.5"], ("0.5", "1.5")),
        (["None", "<=50K", "null"], ("None", "<=50K", "null")),
        (["+", "-"], ("+", "-")),
    ],
)
def test_labels_keep_their_text_and_numeric_ones_are_sorted(tmp_path, cells, expected_classes):
    task = load_source(save_with_column(tmp_path, "y", cells), target="y")
    assert task.classes == expected_classes
    assert len(task) == 30


def test_unlabelled_rows_leave_gaps_in_row_indices(tmp_path):
    task = load_source(save_with_column(tmp_path, "y", ["a", "", "b", "?", "NA"]), target="y")
    assert task.rows[:4].tolist() == [0, 2, 5, 7]
    assert task.values[:4, 1].tolist() == FRAME.age[[0, 2, 5, 7]].tolist()
    assert "18 rows without a label (marked '', '?', 'NA'), first on line 3" in join_notes(task)


@pytest.mark.parametrize(
    ("cells", "expected_message"),
    [
        (np.arange(30) % 14 / 8, "continuous"),
        (np.arange(30) * 37 + 100, "continuous"),
        ([f"person {row}" for row in range(30)], "30 distinct values in 30 rows"),
        (["a", "?"], "only the class 'a'"),
        (["?"], "no labels"),
    ],
)
def test_rejects_invalid_target_column(tmp_path, cells, expected_message):
    assert expected_message in get_load_error(save_with_column(tmp_path, "y", cells), target="y")


def test_nominal_option_allows_a_continuous_target(tmp_path):
    path = save_with_column(tmp_path, "y", np.arange(30) % 14 / 8)
    assert len(load_source(path, target="y", nominal=("y",)).classes) == 14


def test_consecutive_integers_are_classes():
    frame = FRAME.sample(300, replace=True, random_state=0).assign(sick=np.arange(300) % 100)
    assert load_source(frame).classes == tuple(map(str, range(100)))


def test_labels_that_differ_in_case_produce_a_note(tmp_path):
    assert "'yes' and 'Yes' are similar" in join_notes(
        load_source(save_with_column(tmp_path, "y", ["yes", "no", "Yes"]), target="y")
    )


@pytest.mark.parametrize(
    ("renames", "expected_target"),
    [
        ({"town": "label"}, "label"),
        ({"town": "class"}, "sick"),
        ({"town": "label", "sick": "class"}, "class"),
    ],
)
def test_default_target_depends_on_column_names(renames, expected_target):
    assert load_source(FRAME.rename(columns=renames)).target.name == expected_target


def test_column_named_class_is_selected_if_the_last_is_invalid():
    task = load_source(FRAME.rename(columns={"sick": "Class"}).iloc[:, ::-1])
    assert task.target.name == "Class"
    assert "The target is 'Class', not 'weight'" in join_notes(task)


def test_nominal_option_merges_no_labels(tmp_path):
    task = load_source(save_with_column(tmp_path, "y", ["1.0", "01", "1"]), target="y", nominal=("y",))
    assert [task.classes[label] for label in task.labels[:3]] == ["1.0", "01", "1"]
    assert "are similar" in join_notes(task)


@pytest.mark.parametrize("name", ["Label", "target", "class"])
@pytest.mark.parametrize("index", [0, 4])
@pytest.mark.parametrize(
    "cells",
    [[f"cell {row}" for row in range(30)], np.arange(1, 31), pd.Categorical(f"c{row}" for row in range(30))],
    ids=["text", "integers", "declared"],
)
def test_class_like_column_that_differs_in_every_row_is_not_the_target(name, index, cells):
    frame = FRAME.copy()
    frame.insert(index, name, cells)
    assert load_source(frame).target.name == "sick"
    assert load_source(frame[:6]).target.name == "sick"


def test_unique_label_column_without_an_alternative_is_rejected():
    frame = FRAME[["weight"]].assign(Label=pd.Categorical(f"c{row}" for row in range(30)))
    assert "'Label' differs in most rows" in get_load_error(frame)
    assert len(load_source(frame, nominal="Label").classes) == 30


def test_continuous_column_named_target_is_not_replaced():
    assert "'target' is continuous" in get_load_error(FRAME.rename(columns={"weight": "target"}))
