"""Each table automaton through WEKA, Python and ``compare`` on extreme table shapes, and MLflow logging."""

import time
from dataclasses import replace

import numpy as np

import weka_ca
from comparisons.speed.classifiers import HOLDOUT, TABLE_ESTIMATORS, measure_through_weka
from comparisons.speed.measurement import Measurement, measure_min_seconds
from weka_ca.evaluation.resampling import make_splits
from weka_ca.schema import Attribute
from weka_ca.tracking.run_data import build_child_run_data
from weka_ca.tracking.runs import ComparisonRun
from weka_ca.tracking.store import open_store
from weka_ca.workflows.study.clusters import generate_gaussian_clusters


def convert_to_nominal(task, category_count):
    """Discretise each attribute into equal-frequency bins, and shuffle the order of the bins."""
    bin_indices = task.values.argsort(axis=0).argsort(axis=0) * category_count // len(task)
    categories = tuple(map(str, range(category_count)))
    return replace(
        task,
        attributes=tuple(Attribute(attribute.name, categories) for attribute in task.attributes),
        values=np.random.default_rng(0).permutation(category_count)[bin_indices].astype(np.float64),
    )


def generate_tasks():
    yield generate_gaussian_clusters("200 × 6", 200, 6, 3, spread=0.3, seed=11)
    yield generate_gaussian_clusters("500 × 1,000", 500, 1000, 3, spread=3, seed=12)
    yield generate_gaussian_clusters("6,000 × 12, 100 classes", 6000, 12, 100, spread=0.15, seed=13)
    yield generate_gaussian_clusters("20,000 × 8, overlapping", 20_000, 8, 4, spread=0.6, seed=14)
    numeric_task = generate_gaussian_clusters("10,000 × 40 nominals", 10_000, 40, 4, spread=0.8, seed=15)
    yield convert_to_nominal(numeric_task, category_count=30)


def measure_through_python(task, estimator_name):
    (split,) = make_splits(task, HOLDOUT)
    estimator = TABLE_ESTIMATORS[estimator_name](random_state=1, n_jobs=1)
    fit_arguments = (
        task.values[split.train],
        task.labels[split.train],
        task.attributes,
        np.array(task.classes),
    )
    return measure_min_seconds(
        lambda: estimator.fit_encoded(*fit_arguments).predict_encoded(task.values[split.test]), rounds=2
    )


def measure_through_compare(task, spec):
    return measure_min_seconds(
        lambda: weka_ca.compare(task, spec, holdout=HOLDOUT.holdout, select="none"), rounds=1
    )


def measure_child_run_logging():
    scores = weka_ca.compare("iris", [f"J48 -M {min_leaf_size}" for min_leaf_size in range(1, 21)]).scores
    parent_run = ComparisonRun.open_parent(open_store(), "0", "logging", scores.metadata)
    start_time = time.perf_counter()
    for result in scores.results:
        parent_run.log_child(build_child_run_data(result, scores.metadata))
    mean_seconds = (time.perf_counter() - start_time) / len(scores.results)
    return Measurement("Logging one child run of ten folds", "ms", 1000 * mean_seconds)


def run_benchmark():
    yield measure_child_run_logging()
    baseline = "RandomForest"
    for task in generate_tasks():
        weka_seconds, _ = measure_through_weka(task, (baseline, *TABLE_ESTIMATORS), rounds=2)
        for name in TABLE_ESTIMATORS:
            other_interfaces = {
                "Python": measure_through_python(task, name),
                "`compare`": measure_through_compare(task, name),
            }
            yield Measurement(
                f"{name}, {task.name}",
                "s",
                weka_seconds[name],
                baseline,
                weka_seconds[baseline],
                extra_columns=other_interfaces,
            )
