"""Rankings and significance tests of a score table, in the metric that its metadata names for each data set.

Holm's correction covers every pair of classifiers. Correcting only the pairs that include the winner would
overstate its lead, because the same scores selected it.
"""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import combinations
from typing import NamedTuple

import numpy as np

from weka_ca.evaluation import pooling, statistics
from weka_ca.evaluation.metric_choice import DatasetChoice
from weka_ca.evaluation.metrics import Metric
from weka_ca.evaluation.scores import ResampleResult, ScoreTable
from weka_ca.evaluation.statistics import ALPHA, TIE_DECIMALS, FriedmanResult
from weka_ca.schema import Array

# Below this, Friedman's chi-squared approximation is poor and Wilcoxon's test cannot reach 5%.
MIN_DATASETS = 5
# The t-test gives p = 0 to a difference that is equal in all folds. A sign test needs six folds to agree.
MIN_FOLDS_FOR_CONSTANT_DIFFERENCE = 6


class PairwiseTest(NamedTuple):
    better: str
    worse: str
    difference: float
    """The mean lead of ``better`` in the metric, positive in the metric's better direction."""
    p_value: float
    adjusted_p_value: float
    """After the chance floor and Holm's correction; NaN where the data cannot support a test."""
    is_significant: bool
    margin: float = np.nan
    """The half-width of the difference's 95% confidence interval, for a test on one data set."""


class Untestable(Enum):
    """Why no test ran on a data set."""

    SINGLE_TEST_SET = auto()
    CLASS_IN_FEW_FOLDS = auto()


@dataclass(frozen=True)
class DatasetRanking:
    """The classifiers on one data set."""

    dataset: str
    choice: DatasetChoice
    ranked: tuple[ResampleResult, ...]
    """The results with a score in ``metric``, best first."""
    unscored: tuple[ResampleResult, ...]
    """The results without an error for which ``metric`` is undefined."""
    failed: tuple[ResampleResult, ...]
    best_classifiers: tuple[str, ...] = ()
    """The first of ``ranked``, and any that tie with it."""
    pairs: tuple[PairwiseTest, ...] = ()
    untestable_reason: Untestable | None = None
    chance_score: float = np.nan
    """The score of a constant prediction, if the held-out class bias can lower a score below it."""

    @property
    def metric(self) -> Metric:
        return self.choice.metric

    @property
    def successful(self) -> tuple[ResampleResult, ...]:
        """The results without an error: ``ranked``, then ``unscored``."""
        return *self.ranked, *self.unscored

    @property
    def is_testable(self) -> bool:
        return bool(self.ranked) and self.untestable_reason is None

    @property
    def is_pooled(self) -> bool:
        return any(result.is_pooled(self.metric) for result in self.ranked)

    @property
    def tests_against_best(self) -> dict[str, PairwiseTest]:
        return {pair.worse: pair for pair in self.pairs if pair.better == self.ranked[0].classifier}


@dataclass(frozen=True)
class OverallRanking:
    """The classifiers that have a score on every scored data set, by ascending mean rank."""

    datasets: tuple[str, ...]
    metrics: tuple[Metric, ...]
    """One per data set."""
    classifiers: tuple[str, ...]
    mean_scores: Array
    """The scores in each data set's metric, of shape (n_datasets, n_classifiers)."""
    mean_ranks: Array
    friedman: FriedmanResult | None = None
    """None with two classifiers, or fewer than ``MIN_DATASETS`` data sets."""
    pairs: tuple[PairwiseTest, ...] = ()
    """Empty with fewer than ``MIN_DATASETS`` data sets. No pair is significant unless ``friedman`` is."""

    @property
    def metric(self) -> Metric | None:
        """The metric of all the data sets, or None if theirs differ."""
        return self.metrics[0] if len(set(self.metrics)) == 1 else None

    @property
    def min_dataset_count(self) -> int:
        """The fewest data sets on which a pair of two or more classifiers can differ significantly."""
        return statistics.compute_min_dataset_count(math.comb(len(self.classifiers), 2))

    @property
    def has_power(self) -> bool:
        """Whether the tests ran, on enough data sets for a pair to be significant."""
        if any(pair.is_significant for pair in self.pairs):
            return True
        return bool(self.pairs) and len(self.datasets) >= self.min_dataset_count

    @property
    def cliques(self) -> list[tuple[int, int]]:
        """The first and last index of each maximal run of classifiers without a significant pair.

        There are none unless ``has_power``, because they would then join any classifiers.
        """
        if not self.has_power:
            return []
        differing = {frozenset((pair.better, pair.worse)) for pair in self.pairs if pair.is_significant}
        cliques: list[tuple[int, int]] = []
        for first in range(len(self.classifiers)):
            last = first
            for candidate in self.classifiers[first + 1 :]:
                if any({member, candidate} in differing for member in self.classifiers[first : last + 1]):
                    break
                last += 1
            if last > (max(first, cliques[-1][1]) if cliques else first):
                cliques.append((first, last))
        return cliques


