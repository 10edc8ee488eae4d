"""Reports of imbalanced data, and of comparisons whose data sets have different metrics."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from tests.evaluation.synthetic import make_imbalanced_task, make_scores, simulate_resampling
from tests.report.rendering import extract_chart_labels, extract_figure, render_report
from weka_ca.errors import InputError
from weka_ca.evaluation.analysis import analyse_scores
from weka_ca.evaluation.metrics import AUC
from weka_ca.evaluation.scoring import ScoreTableBuilder
from weka_ca.report.colours import assign_colours
from weka_ca.report.conclusions import build_conclusions
from weka_ca.report.experimenter_export import render_experimenter_arff
from weka_ca.report.experimenter_results import read_experimenter_results
from weka_ca.report.formatting import make_short_labels
from weka_ca.report.leaderboard import build_leaderboard

LOANS = make_imbalanced_task((950, 50), "loans")
BALANCED = make_imbalanced_task((110, 90), "even")
LOGIT_MARGINS = {"ZeroR": None, "SCA": 1.2, "J48": 0.4}


def render_conclusions(tasks, logit_margins=LOGIT_MARGINS, **options):
    return build_conclusions(analyse_scores(simulate_resampling(tasks, logit_margins, **options)))


def extract_table(markdown, caption):
    """Return the columns of a Markdown table, by heading."""
    lines = markdown.partition(f"**{caption}**\n\n")[2].partition("\n\n")[0].splitlines()
    header, _, *rows = (line.strip("| ").split(" | ") for line in lines)
    return {heading: cells for heading, *cells in zip(header, *rows, strict=True)}


def test_imbalanced_data_is_ranked_by_auc():
    first, *others = render_conclusions([LOANS])
    assert re.fullmatch(
        r"On loans, SCA has the highest AUC, 0\.\d+; AUC is the metric because one class holds 95\.0% of "
        r"the rows\.",
        first,
    )
    assert "significantly higher AUC than" in others[0] and "no classifier" not in " ".join(others)
    assert "For the class “bad”, SCA has a recall of 0.0" in others[-1]


def test_a_win_of_the_baseline_in_accuracy_is_put_in_context():
    text = " ".join(render_conclusions([LOANS], {"zeror": None, "SCA": 0.8}, metric="accuracy"))
    assert "no classifier scored a higher accuracy than ZeroR" in text
    assert "By AUC, SCA comes first" in text


def test_recall_is_that_of_the_positive_class():
    margins = {"ZeroR": None, "SCA": 6}
    first = render_conclusions([LOANS], margins, metric="recall")[0]
    assert first.startswith("On loans, SCA has the highest positive-class recall")
    assert first.endswith("the positive class is “bad”.")
    text = " ".join(
        render_conclusions([LOANS], {"ZeroR": None, "SCA": 1}, metric="recall", positive_class="good")
    )
    assert "A constant prediction can score well in positive-class recall" in text


def test_inflated_scores_are_labelled_and_not_bold(tmp_path):
    scores = simulate_resampling([LOANS], {"ZeroR": None, "SCA": 4})
    markdown = render_report(scores, tmp_path, file_name="tables.md")
    columns = extract_table(markdown, "Scores on loans")
    assert columns["AUC"][0].startswith("**") and columns["Weighted recall"][1] == "0.950"
    for heading in ("Accuracy %", "Weighted precision", "Weighted recall", "Weighted F1"):
        assert "**" not in "".join(columns[heading])
    assert "**" not in "".join(extract_table(markdown, "Leaderboard")["Weighted F1"])
    assert extract_table(markdown, "Precision, recall and F1 on loans")["“bad” recall"][1] == "0.000"


def test_positive_class_among_three_drives_the_class_table_and_roc_chart(tmp_path):
    task = make_imbalanced_task((100, 60, 4))
    scores = simulate_resampling([task], {"SCA": 3}, positive_class="bad")
    (pooled,) = scores.results[0].predictions.iterate_pooled_repeats()
    roc_chart = extract_figure(render_report(scores, tmp_path), "ROC curves")
    area = metrics.roc_auc_score(pooled.actual == 1, pooled.probabilities[:, 1])
    assert "The positive class is “bad”" in roc_chart and f"{area:.3f}" in extract_chart_labels(roc_chart)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        pooled.actual, pooled.predicted, average=None, zero_division=0
    )
    markdown = (tmp_path / "tables.md").read_text(encoding="utf-8")
    assert extract_table(markdown, "Precision, recall and F1 on table")["“bad” F1"] == [f"{f1[1]:.3f}"]
    assert extract_table(markdown, "Precision and recall of each class on table")["SCA"] == [
        f"{precision[index]:.3f} / {recall[index]:.3f}" for index in range(3)
    ]


def test_different_metrics_are_named_and_never_averaged(tmp_path):
    tasks = [LOANS, *(replace(BALANCED, name=name) for name in "abcd")]
    scores = simulate_resampling(tasks, LOGIT_MARGINS)
    assert build_conclusions(analyse_scores(scores))[0].startswith(
        "Over 5 data sets, SCA ranks first, with a mean rank of 1.00; the metric is accuracy on a, b and 2 "
        "others, and AUC on loans, where one class holds 80% or more."
    )
    markdown = render_report(scores, tmp_path, file_name="tables.md")
    ranking_scores = extract_table(markdown, "The ranking metric of each data set")
    assert ranking_scores["Metric"] == ["AUC", *["Accuracy %"] * 4]
    assert ranking_scores["ZeroR"][:2] == ["• 0.500", "• 55.00"]
    assert extract_table(markdown, "Leaderboard")["Accuracy %"][-1] == f"{(95 + 4 * 55) / 5:.2f}"
    wilcoxon_tests = extract_table(markdown, "Wilcoxon signed-rank tests across data sets")
    assert set(wilcoxon_tests["Significant"]) == {"too few data sets"} and "Mean lead" not in markdown
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "AUC in each test fold" in html and "Mean rank against time" in html
    diagram = extract_figure(html, "Critical-difference diagram")
    assert 'stroke-width="4"' not in diagram and "A bar" not in diagram


@pytest.mark.filterwarnings("error")
def test_an_undefined_metric_ranks_nothing_but_keeps_the_other_scores(tmp_path):
    scores = simulate_resampling([make_imbalanced_task((98, 2))], LOGIT_MARGINS)
    first_folds = [result.predictions.records[0] for result in scores.results]
    scores = ScoreTableBuilder(
        scores.metadata, [scores.results[0].predictions.task], first_folds
    ).build_table()
    analysis = analyse_scores(scores)
    (sentence,) = build_conclusions(analysis)
    assert sentence.startswith("On table, AUC is undefined") and "--metric accuracy" in sentence
    assert {row[2] for row in build_leaderboard(analysis).rows} == {"undefined"}
    markdown = render_report(scores, tmp_path, file_name="tables.md")
    assert extract_table(markdown, "Scores on table")["Accuracy %"] == ["100.00"] * 3


@pytest.mark.parametrize("kept_count", [0, 2, 5])
def test_omitted_classifiers_and_datasets_are_shown_with_their_reason(tmp_path, kept_count):
    scores = simulate_resampling([LOANS, BALANCED], LOGIT_MARGINS)
    omitted = {}
    for result in scores.results[kept_count:]:
        omitted.setdefault(result.dataset, {})[result.classifier] = "skipped, because of its cost"
    scores = replace(scores, results=scores.results[:kept_count], omitted=omitted)
    html = render_report(scores, tmp_path)
    assert "<b>J48 has no result:</b> skipped, because of its cost" in html[html.index("<h3>even</h3>") :]
    assert build_leaderboard(analyse_scores(scores)).rows[-1][1:3] == ["J48", "skipped"]


def test_learners_with_and_without_cfs_are_related_but_distinct(tmp_path):
    long_spec = "weka.classifiers.trees.RandomForest -I 500 -depth 12 -K 3 -S 7"
    specs = [spec + suffix for spec in ("ZeroR", long_spec) for suffix in ("", " + CFS")]
    assert list(make_short_labels(specs).values())[1:] == [
        "ZeroR + CFS",
        "RandomForest -I …K 3 -S 7 [3]",
        "RandomForest -I …K 3 -S 7 + CFS [4]",
    ]
    colours = assign_colours(specs)
    assert len(set(colours.values())) == 4 and colours["ZeroR + CFS"] == "#bcbcbc"
    values = dict(zip(specs, ([0.8], [0.9], [0.7], [0.6]), strict=True))
    assert "than ZeroR" in build_conclusions(analyse_scores(make_scores({"d": values})))[-1]
    baselines = make_scores({"d": dict.fromkeys(specs[:2], (0.8,))})
    assert "than ZeroR" not in " ".join(build_conclusions(analyse_scores(baselines)))
    (path := tmp_path / "results.arff").write_text(render_experimenter_arff(make_scores({"d": values})))
    assert read_experimenter_results(path).metadata.classifiers == tuple(specs)


def test_imported_results_take_the_imbalance_from_the_baseline(tmp_path):
    scores = simulate_resampling([LOANS, BALANCED], LOGIT_MARGINS)
    scores = replace(
        scores,
        results=tuple(
            replace(result, fold_scores=[fold | {"mcc": np.nan} for fold in result.fold_scores])
            for result in scores.results
        ),
    )
    (path := tmp_path / "results.arff").write_text(render_experimenter_arff(scores))
    for name, expected in [("auto", ["auc", "accuracy"]), ("kappa", ["kappa"])]:
        ranking_metrics = read_experimenter_results(path, name).metadata.ranking_metrics
        assert [metric.name for metric in ranking_metrics] == expected
    with pytest.raises(InputError, match="the file has no mcc; use --metric with one of accuracy, "):
        read_experimenter_results(path, "mcc")


@pytest.mark.parametrize("metric", ["mcc", "recall", "precision"])
def test_a_constant_prediction_with_a_score_of_zero_is_not_said_to_score_well(metric):
    text = " ".join(render_conclusions([LOANS], {"ZeroR": None, "SCA": 0.8}, metric=metric))
    assert "than ZeroR" in text and "By AUC, SCA comes first" in text
    assert "can score well" not in text


@pytest.mark.parametrize("tasks", [[LOANS], [LOANS, replace(LOANS, name="other")]])
def test_imbalance_is_not_given_as_the_reason_for_an_explicit_metric(tasks):
    assert "because" not in render_conclusions(tasks, metric="recall")[0]
    assert "AUC is the metric because" in render_conclusions(tasks)[0]


def test_another_winner_must_be_above_chance():
    task = make_imbalanced_task((70, 30), groups=(np.arange(100) // 10).astype(str))
    scores = simulate_resampling([task], {"ZeroR": None, "SCA": -0.5})
    baseline_auc, other_auc = (result.compute_mean(AUC) for result in scores.results)
    assert baseline_auc + 0.1 < other_auc < 0.5
    text = " ".join(build_conclusions(analyse_scores(scores)))
    assert "than ZeroR" in text and "By AUC" not in text


def test_another_winner_is_compared_with_chance_and_not_with_a_biased_score():
    task = make_imbalanced_task((900, 100), groups=(np.arange(1000) // 20).astype(str))
    text = " ".join(render_conclusions([task], {"ZeroR": None, "SCA": 0.8}, metric="accuracy"))
    assert re.search(r"By AUC, SCA comes first: its AUC is 0\.\d+ against a chance level of 0\.500\.", text)


@pytest.mark.parametrize(("metric", "is_accuracy_bold"), [("auto", False), ("accuracy", True)])
def test_breakdown_tables_bold_accuracy_as_the_score_table_does(tmp_path, metric, is_accuracy_bold):
    groups, sites = ((np.arange(len(LOANS)) % count).astype(str) for count in (10, 2))
    task = replace(LOANS, groups=groups, facets={"site": sites})
    scores = simulate_resampling([task], {"ZeroR": None, "SCA": 6}, metric=metric)
    markdown = render_report(scores, tmp_path, file_name="tables.md")
    columns = extract_table(markdown, "Accuracy on loans by row and by group")
    columns |= extract_table(markdown, "Accuracy on loans by site, by row")
    assert columns["By row, balanced"][0].startswith("**")
    for heading in ("By row", "By group", "0 (500)"):
        assert columns[heading][0].startswith("**") == is_accuracy_bold
