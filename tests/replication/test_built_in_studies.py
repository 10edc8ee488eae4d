"""The built-in studies, run through the command line."""

import html
from pathlib import Path

import pytest

from tests.harness import get_all_runs, read_rows
from tests.replication.synthetic import CANNOT_TELL, DID_NOT_HOLD, HELD
from tests.workflows.study_data import write_breakhis, write_uci
from weka_ca.cli.main import main
from weka_ca.workflows.study.definition import find_built_in_studies

EXPECTED_REPORT_TEXT = {
    "sca-uci": ["95.00 ± 3.07", "fitted to Table 2", "CFS inside each training set", "optimistic"],
    "sca-synthetic": ["85.80 ± 1.49", "NOT COMPARABLE"],
    "sca-threshold": ["89.00 ± 5.78", "-threshold 80"],
    "sca-big": ["745.53 ± 9.19", "NOT COMPARABLE"],
    "sca-figures": ["Figure 5", "data:image/png"],
    "deepca-breakhis": ["97.2 ± 0.13", "NOT COMPARABLE", "40X was skipped: it has 2 benign images"],
    "deepca-sensitivity": ["Width, at 5 layers", "NOT COMPARABLE", "data:image/png"],
}


@pytest.fixture(scope="module")
def data_directories(tmp_path_factory):
    return {
        "sca": write_uci(tmp_path_factory.mktemp("uci")),
        "deepca": write_breakhis(tmp_path_factory.mktemp("images"), {40: 2, 100: 10, 400: 10}),
    }


def read_verdicts(study_name):
    """Return the last column of the claims table in the study's findings."""
    blocks = Path(f"out/findings/{study_name}.md").read_text(encoding="utf-8").split("\n\n")
    claims_table = blocks[blocks.index("**The paper's claims**") + 1]
    return [row.split("|")[-2].strip() for row in claims_table.splitlines()[2:]]


@pytest.mark.parametrize("name", find_built_in_studies())
def test_quick_run_writes_every_output_and_decides_no_claim(name, data_directories, store):
    data_directory = data_directories[name.partition("-")[0]]
    assert main(["study", name, "--quick", "--data", str(data_directory), "--out", "out"]) == 0
    report = html.unescape(Path("out/report.html").read_text(encoding="utf-8"))
    assert [text for text in [*EXPECTED_REPORT_TEXT[name], CANNOT_TELL] if text not in report] == []
    assert set(read_verdicts(name)) == {CANNOT_TELL}
    assert read_rows(Path("out/predictions.csv"))
    parents, _ = get_all_runs(store)
    assert name in [run.info.run_name for run in parents]
    assert {run.info.status for run in parents} == {"FINISHED"}


# In these runs the verdicts on time depend on the machine's load, so only those on accuracy are asserted.


def test_accuracy_on_iris_does_not_fall_with_the_threshold(store):
    assert main(["study", "sca-threshold", "--repeats", "5", "--out", "out"]) == 0
    _, accuracy_verdict = read_verdicts("sca-threshold")
    assert accuracy_verdict == DID_NOT_HOLD


def test_accuracy_on_clusters_depends_on_classes_but_not_on_attributes(store):
    assert main(["study", "sca-synthetic", "--repeats", "1", "--out", "out"]) == 0
    class_count_verdict, _, attribute_count_verdict, _ = read_verdicts("sca-synthetic")
    assert (class_count_verdict, attribute_count_verdict) == (HELD, HELD)
