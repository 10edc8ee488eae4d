from tests.evaluation.synthetic import make_scores
from weka_ca.evaluation.analysis import analyse_scores
from weka_ca.report.leaderboard import build_leaderboard


def test_rows_are_ordered_by_mean_rank_with_unranked_classifiers_last():
    scores = make_scores(
        {
            "one": {"failing": "error", "best mean": [0.60], "best rank": [0.61, 0.63]},
            "two": {"failing": [1.0], "best mean": [0.60], "best rank": [0.62]},
            "three": {"failing": [1.0], "best mean": [0.99], "best rank": [0.62], "incomplete": [1.0]},
        }
    )
    leaderboard = build_leaderboard(analyse_scores(scores))
    assert leaderboard.header == ["#", "Classifier", "Mean rank", "Accuracy %"]
    assert leaderboard.rows == [
        ["1", "best rank", "1.33", "62.00"],
        ["2", "best mean", "1.67", "73.00"],
        ["–", "failing", "failed", "–"],
        ["–", "incomplete", "not run", "–"],
    ]
    assert leaderboard.bold == {(1, 3)}


def test_tied_classifiers_have_equal_rank():
    leaderboard = build_leaderboard(analyse_scores(make_scores({"d": {"a": [0.5], "b": [0.9], "c": [0.9]}})))
    assert [row[:2] for row in leaderboard.rows] == [["1", "b"], ["1", "c"], ["3", "a"]]
