"""User-defined studies, run through the command line."""

import shutil
from pathlib import Path

import pytest

from tests.harness import get_all_runs, make_task, read_rows, read_scores, select_columns, write_arff
from tests.workflows.study_data import write_breakhis
from weka_ca.cli.main import main

RELEASED_STUDY = Path(__file__).parent / "fixtures" / "0.1.0" / "study"
STUDY_TOML = """
title = "Depth <b>of</b> trees"
published = "published.toml"
data = "blobs.arff"
folds = 3
classifiers = ["ZeroR", { spec = "J48", grid = { M = [2, 30], U = [true, false] } }]

[[variant]]
name = "unselected"
select = "none"
holdout = 0.5
"""
PUBLISHED_TOML = """
citation = "An earlier report"
tables.1 = { caption = "Baseline", header = ["Method", "Accuracy"], rows = [["J48", "77.70"]] }
"""


@pytest.fixture
def study_path(tmp_path_factory):
    """A study outside the working directory, saved as Windows editors do, with its data beside it."""
    directory = tmp_path_factory.mktemp("study")
    write_arff(make_task(), directory)
    (directory / "published.toml").write_text(PUBLISHED_TOML)
    (directory / "trees.toml").write_text(STUDY_TOML, encoding="utf-8-sig", newline="\r\n")
    return directory / "trees.toml"


def test_each_part_has_the_scores_of_the_equivalent_compare_command(study_path, store):
    assert main(["study", str(study_path), "--out", "study"]) == 0
    specs = ["ZeroR", "J48 -M 2 -U", "J48 -M 2", "J48 -M 30 -U", "J48 -M 30"]
    command = [
        "compare",
        str(study_path.with_name("blobs.arff")),
        *(f"--classifier={spec}" for spec in specs),
    ]
    assert main([*command, "--folds", "3", "--out", "main"]) == 0
    assert main([*command, "--holdout", "0.5", "--select", "none", "--out", "variant"]) == 0
    assert read_scores(Path("study")) == read_scores(Path("main"))
    assert read_scores(Path("study/unselected")) == read_scores(Path("variant"))


def test_study_exports_its_findings_and_one_parent_run_per_part(study_path, store):
    assert main(["study", str(study_path), "--out", "study"]) == 0
    for path in ("study/report.html", "study/findings/trees.md"):
        content = Path(path).read_text(encoding="utf-8")
        for expected in ("77.70", "An earlier report", "&lt;b&gt;of", "Accuracy, %, unselected"):
            assert expected in content
    parents, _ = get_all_runs(store)
    statuses = sorted((run.info.run_name, run.info.status) for run in parents)
    assert statuses == [("trees", "FINISHED"), ("trees unselected", "FINISHED")]


def test_existing_results_require_resume_and_are_kept(study_path, store, capsys):
    command = ["study", str(study_path), "--out", "study"]
    assert main(command) == 0
    expected_folds = Path("study/unselected/folds.csv").read_text()
    assert main(command) == 2
    assert "--resume" in capsys.readouterr().err
    assert main([*command, "--resume"]) == 0
    assert Path("study/unselected/folds.csv").read_text() == expected_folds


def test_results_of_release_0_1_0_resume_without_refitting(store):
    shutil.copytree(RELEASED_STUDY / "results", "results", ignore=shutil.ignore_patterns("folds.csv"))
    assert main(["study", str(RELEASED_STUDY / "own.toml"), "--out", "results", "--resume"]) == 0
    # A refitted fold would have different times.
    for path in ("results/folds.csv", "results/holdout/folds.csv"):
        expected = read_rows(RELEASED_STUDY / path)
        assert select_columns(read_rows(Path(path)), expected) == expected


def test_failure_in_a_variant_sets_the_exit_status(store, capsys):
    variant = '[[variant]]\nname = "v"\nclassifiers = ["SCA -cells 2,2,2,2,2,2,2"]'
    Path("study.toml").write_text(f'data = "iris"\nfolds = 2\nclassifiers = "ZeroR"\n{variant}')
    assert main(["study", "study.toml", "--out", "out"]) == 1
    assert "v: some folds failed" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("toml", "expected_message"),
    [
        ('data = "iris"\n[[variant]]\nname = "v"\nclassifiers = "Nothing"', "no such classifier"),
        ('data = "iris"\n[[variant]]\nname = "v"\nfolds = 151', "too few"),
        ('data = "iris"\nanalysis = "sca-uci"', "valid only in the built-in study"),
        ('data = "iris"\nonly = "wine"', "no data set to run"),
        ('data = "images"\nfolds = 2\nselect = "cfs-all-rows"', "requires a table"),
    ],
)
def test_invalid_study_is_rejected_before_any_output(toml, expected_message, store, capsys):
    write_breakhis(Path("images"), {40: 4})
    Path("study.toml").write_text(toml)
    assert main(["study", "study.toml", "--out", "out"]) == 2
    assert expected_message in capsys.readouterr().err
    assert not Path("out").exists()
