"""Importing a results file of WEKA's Experimenter, in ARFF or CSV, as a score table."""

import csv
import io
import math
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from weka_ca.bridge.jvm import load_java_class
from weka_ca.data.options import DEFAULT_OPTIONS
from weka_ca.data.readers import read_file, strip_gz_suffix
from weka_ca.data.readers.text import read_text
from weka_ca.errors import InputError
from weka_ca.evaluation.metric_choice import AUTO, DatasetChoice, MetricChoice, choose_metric
from weka_ca.evaluation.metrics import ACCURACY, METRICS, Metric
from weka_ca.evaluation.scores import ComparisonMetadata, FoldScores, ResampleResult, ScoreTable
from weka_ca.formatting import format_count
from weka_ca.learners.spec import SHORT_NAMES, create_classifier
from weka_ca.report.dataset_conclusions import is_baseline
from weka_ca.report.experimenter_columns import DATASET, FOLD, OPTIONS, RESULT_COLUMNS, RUN, SCHEME

NUMBER_CORRECT = "Number_correct"
TRAIN_SIZE, TEST_SIZE, PERCENT_CORRECT = (
    RESULT_COLUMNS[name].name for name in ("n_train", "n_test", ACCURACY.name)
)
REQUIRED_COLUMNS = (DATASET, RUN, SCHEME, TRAIN_SIZE, TEST_SIZE, PERCENT_CORRECT)

type Row = dict[str, Any]
type ScoresBySplit = dict[tuple[float, float], FoldScores]
"""One classifier's scores on one data set, by run and fold."""


def read_experimenter_results(path: Path, metric_name: str = AUTO) -> ScoreTable:
    """Read the file, or raise ``InputError``. A classifier that lacks folds is marked as failed."""
    results_by_dataset = {
        dataset: list(_build_results(dataset, scores_by_spec))
        for dataset, scores_by_spec in _read_fold_scores(path).items()
    }
    results = tuple(result for dataset_results in results_by_dataset.values() for result in dataset_results)
    if not results:
        raise InputError(f"{path}: the file contains no results")
    metadata = ComparisonMetadata(
        datasets=tuple(results_by_dataset),
        classifiers=tuple(dict.fromkeys(result.classifier for result in results)),
        settings={"splits": _describe_splits(results)},
        metric_choice=MetricChoice(
            by_dataset={
                dataset: _choose_dataset_metric(dataset_results, metric_name)
                for dataset, dataset_results in results_by_dataset.items()
            }
        ),
    )
    available = [metric.name for metric in METRICS if _has_metric(results, metric)]
    if metric_name not in (AUTO, *available):
        raise InputError(
            f"{path}: the file has no {metric_name}; use --metric with one of {', '.join(available)}"
        )
    test_set_ids = {
        dataset: [0]
        for dataset, dataset_results in results_by_dataset.items()
        if _has_single_test_set(dataset_results)
    }
    return ScoreTable(metadata, results, test_set_ids)


def _read_fold_scores(path: Path) -> dict[str, dict[str, ScoresBySplit]]:
    """Return the scores by data set, then by SPEC."""
    scores: dict[str, dict[str, ScoresBySplit]] = {}
    for line_number, row in _read_rows(path):
        try:
            fold, dataset = _parse_fold_scores(row), str(row[DATASET])
            spec = _build_spec(str(row[SCHEME]), str(row.get(OPTIONS) or ""))
            scores_by_split = scores.setdefault(dataset, {}).setdefault(spec, {})
            if scores_by_split.setdefault((fold["repeat"], fold["fold"]), fold) is not fold:
                raise ValueError(
                    f"{spec} has run {fold['repeat']}, fold {fold['fold']} of {dataset} twice; two data sets "
                    "may have the same relation name"
                )
        except ValueError as error:
            raise InputError(f"{path}, line {line_number}: {error}") from error
    return scores


def _read_rows(path: Path) -> Iterator[tuple[int, Row]]:
    """Yield each row's line number, and its cells by column name."""
    text = read_text(path, None, []) if strip_gz_suffix(path).suffix.lower() == ".csv" else ""
    return _parse_weka_csv(path, text) if text.startswith(f"{DATASET},{RUN},") else _read_table_rows(path)


def _parse_weka_csv(path: Path, text: str) -> Iterator[tuple[int, Row]]:
    # Dialect detection would miss the single quotes if the first hundred rows are ZeroR's, which has none.
    reader = csv.reader(io.StringIO(text), quotechar="'", escapechar="\\", doublequote=False)
    try:
        _validate_header(path, header := next(reader))
        for cells in (cells for cells in reader if "".join(cells).strip()):
            if len(cells) != len(header):
                cell_count = format_count(len(cells), "cell")
                raise csv.Error(f"the row has {cell_count}, but the header has {len(header)}")
            yield reader.line_num, dict(zip(header, cells, strict=True))
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error


