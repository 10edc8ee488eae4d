"""The benchmark's Elo ratings, on cases with a closed form."""

import math

import pandas as pd
import pytest

from comparisons.heatboost.elo import compute_ratings


def test_two_methods_differ_by_their_odds_and_a_tie_counts_half():
    # The challenger has 3 wins, 2 ties and 1 loss, so its odds are 4 to 2.
    errors = pd.DataFrame({"reference": [0.5] * 6, "challenger": [0.1, 0.2, 0.49, 0.5, 0.5, 0.9]})
    expected = {"reference": 1000, "challenger": 1000 + 400 * math.log10(2)}
    assert compute_ratings(errors, "reference").to_dict() == pytest.approx(expected)


def test_three_methods_get_the_strengths_whose_expected_wins_are_the_observed_ones():
    # In 12 games per pair, strengths of 1, 1 and 2 expect 10, 10 and 16 wins.
    rankings = [[1, 2, 0]] * 4 + [[2, 1, 0]] * 4 + [[0, 1, 2]] * 2 + [[1, 0, 2]] * 2
    ratings = compute_ratings(pd.DataFrame(rankings, columns=["a", "b", "c"]), "b")
    assert ratings.tolist() == pytest.approx([1000, 1000, 1000 + 400 * math.log10(2)])


def test_undefeated_method_has_a_finite_rating():
    ratings = compute_ratings(pd.DataFrame({"a": [1, 2], "b": [2, 1], "c": [0, 0]}), "a")
    assert 1000 < ratings["c"] < 2000


def test_missing_error_is_rejected():
    with pytest.raises(ValueError, match=r"missing values for \['b'\]"):
        compute_ratings(pd.DataFrame({"a": [1, 2], "b": [2, None]}), "a")
