"""The group warning and the thumbnails in real comparisons of images."""

import shutil
from pathlib import Path

import pytest

import weka_ca
from tests.data.image_samples import SLIDE_PATHS, save_distinct_images
from tests.harness import get_all_runs
from weka_ca.cli.main import main

ARGUMENTS = ["compare", "tiles", "--classifier=ZeroR", "--select=none", "--out=out"]
OPTIONS = {"classifiers": "ZeroR", "select": "none", "folds": 2, "out": "out", "resume": True}


@pytest.fixture(autouse=True)
def image_directory(store, tmp_path):
    return save_distinct_images(tmp_path / "tiles", SLIDE_PATHS)


def read_report():
    return Path("out/report.html").read_text(encoding="utf-8")


def test_warning_follows_the_leaderboard_although_copies_are_grouped(store, capsys):
    shutil.copy("tiles/stroma/slide 1_a.png", "tiles/stroma/copy.png")
    assert main([*ARGUMENTS, "--folds=2"]) == 0
    output = capsys.readouterr()
    last_row, warning = output.out.splitlines()[2:4]
    assert "ZeroR" in last_row
    assert warning.startswith("Warning: ")
    for text in ("in both the training and the test folds", "far too high", "--group-pattern"):
        assert text in warning
    assert "Found 1 copy" in output.err
    assert warning.replace("Warning:", "Note:") in output.err
    (parent,), _ = get_all_runs(store)
    assert warning.removeprefix("Warning: ") in parent.data.tags["mlflow.note.content"]


def test_warning_and_thumbnails_refer_to_a_supplied_test_set(capsys):
    save_distinct_images(Path("held out"), ["stroma/slide 4.png", "tumour/slide 5.png"])
    assert main([*ARGUMENTS, "--test=held out"]) == 0
    assert "the test set was not checked" in capsys.readouterr().out
    assert "<code>tumour/slide 5.png</code>" in read_report()


def test_pattern_removes_the_warning_and_labels_the_thumbnails(capsys):
    assert main([*ARGUMENTS, r"--group-pattern=slide \d"]) == 0
    assert "far too high" not in "".join([*capsys.readouterr(), read_report()])
    assert "<dt>Group</dt><dd>slide 2</dd></dl><code>tumour/slide 2_a.png</code>" in read_report()


def test_study_findings_have_the_warning():
    Path("study.toml").write_text("data = 'tiles'\nclassifiers = 'ZeroR'\nselect = 'none'\nfolds = 2")
    assert main(["study", "study.toml", "--out=out"]) == 0
    assert "**Warning:** The images of tiles" in Path("out/findings/study.md").read_text(encoding="utf-8")


def test_images_may_move_during_a_comparison_and_before_its_resumption(image_directory):
    def move_images(completed_count, total_count):
        if completed_count == total_count:
            image_directory.move_into("moved")

    Path("moved").mkdir()
    assert not weka_ca.compare("tiles", on_fold=move_images, **OPTIONS).tracking_error
    assert (read_report().count("The file cannot be read."), read_report().count("<img")) == (6, 0)
    weka_ca.compare("moved/tiles", **OPTIONS)
    assert (read_report().count("The file cannot be read."), read_report().count("<img")) == (0, 6)
