"""Sentences about the ranking metric: why it was chosen, how it was computed, and where it is undefined."""

from collections.abc import Iterator, Sequence

from weka_ca.evaluation.analysis import DatasetRanking
from weka_ca.evaluation.metric_choice import MIN_MAJORITY_FRACTION
from weka_ca.evaluation.metrics import DEFAULT_METRIC, IMBALANCED_METRIC, Averaging, Metric
from weka_ca.evaluation.pooling import MAX_NEGLIGIBLE_BIAS
from weka_ca.evaluation.statistics import TIE_DECIMALS
from weka_ca.report.formatting import format_list, quote_class
from weka_ca.report.metric_display import format_score_with_unit

_IMBALANCE = f"one class holds {MIN_MAJORITY_FRACTION:.0%} or more"


def format_dataset_metric_clause(ranking: DatasetRanking) -> str:
    """Return the end of a sentence that has named the metric, or nothing if that needs no explanation."""
    choice, clause = ranking.choice, ""
    if _is_chosen_by_auto(ranking):
        clause = (
            f"; {choice.metric.noun} is the metric because one class holds {choice.majority_fraction:.1%} "
            f"of the {choice.population}"
        )
    return clause + _format_positive_class_clause([ranking])


def format_overall_metric_clause(rankings: Sequence[DatasetRanking]) -> str:
    """The same for several data sets. If their metrics differ, the clause names them."""
    groups: dict[Metric, list[DatasetRanking]] = {}
    for ranking in sorted(rankings, key=lambda ranking: ranking.choice.is_chosen_for_imbalance):
        groups.setdefault(ranking.metric, []).append(ranking)
    is_imbalanced = {
        metric: all(ranking.choice.is_chosen_for_imbalance for ranking in group)
        for metric, group in groups.items()
    }
    clause = ""
    if len(groups) > 1:
        clause = "; the metric is " + ", and ".join(
            f"{metric.noun} on {format_list([ranking.dataset for ranking in group], 3)}"
            + (f", where {_IMBALANCE}" if is_imbalanced[metric] else "")
            for metric, group in groups.items()
        )
    elif all(map(_is_chosen_by_auto, rankings)):
        clause = f"; {rankings[0].metric.noun} is the metric because {_IMBALANCE} of each data set"
    return clause + _format_positive_class_clause(rankings)


def describe_pooling(ranking: DatasetRanking) -> Iterator[str]:
    """Explain a metric that is pooled because of the folds' classes or sizes."""
    predictions = ranking.ranked[0].predictions
    if ranking.is_pooled and predictions and predictions.needs_pooling:
        is_incomplete = predictions.has_incomplete_folds and ranking.metric.averaging is not Averaging.ROWS
        cause = "Some test folds lack a class" if is_incomplete else "The test folds differ in size"
        yield f"{cause}, so {ranking.metric.noun} is computed from each repeat's pooled predictions."


def describe_scores_below_chance(ranking: DatasetRanking, labels: dict[str, str]) -> Iterator[str]:
    """Explain the held-out class bias. Without it, ``ranking.chance_score`` is NaN and nothing is yielded."""
    chance = format_score_with_unit(ranking.metric, ranking.chance_score)
    scores = {labels[result.classifier]: result.compute_mean(ranking.metric) for result in ranking.ranked}
    if round(max(scores.values()) - ranking.chance_score, TIE_DECIMALS) <= 0:
        yield f"No score is above the chance level of {chance}."
    if biased := [
        label for label, score in scores.items() if score < ranking.chance_score - MAX_NEGLIGIBLE_BIAS
    ]:
        yield (
            f"These folds can bias a score to below chance ({chance}), as for {format_list(biased, 4)}: the "
            "more of a class a fold tests, the less of it is left for training. A lead over such a score "
            f"alone shows no skill{', so the tests take it as ' + chance if ranking.pairs else ''}."
        )


def describe_undefined_scores(ranking: DatasetRanking, labels: dict[str, str]) -> Iterator[str]:
    if not ranking.unscored:
        return
    subject = f"On {ranking.dataset}, {ranking.metric.noun} is undefined"
    if ranking.ranked:
        unscored = format_list([labels[result.classifier] for result in ranking.unscored])
        yield f"{subject} for {unscored}, which the ranking therefore excludes."
    elif ranking.metric.averaging is Averaging.ROWS or not ranking.unscored[0].predictions:
        yield f"{subject}, so no classifier is ranked there."
    else:
        yield (
            f"{subject} because the test rows lack a class that it needs, so no classifier is ranked there; "
            f"use other splits, or --metric {DEFAULT_METRIC.name}."
        )


def _is_chosen_by_auto(ranking: DatasetRanking) -> bool:
    """Imbalance also selects the positive class's variant of a metric, but the user named that metric."""
    return ranking.choice.is_chosen_for_imbalance and ranking.metric == IMBALANCED_METRIC


def _format_positive_class_clause(rankings: Sequence[DatasetRanking]) -> str:
    classes = dict.fromkeys(
        quote_class(label)
        for ranking in rankings
        if ranking.metric.averaging is Averaging.POSITIVE_CLASS and (label := ranking.choice.positive_label)
    )
    if not classes:
        return ""
    return f"; the positive {'class is' if len(classes) == 1 else 'classes are'} {format_list([*classes], 4)}"
