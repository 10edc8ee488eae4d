"""Writing the CSV files of a comparison."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from weka_ca.data.spreadsheet import escape_formula, write_csv
from weka_ca.evaluation.metrics import METRICS
from weka_ca.evaluation.predictions import ResamplePredictions
from weka_ca.evaluation.scores import SPLIT_COLUMNS, FoldScores, ScoreTable
from weka_ca.files import write_atomically
from weka_ca.report.prediction_file import assign_probability_columns, build_prediction_tables
from weka_ca.report.selection import SELECTION_COLUMNS, build_selection_rows
from weka_ca.result_names import FAILURES, FOLDS, PREDICTION_COLUMNS, PREDICTIONS, SELECTION

_RECORD_KEY_COLUMNS = ("dataset", "classifier", "repeat", "fold")
_SCORE_COLUMNS = (*SPLIT_COLUMNS, *(metric.name for metric in METRICS))


def write_result_files(scores: ScoreTable, output_directory: Path) -> list[Path]:
    """Write the files and return their paths. An optional file without rows is deleted."""
    predictions = [result.predictions for result in scores.results if result.predictions]
    write_fold_scores(scores, output_directory)
    columns = assign_probability_columns(predictions)
    write_csv(output_directory / PREDICTIONS, build_prediction_tables(predictions, columns))
    column_rows = [
        (dataset, name, label)
        for dataset, names in columns.by_dataset.items()
        for label, name in names.items()
        if columns.is_numbered
    ]
    paths = [output_directory / FOLDS, output_directory / PREDICTIONS]
    records = [record for resample in predictions for record in resample.records]
    failure_rows = [(*record.key, record.error) for record in records if record.error]
    for path, header, rows in (
        (output_directory / PREDICTION_COLUMNS, ("dataset", "column", "label"), column_rows),
        (output_directory / SELECTION, SELECTION_COLUMNS, build_selection_rows(records)),
        (output_directory / FAILURES, (*_RECORD_KEY_COLUMNS, "cause"), failure_rows),
    ):
        if rows:
            write_atomically(path, _encode_csv([header, *rows]))
            paths.append(path)
        else:
            path.unlink(missing_ok=True)
    return paths


def write_fold_scores(scores: ScoreTable, output_directory: Path) -> None:
    """Replace ``folds.csv``."""
    header = ("dataset", "classifier", *_SCORE_COLUMNS)
    rows = (
        _build_score_row(result.dataset, result.classifier, fold_scores)
        for result in scores.results
        for fold_scores in result.fold_scores
    )
    write_atomically(output_directory / FOLDS, _encode_csv([header, *rows]))


def append_fold_scores(
    dataset: str, classifier: str, fold_scores: FoldScores, output_directory: Path
) -> None:
    """Append one row to ``folds.csv``, so that scores can be read while the comparison runs."""
    with (output_directory / FOLDS).open("ab") as stream:
        stream.write(_encode_csv([_build_score_row(dataset, classifier, fold_scores)]))


def render_confusion_csv(predictions: ResamplePredictions) -> str:
    classes = predictions.task.classes
    rows = [
        (class_name, *(f"{weight:.10g}" for weight in weights))
        for class_name, weights in zip(classes, predictions.confusion_matrix, strict=True)
    ]
    return _encode_csv([("actual \\ predicted", *classes), *rows]).decode()


def _build_score_row(dataset: str, classifier: str, fold_scores: FoldScores) -> Sequence[object]:
    values = (fold_scores[column] for column in _SCORE_COLUMNS)
    return dataset, classifier, *("" if math.isnan(value) else value for value in values)


def _encode_csv(rows: Iterable[Sequence[object]]) -> bytes:
    stream = io.StringIO()
    csv.writer(stream).writerows(
        [escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return stream.getvalue().encode()
