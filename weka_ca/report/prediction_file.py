"""The layout and the rows of ``predictions.csv``."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from weka_ca.data.prediction_columns import format_probability_column
from weka_ca.data.spreadsheet import build_text_column
from weka_ca.evaluation.predictions import ResamplePredictions

_LEADING_COLUMNS = ("dataset", "classifier", "repeat", "fold", "row", "actual", "predicted")
# With a column per label, each row has an empty cell for every label of the other data sets. The file would
# grow quadratically, so the columns are numbered instead when both limits are exceeded.
_MAX_DATASETS = 10
_MAX_EXTRA_LABELS = 32


class ProbabilityColumns(NamedTuple):
    by_dataset: dict[str, dict[str, str]]
    """For each data set, the column name by class label."""
    is_numbered: bool

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for columns in self.by_dataset.values() for name in columns.values()))


def assign_probability_columns(predictions: Sequence[ResamplePredictions]) -> ProbabilityColumns:
    """Name the columns ``p_LABEL``, or ``probability_N`` for many data sets with distinct labels."""
    classes = {resample.task.name: resample.task.classes for resample in predictions}
    extra_label_count = len(set().union(*classes.values())) - max(map(len, classes.values()), default=0)
    is_numbered = len(classes) > _MAX_DATASETS and extra_label_count > _MAX_EXTRA_LABELS
    by_dataset = {
        dataset: {
            label: f"probability_{number}" if is_numbered else format_probability_column(label)
            for number, label in enumerate(labels, 1)
        }
        for dataset, labels in classes.items()
    }
    return ProbabilityColumns(by_dataset, is_numbered)


def build_prediction_tables(
    predictions: Sequence[ResamplePredictions], columns: ProbabilityColumns
) -> Iterator[pa.Table]:
    """Yield the rows of one data set and classifier at a time."""
    names = columns.names
    header = [*_LEADING_COLUMNS, *names]
    successful = [resample for resample in predictions if resample.successful_records]
    if not successful:  # The header is written even without rows.
        yield pa.table([pa.nulls(0)] * len(header), names=header)
    for resample in successful:
        probabilities = np.concatenate(
            [np.asarray(record.probabilities) for record in resample.successful_records]
        )
        values = dict(zip(columns.by_dataset[resample.task.name].values(), probabilities.T, strict=True))
        probability_columns = (values.get(name, pa.nulls(len(probabilities))) for name in names)
        yield pa.table([*_build_leading_columns(resample), *probability_columns], names=header)


def _build_leading_columns(predictions: ResamplePredictions) -> list[pa.Array]:
    task, records = predictions.task, predictions.successful_records
    fold_sizes = [len(record.test) for record in records]
    test_indices = np.concatenate([record.test for record in records])
    zeros = np.zeros(len(test_indices), dtype=np.int32)
    return [
        build_text_column([task.name], zeros),
        build_text_column([records[0].classifier], zeros),
        np.repeat([record.repeat for record in records], fold_sizes),
        np.repeat([record.fold for record in records], fold_sizes),
        task.rows[test_indices],
        build_text_column(task.classes, task.labels[test_indices]),
        build_text_column(task.classes, np.concatenate([record.predicted for record in records])),
    ]
