"""``--group-pattern``: taking each image's group, such as its patient or slide, from its path."""

import re
from dataclasses import replace

import numpy as np

from weka_ca.data.options import format_pattern_option
from weka_ca.data.task import GroupOrigin, ImageTask
from weka_ca.errors import InputError
from weka_ca.formatting import format_count, format_quoted_list

_CAPTURE_SEPARATOR = "/"
_MAX_LISTED_GROUPS = 3


def extract_group(pattern: str, path: str) -> str:
    """Return the non-empty captures of the first match, or the whole match if ``pattern`` has no captures.

    The result is empty if there is no match.

    >>> [extract_group(pattern, "a/p7_s2.png") for pattern in ("p[0-9]", "p([0-9])", "p(.)_s(.)", "x")]
    ['p7', '7', '7/2', '']
    """
    match = re.search(pattern, path)
    return _CAPTURE_SEPARATOR.join(filter(None, match.groups() or [match[0]])) if match else ""


def apply_group_pattern(task: ImageTask, pattern: str, has_test_set: bool = False) -> ImageTask:
    """Replace the groups of ``task``. With a test set nothing is held out, so one group is enough."""
    groups = [extract_group(pattern, path) for path in task.relative_paths]
    option, names = format_pattern_option(pattern), sorted(set(groups))
    if unmatched := [path for path, group in zip(task.relative_paths, groups, strict=True) if not group]:
        has_match = re.search(pattern, unmatched[0]) is not None
        raise InputError(
            f"{task.source}: {option} {'captures no text in' if has_match else 'does not match'} "
            f"{len(unmatched):,} of {format_count(len(groups), 'image path')}, such as {unmatched[0]!r}"
        )
    if len(names) < 2 and not has_test_set:
        raise InputError(
            f"{task.source}: {option} gives only one group, {names[0]!r}, but at least two are required; "
            f"it must capture the patient or slide in paths such as {task.relative_paths[0]!r}"
        )
    listed_names = format_quoted_list(names, _MAX_LISTED_GROUPS)
    note = f"The image paths identify {format_count(len(names), 'group')}: {listed_names}."
    if len(names) == len(groups):
        note += " No two images have the same group; check that --group-pattern captures only the patient."
    return replace(
        task, groups=np.array(groups), group_origin=GroupOrigin.GIVEN, group_pattern=pattern
    ).add_notes(note)


def reject_group_pattern(pattern: str | None, source: str) -> None:
    """Raise InputError if a pattern is given for ``source``, which has no images."""
    if pattern is not None:
        raise InputError(
            f"{source}: --group-pattern requires an image directory or a column of image paths, but the data "
            "has no images; use --group COLUMN"
        )
