import numpy as np
import pytest

from tests.automata.builders import convert_to_tuples, make_random_cells
from tests.automata.reference import find_nearest_labels, run_majority_vote
from weka_ca import VotingCAClassifier


@pytest.mark.parametrize("bin_counts", [(30,), (17, 12), (6, 7, 5)])
def test_predictions_match_iterated_voting_except_for_ties(bin_counts):
    corners = [(0,) * len(bin_counts), tuple(bin_count - 1 for bin_count in bin_counts)]
    cells = corners + convert_to_tuples(make_random_cells(np.random.default_rng(0), bin_counts, 7))
    source_labels = {cell: index % 3 for index, cell in enumerate(cells)}
    model = VotingCAClassifier(cells=bin_counts).fit(list(source_labels), list(source_labels.values()))

    expected = {
        cell: label
        for cell, label in run_majority_vote(source_labels, bin_counts).items()
        if len(find_nearest_labels(cell, source_labels)) == 1
    }
    assert len(expected) > np.prod(bin_counts) / 2
    assert model.predict(list(expected)).tolist() == list(expected.values())
