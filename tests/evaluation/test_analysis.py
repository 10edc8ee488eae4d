from dataclasses import replace

import numpy as np
import pytest

from tests.evaluation.synthetic import make_noisy_values, make_scores, make_stub_task, simulate_scores
from weka_ca.evaluation.analysis import analyse_scores
from weka_ca.evaluation.metric_choice import MetricChoice
from weka_ca.evaluation.metrics import LOG_LOSS
from weka_ca.evaluation.scoring import ScoreTableBuilder
from weka_ca.evaluation.statistics import apply_holm_correction


def test_holm_correction_covers_all_pairs():
    scores = make_scores(
        {
            "d": {
                "c": make_noisy_values(0.7, 1),
                "a": make_noisy_values(0.9, 2),
                "b": make_noisy_values(0.895, 3),
            }
        }
    )
    pairs = analyse_scores(scores).by_dataset["d"].pairs
    assert [(pair.better, pair.worse, pair.is_significant) for pair in pairs] == [
        ("a", "b", False),
        ("a", "c", True),
        ("b", "c", True),
    ]
    np.testing.assert_allclose(
        [pair.adjusted_p_value for pair in pairs], apply_holm_correction([pair.p_value for pair in pairs])
    )


def test_false_positive_rate_is_below_alpha_for_equal_classifiers():
    rng = np.random.default_rng(0)
    datasets = {f"d{i}": {name: rng.normal(0.8, 0.04, 10) for name in "abcde"} for i in range(200)}
    rankings = analyse_scores(make_scores(datasets)).by_dataset.values()
    assert np.mean([any(pair.is_significant for pair in ranking.pairs) for ranking in rankings]) < 0.05


@pytest.mark.parametrize(("fold_count", "is_significant"), [(2, False), (5, False), (6, True)])
def test_a_constant_difference_is_significant_only_from_six_folds(fold_count, is_significant):
    (pair,) = (
        analyse_scores(make_scores({"d": {"a": [0.9] * fold_count, "b": [0.8] * fold_count}}))
        .by_dataset["d"]
        .pairs
    )
    assert (pair.p_value, pair.is_significant) == (0, is_significant)


def test_folds_with_an_undefined_score_are_skipped():
    scores = make_scores(
        {"d": {"a": [np.nan, *make_noisy_values(0.9, 1)], "b": [np.nan, *make_noisy_values(0.5, 2)]}}
    )
    assert analyse_scores(scores).by_dataset["d"].pairs[0].is_significant


def repeat_records(scores, repeat_count):
    """The same folds, recorded once for each repeat."""
    task = scores.results[0].predictions.task
    records = [
        replace(record, repeat=repeat)
        for result in scores.results
        for record in result.predictions.records
        for repeat in range(1, repeat_count + 1)
    ]
    return ScoreTableBuilder(scores.metadata, [task], records).build_table()


def test_one_repeated_test_set_is_not_testable():
    single_split = simulate_scores([make_stub_task()], {"a": 3, "b": 0}, fold_count=1)
    assert not analyse_scores(repeat_records(single_split, 10)).by_dataset["table"].is_testable
    distinct_splits = simulate_scores([make_stub_task()], {"a": 3, "b": 0}, fold_count=1, repeats=10)
    assert analyse_scores(distinct_splits).by_dataset["table"].pairs[0].is_significant


def test_repeating_the_same_group_splits_does_not_lower_the_p_value():
    scores = simulate_scores(
        [make_stub_task(groups=np.arange(200).astype(str))], {"a": 1, "b": 0}, fold_count=3
    )
    (single,) = analyse_scores(scores).by_dataset["table"].pairs
    (repeated,) = analyse_scores(repeat_records(scores, 5)).by_dataset["table"].pairs
    assert 0 < repeated.p_value == pytest.approx(single.p_value)


def test_a_loss_metric_ranks_the_lowest_value_first():
    losses = {"high": 0.9, "low": 0.2, "middle": 0.5}
    datasets = {
        f"d{seed}": {
            name: make_noisy_values(loss + seed / 100, seed + len(name)) for name, loss in losses.items()
        }
        for seed in range(8)
    }
    analysis = analyse_scores(make_scores(datasets, column="log_loss", metric_choice=MetricChoice(LOG_LOSS)))
    assert analysis.by_dataset["d0"].best_classifiers == ("low",)
    assert analysis.overall.classifiers == ("low", "middle", "high")
    assert analysis.overall.mean_scores[0] == pytest.approx([0.2, 0.5, 0.9])
    for pair in (analysis.by_dataset["d0"].pairs[0], analysis.overall.pairs[0]):
        assert (pair.better, pair.worse, pair.is_significant) == ("low", "middle", True)
        assert pair.difference == pytest.approx(0.3)


def test_overall_ranking_includes_only_classifiers_scored_on_every_dataset():
    scores = make_scores(
        {
            "one": {"a": [0.6], "b": [0.9], "c": [1.0]},
            "two": {"a": [0.7], "b": [0.7], "c": "timeout"},
            "all failed": {"a": "error", "b": "error", "c": "error"},
        }
    )
    ranking = analyse_scores(scores).overall
    assert (ranking.datasets, ranking.classifiers) == (("one", "two"), ("b", "a"))
    assert ranking.mean_ranks.tolist() == [1.25, 1.75]
    assert (ranking.friedman, ranking.pairs, ranking.cliques) == (None, (), [])


def test_cliques_join_only_classifiers_that_do_not_differ():
    rng = np.random.default_rng(0)
    means = {"a": 0.9, "b": 0.9, "c": 0.7, "d": 0.5, "e": 0.5}
    datasets = {f"d{i}": {name: [rng.normal(mean, 0.02)] for name, mean in means.items()} for i in range(20)}
    ranking = analyse_scores(make_scores(datasets)).overall
    assert ranking.friedman.p_value < 1e-6
    assert ranking.cliques == [(0, 1), (3, 4)]


@pytest.mark.parametrize(("dataset_count", "expected_cliques"), [(4, []), (6, []), (7, [(0, 2)])])
def test_cliques_need_enough_datasets_for_a_significant_pair(dataset_count, expected_cliques):
    rng = np.random.default_rng(0)
    datasets = {f"d{index}": {name: [rng.random()] for name in "abc"} for index in range(dataset_count)}
    assert analyse_scores(make_scores(datasets)).overall.cliques == expected_cliques


def test_no_pair_is_significant_unless_the_friedman_test_is():
    # "b" always just beats "c", while "a" and "d" swap the first and last ranks.
    datasets = {
        f"d{i}": {"a": [0.9 - 0.8 * (i % 2)], "b": [0.501 + i / 1000], "c": [0.5], "d": [0.1 + 0.8 * (i % 2)]}
        for i in range(10)
    }
    ranking = analyse_scores(make_scores(datasets)).overall
    assert min(pair.adjusted_p_value for pair in ranking.pairs) < 0.05 < ranking.friedman.p_value
    assert not any(pair.is_significant for pair in ranking.pairs)
