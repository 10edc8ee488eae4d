"""A report ranked by log-loss, which is not a percentage and is better when lower."""

import re
from dataclasses import replace

import pytest

from tests.evaluation.synthetic import make_noisy_values, make_scores
from tests.report.rendering import extract_chart_labels, extract_figure, render_report
from weka_ca.evaluation.analysis import analyse_scores
from weka_ca.evaluation.metric_choice import MetricChoice
from weka_ca.evaluation.metrics import LOG_LOSS
from weka_ca.report.conclusions import build_conclusions
from weka_ca.report.leaderboard import build_leaderboard

MEAN_LOSSES = {"high": 2.4, "low": 0.3, "medium": 1.2}


def make_log_loss_scores(dataset_count):
    """Every data set has ``MEAN_LOSSES``. Accuracy is a tenth of the loss, so it ranks in reverse."""
    losses = {name: make_noisy_values(mean, seed) for seed, (name, mean) in enumerate(MEAN_LOSSES.items())}
    datasets = {f"d{index}": losses for index in range(dataset_count)}
    scores = make_scores(datasets, column="log_loss", metric_choice=MetricChoice(LOG_LOSS))
    times = {"fit_seconds": 1.0, "predict_seconds": 1.0}
    results = tuple(
        replace(
            result,
            fold_scores=[fold | times | {"accuracy": fold["log_loss"] / 10} for fold in result.fold_scores],
        )
        for result in scores.results
    )
    return replace(scores, results=results)


def test_leaderboard_ranks_lowest_loss_first():
    leaderboard = build_leaderboard(analyse_scores(make_log_loss_scores(2)))
    assert leaderboard.header == ["#", "Classifier", "Mean rank", "Log-loss", "Accuracy %", "Fit s"]
    assert [row[:5] for row in leaderboard.rows] == [
        ["1", "low", "1.00", "0.300", "3.00"],
        ["2", "medium", "2.00", "1.200", "12.00"],
        ["3", "high", "3.00", "2.400", "24.00"],
    ]
    assert leaderboard.bold == {(0, 3), (2, 4)}
    assert "mean rank in log-loss" in leaderboard.note


def test_conclusions_use_noun_direction_and_unit_of_metric():
    best, significance = build_conclusions(analyse_scores(make_log_loss_scores(1)))
    assert best == "On d0, low has the lowest log-loss, 0.300."
    assert significance.startswith("It has a significantly lower log-loss than medium and high")
    text = " ".join(build_conclusions(analyse_scores(make_log_loss_scores(8))))
    assert "low ranks first, with a mean rank of 1.00 and a mean log-loss of 0.300." in text
    assert "low is significantly better than medium and high." in text
    assert text.endswith("low is best or joint best on 8 of the 8 data sets.")
    assert "accuracy" not in text


def test_tables_mark_and_test_only_ranking_metric(tmp_path):
    markdown = render_report(make_log_loss_scores(8), tmp_path, file_name="tables.md")
    assert markdown.index("**Log-loss, by data set**") < markdown.index(
        "**Accuracy in percent, by data set**"
    )
    assert "| d0 | **0.300** | • 1.200 | • 2.400 |" in markdown
    assert "| d0 | 3.00 | 12.00 | **24.00** |" in markdown
    assert "• marks a mean log-loss significantly above the lowest" in markdown
    assert re.search(r"\| low \| \*\*0\.300 ± 0\.0\d\d\*\* \| 3\.00 \|", markdown)
    assert re.search(r"\| low \| medium \| 0\.900 \| 0\.8\d\d to 0\.9\d\d \|", markdown)
    assert "| low | high | 8 / 0 / 0 | 2.100 |" in markdown
    assert "in points" not in markdown


def test_charts_plot_metric_in_its_own_unit(tmp_path):
    html = render_report(make_log_loss_scores(2), tmp_path)
    fold_chart = extract_figure(html, "Log-loss in each test fold")
    expected_ticks = ["0", "0.5", "1", "1.5", "2", "2.5"]
    assert extract_chart_labels(fold_chart) == [*expected_ticks, "Log-loss", "low", "medium", "high"]
    tick_xs = {text: int(x) for x, text in re.findall(r'<text x="(\d+)".*>(.+)</text>', fold_chart)}
    mean_xs = re.findall(r'd="M([\d.]+) .*stroke-width="2"', fold_chart)
    plotted_means = [(float(x) - tick_xs["0"]) / (tick_xs["1"] - tick_xs["0"]) for x in mean_xs]
    assert plotted_means == pytest.approx([0.3, 1.2, 2.4], abs=0.02)

    time_chart = extract_figure(html, "Log-loss against time")
    assert extract_chart_labels(time_chart)[-10:-3] == [*expected_ticks, "Log-loss"]
    assert "Down and to the left is better" in time_chart
    diagram_labels = extract_chart_labels(extract_figure(html, "Critical-difference diagram"))
    assert {"Mean rank in log-loss (1 is best)", "low (1.00)", "high (3.00)"} <= set(diagram_labels)
