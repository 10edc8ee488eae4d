import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.evaluation.synthetic import make_stub_task, simulate_scores
from tests.report.rendering import LOGIT_MARGINS, render_report
from weka_ca.evaluation.analysis import analyse_scores
from weka_ca.evaluation.metrics import ACCURACY
from weka_ca.report import Section, Table, write_report

TWO_TASKS = [make_stub_task(), make_stub_task("other")]


def remove_predictions(scores):
    return replace(scores, results=tuple(replace(result, predictions=None) for result in scores.results))


EDGE_CASES = {
    "single classifier": simulate_scores([make_stub_task()], {"SCA": 9}),
    "holdout": simulate_scores([make_stub_task()], LOGIT_MARGINS, fold_count=1),
    "leave-one-out": simulate_scores([make_stub_task(row_count=12)], LOGIT_MARGINS, fold_count=12),
    "tied": simulate_scores(TWO_TASKS, {"a": 0, "b": 0}),
    "perfect": simulate_scores(TWO_TASKS, {"a": 99, "b": 99}),
    "all failed": simulate_scores([make_stub_task()], {"a": 1}, failing=[("table", "a")]),
    "each failed once": simulate_scores(
        TWO_TASKS, {"a": 1, "b": 1}, failing=[("table", "a"), ("other", "b")]
    ),
    "zero weights": simulate_scores(
        [make_stub_task(weights=np.repeat([0, 0.5], 100))], LOGIT_MARGINS, fold_count=100
    ),
    "surrogate in name": simulate_scores([make_stub_task("undecodable \udcff")], LOGIT_MARGINS),
    "no predictions": remove_predictions(simulate_scores([make_stub_task()], LOGIT_MARGINS)),
}


def test_report_files_contain_every_section(tmp_path):
    tasks = [
        make_stub_task("first", notes=("Two rows have no label.",)),
        make_stub_task("second", classes="abc", notes=("One class is rare.",)),
    ]
    scores = simulate_scores(tasks, LOGIT_MARGINS)
    table = Table("Published accuracies", ["Data set", "SCA"], [["first", 91.25]], "From Table 3.")
    paths = write_report(analyse_scores(scores), tmp_path, [Section("Paper", ["Not comparable."], [table])])
    names = ["report.html", "tables.md", "tables.tex", "experimenter.arff", "critical-difference.svg"]
    assert paths == [tmp_path / name for name in names]

    html, markdown, latex, _, diagram = (path.read_text(encoding="utf-8") for path in paths)
    for expected in [
        "SCA ranks first",
        "Critical-difference diagram",
        "Accuracy in each test fold",
        "Accuracy against time",
        "ROC curves",
        "How often CFS selected each attribute",
        "Confusion matrices",
        "Two rows have no label.",
        "One class is rare.",
        "Not comparable.",
        "weka-ca compare data",
    ]:
        assert expected in html
    accuracy = f"{100 * scores.results[0].compute_mean(ACCURACY):.2f}"
    t_test_caption = "Corrected resampled t-tests on second"
    for expected in ("Leaderboard", accuracy, t_test_caption, "91.25", "From Table 3."):
        assert expected in html and expected in markdown and expected in latex
    assert "SCA (1.00)" in "".join(ElementTree.fromstring(diagram).itertext())


@pytest.mark.parametrize("scores", EDGE_CASES.values(), ids=EDGE_CASES)
@pytest.mark.filterwarnings("error")
def test_edge_cases_render_no_undefined_values(scores, tmp_path):
    html = render_report(scores, tmp_path)
    assert "Leaderboard" in html
    assert not re.search(r"(?<![a-z])(nan|inf|None)(?![a-z])", html)


def test_latex_flushes_floats_every_ten_tables(tmp_path):
    scores = simulate_scores([make_stub_task(name) for name in "abcd"], LOGIT_MARGINS)
    batches = render_report(scores, tmp_path, file_name="tables.tex").split(r"\clearpage")
    assert [batch.count(r"\begin{table}") for batch in batches] == [10, 9]


def test_html_size_is_independent_of_row_count(tmp_path):
    small_html, large_html = (
        render_report(simulate_scores([make_stub_task(row_count=row_count)], LOGIT_MARGINS), tmp_path)
        for row_count in (500, 100_000)
    )
    assert len(large_html) < 1.1 * len(small_html)


def test_small_report_imports_no_slow_library(tmp_path, pytestconfig):
    script = """
import pathlib, sys
from tests.evaluation.synthetic import make_stub_task, simulate_scores
from tests.report.rendering import LOGIT_MARGINS, render_report
tasks = [make_stub_task(name) for name in "abcd"]
render_report(simulate_scores(tasks, LOGIT_MARGINS), pathlib.Path(sys.argv[1]))
print(sorted({"matplotlib", "pandas", "scipy.stats", "sklearn"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, tmp_path]
    assert subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True) == "[]\n"
