"""Benchmark of the statistics and the report, on synthetic scores of nine classifiers and ten folds."""

import tracemalloc
from pathlib import Path

import numpy as np

from comparisons.speed.measurement import (
    SCALING_ROW_COUNTS,
    Measurement,
    compare_scaling,
    measure_min_seconds,
)
from weka_ca.data.task import TableTask
from weka_ca.evaluation.analysis import analyse_scores
from weka_ca.evaluation.records import FoldRecord
from weka_ca.evaluation.scores import ComparisonMetadata
from weka_ca.evaluation.scoring import ScoreTableBuilder
from weka_ca.report import write_report
from weka_ca.result_names import HTML_REPORT
from weka_ca.schema import Attribute

CLASSIFIERS = tuple(f"classifier {index}" for index in range(9))
FOLD_COUNT = 10


def simulate_scores(dataset_count, row_count, class_count, is_grouped):
    rng = np.random.default_rng(0)
    groups = rng.integers(row_count // 20 if is_grouped else row_count, size=row_count)
    labels = (groups // FOLD_COUNT % class_count).astype(np.int32)
    target = Attribute("class", tuple(map(str, range(class_count))))
    sites = rng.choice(["north", "east", "south", "west"], row_count)
    group_fields = {"groups": groups.astype(str), "facets": {"site": sites}} if is_grouped else {}
    values, rows = np.empty((row_count, 0)), np.arange(row_count)
    tasks = [
        TableTask(f"table {index}", "", (), values, target, labels, rows, **group_fields)
        for index in range(dataset_count)
    ]
    records = []
    for task in tasks:
        for fold_index in range(FOLD_COUNT):
            test = np.flatnonzero(groups % FOLD_COUNT == fold_index)
            split = (1, fold_index + 1, row_count - len(test), test)
            for index, spec in enumerate(CLASSIFIERS):
                probabilities = rng.random((len(test), class_count))
                probabilities[np.arange(len(test)), labels[test]] += 0.2 + index / 20
                probabilities /= probabilities.sum(axis=1, keepdims=True)
                records.append(FoldRecord(task.name, spec, *split, probabilities, 1, 1))
    metadata = ComparisonMetadata(tuple(task.name for task in tasks), CLASSIFIERS)
    return ScoreTableBuilder(metadata, tasks, records).build_table()


def measure_report(dataset_count, row_count, class_count, is_grouped=False):
    """Return the seconds and the peak allocation in megabytes, excluding the scoring of folds."""
    scores = simulate_scores(dataset_count, row_count, class_count, is_grouped)

    def analyse_and_write():
        write_report(analyse_scores(scores), Path())

    seconds = measure_min_seconds(analyse_and_write)
    tracemalloc.start()
    analyse_and_write()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return seconds, peak_bytes / 1e6


def run_benchmark():
    yield Measurement("4 small tables", "s", measure_report(4, 500, 3)[0])
    yield Measurement("40 small tables", "s", measure_report(40, 500, 3)[0])
    yield Measurement("report.html of 40 small tables", "kB", Path(HTML_REPORT).stat().st_size / 1000)
    yield Measurement("20,000 rows in 100 classes", "s", measure_report(1, 20_000, 100)[0])
    for title, class_count, is_grouped in (("5 classes", 5, False), ("With groups and a facet", 2, True)):
        small, large = (measure_report(1, count, class_count, is_grouped) for count in SCALING_ROW_COUNTS)
        yield from compare_scaling(title, small, large)
