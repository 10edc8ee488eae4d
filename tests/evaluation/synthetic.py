"""Score tables with known properties, generated without running a classifier."""

import numpy as np

from weka_ca.data.task import TableTask
from weka_ca.evaluation.metric_choice import resolve_metric_choice
from weka_ca.evaluation.records import FoldRecord
from weka_ca.evaluation.scores import ComparisonMetadata, ResampleResult, ScoreTable
from weka_ca.evaluation.scoring import ScoreTableBuilder
from weka_ca.schema import Attribute


def make_stub_task(name="table", row_count=200, classes=("no", "yes"), attributes=("a", "b", "c"), **fields):
    """A task with balanced labels and all-zero attribute values, for scores that need no fit."""
    rng = np.random.default_rng(row_count)
    labels = rng.permutation(np.arange(row_count) % len(classes)).astype(np.int32)
    values = np.zeros((row_count, len(attributes)))
    target = Attribute("class", tuple(classes))
    return TableTask(
        name, name, tuple(map(Attribute, attributes)), values, target, labels, np.arange(row_count), **fields
    )


def simulate_scores(tasks, logit_margins, fold_count=10, repeats=1, failing=(), seed=0):
    """A score table with predictions.

    ``logit_margins`` gives each classifier's advantage for the true class. The last fold of each
    (data set, classifier) in ``failing`` fails.
    """
    rng = np.random.default_rng(seed)
    records = []
    for task in tasks:
        names = [attribute.name for attribute in task.attributes]
        margins = {spec: margin * rng.uniform(0.8, 1.2) for spec, margin in logit_margins.items()}
        for repeat in range(1, repeats + 1):
            test_sets = np.array_split(rng.permutation(len(task)), max(fold_count, 2))[:fold_count]
            for fold, test in enumerate(test_sets, 1):
                selected = tuple(name for index, name in enumerate(names) if rng.random() < 0.85**index)
                for index, (spec, margin) in enumerate(margins.items()):
                    split = (task.name, spec, repeat, fold, len(task) - len(test), test)
                    if (task.name, spec) in failing and fold == fold_count:
                        records.append(FoldRecord(*split, error="out of memory"))
                        continue
                    logits = rng.normal(size=(len(test), len(task.classes)))
                    logits[np.arange(len(test)), task.labels[test]] += margin
                    odds = np.exp(logits) if margin else np.ones_like(logits)
                    probabilities = odds / odds.sum(axis=1, keepdims=True)
                    fit_seconds = 0.002 * 2.2 ** (index % 9)
                    records.append(FoldRecord(*split, probabilities, fit_seconds, 0.001, selected))
    metadata = ComparisonMetadata(
        datasets=tuple(task.name for task in tasks),
        classifiers=tuple(logit_margins),
        settings={"splits": f"{fold_count}-fold cross-validation", "seed": "1", "select": "cfs"},
        command="weka-ca compare data",
        versions={"weka": "3.9"},
        notes={task.name: task.notes for task in tasks},
    )
    return ScoreTableBuilder(metadata, tasks, records).build_table()


def make_imbalanced_task(class_sizes, name="table", classes=("good", "bad", "worse"), **fields):
    task = make_stub_task(name, sum(class_sizes), classes[: len(class_sizes)], **fields)
    task.labels[:] = np.repeat(np.arange(len(class_sizes)), class_sizes)
    return task


def simulate_resampling(tasks, logit_margins, fold_count=10, metric="auto", positive_class=None, seed=0):
    """A cross-validation, stratified unless a task has groups, which are then its folds.

    Each classifier predicts the training rows' class frequencies. With a margin other than None, it adds
    noise and that advantage for the true class.
    """
    rng, records = np.random.default_rng(seed), []
    for task in tasks:
        fold_indices = np.arange(len(task)) % fold_count if task.groups is None else task.groups.astype(int)
        for fold in np.unique(fold_indices).tolist():
            test, train_labels = np.flatnonzero(fold_indices == fold), task.labels[fold_indices != fold]
            for spec, margin in logit_margins.items():
                odds = np.tile(np.bincount(train_labels, minlength=len(task.classes)) + 1.0, (len(test), 1))
                if margin is not None:
                    advantage = margin * np.eye(len(task.classes))[task.labels[test]]
                    odds *= np.exp((rng.normal(size=odds.shape) + advantage) / 2)
                probabilities = odds / odds.sum(axis=1, keepdims=True)
                split = (task.name, spec, 1, fold + 1, len(train_labels), test)
                records.append(FoldRecord(*split, probabilities, 0.1, 0.01))
    metadata = ComparisonMetadata(
        tuple(task.name for task in tasks),
        tuple(logit_margins),
        metric_choice=resolve_metric_choice(tasks, metric, positive_class),
    )
    return ScoreTableBuilder(metadata, tasks, records).build_table()


def make_scores(datasets, test_set_ids=None, column="accuracy", **metadata):
    """A score table without predictions, from ``{data set: {classifier: fold values or error message}}``."""
    results = []
    for dataset, by_classifier in datasets.items():
        for classifier, values in by_classifier.items():
            if isinstance(values, str):
                results.append(ResampleResult(dataset, classifier, [], values))
                continue
            fold_scores = [
                {"repeat": 1, "fold": fold, "n_train": 90, "n_test": 10, column: value}
                for fold, value in enumerate(values, 1)
            ]
            results.append(ResampleResult(dataset, classifier, fold_scores))
    classifiers = tuple(dict.fromkeys(result.classifier for result in results))
    return ScoreTable(
        ComparisonMetadata(tuple(datasets), classifiers, **metadata), tuple(results), test_set_ids or {}
    )


def make_noisy_values(mean, seed):
    """Ten fold scores with exactly this mean."""
    noise = np.random.default_rng(seed).normal(0, 0.02, 10)
    return list(mean + noise - noise.mean())