@dataclass(frozen=True)
class Analysis:
    scores: ScoreTable
    by_dataset: dict[str, DatasetRanking]
    overall: OverallRanking


def analyse_scores(scores: ScoreTable) -> Analysis:
    """Rank and test the classifiers on each data set and across data sets."""
    by_dataset = {dataset: _rank_on_dataset(scores, dataset) for dataset in scores.metadata.datasets}
    scored_rankings = [ranking for ranking in by_dataset.values() if ranking.ranked]
    return Analysis(scores, by_dataset, _rank_across_datasets(scores, scored_rankings))


def _compute_rounded_mean(result: ResampleResult, metric: Metric) -> float:
    return round(result.compute_mean(metric), TIE_DECIMALS)


def _rank_on_dataset(scores: ScoreTable, dataset: str) -> DatasetRanking:
    choice, results = scores.metadata.metric_choice.get_choice(dataset), scores.by_dataset.get(dataset, {})
    metric, successful = choice.metric, [result for result in results.values() if not result.error]
    means = {
        result: _compute_rounded_mean(result, metric)
        for result in successful
        if len(result.get_defined_values(metric))
    }
    ranked = tuple(sorted(means, key=means.__getitem__, reverse=metric.greater_is_better))
    ranking = DatasetRanking(
        dataset,
        choice,
        ranked,
        unscored=tuple(result for result in successful if result not in means),
        failed=tuple(result for result in results.values() if result.error),
        best_classifiers=tuple(result.classifier for result in ranked if means[result] == means[ranked[0]]),
    )
    if not ranked:
        return ranking
    if predictions := ranked[0].predictions:
        ranking = replace(ranking, chance_score=pooling.compute_chance_score(predictions, metric))
    test_set_ids = scores.test_set_ids.get(dataset)
    if reason := _find_untestable_reason(ranked[0], metric, test_set_ids):
        return replace(ranking, untestable_reason=reason)
    return replace(ranking, pairs=_run_t_tests(ranking, test_set_ids) if len(ranked) > 1 else ())


def _find_untestable_reason(
    result: ResampleResult, metric: Metric, test_set_ids: list[int] | None
) -> Untestable | None:
    if result.predictions and result.is_pooled(metric):
        is_testable = pooling.has_enough_folds_per_class(result.predictions, metric)
        return None if is_testable else Untestable.CLASS_IN_FEW_FOLDS
    has_single_test_set = test_set_ids is not None and max(test_set_ids) == 0
    if has_single_test_set or len(result.get_defined_values(metric)) < 2:
        return Untestable.SINGLE_TEST_SET
    return None


def _compute_observations(result: ResampleResult, metric: Metric) -> Array:
    """Return one value per fold, signed so that greater is better."""
    if result.predictions and result.is_pooled(metric):
        return metric.sign * pooling.compute_pseudo_values(result.predictions, metric)
    return metric.sign * result.get_values(metric)


