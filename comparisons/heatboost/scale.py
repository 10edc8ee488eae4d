"""Measure HeatBoost on wide and long tables, and the size and latency of its models.

    python comparisons/heatboost/scale.py [TABLE...] [--only PART]

The part ``models`` measures each TABLE and one synthetic table. Requires the ``benchmark`` extra. Times are
CPU time on one thread. Prints the results, and updates the parts that ran in scale.json in this directory.
"""

import argparse
import json
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import make_classification

from weka_ca import HeatBoostClassifier
from weka_ca.persistence.format import serialize_model
from weka_ca.schema import Array

RESULTS_PATH = Path(__file__).with_suffix(".json")
LEARNERS = ("HeatBoost", "LightGBM")
N_LATENCY_CALLS = 1000


def generate_nonlinear_table(n_rows: int) -> tuple[Array, Array]:
    """Generate 20 attributes and a noisy nonlinear class boundary, without large temporary arrays."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n_rows, 20))
    signal = np.sin(2 * values[:, 0]) + values[:, 1] * values[:, 2] + values[:, 3:10].sum(axis=1) / 3
    return values, (signal + rng.logistic(size=n_rows) / 4 > 0).astype(np.int32)


def create_estimator(learner: str) -> Any:
    if learner == "HeatBoost":
        return HeatBoostClassifier(random_state=1)
    from lightgbm import LGBMClassifier  # Imported here to keep it out of HeatBoost's peak memory.

    return LGBMClassifier(n_jobs=1, verbose=-1)


def evaluate_learner(learner: str, values: Array, labels: Array, n_train_rows: int) -> dict[str, float]:
    model = create_estimator(learner)
    start = time.process_time()
    model.fit(values[:n_train_rows], labels[:n_train_rows])
    accuracy = model.score(values[n_train_rows:], labels[n_train_rows:])
    return {"accuracy": round(100 * accuracy, 2), "seconds": round(time.process_time() - start, 2)}


def warm_up_learner(learner: str) -> None:
    """Load or compile the learner's code, so that later timings exclude it."""
    evaluate_learner(learner, *generate_nonlinear_table(200), 100)


def measure_wide_tables() -> dict[str, Any]:
    """Five informative attributes among 2,000, with 2,000 training rows and 2,000 test rows."""
    results = {}
    for seed in (11, 12, 13):
        values, labels = make_classification(4000, 2000, n_informative=5, n_redundant=0, random_state=seed)
        results[f"seed {seed}"] = {
            learner: evaluate_learner(learner, values, labels, 2000) for learner in LEARNERS
        }
    return results


def measure_long_table(learner: str, n_rows: int) -> dict[str, float]:
    warm_up_learner(learner)
    result = evaluate_learner(learner, *generate_nonlinear_table(n_rows + n_rows // 4), n_rows)
    return {**result, "peak_mb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)}


def measure_long_tables() -> dict[str, Any]:
    """Each fit runs in its own process, whose peak memory includes Python and the table."""
    cases = [("HeatBoost", 50_000), ("HeatBoost", 500_000), ("HeatBoost", 10**6), ("LightGBM", 10**6)]
    # Unlike a spawned child, a child of the fork server does not inherit this process's peak memory.
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        return {
            f"{learner}, {n_rows:,} rows": pool.submit(measure_long_table, learner, n_rows).result()
            for learner, n_rows in cases
        }


def measure_model(model: HeatBoostClassifier, values: Array) -> dict[str, float]:
    """Measure the size of the saved model, and the latency of predicting one encoded row."""
    start = time.process_time()
    for row in range(N_LATENCY_CALLS):
        model.predict_encoded(values[row % len(values), np.newaxis])
    return {
        "one_row_ms": round(1000 * (time.process_time() - start) / N_LATENCY_CALLS, 3),
        "lattices": model.n_lattices_,
        "megabytes": round(len(serialize_model(model)) / 1e6, 2),
    }


def measure_models(paths: list[str]) -> dict[str, Any]:
    from weka_ca.data.sources import load_tasks  # Imported here to keep it out of the children's peak memory.

    results = {}
    for task in load_tasks(paths):
        model = create_estimator("HeatBoost")
        model.fit_encoded(task.values, task.labels, task.attributes, np.array(task.classes))
        results[task.name] = measure_model(model, task.values)
    values, labels = generate_nonlinear_table(100_000)
    results["100,000 synthetic rows"] = measure_model(
        create_estimator("HeatBoost").fit(values, labels), values
    )
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--only", action="append", choices=["wide", "long", "models"])
    options = parser.parse_args()
    parts = {
        "wide": measure_wide_tables,
        "long": measure_long_tables,
        "models": partial(measure_models, options.tables),
    }
    warm_up_learner("HeatBoost")
    results = json.loads(RESULTS_PATH.read_text()) if RESULTS_PATH.exists() else {}
    for part in options.only or parts:
        results[part] = parts[part]()
        print(part, *(f"  {case}: {result}" for case, result in results[part].items()), sep="\n")
    RESULTS_PATH.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
