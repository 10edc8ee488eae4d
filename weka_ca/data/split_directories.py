"""Deciding whether sibling directories are splits that contain classes, or classes with subdirectories."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from enum import Enum, auto
from typing import NamedTuple

# Training, validation and test.
_MAX_SPLIT_COUNT = 3
# Directories look like splits if the largest has at least this many times the images of the smallest.
_MIN_SPLIT_SIZE_RATIO = 2
# The name of a split, a magnification or a BreaKHis slide, as a whole name or as one word of it.
_NON_CLASS_WORD = re.compile(
    r"(?<![a-z])(train(ing)?|test(ing)?|val(id|idation)?|fold[ _-]?\d+|\d+x|sob(_.+)?)(set|data)?(?![a-z])",
    re.IGNORECASE,
)


class LevelRole(Enum):
    CLASSES = auto()
    SPLITS = auto()
    AMBIGUOUS = auto()


class DirectoryTree(NamedTuple):
    """Image counts of sibling directories, by name."""

    children: dict[str, Counter[str]]
    """For each directory that has subdirectories, the number of images under each of them."""
    direct_counts: Counter[str]
    """The number of images that are in no subdirectory."""

    @property
    def names(self) -> set[str]:
        return {*self.children, *self.direct_counts}

    def count_parents(self) -> Counter[str]:
        """Return, for each subdirectory name, the number of directories that contain it."""
        return Counter(name for counts in self.children.values() for name in counts)

    def find_unlabelled_directories(self) -> set[str]:
        """Return splits such as ``test/unknown``, whose only subdirectory is none of the others' classes."""
        if all(len(counts) == 1 for counts in self.children.values()):
            return set()
        parent_counts = self.count_parents()
        return {
            name
            for name, counts in self.children.items()
            if [parent_counts[child] for child in counts] == [1]
        }


def has_non_class_names(names: Collection[str]) -> bool:
    return all(map(_NON_CLASS_WORD.fullmatch, names))


def classify_level(tree: DirectoryTree, *, names_only: bool) -> LevelRole:
    """Directories are splits if they contain the same subdirectories, unless those do not look like classes.

    The transposed layouts ``class/split`` and ``class/patient`` have the same structure, so the result is
    AMBIGUOUS where both readings are plausible. With ``names_only``, structure alone does not make splits.
    """
    inner_names, flat_count = set(tree.count_parents()), len(tree.names - set(tree.children))
    if len(inner_names) < 2:
        return LevelRole.CLASSES
    labelled_count = len(tree.children) - len(tree.find_unlabelled_directories())
    is_repeated = _has_repeated_children(tree)
    if 2 * _count_non_class_words(tree.names) > len(tree.names) and (is_repeated or labelled_count == 1):
        return LevelRole.SPLITS
    # Splits keep their images in class directories, except for one unlabelled test set.
    has_split_structure = flat_count <= 1 and not tree.children.keys() <= tree.direct_counts.keys()
    if names_only or not has_split_structure or 2 * _count_non_class_words(inner_names) > len(inner_names):
        return LevelRole.CLASSES
    if is_repeated:
        return _classify_repeated_level(tree, inner_names)
    is_ambiguous = len(tree.children) == 1 and not _are_identifiers(inner_names)
    return LevelRole.AMBIGUOUS if is_ambiguous else LevelRole.CLASSES


def _classify_repeated_level(tree: DirectoryTree, inner_names: set[str]) -> LevelRole:
    outer_sizes = {name: counts.total() for name, counts in tree.children.items()}
    if _are_identifiers(inner_names):
        # Numbered patients or slides, unless they are numbered classes.
        could_be_splits = _are_identifiers(tree.names) or _has_split_sizes(outer_sizes)
        is_ambiguous = could_be_splits or all(map(str.isdecimal, inner_names))
        return LevelRole.AMBIGUOUS if is_ambiguous else LevelRole.CLASSES
    # Sizes cannot decide: imbalanced classes, each with ``left`` and ``right``, look exactly like splits.
    has_split_evidence = (
        _count_non_class_words(tree.names) > 0
        or tree.names != tree.children.keys()
        or tree.find_unlabelled_directories()
    )
    is_decided = has_split_evidence and not _count_non_class_words(inner_names)
    return LevelRole.SPLITS if is_decided else LevelRole.AMBIGUOUS


def _has_repeated_children(tree: DirectoryTree) -> bool:
    """Whether most subdirectories also occur in another directory. The largest may have further ones."""
    parent_counts, unlabelled_names = tree.count_parents(), tree.find_unlabelled_directories()
    labelled = [counts for name, counts in tree.children.items() if name not in unlabelled_names]
    is_shared = [parent_counts[name] > 1 for counts in sorted(labelled, key=len)[:-1] for name in counts]
    return 2 * sum(is_shared) > len(is_shared)


def _count_non_class_words(names: Collection[str]) -> int:
    """Count distinct words, so that ``test_positive`` and ``test_negative`` do not look like two splits."""
    return len({match[1].lower() for name in names if (match := _NON_CLASS_WORD.search(name))})


def _are_identifiers(names: Collection[str]) -> bool:
    """Whether all names contain a number, or differ only in a letter after a word, as in ``siteA``."""
    stems = {name[:-1] for name in names}
    return all(re.search(r"\d", name) for name in names) or (len(stems) == 1 and len(stems.pop()) > 3)


def _has_split_sizes(image_counts: Mapping[str, int]) -> bool:
    sizes = image_counts.values()
    return len(sizes) <= _MAX_SPLIT_COUNT and max(sizes) >= _MIN_SPLIT_SIZE_RATIO * min(sizes)
