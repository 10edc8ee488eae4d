"""Generated tables on which CFS keeps or loses the signal."""

import numpy as np

from weka_ca.data.task import TableTask
from weka_ca.schema import Attribute


def build_task(values, labels, name="table", value_count=0, **fields):
    """The attributes are nominal with ``value_count`` values, or numeric if it is 0."""
    nominal_values = tuple(map(str, range(value_count))) or None
    attributes = tuple(Attribute(f"x{index}", nominal_values) for index in range(values.shape[1]))
    labels = np.asarray(labels, np.int32)
    target = Attribute("class", tuple(f"k{label}" for label in range(max(labels.max() + 1, 2))))
    values, rows = values.astype(np.float64), np.arange(len(labels))
    return TableTask(name, name, attributes, values, target, labels, rows, **fields)


def draw_values(row_count, attribute_count, seed=0):
    return np.random.default_rng(seed).normal(size=(row_count, attribute_count)).round(4)


def make_parity_task(row_count=400, attribute_count=6, order=2, seed=0):
    """The class is the parity of the signs of the first ``order`` attributes. CFS finds none of them."""
    values = draw_values(row_count, attribute_count, seed)
    return build_task(values, (values[:, :order] > 0).sum(axis=1) % 2, "parity")


def make_additive_task(row_count=300, attribute_count=12):
    """The class depends on the sum of the first two attributes, which CFS finds."""
    values = draw_values(row_count, attribute_count + 1)
    return build_task(values[:, :-1], values[:, 0] + values[:, 1] + values[:, -1] / 2 > 0, "additive")
