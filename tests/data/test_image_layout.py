import re
from pathlib import Path

import pytest

from tests.data.image_samples import get_names_and_labels, save_images
from weka_ca.data.image_layout import infer_class_directories
from weka_ca.data.images import read_image_folder
from weka_ca.errors import InputError


def expand_layout(layout):
    """Expand ``a,b/x,y*3 c`` to the directories of 3 images in each of a/x, a/y, b/x and b/y, and 1 in c."""
    directories = []
    for term in layout.split():
        pattern, _, count = term.partition("*")
        paths = [()]
        for level in pattern.split("/"):
            paths = [(*path, name) for path in paths for name in level.split(",")]
        directories += paths * int(count or 1)
    return directories


def infer_classes(layout, parents_are_groups=False):
    return infer_class_directories(
        Path("root"), expand_layout(layout), has_fallback=False, parents_are_groups=parents_are_groups
    )


def save_layout(root, layout):
    paths = (Path(*directory, f"{index}.png") for index, directory in enumerate(expand_layout(layout)))
    return save_images(root, *paths)


@pytest.mark.parametrize(
    "layout",
    [
        "training_set,test_set/cat,dog",
        "TrainingSet,TestSet/cat,dog",
        "trainset,testset/cat,dog",
        "apprentissage,test/cat,dog",
        "archive/Lernen/cat,dog*3 archive/Test/cat,dog",
        "Lernen/cat,dog*4 Test/cat",
        "Lernen/cat,dog*3 Prüfen/cat,dog unbekannt*5",
        "Lernen,Prüfen/cat,dog Abgabe/unbekannt",
        "Lernen/images/cat,dog*3 Test/images/cat,dog",
        "Lernen/40X,100X/cat,dog*3 Test/40X,100X/cat,dog",
        "Lernen/cat,dog/patient1,patient2*3 Test/cat,dog/patient1,patient2",
        "Lernen/cat,dog/indoor,outdoor*3 Test/cat,dog/indoor,outdoor",
        "training_set/cat*9 training_set/dog test_set/cat,dog",
        "training_set/cat,dog test1*5",
        "train/cat,dog test/unknown",
        "train/cat,dog test/test",
        "train,test/cat,dog/indoor,outdoor",
        "seg_train/seg_train/cat,dog seg_test/seg_test/cat,dog seg_pred/seg_pred",
        "training_set/training_set/cat,dog test_set/cat,dog",
        "40X,100X/training_set,test_set/cat,dog",
        # The classes are the outer level.
        "cat/cat dog/dog",
        "cat,dog/40X,100X",
        "cat,dog/train,test",
        "cat,dog/training_set*4 cat,dog/test_set",
        "cat,dog/images",
        "cat,dog/patient1,patient2,patient3",
        "cat,dog/siteA,siteB",
        "cat,dog/train,test/patient1,patient2",
        "cat/ann,bob dog/eve,joe",
        "cat/ann,bob,eve dog/eve,joe,kim",
        "cat/ann dog/eve,joe",
        "cat*3 dog/slide1,slide2",
        "cat,dog*3 cat,dog/flipped,rotated*3",
    ],
)
def test_classes_are_found_at_any_level(layout):
    classes = infer_classes(layout).classes
    expected = {
        directory: name for directory in expand_layout(layout) for name in directory if name in ("cat", "dog")
    }
    assert classes == expected


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("training_set,test_set/0,1", {"0", "1"}),
        ("train,test/bus,train", {"bus", "train"}),
        ("test_positive,test_negative/40X,100X", {"test_positive", "test_negative"}),
        ("test_positive/ann,bob test_negative/eve", {"test_positive", "test_negative"}),
        ("a,b,c d,e/front,rear", set("abcde")),
    ],
)
def test_class_names_may_resemble_split_names(layout, expected):
    assert set(infer_classes(layout).classes.values()) == expected


def test_group_directories_are_not_classes():
    assert set(infer_classes("cat,dog/ann,bob", parents_are_groups=True).classes.values()) == {"cat", "dog"}


@pytest.mark.parametrize(
    ("layout", "outer_classes", "inner_classes"),
    [
        ("cat,dog/Lernen*3 cat,dog/Prüfen", "cat dog", "Lernen Prüfen"),
        ("cat,dog/apprentissage,test", "cat dog", "apprentissage test"),
        ("archive/Lernen,Prüfen/0,1", "Lernen Prüfen", "0 1"),
        ("Lernen/class0,class1*2 Prüfen/class0,class1", "Lernen Prüfen", "class0 class1"),
        ("healthy,sick/left,right", "healthy sick", "left right"),
        ("healthy/left,right*3 sick/left,right", "healthy sick", "left right"),
        ("grade1,grade2/HE,IHC", "grade1 grade2", "HE IHC"),
        ("学習/cat,dog*4 評価/cat,dog", "学習 評価", "cat dog"),
        ("a,b,c,d/fresh,rotten", "a b c d", "fresh rotten"),
        ("normal tumour/ductal,lobular", "normal tumour", "ductal lobular"),
    ],
)
def test_ambiguous_layout_is_rejected_with_options_that_work(tmp_path, layout, outer_classes, inner_classes):
    with pytest.raises(InputError, match="two directory levels could be the classes") as error:
        read_image_folder(save_layout(tmp_path, layout))
    targets = re.findall(r"--target (\w+)", str(error.value))
    classes = [" ".join(read_image_folder(tmp_path, target).classes) for target in targets]
    assert classes == [outer_classes, inner_classes]


def test_note_gives_the_option_that_makes_splits_the_classes(tmp_path):
    task = read_image_folder(save_layout(tmp_path, "test_set,training_set/cat,dog"))
    assert [label for _, label in get_names_and_labels(task)] == ["cat", "dog", "cat", "dog"]
    assert "'test_set', 'training_set' are read as splits" in task.notes[0]
    assert "--target level1" in task.notes[0]
    task = read_image_folder(tmp_path, "level1")
    assert (task.target.name, task.classes, task.notes) == ("class", ("test_set", "training_set"), ())
    with pytest.raises(InputError, match="fewer than two directory names at level 3"):
        read_image_folder(tmp_path, "level3")
