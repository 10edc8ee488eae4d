"""Conclusions about one data set: the best classifier, and the significance of its lead."""

from collections.abc import Iterator, Sequence

import numpy as np

from weka_ca.evaluation.analysis import DatasetRanking, Untestable
from weka_ca.evaluation.metric_choice import MIN_MAJORITY_FRACTION
from weka_ca.evaluation.metrics import IMBALANCED_METRIC, POSITIVE_PRECISION, POSITIVE_RECALL, Metric, Unit
from weka_ca.evaluation.pooling import MAX_NEGLIGIBLE_BIAS, MIN_FOLDS_PER_CLASS, compute_constant_score
from weka_ca.evaluation.statistics import ALPHA
from weka_ca.formatting import format_count
from weka_ca.learners.spec import BASELINES, resolve_class_name
from weka_ca.report.formatting import format_list, quote_class
from weka_ca.report.metric_conclusions import (
    describe_pooling,
    describe_scores_below_chance,
    format_dataset_metric_clause,
)
from weka_ca.report.metric_display import format_score_with_unit, get_comparative, get_superlative

MAJORITY_BASELINE = "ZeroR"
# A different winner in another metric is reported only if it leads by more than this.
MIN_OTHER_LEAD = 0.01
# Below this recall of a rare class, the conclusions suggest class weights.
MIN_POSITIVE_RECALL = 0.5
T_TEST_DESCRIPTION = "corrected t-test with Holm's correction, at 5%"
UNTESTABLE_SENTENCES = {
    Untestable.SINGLE_TEST_SET: (
        "There is only one test set with a score, so the differences cannot be tested for significance. Use "
        "cross-validation or repeated splits."
    ),
    Untestable.CLASS_IN_FEW_FOLDS: (
        f"No significance test was run, because a class is in fewer than {MIN_FOLDS_PER_CLASS} test folds, "
        "too few to estimate the variance. The order may be due to chance."
    ),
}


def build_dataset_conclusions(
    ranking: DatasetRanking, labels: dict[str, str], settings: dict[str, str]
) -> list[str]:
    """Describe a data set with at least one ranked classifier. ``settings`` are the comparison's."""
    metric, clause = ranking.metric, format_dataset_metric_clause(ranking)
    score = format_score_with_unit(metric, ranking.ranked[0].compute_mean(metric))
    best_labels = [labels[spec] for spec in ranking.best_classifiers]
    if len(ranking.ranked) == 1:
        sentences = [f"On {ranking.dataset}, {best_labels[0]} has a mean {metric.noun} of {score}{clause}."]
    else:
        verb = "has" if len(best_labels) == 1 else "tie for"
        sentences = [
            f"On {ranking.dataset}, {format_list(best_labels)} {verb} the {get_superlative(metric)} "
            f"{metric.noun}, {score}{clause}.",
            *_describe_t_tests(ranking, metric, labels),
        ]
    sentences += describe_pooling(ranking)
    sentences += describe_scores_below_chance(ranking, labels)
    if is_baseline_best(ranking):
        sentences.append(format_baseline_warning([ranking]))
    if metric.balanced_variant:
        introduction = "When each class counts equally,"
        sentences += _describe_other_winner(ranking, metric.balanced_variant, introduction, labels)
    if (is_inflated := _is_constant_score_high(ranking)) or is_baseline_best(ranking):
        caveat = f"A constant prediction can score well in {metric.noun}. " if is_inflated else ""
        introduction = f"{caveat}By {IMBALANCED_METRIC.noun},"
        sentences += _describe_other_winner(ranking, IMBALANCED_METRIC, introduction, labels)
    return [*sentences, *_describe_positive_class(ranking, labels, "class_weight" in settings)]


def is_baseline_best(ranking: DatasetRanking) -> bool:
    """Whether ZeroR, in any spelling and with or without CFS, is best among classifiers that learn."""
    specs = [result.classifier for result in ranking.ranked]
    is_contested = not all(map(is_baseline, specs)) and ranking.metric.unit is not Unit.SECONDS
    return is_contested and any(map(is_baseline, ranking.best_classifiers))


def format_baseline_warning(rankings: Sequence[DatasetRanking]) -> str:
    nouns = " or ".join(dict.fromkeys(ranking.metric.noun for ranking in rankings))
    return (
        f"On {format_list([ranking.dataset for ranking in rankings], 5)}, no classifier scored a "
        f"{get_comparative(rankings[0].metric)} {nouns} than {MAJORITY_BASELINE}, which ignores the "
        "attributes."
    )


