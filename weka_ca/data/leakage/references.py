"""Finding copies that were given a new reference number or timestamp."""

import numpy as np

from weka_ca.data.leakage.copies import has_copied_rows
from weka_ca.data.leakage.patterns import hash_rows
from weka_ca.data.leakage.row_index import MIN_DISTINCT_FRACTION
from weka_ca.data.task import Task
from weka_ca.schema import Array

MIN_TIMESTAMP = 1e9
MAX_SAMPLED_ROWS = 5_000
MIN_COPIES = 10
MAX_MEAN_MULTIPLICITY = 20
MAX_CONFLICT_RATIO = 0.1
"""Of the class conflicts among copies to those among arbitrary rows."""


def is_reference(values: Array) -> bool:
    """Whether ``values`` are almost unique integers or timestamps."""
    sample = values[:: len(values) // MAX_SAMPLED_ROWS + 1]
    sample = sample[~np.isnan(sample)]
    if not len(sample) or ((np.floor(sample) < sample) & (sample < MIN_TIMESTAMP)).any():
        return False
    return len(np.unique(sample)) >= MIN_DISTINCT_FRACTION * len(sample)


def find_renumbered_copies(task: Task) -> tuple[Array, list[str]] | None:
    """Return the row hashes without the references, and the references' names, if that reveals copies."""
    is_ignored = np.array([is_reference(column) for column in task.values.T], np.bool_)
    if not is_ignored.any() or np.count_nonzero(~is_ignored) < 2:
        return None
    values = task.values[:, ~is_ignored]
    hashes = hash_rows(values)
    copy_count = int((np.diff(np.sort(hashes)) == 0).sum())
    if copy_count < MIN_COPIES or len(task) > MAX_MEAN_MULTIPLICITY * (len(task) - copy_count):
        return None
    _, first_rows, codes = np.unique(hashes, return_index=True, return_inverse=True)
    chance_conflict = 1 - ((np.bincount(task.labels) / len(task)) ** 2).sum()
    conflict_count = np.count_nonzero(task.labels != task.labels[first_rows][codes])
    if conflict_count > MAX_CONFLICT_RATIO * chance_conflict * copy_count:
        return None
    if len(np.unique(task.compute_row_hashes())) - len(first_rows) < MIN_COPIES:
        return None
    names = [task.attributes[index].name for index in np.flatnonzero(is_ignored)]
    return (hashes, names) if has_copied_rows(values, task.labels, hashes) else None
