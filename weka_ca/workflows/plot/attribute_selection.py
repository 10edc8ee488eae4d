"""Selection of the two attributes on a plot's axes."""

import numpy as np

from weka_ca.data.task import Task
from weka_ca.errors import InputError
from weka_ca.report.formatting import format_list

# Both are below any numeric attribute's score, which is from 0 to 1.
NOMINAL_SCORE = -1
CONSTANT_SCORE = -2


def select_axis_attributes(task: Task, x_name: str | None, y_name: str | None) -> Task:
    """Reduce ``task`` to two attributes. For a name of None, take the best remaining class separator."""
    names, axis_names = [attribute.name for attribute in task.attributes], (x_name, y_name)
    if len(names) < 2:
        raise InputError(f"a plot needs two attributes, but {task.name} has {len(names)}")
    for option, name in zip(("--x", "--y"), axis_names, strict=True):
        if name is not None and name not in names:
            raise InputError(f"{option}: {task.name} has no attribute {name!r}, only {format_list(names)}")
    if x_name is not None and x_name == y_name:
        raise InputError(f"--x and --y must differ, but both are {x_name!r}")
    candidates = [index for index, name in enumerate(names) if name not in axis_names]
    candidates.sort(key=lambda index: -_score_class_separation(task, index))
    defaults = iter(sorted(candidates[: axis_names.count(None)]))
    return task.select_attributes(
        [next(defaults) if name is None else names.index(name) for name in axis_names]
    )


def _score_class_separation(task: Task, attribute_index: int) -> float:
    """Return the fraction of a numeric attribute's variance that lies between the classes (eta squared)."""
    is_finite = np.isfinite(task.values[:, attribute_index])
    values, labels = task.values[is_finite, attribute_index], task.labels[is_finite]
    if len(values) == 0 or values.min() == values.max():
        return CONSTANT_SCORE
    if task.attributes[attribute_index].is_nominal:
        return NOMINAL_SCORE
    centred = (values - values.mean()) / np.ptp(values)
    between_class_squares = np.bincount(labels, centred) ** 2 / np.maximum(np.bincount(labels), 1)
    return float(between_class_squares.sum() / (centred @ centred))
