"""Results directories that a released version wrote can be resumed."""

import shutil
from pathlib import Path

import pytest

import weka_ca
from tests.harness import read_rows, read_scores, select_columns
from tests.workflows.generate_fixtures import COMPARISONS, FIXTURES


@pytest.mark.parametrize(
    "stored", sorted(FIXTURES.glob("*/results/*")), ids=lambda path: "-".join(path.parts[-3:])
)
def test_released_results_resume_without_refitting(store, stored):
    shutil.copytree(stored.parents[1], ".", dirs_exist_ok=True)
    directory = Path("results", stored.name)
    comparison = weka_ca.compare(classifiers="ZeroR", out=directory, resume=True, **COMPARISONS[stored.name])
    # The classifier that failed every fold is dropped, and ZeroR is added.
    assert comparison.scores.metadata.classifiers == ("SCA", "NaiveBayes", "ZeroR")
    assert not comparison.failed
    for file_name in ("folds.csv", "predictions.csv", "selection.csv"):  # A refit would change the times.
        rows = [row for row in read_rows(directory / file_name) if row.get("classifier") != "ZeroR"]
        expected = read_rows(stored / file_name)
        assert select_columns(rows, expected) == expected
    assert len(read_scores(directory)) == len(read_scores(stored)) * 3 // 2
