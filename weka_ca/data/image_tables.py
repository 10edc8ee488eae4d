"""Tables with a column of image paths."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from weka_ca.data.breakhis import parse_file_name
from weka_ca.data.group_pattern import apply_group_pattern
from weka_ca.data.images import add_breakhis_metadata, is_image_name, validate_images
from weka_ca.data.leakage.screening import NO_GROUPS
from weka_ca.data.options import ReadOptions
from weka_ca.data.task import ImageTask, TableTask
from weka_ca.errors import InputError
from weka_ca.schema import Array, Attribute

_GROUP_COLUMN_NAME = re.compile(r"(group|patient|case|subject)([ _-]?id)?", re.IGNORECASE)


def is_image_column(attribute: Attribute) -> bool:
    """Whether ``attribute`` is nominal and all of its values are image file names."""
    return bool(attribute.values) and all(map(is_image_name, attribute.values or ()))


def resolve_image_path(directory: Path, value: str) -> Path:
    """Convert a value of an image column, which may use Windows separators, to a path."""
    return directory / _normalize_path(value)


def convert_to_image_task(
    task: TableTask, directory: Path, options: ReadOptions, has_test_set: bool
) -> ImageTask | None:
    """Replace the attributes by the images of the first image column, relative to ``directory``.

    Return None if the table has other features and none of the files exists: the column is then metadata.
    """
    path_attribute, root = next(filter(is_image_column, task.attributes)), directory.resolve()
    paths = _decode_column(task, path_attribute)
    images = [resolve_image_path(root, path) for path in paths]
    unused = {attribute.name: attribute for attribute in task.attributes if attribute is not path_attribute}
    is_ungrouped, pattern = options.group == NO_GROUPS, options.group_pattern
    needs_groups = task.groups is None and not is_ungrouped and pattern is None
    group_name = _find_group_column(task, unused.values()) if needs_groups else None
    group_attribute = unused.pop(group_name) if group_name else None
    if unused and pattern is None and not any(map(os.path.isfile, images)):
        return None
    _reject_missing_values(task, path_attribute, paths)
    task = task.add_notes(f"Column {path_attribute.name!r} contains the image paths.")
    if unused:
        task = task.add_notes(f"Only the images are used as features, not {', '.join(map(repr, unused))}.")
    if group_attribute:
        groups = _decode_column(task, group_attribute)
        _reject_missing_values(task, group_attribute, groups)
        task = replace(task, groups=_merge_groups_by_case(groups, images))
        task = task.add_notes(f"Splits are grouped by column {group_name!r}.")
    image_task = ImageTask.from_task(task, images, list(map(_normalize_path, paths)))
    if pattern is not None:
        image_task = apply_group_pattern(image_task, pattern, has_test_set)
    validate_images(image_task)
    return add_breakhis_metadata(image_task, "none" if is_ungrouped else None)


def _normalize_path(value: str) -> str:
    return value.strip().replace("\\", "/")


def _find_group_column(task: TableTask, attributes: Iterable[Attribute]) -> str | None:
    """Return the first column that is named like a group and is not empty in every row."""
    candidates = (attribute for attribute in attributes if _GROUP_COLUMN_NAME.fullmatch(attribute.name))
    return next((attribute.name for attribute in candidates if any(_decode_column(task, attribute))), None)


def _decode_column(task: TableTask, attribute: Attribute) -> list[str]:
    """Return each row's value as a string, which is empty for a missing value."""
    categories = attribute.values
    return [
        "" if np.isnan(value) else categories[int(value)] if categories else f"{value:.17g}"
        for value in task.values[:, task.attributes.index(attribute)]
    ]


def _reject_missing_values(task: TableTask, attribute: Attribute, values: list[str]) -> None:
    if "" in values:
        row_number = task.rows[values.index("")] + 1
        raise InputError(f"{task.source}: row {row_number} has no value in column {attribute.name!r}")


def _merge_groups_by_case(groups: Sequence[str], images: Sequence[Path]) -> Array:
    """Merge groups that have a BreaKHis case number in common. The data set's "patients" are slides."""
    merged = np.array(groups)
    cases = np.array([name.case if (name := parse_file_name(image.name)) else "" for image in images])
    for case in sorted(set(cases) - {""}):
        case_groups = merged[cases == case]
        merged[np.isin(merged, case_groups)] = case_groups[0]
    return merged
