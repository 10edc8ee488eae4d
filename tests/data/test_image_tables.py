import numpy as np
import pandas as pd
import pytest

from tests.data.image_samples import BREAKHIS_NAMES, get_names_and_labels, save_images
from tests.data.samples import load_source, save_table
from weka_ca.data.sources import load_task
from weka_ca.data.task import TableTask
from weka_ca.errors import InputError


def load_table(directory, text, **options):
    return load_source(str(save_table(directory, text)), **options)


def test_table_provides_paths_labels_and_groups(tmp_path):
    save_images(tmp_path, "pics/1.png", "pics/2.png", "pics/3.png")
    text = f"file,Patient ID,ward,label\npics/1.png,7,n,a\npics\\2.png,7,s,b\n{tmp_path}/pics/3.png,8,s,a\n"
    task = load_table(tmp_path, text)
    assert get_names_and_labels(task) == [("1.png", "a"), ("2.png", "b"), ("3.png", "a")]
    assert (task.groups.tolist(), task.attributes) == (["7", "7", "8"], ())
    assert load_table(tmp_path, text, group="ward").groups.tolist() == ["n", "s", "s"]


def test_group_column_is_unused_if_empty_and_rejected_if_incomplete(tmp_path):
    save_images(tmp_path, "1.png", "2.png")
    task = load_table(tmp_path, "path,group,fold,label\n1.png,,-1,a\n2.png,,0,b\n")
    assert (task.groups, task.classes) == (None, ("a", "b"))
    assert "Only the images are used as features, not 'group', 'fold'." in task.notes
    task = load_table(tmp_path, "path,group,patient,label\n1.png,,p,a\n2.png,,q,b\n")
    assert task.groups.tolist() == ["p", "q"]
    with pytest.raises(InputError, match="row 2 has no value in column 'group'"):
        load_table(tmp_path, "path,group,label\n1.png,p,a\n2.png,,b\n")


def test_table_keeps_breakhis_groups(tmp_path):
    rows = "".join(f"{name},{name[4]}\n" for name in BREAKHIS_NAMES)
    task = load_table(save_images(tmp_path, *BREAKHIS_NAMES), "path,class\n" + rows)
    assert task.groups.tolist() == ["101", "101", "202", "303"]


def test_groups_with_a_common_case_are_merged(tmp_path):
    rows = "".join(f"{name},{slide},{name[4]}\n" for name, slide in zip(BREAKHIS_NAMES, "pqrs", strict=True))
    task = load_table(save_images(tmp_path, *BREAKHIS_NAMES), "path,patient,class\n" + rows)
    assert task.groups.tolist() == ["p", "p", "r", "s"]


@pytest.mark.parametrize(
    ("cell", "expected_message"), [("absent.png", r"absent\.png does not exist"), ("", "row 2")]
)
def test_absent_image_is_reported(tmp_path, cell, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load_table(save_images(tmp_path, "1.png"), f"path,class\n1.png,a\n{cell},b\n")


def test_feature_table_with_absent_images_stays_a_table(tmp_path):
    task = load_table(tmp_path, "photo,area,class\n1.png,1.5,a\n2.png,2.5,b\n")
    assert isinstance(task, TableTask)
    np.testing.assert_array_equal(task.values[:, -1], [1.5, 2.5])


def test_spaces_around_image_paths_are_ignored(tmp_path):
    save_images(tmp_path, "1.png", "2.png")
    frame = pd.DataFrame({"path": [f"{tmp_path}/1.png ", f" {tmp_path}/2.png"], "class": ["a", "b"]})
    assert get_names_and_labels(load_task(frame)) == [("1.png", "a"), ("2.png", "b")]
