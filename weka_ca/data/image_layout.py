"""Finding the directory level that names the classes, among those for splits, patients or magnifications."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from weka_ca.data.split_directories import DirectoryTree, LevelRole, classify_level, has_non_class_names
from weka_ca.errors import InputError
from weka_ca.formatting import format_quoted_list

type Directory = tuple[str, ...]
"""The path of a directory that contains images, relative to the root."""

LEVEL_TARGET = re.compile(r"level([1-9]\d{0,3})")

_MAX_LISTED_NAMES = 3


class ClassDirectories(NamedTuple):
    classes: dict[Directory, str]
    """The class of each directory that has one."""
    notes: tuple[str, ...] = ()


def select_class_level(root: Path, directories: Iterable[Directory], level: int) -> ClassDirectories:
    """Take the classes from the directories ``level`` levels below ``root``."""
    classes = {directory: directory[level - 1] for directory in directories if len(directory) >= level}
    if len(set(classes.values())) < 2:
        raise InputError(
            f"{root} has fewer than two directory names at level {level}; select another level with --target"
        )
    return ClassDirectories(classes)


def infer_class_directories(
    root: Path, directories: Iterable[Directory], *, has_fallback: bool, parents_are_groups: bool
) -> ClassDirectories:
    """Take the classes from the highest level that has several names and does not consist of splits.

    ``directories`` has one entry for each image. ``has_fallback`` says that the file names have classes too.
    """
    image_counts = Counter(directories)
    # The index of the current level in each path. Unpacking an archive adds a level to some paths only.
    depths = dict.fromkeys(image_counts, 0)
    notes: list[str] = []
    has_passed_splits = False
    while depths:
        names = _collect_names(depths)
        next_depths = _descend_one_level(depths)
        if len(names) > 1:
            inner_depths = _skip_non_class_levels(next_depths)
            tree = _build_tree(image_counts, depths, inner_depths)
            if has_non_class_names(names) and (next_depths or has_fallback):
                role = LevelRole.SPLITS
            else:
                has_inner_groups = parents_are_groups and not _descend_one_level(inner_depths)
                role = classify_level(tree, names_only=has_passed_splits or has_inner_groups)
                if role is LevelRole.SPLITS:
                    notes.append(
                        f"The directories {_format_names(names)} are read as splits and pooled, and their "
                        f"subdirectories as classes. To make them the classes, use {_format_option(depths)}."
                    )
            if role is LevelRole.CLASSES:
                classes = {directory: directory[depth] for directory, depth in depths.items()}
                return ClassDirectories(classes, tuple(notes))
            if role is LevelRole.AMBIGUOUS:
                raise InputError(
                    f"{root}: two directory levels could be the classes; use {_format_option(depths)} for "
                    f"{_format_names(names)}, or {_format_option(inner_depths)} for "
                    f"{_format_names(_collect_names(inner_depths))}"
                )
            has_passed_splits = True
            unlabelled_names = tree.find_unlabelled_directories()
            next_depths = {
                directory: depth
                for directory, depth in next_depths.items()
                if directory[depths[directory]] not in unlabelled_names
            }
        depths = next_depths
    return ClassDirectories({})


def _collect_names(depths: Mapping[Directory, int]) -> set[str]:
    return {directory[depth] for directory, depth in depths.items()}


def _descend_one_level(depths: Mapping[Directory, int]) -> dict[Directory, int]:
    """Omit the paths that end here. A directory's only child is skipped if it has the same name."""
    deeper = {directory: depth + 1 for directory, depth in depths.items() if len(directory) > depth + 1}
    branching = {
        directory[:depth] for directory, depth in deeper.items() if directory[depth] != directory[depth - 1]
    }
    return {
        directory: next_depth
        for directory, depth in deeper.items()
        if (next_depth := depth + (directory[:depth] not in branching)) < len(directory)
    }


def _skip_non_class_levels(depths: dict[Directory, int]) -> dict[Directory, int]:
    """Descend past levels such as ``images`` in ``split/images/class``."""
    names, next_depths = _collect_names(depths), _descend_one_level(depths)
    if next_depths and (len(names) == 1 or has_non_class_names(names)):
        return _skip_non_class_levels(next_depths)
    return depths


def _build_tree(
    image_counts: Mapping[Directory, int],
    depths: Mapping[Directory, int],
    inner_depths: Mapping[Directory, int],
) -> DirectoryTree:
    tree = DirectoryTree(defaultdict(Counter), Counter())
    for directory, depth in depths.items():
        if directory in inner_depths:
            tree.children[directory[depth]][directory[inner_depths[directory]]] += image_counts[directory]
        else:
            tree.direct_counts[directory[depth]] += image_counts[directory]
    return tree


def _format_names(names: Collection[str]) -> str:
    return format_quoted_list(sorted(names), _MAX_LISTED_NAMES)


def _format_option(depths: Mapping[Directory, int]) -> str:
    return f"--target level{max(depths.values()) + 1}"
