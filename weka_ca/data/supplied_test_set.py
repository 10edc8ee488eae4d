"""Encoding a supplied test set like its training set, and appending it."""

from dataclasses import replace

import numpy as np

from weka_ca.data.leakage.detected_groups import encode_subjects
from weka_ca.data.leakage.shared_identifiers import is_shared_identifier
from weka_ca.data.raw_table import RawTable
from weka_ca.data.table_encoding import encode_table, match_nominal_column
from weka_ca.data.target import find_labelled_rows
from weka_ca.data.task import GroupOrigin, TableTask, Task
from weka_ca.data.task_builder import get_group_column, read_groups, read_subjects
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.categories import normalize_category
from weka_ca.formatting import format_quoted_list
from weka_ca.schema import Attribute


def build_test_task(table: RawTable, training: TableTask) -> TableTask:
    """Encode ``table`` by the attributes of ``training``. Classes not seen in training are appended."""
    group = get_group_column(table)
    table.require_columns([training.target.name, *([] if group is None else [group])], "of the training set")
    labels, unseen_classes = match_nominal_column(table, training.target)
    if not (labels < len(training.classes)).any():
        raise table.build_error(
            f"no row has a class of the training set ({format_quoted_list(training.classes)})"
        )
    if unseen_classes:
        table.notes.append(f"No training row has the class {format_quoted_list(unseen_classes)}.")
    rows = find_labelled_rows(table, training.target.name, labels)
    table = table.select_rows(rows)
    return replace(
        training,
        values=encode_table(table, training.attributes, "of the training set"),
        target=Attribute(training.target.name, (*training.classes, *unseen_classes)),
        labels=labels[rows].astype(np.int32),
        rows=rows,
        weights=table.weights,
        groups=read_groups(table),
        subjects=read_subjects(table, training.subjects),
        notes=tuple(table.notes),
    )


def append_test_task(training: Task, test: Task) -> Task:
    """Return one task with the rows of ``test`` after those of ``training``, whose groups it keeps."""
    if training.groups is not None and training.group_origin is not GroupOrigin.GIVEN:
        # Only the report reads a test row's group. It finds shared subjects in ``Task.subjects``.
        names = next((test.subjects[name] for name in training.subjects if name in test.subjects), None)
        codes = np.arange(len(test)) if names is None else encode_subjects(names)
        test = replace(test, groups=training.groups.max() + 1 + codes)
    return training.append_rows(test).add_notes(*(f"Test set: {note}" for note in test.notes))


def add_shared_identifiers(
    task: Task, training_row_count: int, training_table: RawTable, test_table: RawTable
) -> Task:
    """Return a result of ``append_test_task`` with the excluded identifiers that recur in its test rows."""
    options = training_table.options
    used_names = {task.target.name, options.group, *options.ignore, *task.subjects}
    used_names.update(attribute.name for attribute in task.attributes)
    names = [name for name in training_table.columns if name not in used_names and name in test_table.columns]
    if not names:
        return task
    training_rows, test_rows = np.split(task.rows, [training_row_count])
    training = read_subjects(training_table.select_rows(training_rows), names)
    test = read_subjects(test_table.select_rows(test_rows), names)
    columns = {name: np.concatenate([training[name], test[name]]) for name in names}
    return replace(
        task,
        identifiers={
            name: texts
            for name, texts in columns.items()
            if is_shared_identifier(name, texts, task.labels, training_row_count)
        },
    )


def check_test_task(training: Task, test: Task) -> None:
    """Raise InputError unless ``test`` matches ``training`` and has none of its given groups."""
    if test.input_kind != training.input_kind or test.attributes != training.attributes:
        raise InputError(
            f"{test.source}: the test set must have the same input kind ({training.input_kind}) "
            "and attributes as the training set"
        )
    if training.group_origin is GroupOrigin.GIVEN and test.group_origin is GroupOrigin.GIVEN:
        _check_groups_are_disjoint(training, test)


def _check_groups_are_disjoint(training: Task, test: Task) -> None:
    if training.groups is None or test.groups is None:
        return
    test_groups = set(map(normalize_category, set(test.groups.tolist())))
    overlap = [group for group in set(training.groups.tolist()) if normalize_category(group) in test_groups]
    if overlap:
        raise InputError(
            f"the training set and the test set both contain the groups {format_quoted_list(sorted(overlap))}"
        )