def is_baseline(spec: str) -> bool:
    # WEKA completes a class name from its last components, such as rules.ZeroR.
    return f".{BASELINES[MAJORITY_BASELINE]}".endswith(f".{resolve_class_name(spec).lstrip('.')}")


def _describe_t_tests(ranking: DatasetRanking, metric: Metric, labels: dict[str, str]) -> Iterator[str]:
    if ranking.untestable_reason:
        yield UNTESTABLE_SENTENCES[ranking.untestable_reason]
        return
    best = ranking.ranked[0]
    tests = {
        labels[spec]: test
        for spec, test in ranking.tests_against_best.items()
        if spec not in ranking.best_classifiers
    }
    significant = [label for label, test in tests.items() if test.is_significant]
    not_significant = [label for label, test in tests.items() if test.adjusted_p_value >= ALPHA]
    untested = [label for label, test in tests.items() if np.isnan(test.adjusted_p_value)]
    best_label, is_tied = labels[best.classifier], len(ranking.best_classifiers) > 1
    if significant:
        yield (
            f"{best_label if is_tied else 'It'} has a significantly {get_comparative(metric)} {metric.noun} "
            f"than {format_list(significant)} ({T_TEST_DESCRIPTION})."
        )
    if zero_variance := [label for label in significant if tests[label].margin == 0]:
        yield (
            f"Its lead over {format_list(zero_variance)} is the same in every fold, which the test takes "
            "as certain."
        )
    if not_significant:
        subject = f"The lead of {best_label}" if is_tied and not significant else "Its lead"
        yield (
            f"{subject} over {format_list(not_significant)} is not significant: these "
            f"{format_count(len(best.fold_scores), 'fold')} are too little evidence to distinguish "
            f"them{'' if significant else f' ({T_TEST_DESCRIPTION})'}."
        )
    if untested:
        yield (
            f"There are too few folds, with too little variance, to test {best_label} against "
            f"{format_list(untested)}."
        )


def _describe_other_winner(
    ranking: DatasetRanking, metric: Metric, introduction: str, labels: dict[str, str]
) -> Iterator[str]:
    """Name the best classifier in ``metric``, if it leads both the ranking's winner and chance."""
    means = {labels[result.classifier]: result.compute_mean(metric) for result in ranking.ranked}
    best_label, winner_label = next(iter(means)), max(means, key=means.__getitem__)
    predictions = ranking.ranked[0].predictions
    chance_score = compute_constant_score(predictions, metric) if predictions else np.nan
    if not means[winner_label] > np.fmax(means[best_label], chance_score) + MIN_OTHER_LEAD:
        return
    reference = f"{format_score_with_unit(metric, means[best_label])} for {best_label}"
    if means[best_label] < chance_score - MAX_NEGLIGIBLE_BIAS:
        reference = f"a chance level of {format_score_with_unit(metric, chance_score)}"
    yield (
        f"{introduction} {winner_label} comes first: its {metric.noun} is "
        f"{format_score_with_unit(metric, means[winner_label])} against {reference}."
    )


def _is_constant_score_high(ranking: DatasetRanking) -> bool:
    """Whether predicting the largest class for every row scores well in the ranking metric."""
    metric = ranking.metric
    if metric.favours_majority and ranking.choice.is_imbalanced:
        return True
    best_score = ranking.ranked[0].compute_mean(metric)
    return is_baseline_best(ranking) and metric.greater_is_better and best_score >= MIN_MAJORITY_FRACTION


def _describe_positive_class(
    ranking: DatasetRanking, labels: dict[str, str], has_class_weights: bool
) -> Iterator[str]:
    """A high score on imbalanced data can hide that the best classifier finds few positive rows."""
    best, positive_label = ranking.ranked[0], ranking.choice.positive_label
    recall, precision = map(best.compute_mean, (POSITIVE_RECALL, POSITIVE_PRECISION))
    if positive_label is None or np.isnan(recall) or not ranking.choice.is_imbalanced:
        return
    sentence = (
        f"For the class {quote_class(positive_label)}, {labels[best.classifier]} has a recall of "
        f"{format_score_with_unit(POSITIVE_RECALL, recall)} and a precision of "
        f"{format_score_with_unit(POSITIVE_PRECISION, precision)}"
    )
    needs_weights = (
        recall < MIN_POSITIVE_RECALL and not has_class_weights and not is_baseline(best.classifier)
    )
    yield sentence + ("; --class-weight balanced trades precision for recall." if needs_weights else ".")
