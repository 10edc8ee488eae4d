"""Classifiers of the default set are skipped where their estimated cost is excessive."""

import shlex
from contextlib import closing
from pathlib import Path

import pytest

import weka_ca
from tests.harness import make_task, read_rows
from weka_ca.cli.main import main
from weka_ca.evaluation.journal import Journal
from weka_ca.report.conclusions import build_conclusions

DEFAULT_SPECS = ["J48", "MLP", "ZeroR"]
SMALL_TASK, LARGE_TASK = make_task((10, 10), name="small"), make_task((100, 100), name="large")
OPTIONS = {"folds": 2, "select": "none", "out": "out", "resume": True}


@pytest.fixture(autouse=True)
def lower_limits(monkeypatch):
    """MLP exceeds this limit on LARGE_TASK only, and is still quick when a test names it."""
    monkeypatch.setattr("weka_ca.workflows.comparison_setup.get_default_specs", lambda _: DEFAULT_SPECS)
    monkeypatch.setattr("weka_ca.learners.cost_limits._MAX_SECONDS", 0.03)
    monkeypatch.setattr("weka_ca.learners.cost_limits.MAX_RATIO_TO_MEDIAN", 0)


def list_classifiers(comparison, dataset="large"):
    return list(comparison.scores.by_dataset[dataset])


def test_a_skip_is_announced_and_reported_and_is_not_a_failure(store, tmp_path, monkeypatch, capsys):
    monkeypatch.undo()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("weka_ca.workflows.comparison_setup.get_default_specs", lambda _: DEFAULT_SPECS)
    codes = ",".join(f"c{code}" for code in range(3000))
    rows = [f"{index / 7:.2f},c{index % 5},{'ab'[index % 2]}" for index in range(40)]
    header = (
        f"@relation codes\n@attribute x real\n@attribute shop {{{codes}}}\n@attribute class {{a,b}}\n@data"
    )
    Path("codes.arff").write_text("\n".join([header, *rows]))
    assert main(["compare", "codes.arff", "--folds", "2", "--select", "none", "--out", "out"]) == 0
    stdout, stderr = capsys.readouterr()
    for text in (stdout, stderr, Path("out/report.html").read_text()):
        assert "MLP is skipped on codes: it would take an estimated" in text
        assert "3,001 when one-hot encoded" in text and "--classifier MLP" in text
    assert {row["classifier"] for row in read_rows(Path("out/folds.csv"))} == {"J48", "ZeroR"}


def test_a_classifier_stays_skipped_on_resume_until_it_is_named(store):
    first = weka_ca.compare(LARGE_TASK, **OPTIONS)
    assert "--classifier" not in first.scores.metadata.command
    assert (
        list_classifiers(first)
        == list_classifiers(weka_ca.compare(LARGE_TASK, **OPTIONS))
        == ["J48", "ZeroR"]
    )
    added = weka_ca.compare(LARGE_TASK, "NaiveBayes", **OPTIONS)
    assert list(added.scores.omitted["large"]) == ["MLP"]
    arguments = shlex.split(added.scores.metadata.command)
    assert "&&" in arguments and arguments[-3:] == ["--classifier", "NaiveBayes", "--resume"]
    named = weka_ca.compare(LARGE_TASK, "MLP", **OPTIONS)
    assert list_classifiers(named) == [*DEFAULT_SPECS, "NaiveBayes"]
    assert not named.scores.omitted


def test_a_skip_on_one_dataset_excludes_the_classifier_from_the_overall_ranking_only(store):
    comparison = weka_ca.compare([SMALL_TASK, LARGE_TASK], **OPTIONS | {"select": "both"})
    assert "MLP + CFS" in list_classifiers(comparison, "small")
    assert list(comparison.scores.omitted["large"]) == ["MLP", "MLP + CFS"]
    assert len(comparison.analysis.overall.classifiers) == 4
    conclusions = " ".join(build_conclusions(comparison.analysis))
    assert conclusions.count("is skipped on large") == 1
    assert "The ranking excludes MLP and MLP + CFS" in conclusions


@pytest.mark.parametrize("is_complete", [False, True])
def test_a_released_default_comparison_keeps_complete_results_and_skips_the_others(store, is_complete):
    def interrupt_mlp(completed_count, total_count):
        if completed_count == 5 + is_complete:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        weka_ca.compare(LARGE_TASK, DEFAULT_SPECS, on_fold=interrupt_mlp, jobs=1, **OPTIONS)
    with closing(Journal(Path("out/journal.db"))) as journal:  # Version 0.1.0 wrote no such key.
        header = journal.read_header()
        assert header.pop("unnamed_classifiers") == []
        journal.write_header(header)
    assert ("MLP" in list_classifiers(weka_ca.compare(LARGE_TASK, **OPTIONS))) == is_complete
