"""Conclusions about a whole comparison: its ranking, the significance of that ranking, and its failures."""

from collections.abc import Iterator, Sequence

import numpy as np

from weka_ca.evaluation.analysis import Analysis, DatasetRanking, OverallRanking
from weka_ca.evaluation.statistics import ALPHA
from weka_ca.formatting import format_count
from weka_ca.report.dataset_conclusions import (
    build_dataset_conclusions,
    format_baseline_warning,
    is_baseline_best,
)
from weka_ca.report.formatting import (
    format_decimal,
    format_list,
    format_p_statement,
    make_short_labels,
)
from weka_ca.report.metric_conclusions import describe_undefined_scores, format_overall_metric_clause
from weka_ca.report.metric_display import format_score_with_unit, get_comparative
from weka_ca.report.overlap import describe_overlap
from weka_ca.report.selection import describe_selection_usage
from weka_ca.report.unranked import describe_unranked_classifiers


def build_conclusions(analysis: Analysis) -> list[str]:
    """Return plain-text sentences, the main finding first."""
    overall, metadata = analysis.overall, analysis.scores.metadata
    labels = make_short_labels(metadata.classifiers)
    rankings = [analysis.by_dataset[dataset] for dataset in overall.datasets]
    undefined_scores = [
        sentence
        for ranking in analysis.by_dataset.values()
        for sentence in describe_undefined_scores(ranking, labels)
    ]
    nouns = " or ".join(metric.noun for metric in metadata.ranking_metrics)
    if not rankings:
        unfinished = f"No classifier finished all the folds of a data set, so there is no ranking by {nouns}."
        findings = [] if undefined_scores else [unfinished]
    elif len(rankings) == 1:
        findings = build_dataset_conclusions(rankings[0], labels, metadata.settings)
    elif not overall.classifiers:
        findings = [f"No classifier finished on every data set, so there is no overall ranking by {nouns}."]
    else:
        findings = [_describe_overall_ranking(overall, format_overall_metric_clause(rankings), labels)]
        if len(overall.classifiers) > 1:
            findings += describe_overall_tests(overall, labels)
            findings.append(_describe_wins(overall.classifiers[0], rankings, labels))
        if baseline_wins := list(filter(is_baseline_best, rankings)):
            findings.append(format_baseline_warning(baseline_wins))
    return [
        *findings,
        *undefined_scores,
        *describe_overlap(analysis, labels),
        *describe_selection_usage(analysis.scores),
        *describe_unranked_classifiers(analysis, labels),
    ]


def _describe_overall_ranking(overall: OverallRanking, metric_clause: str, labels: dict[str, str]) -> str:
    ranked_labels, metric = [labels[spec] for spec in overall.classifiers], overall.metric
    scope = f"Over {format_count(len(overall.datasets), 'data set')}"
    # Scores in different metrics have no meaningful mean.
    scores = [format_score_with_unit(metric, mean) for mean in overall.mean_scores.mean(axis=0) if metric]
    if len(ranked_labels) == 1:
        finding = f"has a mean {metric.noun} of {scores[0]}" if metric else "is the only ranked classifier"
        return f"{scope}, {ranked_labels[0]} {finding}{metric_clause}."
    ranks = [format_decimal(rank, 2) for rank in overall.mean_ranks]
    best_labels = ranked_labels[: np.count_nonzero(overall.mean_ranks == overall.mean_ranks[0])]
    if len(best_labels) > 1:
        return (
            f"{scope}, {format_list(best_labels)} tie for first{f' in {metric.noun}' if metric else ''}, "
            f"with a mean rank of {ranks[0]}{metric_clause}."
        )
    first_score, second_score = "", ""
    if metric:
        first_score, second_score = f" and a mean {metric.noun} of {scores[0]}", f" and {scores[1]}"
    return (
        f"{scope}, {ranked_labels[0]} ranks first, with a mean rank of {ranks[0]}{first_score}"
        f"{metric_clause}. {ranked_labels[1]} follows, with {ranks[1]}{second_score}."
    )


def describe_overall_tests(overall: OverallRanking, labels: dict[str, str]) -> Iterator[str]:
    """Describe Friedman's and Wilcoxon's tests of two or more classifiers across data sets."""
    dataset_count, classifier_count = overall.mean_scores.shape
    requirement = (
        f"Distinguishing any two of {classifier_count} classifiers takes at least "
        f"{overall.min_dataset_count} data sets."
    )
    if not overall.pairs:
        yield (
            f"{dataset_count} data sets are too few to conclude that this order holds on other data, so "
            f"Friedman's and Wilcoxon's tests were not run. {requirement}"
        )
        return
    passes_omnibus_test = overall.friedman is None or overall.friedman.p_value < ALPHA
    if overall.friedman:
        p_statement = format_p_statement(overall.friedman.p_value)
        if passes_omnibus_test:
            yield f"By Friedman's test the classifiers are not all equal ({p_statement})."
        else:
            yield (
                f"By Friedman's test this order is not significant ({p_statement}): these data sets are too "
                "little evidence to distinguish the classifiers."
            )
    if not overall.has_power:
        yield f"{dataset_count} data sets are too few to conclude which is better than which. {requirement}"
    elif passes_omnibus_test:
        yield _describe_wilcoxon_tests(overall, labels)


def _describe_wilcoxon_tests(overall: OverallRanking, labels: dict[str, str]) -> str:
    best = overall.classifiers[0]
    tests = {
        labels[test.worse if test.better == best else test.better]: test
        for test in overall.pairs
        if best in (test.better, test.worse)
    }
    significant = [label for label, test in tests.items() if test.is_significant]
    labels_by_relation = {
        "is significantly better than": [label for label in significant if tests[label].better == best],
        "is significantly worse than": [label for label in significant if tests[label].worse == best],
        "cannot be distinguished on this evidence from": [
            label for label in tests if label not in significant
        ],
    }
    clauses = [
        f"{relation} {format_list(others)}" for relation, others in labels_by_relation.items() if others
    ]
    return f"By Wilcoxon's test with Holm's correction, at 5%, {labels[best]} {'; it '.join(clauses)}."


def _describe_wins(spec: str, rankings: Sequence[DatasetRanking], labels: dict[str, str]) -> str:
    """State only significant losses: their absence may be a lack of power."""
    win_count = sum(spec in ranking.best_classifiers for ranking in rankings)
    text = f"{labels[spec]} is best or joint best on {win_count} of the {len(rankings)} data sets."
    if losses := [
        ranking
        for ranking in rankings
        if any(test.is_significant and test.worse == spec for test in ranking.pairs)
    ]:
        nouns = " or ".join(dict.fromkeys(ranking.metric.noun for ranking in losses))
        text += (
            f" Another classifier has a significantly {get_comparative(losses[0].metric)} {nouns} on "
            f"{format_list([ranking.dataset for ranking in losses], 5)}."
        )
    if untested := [ranking.dataset for ranking in rankings if not ranking.is_testable]:
        text += f" No significance test was possible on {format_list(untested, 5)}."
    return text
