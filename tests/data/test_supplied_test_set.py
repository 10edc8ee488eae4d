import numpy as np
import pytest

from tests.data.samples import (
    FRAME,
    TOWNS,
    join_notes,
    save_table,
)
from weka_ca.data.options import ReadOptions
from weka_ca.data.sources import load_with_test_set
from weka_ca.errors import InputError


def test_columns_are_matched_by_name_and_encoded_like_training(tmp_path):
    test = save_table(
        tmp_path, ["sick;town;extra;age;weight", "yes;L'Aquila;x;7;1,5", ";Oslo;x;8;2", "odd;Oslo;x;9;"]
    )
    task, training_row_count = load_with_test_set(FRAME, test)
    assert training_row_count == 30
    assert task.attributes[2].values == TOWNS
    assert task.classes == ("no", "yes", "odd")
    np.testing.assert_array_equal(task.values[30:], [[1.5, 7, 2], [np.nan, 9, np.nan]])
    assert task.labels[30:].tolist() == [1, 2]
    assert task.rows[30:].tolist() == [0, 2]
    assert "Test set: Column 'town' has 1 value not seen in training ('Oslo')" in join_notes(task)


@pytest.mark.parametrize(
    ("test", "options", "expected_message"),
    [
        (FRAME.drop(columns=["age", "town"]), {}, "no columns 'age', 'town' of the training set"),
        (FRAME.assign(age="old"), {}, "was numeric in training"),
        (FRAME.assign(sick="no."), {}, "no row has a class of the training set"),
        (FRAME, {"group": "town"}, "both contain the groups"),
    ],
)
def test_rejects_incompatible_test_set(test, options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load_with_test_set(FRAME, test, ReadOptions(**options))


def test_group_overlap_is_detected_despite_reformatting():
    with pytest.raises(InputError, match="both contain the groups '007'"):
        load_with_test_set(FRAME.assign(g="007"), FRAME.assign(g=7.0), ReadOptions(group="g"))


def test_ambiguous_test_label_matches_no_training_class():
    training, test = FRAME.assign(sick=["01", "001"] * 15), FRAME[:2].assign(sick=["01", "1"])
    task, _ = load_with_test_set(training, test)
    assert [task.classes[label] for label in task.labels[30:]] == ["01", "1"]


def test_column_empty_in_training_is_missing_in_the_test_set():
    task, _ = load_with_test_set(FRAME.assign(age=None), FRAME.assign(age="old"))
    assert np.isnan(task.values[:, 1]).all()
    assert "'age' was empty in training" in join_notes(task)


@pytest.mark.parametrize(
    ("training_cell", "rows", "expected"),
    [
        ("0,5", ["x\ty", "9.200\ta"], 9200),
        ("0,5", ["x\ty", "9.200\ta", "0.25\ta"], 9.2),
        ("0,5", ["x,y", "9.200,a"], 9.2),
        ("0,5", ["x|y", "9.200|a"], None),
        ("0.5", ["x\ty", "9,200\ta"], 9200),
        ("5", ["x\ty", "9,200\ta"], None),
    ],
)
def test_training_format_resolves_ambiguous_decimal_mark(tmp_path, training_cell, rows, expected):
    files = (
        save_table(tmp_path, ["x\ty", f"{training_cell}\ta", "2\tb"]),
        save_table(tmp_path, rows, "test.csv"),
    )
    if expected is None:
        with pytest.raises(InputError, match="is ambiguous"):
            load_with_test_set(*files)
    else:
        assert load_with_test_set(*files)[0].values[2, 0] == expected


def test_weights_default_to_one_for_the_set_without_them(tmp_path):
    header = ["@relation r", "@attribute x real", "@attribute y {a,b}", "@data"]
    training = save_table(tmp_path, [*header, "0.5,a,{3}", "1.5,b"], "train.arff")
    task, _ = load_with_test_set(training, save_table(tmp_path, ["x,y", "2.5,b"]))
    assert task.weights.tolist() == [3, 1, 1]
