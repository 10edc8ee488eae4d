"""Merging given groups, detected subjects and copied rows into the groups that no split divides."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from weka_ca.data.leakage.copies import has_copied_rows
from weka_ca.data.leakage.near_copies import find_near_copies
from weka_ca.data.leakage.patterns import find_components, find_first_rows
from weka_ca.data.leakage.references import find_renumbered_copies
from weka_ca.data.task import GroupOrigin, TableTask, Task
from weka_ca.estimators.groups import encode_keys
from weka_ca.formatting import format_count, format_quoted_list
from weka_ca.schema import Array

MIN_REPORTED_REPEATS = 10
"""Fewer natural repeats than this are not worth a note or a table."""
MAX_SUBJECT_GROUP_FRACTION = 0.25
"""Crossed identifiers, such as users and items, would chain most rows into one group."""
MAX_COPY_GROUP_FRACTION = 0.9


def add_detected_groups(task: Task, kept_names: Collection[str] = (), has_test_set: bool = False) -> Task:
    """Return ``task`` with its subjects and copies grouped, and a note for each."""
    fold_noun = "validation fold of the training set" if has_test_set else "fold"
    task = _group_subjects(task, "Splits inside the training set" if has_test_set else "Splits")
    clusters = find_near_copies(task) if task.groups is None else None
    if clusters is not None and not _has_kept_identifier(task, clusters, kept_names):
        task = replace(task, groups=clusters, group_origin=GroupOrigin.COPIES).add_notes(
            f"The rows form {clusters.max() + 1:,} clusters of near-copies, like repeated measurements. "
            f"Each stays in one {fold_noun}; use --group none to split them."
        )
    return _group_copies(task, fold_noun)


def encode_subjects(names: Array) -> Array:
    """Number the subjects. Each row with an empty name, which is a missing value, is a separate subject."""
    codes = np.unique(names, return_inverse=True)[1]
    return encode_keys(np.where(names == "", -1 - np.arange(len(names)), codes))


def _has_kept_identifier(task: Task, clusters: Array, kept_names: Collection[str]) -> bool:
    """Whether an attribute in ``kept_names`` identifies the clusters, which would restore its groups."""
    first_rows = find_first_rows(clusters)
    return any(
        len(np.unique(values)) >= len(first_rows) / 2
        and np.mean(values == values[first_rows][clusters]) >= 0.9
        for attribute, values in zip(task.attributes, task.values.T, strict=True)
        if attribute.name in kept_names
    )


def _group_subjects(task: Task, split_noun: str) -> Task:
    for column_name, names in task.subjects.items():
        codes = encode_subjects(names)
        merged = codes if task.groups is None else _merge_groupings(task.groups, codes)
        if task.groups is not None and _count_largest_group(merged) > max(
            MAX_SUBJECT_GROUP_FRACTION * len(task), _count_largest_group(task.groups)
        ):
            task = task.add_notes(
                f"{split_noun} are not grouped by {column_name!r} too: too few groups would remain."
            )
            continue
        note = f"{split_noun} are grouped by column {column_name!r}, "
        note += f"which identifies {codes.max() + 1:,} subjects"
        if missing_count := np.count_nonzero(names == ""):
            note += f", counting each of the {missing_count:,} missing values as one"
        task = replace(task, groups=merged, group_origin=GroupOrigin.SUBJECTS)
        task = task.add_notes(f"{note}; use --group none to split by {task.row_noun}.")
    return task


def _group_copies(task: Task, fold_noun: str) -> Task:
    hashes, reference_names = find_renumbered_copies(task) or (task.compute_row_hashes(), [])
    sorted_hashes = np.sort(hashes)
    copy_count = np.count_nonzero(sorted_hashes[1:] == sorted_hashes[:-1])
    if not copy_count:
        return task
    count_text = format_count(copy_count, task.row_noun)
    if (
        isinstance(task, TableTask)
        and not reference_names
        and not has_copied_rows(task.values, task.labels, hashes)
    ):
        if copy_count < MIN_REPORTED_REPEATS:
            return task
        return task.add_notes(
            f"{count_text} repeat the values of an earlier row, as is natural in coarse data. "
            "They do not affect the splits."
        )
    finding = f"Found {format_count(copy_count, 'copy', 'copies')} of other {task.row_noun}s"
    if reference_names:
        finding += f", apart from {format_quoted_list(reference_names)}"
    merged = codes = encode_keys(hashes)
    if task.groups is not None:
        given_codes = encode_keys(task.groups)
        merged = _merge_groupings(given_codes, codes)
        if merged.max() == given_codes.max():
            return task
    if _count_largest_group(merged) > MAX_COPY_GROUP_FRACTION * len(task):
        return task.add_notes(f"{finding}, but grouping them would leave almost nothing to hold out.")
    if task.groups is None:
        return replace(task, groups=merged, group_origin=GroupOrigin.COPIES).add_notes(
            f"{finding}. Each stays in one {fold_noun} with its original; use --group none to split them."
        )
    first_rows = np.unique(merged, return_index=True)[1]
    return replace(task, groups=task.groups[first_rows][merged]).add_notes(
        f"{finding}. The groups that they connect are merged, which leaves {len(first_rows):,}."
    )


def _count_largest_group(codes: Array) -> int:
    return int(np.bincount(codes).max())


def _merge_groupings(first: Array, second: Array) -> Array:
    """Return each row's connected component, where rows with an equal code in either array are connected."""
    offset = first.max() + 1
    return encode_keys(find_components(first, offset + second, offset + second.max() + 1)[first])
