"""Measure the cost of HeatBoost's contributions, and their agreement with the whole model's Shapley values.

python comparisons/heatboost/explanations.py [--preset best] [--rows N] DATA...
"""

import argparse
import itertools
import time
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from sections import measure_min_seconds

from weka_ca import HeatBoostClassifier
from weka_ca.data.sources import load_task
from weka_ca.report.table import Table, render_markdown
from weka_ca.schema import Array

_BATCH_ROWS = 2048
_SINGLE_ROW_CALLS = 20
_MAX_EXACT_PREDICTIONS = 50_000
_PERMUTATION_COUNT = 2048
_HEADER = ["Table", "Shape", "Classes", "Error", "Baseline error", "First call, s", "One row", "Batch"]


def predict_logits(model: HeatBoostClassifier, values: Array) -> Array:
    """Return the log-odds, or else the logits minus their mean, which is all that probabilities determine."""
    logits = np.log(model.predict_encoded(values)[:, model._observed_classes])
    return np.diff(logits) if logits.shape[1] == 2 else logits - logits.mean(axis=1, keepdims=True)


def compute_shapley_values(
    model: HeatBoostClassifier, row: Array, background: Array, rng: np.random.Generator
) -> Array:
    """Treat the model as a black box. Above 4 attributes or so, sample permutations and background rows."""
    n_rows, n_attributes = background.shape
    if n_attributes < 6 and n_rows * np.prod(np.arange(1, n_attributes + 2)) <= _MAX_EXACT_PREDICTIONS:
        ranks = np.repeat(list(itertools.permutations(range(n_attributes))), n_rows, axis=0)
        references = np.resize(background, ranks.shape)
    else:
        ranks = rng.random((_PERMUTATION_COUNT // 2, n_attributes)).argsort(axis=1)
        references = np.resize(rng.permutation(background), ranks.shape)
        ranks, references = np.vstack([ranks, n_attributes - 1 - ranks]), np.vstack([references] * 2)
    logits = [
        predict_logits(model, np.where(ranks < size, row, references)) for size in range(n_attributes + 1)
    ]
    return np.diff(logits, axis=0)[ranks.T, np.arange(len(ranks))].mean(axis=1).T


def measure_agreement(model: HeatBoostClassifier, values: Array, n_rows: int) -> list[str]:
    """Return the relative RMS error of the contributions, and the largest error of the baseline."""
    if n_rows == 0:
        return ["", ""]
    rng = np.random.default_rng(0)
    rows = values[rng.permutation(len(values))[:n_rows]]
    expected = np.array([compute_shapley_values(model, row, values, rng) for row in rows])
    actual = model.explain_encoded(rows)
    if actual.ndim == 2:
        actual = actual[:, np.newaxis]
    else:
        actual = actual[:, model._observed_classes] - actual[:, model._observed_classes].mean(
            axis=1, keepdims=True
        )
    error = np.linalg.norm(actual[..., :-1] - expected) / np.linalg.norm(expected)
    return [
        f"{error:.1%}",
        f"{np.abs(actual[0, :, -1] - predict_logits(model, values).mean(axis=0)).max():.2f}",
    ]


def measure_cost(model: HeatBoostClassifier, values: Array) -> list[str]:
    """Return the first call's seconds, and the ratios to prediction for one row and for a batch."""
    start = time.process_time()
    model.explain_encoded(values[:1])
    results = [f"{time.process_time() - start:.2f}"]
    batch = values[np.random.default_rng(0).integers(len(values), size=_BATCH_ROWS)]
    for inputs in (batch[:_SINGLE_ROW_CALLS, np.newaxis], [batch]):
        methods = {"predict": model.predict_encoded, "explain": model.explain_encoded}
        calls = {name: partial(call_on_each, method, inputs) for name, method in methods.items()}
        seconds = measure_min_seconds(calls, 5)
        results.append(f"{seconds['explain'] / seconds['predict']:.1f}")
    return results


def call_on_each(method: Callable[[Array], Array], inputs: Iterable[Array]) -> None:
    for values in inputs:
        method(values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--rows", type=int, default=20, help="rows to compare with the Shapley values")
    arguments, rows = parser.parse_args(), []
    HeatBoostClassifier(max_rounds=1).fit(np.eye(4), [0, 1, 0, 1]).predict_contributions(
        np.eye(4)
    )  # Compiles.
    for task in map(load_task, arguments.data):
        model = HeatBoostClassifier(preset=arguments.preset, random_state=1)
        model.fit_encoded(task.values, task.labels, task.attributes, np.arange(len(task.classes)))
        cost, agreement = (
            measure_cost(model, task.values),
            measure_agreement(model, task.values, arguments.rows),
        )
        rows.append(
            [task.name, "{:,} × {}".format(*task.values.shape), str(len(set(task.labels))), *agreement, *cost]
        )
    print(
        render_markdown(
            Table(
                "Contributions", _HEADER, rows, "The last two columns are CPU time over that of prediction."
            )
        )
    )


if __name__ == "__main__":
    main()
