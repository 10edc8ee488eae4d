import os
import re
import shutil

import numpy as np
import pytest

from tests.data.image_samples import BREAKHIS_NAMES, SLIDE_PATHS, save_distinct_images, save_image_table
from tests.data.samples import FRAME, load_source, save_table
from weka_ca.data.images import read_image_folder
from weka_ca.data.options import ReadOptions
from weka_ca.data.sources import load_with_test_set
from weka_ca.errors import InputError

PATTERN = r"slide (\d)"
SLIDES = list("112233" * 2)


@pytest.fixture
def directory(tmp_path):
    """Its own name matches ``PATTERN``, and must not be searched."""
    return save_distinct_images(tmp_path / "slide 9", SLIDE_PATHS)


@pytest.mark.parametrize(
    ("pattern", "expected_groups"),
    [
        (r"slide \d", ["slide 1", "slide 1", "slide 2"]),
        (r"^\w+/slide (\d)_[ab]\.png$", ["1", "1", "2"]),
        (r"(\w+)/slide (\d)", ["stroma/1", "stroma/1", "stroma/2"]),
        (r"(1)_|([23])_", ["1", "1", "2"]),
        (r"(?:slide) (?P<slide>\d)", ["1", "1", "2"]),
        (re.compile(r"SLIDE (\d)", re.IGNORECASE), ["1", "1", "2"]),
    ],
)
def test_group_is_the_captures_or_the_whole_match(directory, pattern, expected_groups):
    task = read_image_folder(directory, group_pattern=pattern)
    assert task.groups.tolist()[:3] == expected_groups
    assert task.has_named_groups


def test_note_lists_the_groups_and_flags_one_image_per_group(directory):
    task = load_source(directory, group_pattern=PATTERN)
    assert task.notes == ("The image paths identify 3 groups: '1', '2', '3'.",)
    assert "No two images have the same group" in load_source(directory, group_pattern=".+").notes[0]


@pytest.mark.parametrize("suffix", [".csv", ".arff"])
def test_table_paths_are_searched_as_given_and_replace_the_group_column(directory, suffix):
    quote, separator, header = "", "\\", "path,patient,class\n"
    if suffix == ".arff":
        quote, separator = "'", "\\\\"
        header = (
            "@relation r\n@attribute path string\n@attribute patient {p}\n@attribute class {s,t}\n@data\n"
        )
    rows = "".join(f"{quote}{path.replace('/', separator)}{quote},p,{path[0]}\n" for path in SLIDE_PATHS)
    (table_path := directory / f"images{suffix}").write_text(header + rows)
    task = load_source(table_path, group_pattern=r"^\w+/slide (\d)")
    assert (task.groups.tolist(), list(task.relative_paths)) == (SLIDES, SLIDE_PATHS)


def test_pattern_replaces_breakhis_cases(tmp_path):
    task = read_image_folder(save_distinct_images(tmp_path, BREAKHIS_NAMES), group_pattern=r"-(1\d)-")
    assert task.groups.tolist() == ["14", "14", "14", "15"]
    assert "magnification" in task.facets


def test_pattern_applies_to_a_loaded_task_after_row_selection(directory):
    task = read_image_folder(directory).select_rows(np.array([11, 0]))
    assert load_source(task, group_pattern=PATTERN).groups.tolist() == ["3", "1"]


def test_pattern_of_parent_directories_resolves_an_ambiguous_layout(tmp_path):
    paths = [f"{label}/{patient}/1.png" for label in ("healthy", "sick") for patient in ("ann", "bob")]
    task = read_image_folder(save_distinct_images(tmp_path, paths), group_pattern=r"/(\w+)/")
    assert (task.classes, task.groups.tolist()) == (("healthy", "sick"), ["ann", "bob"] * 2)


def test_skipped_files_need_not_match(directory):
    save_distinct_images(directory, ["overview.png"])
    assert read_image_folder(directory, group_pattern=PATTERN).groups.tolist() == SLIDES


def test_undecodable_file_name_gives_a_printable_group(directory):
    (directory / SLIDE_PATHS[0]).rename(directory / os.fsdecode(b"stroma/slide \xff_a.png"))
    assert r"\xff" in read_image_folder(directory, group_pattern="slide (.+)_").groups


def test_groups_that_share_an_identical_image_are_merged(directory):
    shutil.copy(directory / "stroma/slide 1_a.png", directory / "stroma/slide 2_a.png")
    task = load_source(directory, group_pattern=PATTERN)
    assert task.groups.tolist() == list("111133" * 2)
    assert task.has_named_groups


@pytest.mark.parametrize("is_table", [False, True])
@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"group_pattern": r"(\d"}, r"--group-pattern '(\d' is not a valid regular expression: missing )"),
        ({"group_pattern": "a{99999999999999999999}"}, "is not a valid regular expression"),
        ({"group_pattern": ""}, "must be a non-empty regular expression, not ''"),
        ({"group_pattern": 7}, "must be a non-empty regular expression, not 7"),
        ({"group_pattern": "[12]"}, "does not match 4 of 12 image paths, such as 'stroma/slide 3_a.png'"),
        ({"group_pattern": r"(\d*)"}, "captures no text in 12 of 12 image paths"),
        ({"group_pattern": "slide"}, "gives only one group, 'slide'"),
        ({"group_pattern": PATTERN, "group": "none"}, "--group and --group-pattern cannot be combined"),
    ],
)
def test_invalid_pattern_is_rejected_before_any_image_is_decoded(
    directory, is_table, options, expected_message
):
    (directory / SLIDE_PATHS[0]).write_text("corrupt")
    with pytest.raises(InputError, match=re.escape(expected_message)):
        if is_table:
            load_source(save_image_table(directory, SLIDE_PATHS), **options)
        else:
            read_image_folder(directory, **options)


def test_data_without_images_is_rejected():
    for source in ("iris", FRAME, load_source("iris")):
        with pytest.raises(InputError, match="has no images; use --group COLUMN"):
            load_source(source, group_pattern=PATTERN)


def test_absent_images_are_reported_although_the_table_has_features(tmp_path):
    with pytest.raises(InputError, match=r"1\.png does not exist"):
        load_source(save_table(tmp_path, "photo,area,class\n1.png,1.5,a\n2.png,2.5,b\n"), group_pattern=r"\d")


@pytest.mark.parametrize("is_table", [False, True])
def test_test_set_may_have_one_group_but_none_of_training(tmp_path, is_table):
    def save_slides(name, slides):
        paths = [path for path, slide in zip(SLIDE_PATHS, SLIDES, strict=True) if slide in slides]
        directory = save_distinct_images(tmp_path / name, paths)
        return save_image_table(directory, paths) if is_table else directory

    options, training = ReadOptions(group_pattern=PATTERN), save_slides("training", "12")
    task, training_row_count = load_with_test_set(training, save_slides("test", "3"), options)
    assert (task.groups.tolist(), training_row_count) == (list("112211223333"), 8)
    assert task.relative_paths[8] == "stroma/slide 3_a.png"
    with pytest.raises(InputError, match="both contain the groups '2'"):
        load_with_test_set(training, save_slides("overlapping", "23"), options)
