"""The exported ARFF file, opened in the Analyse tab of WEKA's own Experimenter."""

import math
from dataclasses import replace

import pytest

from tests.evaluation.synthetic import make_scores, make_stub_task, simulate_scores
from weka_ca.bridge.jvm import load_java_class
from weka_ca.evaluation.analysis import analyse_scores
from weka_ca.evaluation.metrics import ACCURACY
from weka_ca.report.experimenter_export import render_experimenter_arff
from weka_ca.report.experimenter_results import read_experimenter_results

LOGIT_MARGINS = {"a": 1.5, "b": 1.2, "c": 0.5}
NAMES_NEEDING_QUOTES = ["O'Brien, 100% {real}", "?", 'a\\n "b"\tc\nd', "São 花"]


def get_private_field(java_object, name):
    field = java_object.getClass().getDeclaredField(name)
    field.setAccessible(True)
    return field.get(java_object)


def open_analyse_tab(scores):
    """Return the Experimenter's panel after it has loaded the export, and the exported instances."""
    reader = load_java_class("java.io.StringReader")(render_experimenter_arff(scores))
    instances = load_java_class("weka.core.Instances")(reader)
    panel = load_java_class("weka.gui.experiment.ResultsPanel")()
    panel.setInstances(instances)
    return panel, instances


@pytest.mark.parametrize(
    "scores",
    [
        simulate_scores([make_stub_task(row_count=203)], LOGIT_MARGINS, repeats=10),
        simulate_scores([make_stub_task(row_count=47)], LOGIT_MARGINS, fold_count=2),
        simulate_scores([make_stub_task()], LOGIT_MARGINS, fold_count=1, repeats=5),
        make_scores({"table": {"a": [0.9, 0.8, 0.7], "b": [0.9, 0.8, 0.7], "c": [0.8, 0.7, 0.6]}}),
    ],
    ids=["10 x 10 folds", "2 folds", "repeated holdout", "zero variance"],
)
def test_t_test_matches_weka(scores):
    panel, instances = open_analyse_tab(scores)
    tester = get_private_field(panel, "m_TTester")
    assert tester.getClass().getSimpleName() == "PairedCorrectedTTester"
    names = [tester.getResultsetName(index).split()[0] for index in range(tester.getNumResultsets())]
    column_index = instances.attribute("Percent_correct").index()
    pairs = analyse_scores(scores).by_dataset["table"].pairs
    assert len(pairs) == 3
    for pair in pairs:
        indices = names.index(pair.better), names.index(pair.worse)
        expected = tester.calculateStatistics(instances.instance(0), *indices, column_index)
        assert pair.p_value == pytest.approx(expected.differencesProbability, rel=1e-9)
        assert 100 * pair.difference == pytest.approx(expected.differencesStats.mean)


def test_analyse_tab_shows_accuracies_despite_failed_classifier():
    tasks = [make_stub_task("first"), make_stub_task("second")]
    scores = simulate_scores(tasks, {"a": 2, "b": 0, "c": 1}, failing=[("second", "c")])
    panel, instances = open_analyse_tab(scores)
    assert instances.numInstances() == 50
    assert get_private_field(panel, "m_CompareCombo").getSelectedItem() == "Percent_correct"
    column_index = instances.attribute("Percent_correct").index()
    table = get_private_field(panel, "m_TTester").multiResultsetFull(0, column_index)
    for result in scores.results[:5]:
        assert f"{100 * result.compute_mean(ACCURACY):.2f}" in table


def test_metrics_unknown_to_experimenter_are_exported_last_and_unscaled():
    arff = render_experimenter_arff(make_scores({"d": {"a": [0.25]}}, column="balanced_accuracy"))
    names = [line.split()[1] for line in arff.splitlines() if line.startswith("@attribute")]
    row = dict(zip(names, arff.splitlines()[-1].split(","), strict=True))
    assert names.index("Elapsed_Time_testing") < names.index("Balanced_accuracy") < names.index("Log_loss")
    assert row["Balanced_accuracy"] == "0.25"


def test_names_and_scores_round_trip(tmp_path):
    tasks = [make_stub_task(name) for name in NAMES_NEEDING_QUOTES]
    scores = simulate_scores(tasks, dict.fromkeys(NAMES_NEEDING_QUOTES, 1), fold_count=3)
    results = tuple(
        replace(result, fold_scores=[fold | {"auc": math.nan} for fold in result.fold_scores])
        for result in scores.results
    )
    path = tmp_path / "folds.arff"
    path.write_text(render_experimenter_arff(replace(scores, results=results)), encoding="utf-8")
    imported = read_experimenter_results(path)
    assert list(imported.metadata.datasets) == list(imported.metadata.classifiers) == NAMES_NEEDING_QUOTES
    for expected, actual in zip(results, imported.results, strict=True):
        assert actual.fold_scores == [pytest.approx(fold, nan_ok=True) for fold in expected.fold_scores]
