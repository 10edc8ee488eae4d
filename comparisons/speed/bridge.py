"""The bridge's overhead: the median time of a call through WEKA, minus that of the same call in Python."""

from statistics import median

import numpy as np

from comparisons.speed.measurement import Measurement, measure_min_seconds
from weka_ca import VotingCAClassifier
from weka_ca.bridge.instances import build_instances, time_fit, time_prediction
from weka_ca.bridge.jvm import load_java_class
from weka_ca.schema import Attribute

ROW_COUNT, CLASS_COUNT = 400_000, 8
ROUNDS = 10


def measure_overhead(workload, time_weka_call, python_call, calls_per_round, target):
    """Alternate between the two interfaces, and discard the first round as a warm-up.

    ``time_weka_call`` returns the seconds measured inside Java.
    """
    weka_seconds, python_seconds = [], []
    for _ in range(ROUNDS):
        weka_seconds += [time_weka_call() for _ in range(calls_per_round)]
        python_seconds += [measure_min_seconds(python_call, rounds=1) for _ in range(calls_per_round)]
    overhead_seconds = median(weka_seconds[calls_per_round:]) - median(python_seconds[calls_per_round:])
    return Measurement(workload, "ms", 1000 * overhead_seconds, target=target)


def run_benchmark():
    rng = np.random.default_rng(0)
    labels = rng.integers(CLASS_COUNT, size=ROW_COUNT)
    values = rng.normal(rng.uniform(0, 50, (CLASS_COUNT, 3))[labels])
    attributes, classes = list(map(Attribute, "xyz")), np.array(list("abcdefgh"))
    instances = build_instances(
        "clusters", [*attributes, Attribute("class", tuple(classes))], np.c_[values, labels]
    )
    first_instance = load_java_class("weka.core.Instances")(instances, 0, 1)
    # VotingCA is the fastest automaton, so its own variance masks the overhead least.
    weka_classifier = load_java_class("weka.classifiers.ca.VotingCA")()
    estimator = VotingCAClassifier(random_state=1)
    yield measure_overhead(
        "Overhead of fitting 400,000 × 3",
        lambda: time_fit(weka_classifier, instances),
        lambda: estimator.fit_encoded(values, labels, attributes, classes),
        calls_per_round=2,
        target=50,
    )
    yield measure_overhead(
        "Overhead of predicting 400,000 × 3, 8 classes",
        lambda: time_prediction(weka_classifier, instances)[1],
        lambda: estimator.predict_encoded(values),
        calls_per_round=2,
        target=50,
    )
    yield measure_overhead(
        "Overhead of predicting one row",
        lambda: time_prediction(weka_classifier, first_instance)[1],
        lambda: estimator.predict_encoded(values[:1]),
        calls_per_round=1000,
        target=0.1,
    )
