"""Tables of pairwise significance tests."""

from collections.abc import Sequence

import numpy as np

from weka_ca.evaluation.analysis import DatasetRanking, OverallRanking, PairwiseTest
from weka_ca.evaluation.metrics import Metric, Unit
from weka_ca.evaluation.statistics import ALPHA
from weka_ca.report.formatting import format_decimal, format_p_statement, format_p_value
from weka_ca.report.metric_display import format_score
from weka_ca.report.table import Table


def build_t_test_table(ranking: DatasetRanking, labels: dict[str, str]) -> Table:
    metric = ranking.metric
    intervals = [
        " to ".join(format_score(metric, test.difference + sign * test.margin) for sign in (-1, 1))
        for test in ranking.pairs
    ]
    columns = {
        f"Lead{_get_difference_unit(metric)}": _format_differences(ranking.pairs, metric),
        "95% interval": intervals,
    }
    note = f"p is that of WEKA's corrected paired t-test of {metric.noun}."
    if ranking.is_pooled:
        note = f"The corrected t-test of pooled {metric.noun}, on its jackknife pseudo-values for the folds."
    if not np.isnan(ranking.chance_score):
        note += f" For Holm's p, a score below chance counts as {format_score(metric, ranking.chance_score)}."
    note += (
        " The interval is for one pair alone; Holm's p is adjusted for multiple comparisons, and decides "
        "significance at 5%. A pair that is not significant may differ by anything in its interval."
    )
    caption = f"Corrected resampled t-tests on {ranking.dataset}"
    return _build_test_table(caption, ranking.pairs, labels, columns, note, "no")


def build_wilcoxon_table(overall: OverallRanking, labels: dict[str, str]) -> Table:
    metric_signs = [metric.sign for metric in overall.metrics]
    signed_scores = dict(zip(overall.classifiers, metric_signs * overall.mean_scores.T, strict=True))
    win_tie_loss_counts = []
    for test in overall.pairs:
        signs = np.sign(signed_scores[test.better] - signed_scores[test.worse])
        win_tie_loss_counts.append(" / ".join(str(np.count_nonzero(signs == sign)) for sign in (1, 0, -1)))
    columns = {"Won / tied / lost": win_tie_loss_counts}
    if metric := overall.metric:  # Leads in different metrics have no meaningful mean.
        columns[f"Mean lead{_get_difference_unit(metric)}"] = _format_differences(overall.pairs, metric)
    score = f"mean {metric.noun}" if metric else "score in its own metric"
    note = f"Two-sided tests of each data set's {score}, with Holm's correction over all pairs, at 5%."
    if overall.friedman:
        statistic, p_value = overall.friedman
        consequence = "" if p_value < ALPHA else ", so no pair counts as significant"
        note += (
            f" Friedman's chi-squared is {format_decimal(statistic, 2)} on {len(overall.classifiers) - 1} "
            f"degrees of freedom, {format_p_statement(p_value)}{consequence}."
        )
    caption = "Wilcoxon signed-rank tests across data sets"
    negative_verdict = "no" if overall.has_power else "too few data sets"
    return _build_test_table(caption, overall.pairs, labels, columns, note, negative_verdict)


def _build_test_table(
    caption: str,
    tests: Sequence[PairwiseTest],
    labels: dict[str, str],
    effect_columns: dict[str, list[str]],
    note: str,
    negative_verdict: str,
) -> Table:
    verdicts = {True: "yes", False: negative_verdict}
    header = ["Classifier", "Against", *effect_columns, "p", "Holm's p", "Significant"]
    rows = [
        [
            labels[test.better],
            labels[test.worse],
            *effect_cells,
            format_p_value(test.p_value),
            format_p_value(test.adjusted_p_value),
            "too few folds" if np.isnan(test.adjusted_p_value) else verdicts[test.is_significant],
        ]
        for test, *effect_cells in zip(tests, *effect_columns.values(), strict=True)
    ]
    bold = frozenset((index, len(header) - 1) for index, test in enumerate(tests) if test.is_significant)
    return Table(caption, header, rows, note, bold)


def _format_differences(tests: Sequence[PairwiseTest], metric: Metric) -> list[str]:
    return [format_score(metric, test.difference) for test in tests]


def _get_difference_unit(metric: Metric) -> str:
    return " in points" if metric.unit is Unit.PERCENT else ""