def _run_t_tests(ranking: DatasetRanking, test_set_ids: list[int] | None) -> tuple[PairwiseTest, ...]:
    best, metric, test_set_weights = ranking.ranked[0], ranking.metric, None
    values = {result: _compute_observations(result, metric) for result in ranking.ranked}
    if test_set_ids and ranking.is_pooled and best.predictions and best.predictions.has_unequal_folds:
        # Averaging would underweight the large groups, which have the same fold in every repeat.
        test_set_weights = pooling.compute_test_set_weights(best.predictions, test_set_ids)
    elif test_set_ids:  # Folds with the same test set are averaged into one observation.
        fold_counts = np.bincount(test_set_ids)
        values = {key: np.bincount(test_set_ids, column) / fold_counts for key, column in values.items()}
    n_test, n_train = np.mean([(fold["n_test"], fold["n_train"]) for fold in best.fold_scores], axis=0)

    def run_test(differences: Array) -> tuple[statistics.TTestResult, float]:
        """Also return the p-value, or NaN if too few folds support it."""
        differences = differences[~np.isnan(differences)]
        test = statistics.run_corrected_t_test(differences, n_test / n_train, test_set_weights)
        sample_size = len(differences if test_set_weights is None else test_set_weights)
        is_unreliable = test.p_value == test.margin == 0 and sample_size < MIN_FOLDS_FOR_CONSTANT_DIFFERENCE
        return test, np.nan if is_unreliable else test.p_value

    pairs, tests, usable_p_values = [], [], []
    for better, worse in combinations(values, 2):
        test, p_value = run_test(values[better] - values[worse])
        # A lead over the held-out class bias is no evidence of skill, so it must also hold against chance.
        if _compute_rounded_mean(better, metric) <= round(ranking.chance_score, TIE_DECIMALS):
            p_value = 1.0
        elif _compute_rounded_mean(worse, metric) < ranking.chance_score:
            p_value = np.maximum(p_value, run_test(values[better] - ranking.chance_score)[1])
        pairs.append((better.classifier, worse.classifier))
        tests.append(test)
        usable_p_values.append(p_value)
    adjusted_p_values = statistics.apply_holm_correction(usable_p_values).tolist()
    return tuple(
        PairwiseTest(*pair, test.difference, test.p_value, adjusted, adjusted < ALPHA, test.margin)
        for pair, test, adjusted in zip(pairs, tests, adjusted_p_values, strict=True)
    )


def _rank_across_datasets(scores: ScoreTable, rankings: list[DatasetRanking]) -> OverallRanking:
    datasets = tuple(ranking.dataset for ranking in rankings)
    metrics = tuple(ranking.metric for ranking in rankings)
    means = [
        {result.classifier: _compute_rounded_mean(result, ranking.metric) for result in ranking.ranked}
        for ranking in rankings
    ]
    complete = [name for name in scores.metadata.classifiers if means and all(name in row for row in means)]
    if not complete:
        return OverallRanking(datasets, metrics, (), np.empty((len(datasets), 0)), np.empty(0))
    signs = np.array([[metric.sign] for metric in metrics])  # So that greater is better.
    values = signs * np.array([[row[name] for name in complete] for row in means])
    mean_ranks = statistics.compute_ranks(values).mean(axis=0)
    order = np.lexsort((-values.mean(axis=0).round(TIE_DECIMALS), mean_ranks))
    classifiers, values = tuple(complete[index] for index in order), values[:, order]
    friedman, pairs = None, []
    if len(datasets) >= MIN_DATASETS:
        friedman = statistics.run_friedman_test(values) if len(classifiers) > 2 else None
        pairs = _run_wilcoxon_tests(classifiers, values, friedman)
    return OverallRanking(
        datasets, metrics, classifiers, signs * values, mean_ranks[order], friedman, tuple(pairs)
    )


def _run_wilcoxon_tests(
    classifiers: tuple[str, ...], values: Array, friedman: FriedmanResult | None
) -> list[PairwiseTest]:
    tests = []
    for first, second in combinations(range(len(classifiers)), 2):
        test = statistics.run_wilcoxon_test(values[:, first] - values[:, second])
        better, worse = (first, second) if test.signed_rank_sum >= 0 else (second, first)
        difference = float(np.mean(values[:, better] - values[:, worse]))
        tests.append((classifiers[better], classifiers[worse], difference, test.p_value))
    adjusted_p_values = statistics.apply_holm_correction([p_value for *_, p_value in tests]).tolist()
    passes_omnibus_test = friedman is None or friedman.p_value < ALPHA
    return [
        PairwiseTest(*test, adjusted, passes_omnibus_test and adjusted < ALPHA)
        for test, adjusted in zip(tests, adjusted_p_values, strict=True)
    ]
