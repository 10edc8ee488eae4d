from dataclasses import replace

from tests.evaluation.synthetic import make_noisy_values, make_scores
from weka_ca.evaluation.analysis import analyse_scores
from weka_ca.report.conclusions import build_conclusions


def render_conclusions(datasets):
    return " ".join(build_conclusions(analyse_scores(make_scores(datasets))))


def make_consistent_datasets(dataset_count, classifiers):
    """Fold scores that rank ``classifiers`` in the given order on every data set."""
    return {
        f"d{dataset_index}": {
            name: make_noisy_values(0.9 - (0.1 + dataset_index / 1000) * index, seed=index)
            for index, name in enumerate(classifiers)
        }
        for dataset_index in range(dataset_count)
    }


def test_single_dataset_separates_significant_from_insignificant_leads():
    scores = {
        "J48": make_noisy_values(0.945, 1),
        "SCA": make_noisy_values(0.95, 2),
        "ZeroR": make_noisy_values(0.33, 3),
    }
    text = render_conclusions({"iris": scores})
    assert text.startswith("On iris, SCA has the highest accuracy, 95.00%.")
    assert "significantly higher accuracy than ZeroR (" in text
    assert "Its lead over J48 is not significant" in text


def test_tie_names_no_winner():
    text = render_conclusions({"d": {"a": [0.9, 0.7], "b": [0.7, 0.9]}})
    assert text == "On d, a and b tie for the highest accuracy, 80.00%."
    text = render_conclusions({"d": {"a": [0.9], "b": [0.7]}, "e": {"a": [0.7], "b": [0.8]}})
    assert "a and b tie for first in accuracy" in text


def test_single_holdout_claims_no_significance():
    text = render_conclusions({"d": {"a": [0.99], "b": [0.2]}})
    assert "only one test set" in text and "significantly" not in text


def test_zero_variance_difference_is_reported():
    assert "too few folds" in render_conclusions({"d": {"a": [0.9, 0.9], "b": [0.8, 0.8]}})
    assert "the same in every fold" in render_conclusions({"d": {"a": [0.9] * 10, "b": [0.8] * 10}})


def test_insufficient_dataset_count_is_reported():
    text = render_conclusions(make_consistent_datasets(3, "abc"))
    assert "3 data sets are too few to conclude that this order holds" in text
    text = render_conclusions(make_consistent_datasets(6, "abc"))
    assert "not all equal (p = 0.0025)" in text
    assert "6 data sets are too few to conclude which is better" in text and "at least 7" in text


def test_sufficient_dataset_count_gives_significant_winner():
    text = render_conclusions(make_consistent_datasets(7, "abc"))
    assert "a ranks first, with a mean rank of 1.00 and a mean accuracy of 90.00%" in text
    assert "a is significantly better than b and c." in text


def test_two_classifiers_skip_friedman_test():
    text = render_conclusions(make_consistent_datasets(6, "ab"))
    assert "a is significantly better than b." in text and "Friedman" not in text


def test_equal_classifiers_have_insignificant_order():
    text = render_conclusions({f"d{index}": dict.fromkeys("abc", (0.8, 0.9)) for index in range(8)})
    assert "is not significant (p = 1.0000)" in text


def test_significant_losses_of_best_classifier_are_listed():
    datasets = make_consistent_datasets(3, "ab")
    datasets["hard"] = {"a": make_noisy_values(0.5, 1), "b": make_noisy_values(0.9, 2)}
    expected = "on 3 of the 4 data sets. Another classifier has a significantly higher accuracy on hard."
    assert expected in render_conclusions(datasets)


def test_failed_and_missing_classifiers_are_listed():
    text = render_conclusions(
        {"d": {"a": [0.9], "b": [0.8], "c": [1.0]}, "e": {"a": [0.9], "b": "out of\nmemory"}}
    )
    assert "b failed on e, so it is not ranked: out of memory." in text
    assert "excludes c, which did not run on every data set" in text
    assert render_conclusions({"d": {"a": "error"}}).startswith("No classifier finished all the folds")
    text = render_conclusions({"d": {"a": [0.9], "b": "error"}, "e": {"a": "error", "b": [0.9]}})
    assert "no overall ranking" in text


def test_win_by_majority_class_is_reported():
    scores = make_scores({"d": {"ZeroR": [0.9], "SCA": [0.85]}})
    results = tuple(
        replace(result, fold_scores=[result.fold_scores[0] | {"balanced_accuracy": balanced_accuracy}])
        for result, balanced_accuracy in zip(scores.results, (0.5, 0.8), strict=True)
    )
    text = " ".join(build_conclusions(analyse_scores(replace(scores, results=results))))
    assert "SCA comes first: its balanced accuracy is 80.00% against 50.00% for ZeroR" in text
    assert "no classifier scored a higher accuracy than ZeroR" in text
