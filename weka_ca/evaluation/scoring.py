"""Building the score table from fold records, which arrive in any order."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from weka_ca.data.task import Task
from weka_ca.evaluation.metrics import compute_metrics
from weka_ca.evaluation.predictions import FoldPredictions, ResamplePredictions
from weka_ca.evaluation.records import FoldRecord
from weka_ca.evaluation.scores import (
    SPLIT_COLUMNS,
    ComparisonMetadata,
    FoldScores,
    ResampleResult,
    ScoreTable,
)


class ScoreTableBuilder:
    """Collects records, and scores each one once."""

    def __init__(
        self, metadata: ComparisonMetadata, tasks: Sequence[Task], records: Iterable[FoldRecord] = ()
    ) -> None:
        self._metadata = metadata
        self._tasks = {task.name: task for task in tasks}
        self._positive_classes = {
            task.name: metadata.metric_choice.get_positive_class(task) for task in tasks
        }
        self._records: dict[tuple[str, str], list[FoldRecord]] = defaultdict(list)
        self._scores: dict[FoldRecord, FoldScores] = {}
        for record in records:
            self.add_record(record)

    def add_record(self, record: FoldRecord) -> FoldScores | None:
        """Add a record and return its scores, or None if the fold failed."""
        self._records[record.dataset, record.classifier].append(record)
        if record.error is None:
            task = self._tasks[record.dataset]
            self._scores[record] = _score_fold(task, record, self._positive_classes[task.name])
        return self._scores.get(record)

    def count_records(self, dataset: str, classifier: str) -> int:
        return len(self._records[dataset, classifier])

    def build_result(self, dataset: str, classifier: str) -> ResampleResult:
        records = tuple(sorted(self._records[dataset, classifier], key=lambda record: record.key))
        predictions = ResamplePredictions(self._tasks[dataset], records, self._positive_classes[dataset])
        fold_scores = [self._scores[record] for record in predictions.successful_records]
        first_error = next((record.error for record in records if record.error), None)
        return ResampleResult(dataset, classifier, fold_scores, first_error, predictions)

    def build_table(self) -> ScoreTable:
        results, test_set_ids = [], {}
        for dataset, task in self._tasks.items():
            classifiers = [spec for spec in self._metadata.classifiers if self.count_records(dataset, spec)]
            results += [self.build_result(dataset, classifier) for classifier in classifiers]
            records = max((self._records[dataset, spec] for spec in classifiers), key=len, default=())
            if ids := _identify_test_sets(task, records):
                test_set_ids[dataset] = ids
        return ScoreTable(self._metadata, tuple(results), test_set_ids)


def _score_fold(task: Task, record: FoldRecord, positive_class: int | None) -> FoldScores:
    split = zip(SPLIT_COLUMNS, (record.repeat, record.fold, record.n_train, len(record.test)), strict=True)
    return {**dict(split), **compute_metrics(FoldPredictions.from_record(task, record, positive_class))}


def _identify_test_sets(task: Task, records: Sequence[FoldRecord]) -> list[int]:
    """Number the distinct test sets, or return an empty list where WEKA's t-test applies unchanged."""
    id_by_rows: dict[bytes, int] = {}
    ids = [
        id_by_rows.setdefault(np.sort(record.test).astype(np.int32).tobytes(), len(id_by_rows))
        for record in sorted(records, key=lambda record: record.key)
    ]
    # Random splits of rows coincide only by chance, but splits of a few groups coincide systematically.
    return ids if len(id_by_rows) == 1 or task.groups is not None else []
