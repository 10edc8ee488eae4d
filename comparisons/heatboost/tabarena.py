"""An unofficial placement among TabArena's published results."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from elo import compute_ratings
from lightgbm import LGBMClassifier
from scipy.stats import gmean
from sections import SEEDS, Section, Target, format_mean_and_range, measure_min_seconds
from sklearn.metrics import log_loss, roc_auc_score

from weka_ca import HeatBoostClassifier
from weka_ca.report.table import Table
from weka_ca.schema import Array

TEST_FOLD = 0
REFERENCE_METHOD = "RF (default)"
DEFAULT, BEST, LIGHTGBM = "HeatBoost", "HeatBoost, best", "LightGBM, one default model"
DEFAULT_CATBOOST, TUNED_CATBOOST = "CAT (default)", "CAT (tuned + ensemble)"
ESTIMATOR_FACTORIES: dict[str, Callable[..., Any]] = {
    DEFAULT: HeatBoostClassifier,
    BEST: partial(HeatBoostClassifier, preset="best"),
    LIGHTGBM: partial(LGBMClassifier, n_jobs=1, verbose=-1),
}
BOOSTER_NAMES = {
    "CAT": "CatBoost",
    "GBM": "LightGBM",
    "XGB": "XGBoost",
    "EBM": "EBM",
    "PB": "PerpetualBoosting",
}
_MAX_SMALL_TABLE_ROWS = 5000
_SMALL_TABLE_ROUNDS = 3


class Split(NamedTuple):
    name: str
    train_frame: pd.DataFrame
    train_labels: Array
    test_frame: pd.DataFrame
    test_labels: Array
    n_classes: int


def load_splits(directory: Path) -> Iterator[Split]:
    folds = pd.read_parquet(directory / "folds.parquet").set_index(["dataset", "row"]).sort_index()["fold"]
    for path in sorted(directory.glob("tables/*.parquet")):
        frame = pd.read_parquet(path)
        classes, labels = np.unique(frame.pop("target"), return_inverse=True)
        is_test = folds.loc[path.stem].to_numpy() == TEST_FOLD
        yield Split(
            path.stem, frame[~is_test], labels[~is_test], frame[is_test], labels[is_test], len(classes)
        )


def compute_error(split: Split, probabilities: Array) -> float:
    """Return 1 - AUC for two classes, and the log-loss for more."""
    if split.n_classes == 2:
        return float(1 - roc_auc_score(split.test_labels, probabilities[:, 1]))
    return float(log_loss(split.test_labels, probabilities, labels=np.arange(split.n_classes)))


def run_split(split: Split, seed: int) -> Iterator[dict[str, Any]]:
    probabilities = {
        method: np.zeros((len(split.test_labels), split.n_classes)) for method in ESTIMATOR_FACTORIES
    }

    def fit_and_predict(method: str) -> None:
        model = ESTIMATOR_FACTORIES[method](random_state=seed).fit(split.train_frame, split.train_labels)
        probabilities[method][:, model.classes_] = model.predict_proba(split.test_frame)

    functions = {method: partial(fit_and_predict, method) for method in ESTIMATOR_FACTORIES}
    if seed == SEEDS[0]:  # The kernels that a fit loads or compiles depend on the table.
        measure_min_seconds(functions, 1)
    n_rounds = _SMALL_TABLE_ROUNDS if len(split.train_labels) <= _MAX_SMALL_TABLE_ROWS else 1
    for method, seconds in measure_min_seconds(functions, n_rounds).items():
        error = compute_error(split, probabilities[method])
        yield {"method": method, "seed": seed, "table": split.name, "error": error, "seconds": seconds}


def read_published_errors(directory: Path) -> pd.DataFrame:
    """Return a row per table and a column per method."""
    published = pd.read_csv(directory / "published.csv")
    return published.pivot(index="dataset", columns="method", values="metric_error")


def compute_placements(runs: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """Add each method and seed alone to the published methods. Returns a row per method and seed."""
    placements = {}
    for (method, seed), run in runs.groupby(["method", "seed"]):
        errors = published.assign(**{method: run.set_index("table").error})
        ratings = compute_ratings(errors, REFERENCE_METHOD)
        placements[method, seed] = {
            "elo": ratings[method],
            "rank": ratings.rank(ascending=False, method="min")[method],
            **{peer: ratings[method] - ratings[peer] for peer in (DEFAULT_CATBOOST, TUNED_CATBOOST)},
        }
    return pd.DataFrame(placements).T


def format_published_name(method: str) -> str:
    family, _, variant = method.partition(" ")
    return f"{BOOSTER_NAMES.get(family, family)} {variant}"


def build_placement_table(placements: pd.DataFrame, time_ratios: pd.Series, n_published: int) -> Table:
    rows = [
        [
            method,
            *(format_mean_and_range(column) for _, column in placements.loc[method].items()),
            f"{ratio:.2f}",
        ]
        for method, ratio in time_ratios.items()
    ]
    header = ["Method", "Elo", f"Rank of {n_published + 1}"]
    header += [f"Lead over {format_published_name(peer)}" for peer in (DEFAULT_CATBOOST, TUNED_CATBOOST)]
    note = (
        "Each cell is the mean and the range over the seeds. Each run is rated alone among the published"
        " methods, and a lead is a difference within that rating. The time ratio is the geometric mean over"
        " the tables of the CPU time for fit plus predict on one thread, divided by LightGBM's."
    )
    return Table("Measured here (unofficial)", [*header, "Time ratio"], rows, note)


def build_published_table(published: pd.DataFrame) -> Table:
    ratings = compute_ratings(published, REFERENCE_METHOD).sort_values(ascending=False)
    rows = [
        [format_published_name(method), f"{rating:.0f}", str(rank)]
        for rank, (method, rating) in enumerate(ratings.items(), 1)
        if rank == 1 or method == REFERENCE_METHOD or method.split()[0] in BOOSTER_NAMES
    ]
    note = (
        "The boosters, the leader and the reference, rated on these tables from TabArena's published errors."
        " TabArena bags each booster eight times."
    )
    return Table("Published by TabArena", ["Method", "Elo", f"Rank of {len(ratings)}"], rows, note)


def build_value_table(caption: str, values: pd.DataFrame, digits: int, note: str = "") -> Table:
    rows = [[str(table), *(f"{value:.{digits}f}" for value in row)] for table, row in values.iterrows()]
    return Table(caption, ["Table", *values.columns], rows, note)


def measure_placement(directory: Path) -> Section:
    records = []
    for split in load_splits(directory):
        records += [record for seed in SEEDS for record in run_split(split, seed)]
        print(f"TabArena: {split.name}", flush=True)
    runs = pd.DataFrame(records)
    errors, seconds = (
        runs.pivot_table(values, "table", "method")[list(ESTIMATOR_FACTORIES)]
        for values in ("error", "seconds")
    )
    published = read_published_errors(directory).loc[errors.index]
    placements = compute_placements(runs, published)
    time_ratios = seconds.div(seconds[LIGHTGBM], axis=0).apply(gmean)
    leads = placements.groupby(level=0).mean()
    targets = [
        Target("Default: Elo above default CatBoost", leads.loc[DEFAULT, DEFAULT_CATBOOST], 40, digits=1),
        Target("Default: time over LightGBM's", time_ratios[DEFAULT], 0.5, is_minimum=False, digits=3),
        Target("Best: Elo above tuned and ensembled CatBoost", leads.loc[BEST, TUNED_CATBOOST], 30, digits=1),
        Target("Best: time over LightGBM's", time_ratios[BEST], 10, is_minimum=False),
    ]
    for peer in (DEFAULT_CATBOOST, TUNED_CATBOOST):
        errors[f"Published: {format_published_name(peer)}"] = published[peer]
    error_note = "1 − AUC for two classes, and log-loss for more."
    tables = [
        build_placement_table(placements, time_ratios, published.shape[1]),
        build_published_table(published),
        build_value_table(f"Errors on {len(errors)} tables", errors, 4, error_note),
        build_value_table("CPU seconds for fit plus predict", seconds, 3),
    ]
    return Section(targets, tables)