def _read_table_rows(path: Path) -> Iterator[tuple[int, Row]]:
    """Read ARFF, or a CSV file that a spreadsheet has saved in its own dialect."""
    table = read_file(path, DEFAULT_OPTIONS)
    _validate_header(path, list(table.columns))
    columns = {name: cells.to_pylist() for name, cells in table.columns.items()}
    if not table.declares_types:
        unquote = load_java_class("weka.core.Utils").unquote
        for name, cells in columns.items():
            if name in (DATASET, OPTIONS):
                columns[name] = [cell and unquote(cell) for cell in cells]
            elif table.decimal == ",":
                columns[name] = [cell and cell.replace(",", ".") for cell in cells]
    for line_number, *cells in zip(table.line_numbers, *columns.values(), strict=True):
        yield line_number, dict(zip(columns, cells, strict=True))


def _validate_header(path: Path, header: list[str]) -> None:
    if missing_columns := [name for name in REQUIRED_COLUMNS if name not in header]:
        raise InputError(
            f"{path}: expected the Experimenter's per-fold classification results, but the file has no "
            f"column {missing_columns[0]}"
        )


def _parse_fold_scores(row: Row) -> FoldScores:
    scores = {name: _parse_number(row, column.name) / column.scale for name, column in RESULT_COLUMNS.items()}
    repeat, fold = _parse_number(row, RUN), _parse_number(row, FOLD) if FOLD in row else 1.0
    n_train, n_test, accuracy = scores["n_train"], scores["n_test"], scores[ACCURACY.name]
    if not (repeat.is_integer() and fold.is_integer()):
        raise ValueError(f"{RUN} and {FOLD} must be integers, got {repeat:g} and {fold:g}")
    if not n_train > 0:
        raise ValueError(f"{TRAIN_SIZE} must be positive, got {n_train:g}")
    if not n_test >= 0:
        raise ValueError(f"{TEST_SIZE} must be non-negative, got {n_test:g}")
    if n_test and not 0 <= accuracy <= 1:
        raise ValueError(f"{PERCENT_CORRECT} must be from 0 to 100, got {100 * accuracy:g}")
    # ARFF rounds percentages to six decimals, which would break ties between classifiers.
    exact_accuracy = _parse_number(row, NUMBER_CORRECT) / (n_test or math.nan)
    if math.isclose(exact_accuracy, accuracy, abs_tol=1e-8):
        scores[ACCURACY.name] = exact_accuracy
    return {"repeat": int(repeat), "fold": int(fold), **scores}


def _parse_number(row: Row, column: str) -> float:
    """Return the cell's value, or NaN if it is missing or infinite."""
    cell = row.get(column)
    try:
        number = math.nan if cell is None or cell in ("", "?") else float(cell)
    except TypeError, ValueError:
        raise ValueError(f"{column} must be a number, got {cell!r}") from None
    return number if math.isfinite(number) else math.nan


@cache
def _build_spec(scheme: str, options: str) -> str:
    """Return the shortest equivalent SPEC. The Experimenter writes all options, even at their defaults."""
    short_name = next((name for name, java_class in SHORT_NAMES.items() if java_class == scheme), None)
    if short_name:
        default_options = create_classifier(short_name).getOptions()
        if options == load_java_class("weka.core.Utils").joinOptions(default_options):
            return short_name
    return f"{short_name or scheme} {options}".strip()


def _build_results(dataset: str, scores_by_spec: dict[str, ScoresBySplit]) -> Iterator[ResampleResult]:
    """Set the error of each result whose folds cannot be paired with those of the most complete one."""
    reference = max(scores_by_spec.values(), key=len)
    for spec, folds in scores_by_spec.items():
        error = None
        if folds.keys() < reference.keys():
            error = f"the file has only {len(folds)} of its {len(reference)} folds"
        elif any(fold["n_test"] != reference.get(split, {}).get("n_test") for split, fold in folds.items()):
            error = "its folds differ from those of the other classifiers"
        yield ResampleResult(dataset, spec, [folds[split] for split in sorted(folds)], error)


def _choose_dataset_metric(results: Sequence[ResampleResult], metric_name: str) -> DatasetChoice:
    """The file has no labels, but ZeroR's accuracy is the largest class's fraction."""
    baselines = (result for result in results if is_baseline(result.classifier) and not result.error)
    choice = choose_metric(
        metric_name, next((result.compute_mean(ACCURACY) for result in baselines), math.nan)
    )
    if choice.is_chosen_for_imbalance and not _has_metric(results, choice.metric):
        return DatasetChoice(majority_fraction=choice.majority_fraction)
    return choice


def _has_metric(results: Sequence[ResampleResult], metric: Metric) -> bool:
    return any(len(result.get_defined_values(metric)) for result in results)


def _has_single_test_set(results: Sequence[ResampleResult]) -> bool:
    """Detect an order-preserving split, which the file does not declare, by its equal scores in all runs."""
    return all(
        {fold["fold"] for fold in result.fold_scores} == {1} and len(set(result.get_values(ACCURACY))) == 1
        for result in results
    )


def _describe_splits(results: Sequence[ResampleResult]) -> str:
    run_count = len({fold["repeat"] for result in results for fold in result.fold_scores})
    fold_count = len({fold["fold"] for result in results for fold in result.fold_scores})
    method = f"{fold_count}-fold cross-validation" if fold_count > 1 else "a train/test split"
    return f"{run_count} × {method}" if run_count > 1 else method
