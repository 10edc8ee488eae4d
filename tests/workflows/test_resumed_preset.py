"""A comparison of images keeps the DeepCA preset that was the default when it started."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import weka_ca
from tests.harness import read_rows
from tests.workflows.generate_fixtures import COMPARISONS, FIXTURES

RELEASED = FIXTURES / "0.1.0"
DIRECTORY = Path("results/images")
NOTE = "default preset was"


@pytest.fixture(autouse=True)
def released_results(store):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)


def compare_images(classifiers, directory=DIRECTORY, **options):
    comparison = weka_ca.compare(classifiers=classifiers, out=directory, **COMPARISONS["images"], **options)
    assert not comparison.failed
    return comparison


def read_probabilities(directory, classifier):
    rows = read_rows(directory / "predictions.csv")
    return [float(row["p_a"]) for row in rows if row["classifier"] == classifier]


def test_missing_fold_of_a_baseline_gets_the_released_features():
    with closing(sqlite3.connect(DIRECTORY / "journal.db", autocommit=True)) as connection:
        assert connection.execute("DELETE FROM folds WHERE fold = 2").rowcount == 2
    compare_images("NaiveBayes", resume=True)
    stored = RELEASED / DIRECTORY
    assert read_rows(DIRECTORY / "selection.csv")[-1]["attribute"].startswith("layer")
    assert read_probabilities(DIRECTORY, "NaiveBayes") == pytest.approx(
        read_probabilities(stored, "NaiveBayes")
    )
    assert NOTE in (DIRECTORY / "report.html").read_text(encoding="utf-8")


def test_deepca_keeps_the_former_default_over_several_resumes():
    compare_images("DeepCA -preset pyramid", resume=True)
    other_spec = "DeepCA -preset reconstruction -patches 1"
    compare_images(["DeepCA", other_spec], resume=True)
    expected = read_probabilities(DIRECTORY, "DeepCA -preset pyramid")
    assert len(expected) == 8
    assert read_probabilities(DIRECTORY, "DeepCA") == expected
    assert read_probabilities(DIRECTORY, other_spec) != expected


def test_new_comparison_keeps_the_current_default():
    directory = Path("new")
    compare_images("DeepCA -preset pyramid", directory)
    compare_images(["DeepCA", "NaiveBayes"], directory, resume=True)
    assert read_probabilities(directory, "DeepCA") != read_probabilities(directory, "DeepCA -preset pyramid")
    assert read_rows(directory / "selection.csv")[0]["attribute"].startswith(("colour", "texture"))
    assert NOTE not in (directory / "report.html").read_text(encoding="utf-8")
