"""Compare HeatBoost with RandomForest, LightGBM and CatBoost, with default parameters on one thread.

    python comparisons/heatboost/peers.py DATA... [--skip LEARNER] [--out FILE]

DATA is a table or a directory of tables. Requires the ``benchmark`` extra. Each table gets stratified 5-fold
cross-validation, repeated three times below 2,000 rows. CatBoost is slow, so it runs only the first five
folds (two above 10,000 rows), and is compared on those. Times are CPU time for fit plus predict. Prints the
results and writes them to peers.md in this directory.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.stats import gmean
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedStratifiedKFold
from threadpoolctl import threadpool_limits

from weka_ca import HeatBoostClassifier
from weka_ca.bridge.instances import predict_distributions
from weka_ca.data.sources import load_tasks
from weka_ca.data.task import Task
from weka_ca.evaluation.metrics import ACCURACY, LOG_LOSS
from weka_ca.evaluation.predictions import FoldPredictions
from weka_ca.learners.spec import create_classifier
from weka_ca.report.table import Table, render_markdown
from weka_ca.schema import Array

N_FOLDS = 5
HEATBOOST = "HeatBoost"
CATBOOST = "CatBoost"
RANDOM_FOREST = "RandomForest"

type FoldRunner = Callable[[Task, Array, Array, int], tuple[Array, float]]
"""Maps a task, its training rows, its test rows and a seed to test probabilities and CPU seconds."""


def get_nominal_columns(task: Task) -> list[int]:
    return [column for column, attribute in enumerate(task.attributes) if attribute.is_nominal]


def get_catboost_categorical_columns(task: Task) -> list[int]:
    # CatBoost's target statistics take time in proportion to the class count: over an hour for 19 classes.
    return get_nominal_columns(task) if len(task.classes) <= 3 else []


def encode_categorical(task: Task) -> Any:
    if not get_nominal_columns(task):
        return task.values
    frame = pd.DataFrame(task.values)
    for column in get_nominal_columns(task):
        codes = frame[column].fillna(-1).astype(int)
        frame[column] = pd.Categorical.from_codes(codes, task.attributes[column].values)
    return frame.add_prefix("x")


def encode_one_hot(task: Task) -> Any:
    category_counts = [len(attribute.values or ()) for attribute in task.attributes]
    return np.column_stack(
        [
            column[:, np.newaxis] == np.arange(count) if count > 2 else column
            for column, count in zip(task.values.T, category_counts, strict=True)
        ]
    )


def encode_for_catboost(task: Task) -> Any:
    columns = get_catboost_categorical_columns(task)
    if not columns:
        return encode_one_hot(task)
    return pd.DataFrame(task.values).fillna(dict.fromkeys(columns, -1)).astype(dict.fromkeys(columns, int))


def create_heatboost(task: Task, seed: int, **parameters: Any) -> Any:
    return HeatBoostClassifier(random_state=seed, **parameters)


def create_random_forest(task: Task, seed: int) -> Any:
    return RandomForestClassifier(random_state=seed)


def create_lightgbm(task: Task, seed: int) -> Any:
    return LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1)


def create_catboost(task: Task, seed: int) -> Any:
    from catboost import CatBoostClassifier  # leaderboard.py imports this module, and needs no CatBoost.

    return CatBoostClassifier(
        random_seed=seed,
        thread_count=1,
        cat_features=get_catboost_categorical_columns(task),
        verbose=False,
        allow_writing_files=False,
    )


def run_estimator(
    create_estimator: Callable[[Task, int], Any],
    encode_task: Callable[[Task], Any],
    task: Task,
    train_rows: Array,
    test_rows: Array,
    seed: int,
) -> tuple[Array, float]:
    table = encode_task(task)
    train_table, test_table = table.take(train_rows, axis=0), table.take(test_rows, axis=0)
    start = time.process_time()
    model = create_estimator(task, seed).fit(train_table, task.labels[train_rows])
    observed_probabilities = model.predict_proba(test_table)
    seconds = time.process_time() - start
    probabilities = np.zeros((len(test_rows), len(task.classes)))
    probabilities[:, model.classes_] = observed_probabilities
    return probabilities, seconds


def run_weka_forest(task: Task, train_rows: Array, test_rows: Array, seed: int) -> tuple[Array, float]:
    train_instances, test_instances = (
        task.select_rows(rows).to_instances() for rows in (train_rows, test_rows)
    )
    forest = create_classifier(f"RandomForest -S {seed}")
    start = time.thread_time()  # Excludes the JVM's JIT compiler and garbage collector, in WEKA's favour.
    forest.buildClassifier(train_instances)
    return predict_distributions(forest, test_instances), time.thread_time() - start


# WEKA runs last, so that the JVM's background threads add to no other learner's CPU time.
FOLD_RUNNERS: dict[str, FoldRunner] = {
    HEATBOOST: partial(run_estimator, create_heatboost, encode_categorical),
    "HeatBoost, no diffusion": partial(
        run_estimator, partial(create_heatboost, diffusion=0), encode_categorical
    ),
    RANDOM_FOREST: partial(run_estimator, create_random_forest, encode_one_hot),
    "LightGBM": partial(run_estimator, create_lightgbm, encode_categorical),
    CATBOOST: partial(run_estimator, create_catboost, encode_for_catboost),
    "WEKA RandomForest": run_weka_forest,
}


def run_folds(task: Task, learner: str, seed: int = 0) -> Iterator[dict[str, Any]]:
    """``seed`` varies the learner, not the folds."""
    n_repeats = 3 if len(task) < 2000 else 1
    max_folds = None if learner != CATBOOST else 2 if len(task) > 10_000 else N_FOLDS
    splitter = RepeatedStratifiedKFold(n_splits=N_FOLDS, n_repeats=n_repeats, random_state=1)
    for fold, (train_rows, test_rows) in enumerate(
        islice(splitter.split(task.values, task.labels), max_folds)
    ):
        probabilities, seconds = FOLD_RUNNERS[learner](task, train_rows, test_rows, 100 * seed + fold)
        predictions = FoldPredictions(
            task.labels[test_rows], probabilities.argmax(axis=1), probabilities, np.ones(len(test_rows))
        )
        yield {
            "learner": learner,
            "table": task.name,
            "fold": fold,
            "accuracy": 100 * ACCURACY.compute(predictions),
            "log_loss": LOG_LOSS.compute(predictions),
            "seconds": seconds,
        }


def build_summary_table(folds: pd.DataFrame, learners: list[str]) -> Table:
    rows = []
    for learner in learners:
        peer = folds.loc[learner].groupby("table").mean()
        heatboost = folds.loc[HEATBOOST].loc[folds.loc[learner].index].groupby("table").mean()
        leads, ratios = heatboost.accuracy - peer.accuracy, heatboost / peer
        means = [f"{peer.accuracy.mean():.2f}", f"{peer.log_loss.mean():.3f}"]
        comparisons = [
            f"{leads.mean():+.2f}",
            f"{leads.min():+.2f} ({leads.idxmin()})",
            f"{ratios.log_loss.mean():.2f}",
            f"{heatboost.log_loss.mean() / peer.log_loss.mean():.2f}",
            f"{gmean(ratios.seconds):.2g}",
            f"{ratios.seconds.max():.2g} ({ratios.seconds.idxmax()})",
        ]
        rows.append([learner, *means, *([""] * len(comparisons) if learner == HEATBOOST else comparisons)])
    header = ["Learner", "Accuracy, %", "Log-loss", "Lead", "Minimum lead"]
    header += ["Log-loss: mean ratio", "Log-loss: ratio of means", "Time ratio", "Maximum time ratio"]
    note = "Leads and ratios are HeatBoost's against that learner, on the same folds."
    note += " The time ratio is a geometric mean."
    return Table(f"Means over {len(folds.loc[HEATBOOST].groupby('table'))} tables", header, rows, note)


def build_metric_table(
    folds: pd.DataFrame, learners: list[str], caption: str, metric: str, digits: int
) -> Table:
    means = folds[metric].groupby(["table", "learner"]).mean().unstack()[learners]
    rows = [[str(table), *(f"{mean:.{digits}f}" for mean in row)] for table, row in means.iterrows()]
    return Table(caption, ["Table", *learners], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="+")
    parser.add_argument("--skip", action="append", default=[], choices=list(FOLD_RUNNERS)[1:])
    parser.add_argument("--out", type=Path, default=Path(__file__).with_suffix(".md"))
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # Some classes have fewer rows than there are folds.
    tasks = load_tasks(options.data)
    learners = [learner for learner in FOLD_RUNNERS if learner not in options.skip]
    records = []
    with threadpool_limits(1):
        for learner in learners:
            next(run_folds(min(tasks, key=len), learner))  # An untimed warm-up loads or compiles the code.
            for task in tasks:
                if learner == HEATBOOST:  # Which kernels it needs depends on the table.
                    next(run_folds(task, learner))
                records += run_folds(task, learner)
                print(f"{learner}: {task.name}", flush=True)
    folds = pd.DataFrame(records).set_index(["learner", "table", "fold"]).sort_index()
    tables = [
        build_summary_table(folds, learners),
        build_metric_table(folds, learners, "Accuracy, %", "accuracy", 2),
        build_metric_table(folds, learners, "Log-loss", "log_loss", 3),
        build_metric_table(folds, learners, "Seconds per fold", "seconds", 3),
    ]
    markdown = "\n".join(map(render_markdown, tables))
    options.out.write_text(markdown, encoding="utf-8")
    print(markdown)


if __name__ == "__main__":
    main()
