"""Building a task from a raw table: the target, the groups and the features."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from weka_ca.data.group_pattern import reject_group_pattern
from weka_ca.data.identifiers import find_exclusion_reason
from weka_ca.data.image_tables import convert_to_image_task, is_image_column
from weka_ca.data.leakage.column_names import is_identifier_name
from weka_ca.data.leakage.screening import NO_GROUPS, ScreenedColumns, screen_columns
from weka_ca.data.nominal_columns import read_nominal_column
from weka_ca.data.raw_table import RawTable
from weka_ca.data.table_encoding import stack_columns
from weka_ca.data.target import find_labelled_rows, select_target
from weka_ca.data.task import TableTask, Task
from weka_ca.data.type_inference import infer_column
from weka_ca.data.unit_inference import MAX_CATEGORY_CODES
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.categories import EncodedColumn, normalize_category
from weka_ca.formatting import format_quoted_list
from weka_ca.schema import Array, Attribute


def build_task(
    table: RawTable, name: str, source: str, image_directory: Path | None = None, has_test_set: bool = False
) -> Task:
    """Build a table task, or an image task if a column has image paths relative to ``image_directory``."""
    _validate_table(table)
    target, labels = select_target(table)
    rows = find_labelled_rows(table, target.name, labels)
    labels = labels[rows].astype(np.int32)
    table = table.select_rows(rows)  # Before type inference, so that a totals row changes no type.
    if table.weights is not None and not table.weights.any():
        raise table.build_error("every row has the weight 0")
    non_features = {target.name, table.options.group, *table.options.ignore}
    columns = [_infer_feature(table, column) for column in table.columns if column not in non_features]
    groups = read_groups(table)

    def build_table_task(features: Sequence[EncodedColumn]) -> TableTask:
        return TableTask(
            name=name,
            source=source,
            attributes=tuple(column.attribute for column in features),
            values=stack_columns([column.values for column in features], len(table)),
            target=target,
            labels=labels,
            rows=rows,
            weights=table.weights,
            groups=groups,
            notes=tuple(table.notes),
        )

    if image_directory and any(is_image_column(column.attribute) for column in columns):
        image_task = convert_to_image_task(
            build_table_task(columns), image_directory, table.options, has_test_set
        )
        if image_task is not None:
            if image_task.groups is not None:
                return image_task
            metadata = [column for column in columns if not is_image_column(column.attribute)]
            screened = screen_columns(replace(table, notes=[]), metadata, labels, images_are_features=True)
            return replace(image_task, subjects=read_subjects(table, screened.subject_names))
    reject_group_pattern(table.options.group_pattern, source)
    screened = screen_columns(table, columns, labels, has_given_groups=groups is not None)
    task = build_table_task(_accept_features(table, screened))
    return replace(task, subjects=read_subjects(table, screened.subject_names))


def get_group_column(table: RawTable) -> str | None:
    """Return the column that ``--group`` names. ``none`` names one only if the table has it."""
    group = table.options.group
    return None if group == NO_GROUPS and group not in table.columns else group


def read_groups(table: RawTable) -> Array | None:
    """Return each row's value in the ``--group`` column, or None without one."""
    if (group := get_group_column(table)) is None:
        return None
    (name, group_names), codes = read_nominal_column(table, group)
    if (is_missing := np.isnan(codes)).any():
        raise table.build_error(f"the group column {name!r} has a missing value", is_missing.argmax())
    return np.array(group_names)[codes.astype(np.intp)]


def read_subjects(table: RawTable, column_names: Iterable[str]) -> dict[str, Array]:
    """Return the value of ``Task.subjects`` for those of ``column_names`` that ``table`` has."""
    subjects = {}
    for name in filter(table.columns.__contains__, column_names):
        (_, categories), codes = read_nominal_column(table, name)
        texts = np.array([*map(normalize_category, categories or ()), ""])
        subjects[name] = texts[np.nan_to_num(codes, nan=-1).astype(np.intp)]
    return subjects


def _validate_table(table: RawTable) -> None:
    options = table.options
    if not len(table):
        raise table.build_error("the table has no rows")
    if options.target is not None:
        table.require_columns([options.target], "for --target")
    if (group := get_group_column(table)) is not None:
        table.require_columns([group], "for --group")
    if options.target is not None and options.target in (options.group, *options.ignore):
        raise table.build_error(f"--target {options.target!r} cannot also be passed to --group or --ignore")


def _infer_feature(table: RawTable, name: str) -> EncodedColumn:
    try:
        return infer_column(table, name)
    except InputError:
        if is_identifier_name(name):  # A value such as 17b among numeric identifiers is valid.
            column = read_nominal_column(table, name)
            if find_exclusion_reason(column) or len(column.attribute.values or ()) > MAX_CATEGORY_CODES:
                return column
        raise


def _accept_features(table: RawTable, screened: ScreenedColumns) -> list[EncodedColumn]:
    """Return the features, and add a note for each excluded column."""
    for name, reason in screened.exclusion_reasons.items():
        table.notes.append(f"Excluded column {name!r}: {reason}; use --keep to include it.")
    if screened.exclusion_reasons and not screened.features:
        names = format_quoted_list(list(screened.exclusion_reasons))
        raise table.build_error(
            f"all feature columns are identifiers or free text ({names}); use --keep to include one"
        )
    if not screened.features:
        raise table.build_error("the table has no feature columns")
    # WEKA's classifiers fail on a nominal attribute without values.
    return [
        EncodedColumn(Attribute(column.attribute.name), column.values)
        if column.attribute.values == ()
        else column
        for column in screened.features
    ]
