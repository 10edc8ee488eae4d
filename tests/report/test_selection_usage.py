"""The conclusion that states how often CFS's subset was used."""

import numpy as np

from tests.harness import make_task
from weka_ca.evaluation.records import FoldRecord
from weka_ca.evaluation.scores import ComparisonMetadata
from weka_ca.evaluation.scoring import ScoreTableBuilder
from weka_ca.learners.subset_rejection import SubsetRejection
from weka_ca.report.selection import describe_selection_usage

CLASSIFIERS = ("J48", "SCA")


def describe_usage(rejections_by_dataset, select="auto"):
    test_rows, probabilities = np.arange(9), np.full((9, 3), 1 / 3)
    records = [
        FoldRecord(
            *(dataset, classifier, 1, fold, 81, test_rows, probabilities),
            selected=None if rejection is SubsetRejection.OVER_BUDGET else ("a",),
            subset_rejection=rejection,
        )
        for dataset, rejections in rejections_by_dataset.items()
        for classifier in CLASSIFIERS
        for fold, rejection in enumerate(rejections, 1)
    ]
    metadata = ComparisonMetadata(tuple(rejections_by_dataset), CLASSIFIERS, {"select": select})
    tasks = [make_task(name=dataset) for dataset in rejections_by_dataset]
    return describe_selection_usage(ScoreTableBuilder(metadata, tasks, records).build_table())


def test_each_split_counts_once_and_each_reason_is_given_once():
    (text,) = describe_usage(
        {"narrow": [None, None, SubsetRejection.LOSES_SIGNAL], "wide": [SubsetRejection.OVER_BUDGET] * 3}
    )
    assert text.startswith("CFS's subset was used in 2 of 6 training folds (narrow: 2).")
    assert "in 1 fold (narrow: 1), because validation" in text
    assert "in 3 folds (wide: 3), because CFS would exceed" in text
    assert text.count("because") == 2


def test_only_auto_has_a_decision_to_report():
    assert describe_usage({"narrow": [None] * 2}) == ["CFS's subset was used in 2 of 2 training folds."]
    assert describe_usage({"narrow": [None] * 2}, select="cfs") == []
