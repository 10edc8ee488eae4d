"""A small separable data set whose names need quoting and are not ASCII."""

import numpy as np

from weka_ca.bridge.instances import build_instances
from weka_ca.schema import Attribute

ATTRIBUTES = (Attribute("größe"), Attribute("b"), Attribute('say "c"\\', ("no", "yes\n")))
TARGET = Attribute("class", ("zebra", "absent", "ant", "São"))


def make_blobs(row_count=90, seed=0):
    """Return the values and labels of three separable classes. No row has the class ``absent``."""
    rng = np.random.default_rng(seed)
    labels = np.resize([0, 2, 3], row_count)
    values = np.column_stack([rng.normal(4 * labels, 0.6), rng.normal(-3 * labels, 0.6), labels % 2])
    values[::17, 1] = np.nan
    return values, labels


def make_blob_instances(row_count=90, seed=0, class_index=3, weights=None):
    values, labels = make_blobs(row_count, seed)
    attributes = [*ATTRIBUTES[:class_index], TARGET, *ATTRIBUTES[class_index:]]
    matrix = np.insert(values, class_index, labels, axis=1)
    return build_instances("blobs", attributes, matrix, weights, class_index)


def write_blobs_arff(output_directory):
    path = output_directory / "blobs.arff"
    path.write_text(str(make_blob_instances()), "utf-8")
    return path
