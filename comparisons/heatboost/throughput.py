"""The sections of leaderboard.py on threads and on prediction."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from peers import create_heatboost, create_lightgbm, encode_categorical, get_nominal_columns
from scale import generate_nonlinear_table
from scipy.stats import gmean
from sections import SEEDS, Section, Target, measure_min_seconds
from xgboost import XGBClassifier

from weka_ca import HeatBoostClassifier
from weka_ca.data.task import Task
from weka_ca.report.table import Table

THREAD_ROW_COUNTS = (100_000, 500_000)
_MIN_TRAINING_ROWS = 2000
_BATCH_ROWS = 20_000
_EXPLAINED_ROWS = 1000
_SINGLE_ROW_CALLS = 100
_PEERS = ("XGBoost", "LightGBM")


def measure_threads() -> Section:
    targets, rows = [], []
    for n_rows in THREAD_ROW_COUNTS:
        values, labels = generate_nonlinear_table(n_rows)
        runs = []
        for seed in SEEDS:
            models = {n_jobs: HeatBoostClassifier(random_state=seed, n_jobs=n_jobs) for n_jobs in (1, 2)}
            fits = {n_jobs: partial(model.fit, values, labels) for n_jobs, model in models.items()}
            runs.append(measure_min_seconds(fits, 2, time.perf_counter))
            np.testing.assert_array_equal(*(model.predict_proba(values[:1000]) for model in models.values()))
        one_thread, two_threads = pd.DataFrame(runs).mean()
        targets.append(Target(f"Speed-up from two threads, {n_rows:,} rows", one_thread / two_threads, 1.7))
        rows.append([f"{n_rows:,}", f"{one_thread:.2f}", f"{two_threads:.2f}"])
    note = "Synthetic tables of 20 attributes. Both thread counts gave identical probabilities."
    return Section(
        targets, [Table("Elapsed seconds for a fit", ["Rows", "One thread", "Two threads"], rows, note)]
    )


def create_xgboost(task: Task, seed: int) -> Any:
    return XGBClassifier(random_state=seed, n_jobs=1, enable_categorical=True)


def measure_prediction_times(task: Task, seed: int) -> dict[str, float]:
    """Return microseconds per row. The models are fitted to the whole table."""
    table, labels = encode_categorical(task), np.unique(task.labels, return_inverse=True)[1]
    factories = {"HeatBoost": create_heatboost, "XGBoost": create_xgboost, "LightGBM": create_lightgbm}
    models = {name: create_model(task, seed).fit(table, labels) for name, create_model in factories.items()}
    heatboost, rows = models["HeatBoost"], np.random.default_rng(seed).integers(len(task), size=_BATCH_ROWS)
    batch, explained_batch = table.take(rows, axis=0), table.take(rows[:_EXPLAINED_ROWS], axis=0)
    single_rows = [table.take([row], axis=0) for row in rows[:_SINGLE_ROW_CALLS]]
    workloads = {name: (partial(model.predict_proba, batch), _BATCH_ROWS) for name, model in models.items()}
    workloads |= {
        "one row": (lambda: list(map(heatboost.predict_proba, single_rows)), _SINGLE_ROW_CALLS),
        "explain one": (lambda: list(map(heatboost.predict_contributions, single_rows)), _SINGLE_ROW_CALLS),
        "explain batch": (partial(heatboost.predict_contributions, explained_batch), _EXPLAINED_ROWS),
    }
    seconds = measure_min_seconds({name: function for name, (function, _) in workloads.items()}, 3)
    return {name: 1e6 * seconds[name] / n_rows for name, (_, n_rows) in workloads.items()}


def measure_prediction(tasks: Sequence[Task]) -> Section:
    means, input_kinds = {}, {}
    for task in [task for task in tasks if len(task) >= _MIN_TRAINING_ROWS] or tasks:
        means[task.name] = pd.DataFrame(measure_prediction_times(task, seed) for seed in SEEDS).mean()
        input_kinds[task.name] = "a DataFrame" if get_nominal_columns(task) else "an array"
        print(f"Prediction: {task.name}", flush=True)
    times = pd.DataFrame(means).T
    speedups = {peer: times[peer] / times["HeatBoost"] for peer in _PEERS}
    one_row_ratios, batch_ratios = (
        times["explain one"] / times["one row"],
        times["explain batch"] / times["HeatBoost"],
    )
    targets = [
        *(Target(f"Batch speed-up over {peer}, geometric mean", gmean(speedups[peer]), 2) for peer in _PEERS),
        *(
            Target(f"One row of {kind}, ms, on the slowest table", microseconds / 1000, 0.15, False, digits=3)
            for kind, microseconds in times["one row"].groupby(input_kinds).max().items()
        ),
        Target("Explaining over predicting one row, on the worst table", one_row_ratios.max(), 20, False, 1),
        Target("Explaining over predicting a batch, on the worst table", batch_ratios.max(), 20, False, 1),
    ]
    columns = {
        **{f"{name}, µs per row": times[name] for name in ("HeatBoost", *_PEERS)},
        **{f"Speed-up over {peer}": speedups[peer] for peer in _PEERS},
        "One row, µs": times["one row"],
        "Explaining one row, ratio": one_row_ratios,
        "Explaining a batch, ratio": batch_ratios,
    }
    rows = [[name, *(f"{column[name]:.2f}" for column in columns.values())] for name in times.index]
    note = (
        f"predict_proba on batches of {_BATCH_ROWS:,} rows, with default parameters. A table with nominal"
        " attributes is a DataFrame, also for one row, and the others are arrays. A ratio is the time of"
        " predict_contributions over that of predict_proba."
    )
    return Section(targets, [Table("CPU time on one thread", ["Table", *columns], rows, note)])
