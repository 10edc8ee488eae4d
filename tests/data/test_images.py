import pytest

from tests.data.image_samples import BREAKHIS_NAMES, get_names_and_labels, save_images
from weka_ca.data.images import find_images, has_images, read_image_folder
from weka_ca.errors import InputError

TREE = "BreaKHis_v1/histology_slides/breast"
LAYOUTS = {
    "official": [
        f"{TREE}/benign/SOB/adenosis/SOB_B_A_14-101AB/40X",
        f"{TREE}/benign/SOB/fibroadenoma/SOB_B_F_14-101CD/100X",
        f"{TREE}/malignant/SOB/ductal_carcinoma/SOB_M_DC_14-202/400X",
        f"{TREE}/malignant/SOB/papillary_carcinoma/SOB_M_PC_15-303EF/40X",
    ],
    "flat": ["."] * 4,
    "folds": ["fold1/test/40X", "fold1/train/100X", "fold1/train/400X", "fold1/train/40X"],
    "copies": ["a/benign", "b/benign", "b/malignant", "b/malignant"],
}


@pytest.mark.parametrize("prefix", ["", "unpacked/again/", "train/"])
def test_subdirectories_are_classes(tmp_path, prefix):
    save_images(tmp_path, *(prefix + path for path in ("ß cat/1.PNG", "dog/2.jpg", "dog/more/3.tiff")))
    task = read_image_folder(tmp_path)
    assert get_names_and_labels(task) == [("2.jpg", "dog"), ("3.tiff", "dog"), ("1.PNG", "ß cat")]
    assert (task.groups, task.facets, task.values.shape, task.notes) == (None, {}, (3, 0), ())


def test_split_directories_are_not_classes(tmp_path):
    task = read_image_folder(save_images(tmp_path, "test/cat/1.png", "train/cat/2.png", "train/dog/3.png"))
    assert get_names_and_labels(task) == [("1.png", "cat"), ("2.png", "cat"), ("3.png", "dog")]


def test_split_like_directories_are_classes_without_an_alternative(tmp_path):
    task = read_image_folder(save_images(tmp_path, "bus/1.png", "train/2.png", "tram/3.png"))
    assert task.classes == ("bus", "train", "tram")
    task = read_image_folder(save_images(tmp_path / "zoom", "10x/1.png", "40x/2.png"))
    assert task.classes == ("10x", "40x")


def test_non_image_and_hidden_files_are_skipped(tmp_path):
    save_images(tmp_path, "a/1.png", "b/2.png", "overview.png", ".cache/3.png", "__MACOSX/a/4.png")
    for name in ("a/Thumbs.db", "a/._1.png", "b/.DS_Store", "b/notes.txt"):
        (tmp_path / name).write_text("not an image")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    task = read_image_folder(tmp_path)
    assert get_names_and_labels(task) == [("1.png", "a"), ("2.png", "b")]
    assert "Skipped 3 of the files" in task.notes[0]
    assert len(find_images(tmp_path)) == 3


@pytest.mark.parametrize("layout", LAYOUTS)
def test_breakhis_names_apply_in_any_directory_structure(tmp_path, layout):
    task = read_image_folder(
        save_images(tmp_path, *map("{}/{}".format, LAYOUTS[layout], BREAKHIS_NAMES, strict=True))
    )
    assert get_names_and_labels(task) == list(
        zip(BREAKHIS_NAMES, ["benign", "benign", "malignant", "malignant"], strict=True)
    )
    assert task.groups.tolist() == ["101", "101", "202", "303"]
    assert task.facets["magnification"].tolist() == ["40X", "100X", "400X", "40X"]
    subtypes = ("adenosis", "ductal_carcinoma", "fibroadenoma", "papillary_carcinoma")
    assert read_image_folder(tmp_path, "subtype").classes == subtypes


def test_custom_classes_keep_breakhis_groups(tmp_path):
    task = read_image_folder(
        save_images(tmp_path, f"x/{BREAKHIS_NAMES[0]}", "x/z.png", f"y/flip_{BREAKHIS_NAMES[1]}", "y/z.png")
    )
    assert task.classes == ("x", "y")
    assert task.groups[0] == task.groups[2] == "101"
    assert len(set(task.groups)) == 3


def test_group_option_selects_slide_folder_or_none(tmp_path):
    save_images(
        tmp_path, f"x/ann/{BREAKHIS_NAMES[0]}", f"x/bob/{BREAKHIS_NAMES[1]}", f"y/ann/{BREAKHIS_NAMES[2]}"
    )
    assert read_image_folder(tmp_path, "level1", group="slide").groups.tolist() == ["101AB", "101CD", "202"]
    assert read_image_folder(tmp_path, group="folder").groups.tolist() == ["ann", "bob", "ann"]
    assert read_image_folder(tmp_path, "level1", group="none").groups is None


@pytest.mark.parametrize(
    ("paths", "options", "expected_message"),
    [
        ([], {}, "contains no images"),
        (["1.png", "2.png"], {}, "at least two classes"),
        (["a/1.png", "a/2.png"], {}, "at least two classes"),
        (["a/1.png", "b/2.png"], {"target": "subtype"}, "'subtype' requires BreaKHis"),
        (["a/1.png", "b/2.png"], {"target": "age"}, "not 'age'"),
        (["a/1.png", "b/2.png"], {"group": "case"}, "'case' requires BreaKHis"),
        (["a/1.png", "b/2.png"], {"group": "ward"}, "not 'ward'"),
    ],
)
def test_rejects_invalid_directory_or_options(tmp_path, paths, options, expected_message):
    assert has_images(save_images(tmp_path, *paths)) == bool(paths)
    with pytest.raises(InputError, match=expected_message):
        read_image_folder(tmp_path, **options)


def test_corrupt_image_is_reported_on_load(tmp_path):
    path = save_images(tmp_path, "a/1.png", "b/2.png") / "b/2.png"
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(InputError, match=r"2\.png"):
        read_image_folder(tmp_path)


def test_third_class_beside_breakhis_classes_is_kept(tmp_path):
    task = read_image_folder(
        save_images(tmp_path, f"benign/{BREAKHIS_NAMES[0]}", f"malignant/{BREAKHIS_NAMES[2]}", "normal/1.png")
    )
    assert task.classes == ("benign", "malignant", "normal")
