from dataclasses import replace

import numpy as np
import pytest

from tests.evaluation.synthetic import make_stub_task, simulate_scores
from tests.report.image_scores import make_image_task
from tests.report.rendering import extract_figure, render_report
from weka_ca.data.task import GroupOrigin
from weka_ca.evaluation.analysis import analyse_scores
from weka_ca.report import render_markdown_summary
from weka_ca.report.group_warning import build_group_warning

GROUPS = np.arange(20) // 2
WARNING = "The images of tiles have no patient or slide groups"


@pytest.fixture
def task(tmp_path):
    return make_image_task([tmp_path / "absent.png"] * 20)


@pytest.mark.parametrize(
    ("fields", "is_expected"),
    [
        ({}, True),
        ({"groups": GROUPS, "group_origin": GroupOrigin.COPIES}, True),
        ({"subjects": {"donor": GROUPS.astype(str)}}, True),
        ({"groups": GROUPS}, False),
        ({"groups": GROUPS, "group_origin": GroupOrigin.SUBJECTS, "subjects": {"donor": GROUPS}}, False),
    ],
)
def test_only_patient_groups_remove_the_warning(task, fields, is_expected):
    assert bool(build_group_warning(simulate_scores([replace(task, **fields)], {"J48": 1}))) == is_expected


def test_every_format_has_the_warning_at_its_score_tables(task, tmp_path):
    scores = simulate_scores([task], {"J48": 1})
    html = render_report(scores, tmp_path)
    assert WARNING in html.partition("<h2>Leaderboard</h2>")[2].partition("<table>")[0]
    assert WARNING in extract_figure(html, "Scores on tiles")
    assert f"|\n\n**Warning:** {WARNING}" in (tmp_path / "tables.md").read_text()
    assert f"|\n\n**Warning:** {WARNING}" in render_markdown_summary(analyse_scores(scores))
    assert f"\\caption{{Leaderboard. {WARNING}" in (tmp_path / "tables.tex").read_text()


def test_only_the_ungrouped_image_data_sets_are_named(task, tmp_path):
    tasks = [make_stub_task(), task, replace(task, name="grouped", groups=GROUPS)]
    html = render_report(simulate_scores(tasks, {"J48": 1, "MLP": 2}), tmp_path)
    titles = ["Accuracy in percent", "Scores on tiles", "Scores on table", "Scores on grouped"]
    assert ["Warning" in extract_figure(html, title) for title in titles] == [True, True, False, False]
    assert WARNING in extract_figure(html, titles[0])
