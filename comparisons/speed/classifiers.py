"""The table automata: against WEKA's classifiers, with ten times the rows, and on a single row."""

import timeit
from statistics import geometric_mean

import numpy as np
import pandas as pd
import psutil

from comparisons.speed.measurement import (
    SCALING_ROW_COUNTS,
    Measurement,
    call_in_subprocess,
    compare_scaling,
    measure_min_seconds,
    read_peak_megabytes,
)
from weka_ca.data.sources import load_tasks
from weka_ca.evaluation.resampling import ResamplingConfig, make_splits
from weka_ca.learners.learner import Learner
from weka_ca.learners.selection import select_by_cfs
from weka_ca.persistence.registry import CLASSIFIER_KINDS
from weka_ca.schema import InputKind
from weka_ca.workflows.study.clusters import generate_gaussian_clusters

TABLE_ESTIMATORS = {
    kind.name: kind.import_estimator_class()
    for kind in CLASSIFIER_KINDS
    if kind.capabilities.input_kind is InputKind.TABLE
}
HOLDOUT = ResamplingConfig(holdout=0.2)
SMALL_TABLE_MAX_ROWS = 2000
TIME_BUDGET_SECONDS = 1.5
"""A classifier that has run for this long gets no further round, because long runs vary little."""


def measure_through_weka(task, specs, rounds=3):
    """Return each SPEC's minimum seconds to fit and predict, and its accuracy. The SPECs are interleaved."""
    (split,) = make_splits(task, HOLDOUT)
    durations, accuracies = {spec: [] for spec in specs}, {}
    for _ in range(rounds):
        for spec in specs:
            if sum(durations[spec]) < TIME_BUDGET_SECONDS:
                fitted = Learner(spec).fit(task, split.train)
                probabilities, predict_seconds = fitted.predict_probabilities(task, split.test)
                durations[spec].append(fitted.fit_seconds + predict_seconds)
                accuracies[spec] = np.mean(probabilities.argmax(axis=1) == task.labels[split.test])
    return {spec: min(seconds) for spec, seconds in durations.items()}, accuracies


def compare_with_naive_bayes():
    for name, spread, target in (("separable", 0.04, 0.5), ("overlapping", 0.25, None)):
        task = generate_gaussian_clusters(name, 405_419, attributes=3, classes=8, spread=spread, seed=1)
        seconds, accuracies = measure_through_weka(task, ("NaiveBayes", "SCA"))
        workload = f"SCA, 405,419 × 3 in 8 {name} clusters"
        yield Measurement(workload, "s", seconds["SCA"], "NaiveBayes", seconds["NaiveBayes"], target)
        deficit = 100 * (accuracies["NaiveBayes"] - accuracies["SCA"])
        yield Measurement(f"{workload}: accuracy below NaiveBayes", "points", deficit, target=target)
    peak_megabytes = max(read_peak_megabytes(worker.pid) for worker in psutil.Process().children())
    yield Measurement("SCA's worker process, 405,419 × 3", "peak MB", peak_megabytes, target=1000)


def compare_with_random_forest(tables_directory):
    baseline, seconds_by_table = "RandomForest", {}
    for task in load_tasks([tables_directory]):
        if len(task) > SMALL_TABLE_MAX_ROWS:
            selected_task = task.select_attributes(select_by_cfs(task))
            seconds_by_table[task.name], _ = measure_through_weka(
                selected_task, (baseline, *TABLE_ESTIMATORS)
            )
    seconds = pd.DataFrame.from_dict(seconds_by_table, orient="index")
    mean_seconds = seconds.apply(geometric_mean)
    for name in TABLE_ESTIMATORS:
        workload = f"{name}, geometric mean of {len(seconds)} tables"
        yield Measurement(workload, "s", mean_seconds[name], baseline, mean_seconds[baseline], target=0.25)
        worst = seconds.loc[(seconds[name] / seconds[baseline]).idxmax()]
        target = None if name == "HeatBoost" else 0.25
        yield Measurement(
            f"{name}, worst table: {worst.name}", "s", worst[name], baseline, worst[baseline], target
        )


def measure_python_cost(estimator_name, row_count):
    """Return the seconds to fit all rows and predict a fifth, and the peak megabytes of the process."""
    task = generate_gaussian_clusters("", row_count, attributes=10, classes=5, spread=0.4, seed=2)
    X, y = task.values, task.labels
    estimator = TABLE_ESTIMATORS[estimator_name](random_state=1, n_jobs=1)
    estimator.fit(X[:200], y[:200]).predict(X[:200])  # Loads the kernels.
    return measure_min_seconds(lambda: estimator.fit(X, y).predict(X[::5]), rounds=2), read_peak_megabytes()


def measure_row_scaling():
    for name in TABLE_ESTIMATORS:
        costs = (call_in_subprocess(measure_python_cost, name, row_count) for row_count in SCALING_ROW_COUNTS)
        yield from compare_scaling(f"{name}, 10 attributes, 5 overlapping classes", *costs)


def measure_single_row_latency(call_count=200):
    task = generate_gaussian_clusters("", 20_000, attributes=20, classes=5, spread=0.5, seed=3)
    frame = pd.DataFrame(task.values).add_prefix("x")
    text_columns = {name: np.where(frame[name] > 0.5, "high", "low") for name in frame.columns[:8]}
    inputs = {"an array": task.values, "a DataFrame with text": frame.assign(**text_columns)}
    for name, estimator_class in TABLE_ESTIMATORS.items():
        for input_type, X in inputs.items():
            namespace = {"estimator": estimator_class(random_state=1).fit(X, task.labels), "row": X[:1]}
            seconds = min(timeit.repeat("estimator.predict(row)", globals=namespace, number=call_count))
            yield Measurement(
                f"{name}, one row of {input_type}", "ms", 1000 * seconds / call_count, target=0.5
            )


def run_benchmark(tables_directory):
    yield from compare_with_naive_bayes()
    yield from compare_with_random_forest(tables_directory)
    yield from measure_row_scaling()
    yield from measure_single_row_latency()
