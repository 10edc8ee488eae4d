"""Score tables of image tasks whose predictions are given."""

import numpy as np

from tests.evaluation.synthetic import make_stub_task
from weka_ca.data.task import ImageTask
from weka_ca.evaluation.records import FoldRecord
from weka_ca.evaluation.scores import ComparisonMetadata
from weka_ca.evaluation.scoring import ScoreTableBuilder


def make_image_task(images, name="tiles", **fields):
    """A task with two classes, whose relative paths are the file names."""
    task = make_stub_task(name, len(images), **fields)
    return ImageTask.from_task(task, images, [image.name for image in images])


def make_image_scores(tasks, wrong_probabilities):
    """``wrong_probabilities`` gives each classifier's probability of the wrong class, by repeat and row."""
    records = []
    for task in tasks:
        for spec, repeats in wrong_probabilities.items():
            for repeat, values in enumerate(np.array(repeats, float)[..., None], 1):
                probabilities = np.where(np.eye(2)[task.labels], 1 - values, values)
                records += [
                    FoldRecord(
                        task.name, spec, repeat, fold, len(task) - len(test), test, probabilities[test]
                    )
                    for fold, test in enumerate(np.array_split(np.arange(len(task)), 2), 1)
                ]
    metadata = ComparisonMetadata(tuple(task.name for task in tasks), tuple(wrong_probabilities))
    return ScoreTableBuilder(metadata, tasks, records).build_table()
