"""Thread scaling, measured from Python. Every thread count must give identical probabilities."""

import os
from functools import partial

import numpy as np
from PIL import Image

from comparisons.speed.measurement import Measurement, measure_min_seconds
from weka_ca import DeepCAClassifier, HeatBoostClassifier, SCAClassifier
from weka_ca.data.sources import load_tasks
from weka_ca.workflows.study.clusters import generate_gaussian_clusters

MIN_TABLE_ROWS = 10_000
ALL_STEPS = ("fit", "predict")


def list_thread_counts():
    core_count = os.process_cpu_count()
    return sorted({min(thread_count, core_count) for thread_count in (1, 2, 4, 6, 8, core_count)})


def measure_thread_scaling(workload, estimator_class, fit, predict, reported_steps=ALL_STEPS):
    """``fit`` and ``predict`` take an estimator. ``reported_steps`` are the steps that use threads."""
    thread_counts, seconds, probabilities = list_thread_counts(), {}, {}
    for thread_count in thread_counts:
        estimator = estimator_class(random_state=1, n_jobs=thread_count)
        seconds["fit", thread_count] = measure_min_seconds(partial(fit, estimator))
        seconds["predict", thread_count] = measure_min_seconds(partial(predict, estimator))
        probabilities[thread_count] = predict(estimator)
        np.testing.assert_array_equal(probabilities[thread_count], probabilities[1])
    for step in reported_steps:
        for thread_count in thread_counts[1:]:
            label = f"{workload}, {step} on {thread_count} threads"
            yield Measurement(label, "s", seconds[step, thread_count], "One thread", seconds[step, 1])


def measure_table(estimator_name, estimator_class, task, reported_steps=ALL_STEPS):
    yield from measure_thread_scaling(
        f"{estimator_name}, {task.name}",
        estimator_class,
        lambda estimator: estimator.fit_encoded(
            task.values, task.labels, task.attributes, np.array(task.classes)
        ),
        lambda estimator: estimator.predict_encoded(task.values),
        reported_steps,
    )


def measure_images(image_count=400):
    rng = np.random.default_rng(0)
    paths, labels = [f"{index}.png" for index in range(image_count)], np.arange(image_count) % 2
    for path, label in zip(paths, labels, strict=True):
        pixels = rng.integers(200 + 50 * label, size=(460, 700, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(path, compress_level=1)
    yield from measure_thread_scaling(
        f"DeepCA, {image_count} files of 700x460",
        DeepCAClassifier,
        lambda estimator: estimator.fit(paths, labels),
        lambda estimator: estimator.predict_proba(paths),
    )


def generate_task(row_count, attribute_count, class_count, seed):
    name = f"{row_count:,} × {attribute_count}, {class_count} classes"
    return generate_gaussian_clusters(name, row_count, attribute_count, class_count, spread=0.6, seed=seed)


def run_benchmark(tables_directory):
    for task in load_tasks([tables_directory]):
        if len(task) >= MIN_TABLE_ROWS:
            yield from measure_table("HeatBoost", HeatBoostClassifier, task)
    for row_count, class_count in ((20_000, 2), (100_000, 2), (500_000, 2), (20_000, 26)):
        yield from measure_table(
            "HeatBoost", HeatBoostClassifier, generate_task(row_count, 20, class_count, seed=21)
        )
    yield from measure_table("SCA", SCAClassifier, generate_task(500_000, 10, 5, seed=22), ["predict"])
    yield from measure_images()
