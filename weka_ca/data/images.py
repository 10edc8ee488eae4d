"""Loading a directory of labelled images: one subdirectory per class, or files with BreaKHis names."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from weka_ca.data.breakhis import CLASSES, parse_file_name
from weka_ca.data.group_pattern import apply_group_pattern, extract_group
from weka_ca.data.image_layout import LEVEL_TARGET, infer_class_directories, select_class_level
from weka_ca.data.options import validate_group_pattern
from weka_ca.data.task import ImageTask
from weka_ca.deepca.image_io import IMAGE_SUFFIXES, check_image, map_images
from weka_ca.errors import InputError
from weka_ca.files import escape_file_name
from weka_ca.schema import Attribute

TARGETS = ("class", "subtype")
GROUPINGS = ("case", "slide", "folder", "none")

_SYSTEM_DIRECTORIES = ("__MACOSX", "@eaDir")


def read_image_folder(
    folder: Path,
    target: str | None = None,
    group: str | None = None,
    group_pattern: str | None = None,
    *,
    has_test_set: bool = False,
) -> ImageTask:
    """Load a directory with one subdirectory per class, or BreaKHis images in any directory structure.

    Parameters
    ----------
    folder : Path
        The root directory.
    target : {"class", "subtype", "level1", "level2", ...}, default="class"
        ``"subtype"`` takes the eight BreaKHis subtypes from the file names. ``"level2"`` takes the classes
        from the directories two levels below ``folder``, and ``"class"`` infers the level.
    group : {"case", "slide", "folder", "none"}, optional
        ``"case"`` and ``"slide"`` come from BreaKHis file names, and ``"folder"`` is the name of each
        image's parent directory. The default is ``"case"`` if any file has a BreaKHis name.
    group_pattern : str, optional
        A regular expression that is searched in each image's path below ``folder``, with ``/`` as the
        separator. The group is its captures, or else the whole match. It excludes ``group``.
    has_test_set : bool, default=False
        Whether the images are one side of a supplied split, so that ``group_pattern`` may give one group.
    """
    group_pattern = validate_group_pattern(group_pattern, group)
    if target not in (None, *TARGETS) and not LEVEL_TARGET.fullmatch(str(target)):
        raise InputError(
            f"for an image directory, target must be {', '.join(TARGETS)} or a directory level "
            f"(level1, level2 and so on), not {target!r}"
        )
    if group not in (None, *GROUPINGS):
        raise InputError(
            f"for an image directory, group must be one of {', '.join(GROUPINGS)}, not {group!r}"
        )
    root = Path(folder).resolve()
    if not root.is_dir():
        raise InputError(f"{folder} is not a directory")
    files = list(_iterate_files(root))
    candidates = [file for file in files if is_image_name(file.name)]
    if not candidates:
        raise InputError(f"{folder} contains no images ({', '.join(IMAGE_SUFFIXES)})")
    relative_paths = {
        image: escape_file_name("/".join(image.parts[len(root.parts) :])) for image in candidates
    }
    notes: tuple[str, ...] = ()
    if target == "subtype":
        labels = _parse_subtypes(candidates, folder)
    else:
        parents_are_groups = group == "folder" or _captures_parents(group_pattern, relative_paths)
        labels, notes = _infer_labels(candidates, root, target, parents_are_groups)
    classes = sorted(set(labels.values()))
    if len(classes) < 2:
        raise InputError(f"{folder} must contain images of at least two classes, one subdirectory per class")
    images = [image for image in candidates if image in labels]
    task = ImageTask(
        name=root.name,
        source=str(folder),
        attributes=(),
        values=np.empty((len(images), 0)),
        target=Attribute("subtype" if target == "subtype" else "class", tuple(classes)),
        labels=np.searchsorted(classes, [labels[image] for image in images]).astype(np.int32),
        rows=np.arange(len(images)),
        # The name, not the path: a patient with images in two classes has a directory in each.
        groups=np.array([image.parent.name for image in images]) if group == "folder" else None,
        images=tuple(images),
        relative_paths=tuple(relative_paths[image] for image in images),
        notes=notes,
    )
    if skipped := [file for file in files if file not in labels]:
        task = task.add_notes(
            f"Skipped {len(skipped)} of the files, such as {skipped[0].relative_to(root)}: "
            "they are not images, or have no class."
        )
    if group_pattern is not None:
        task = apply_group_pattern(task, group_pattern, has_test_set)
    validate_images(task)
    return add_breakhis_metadata(task, group)


def find_images(directory: Path) -> list[Path]:
    """Return the image files under ``directory`` in a deterministic order, without hidden ones."""
    return [file for file in _iterate_files(directory) if is_image_name(file.name)]


def has_images(directory: Path) -> bool:
    return any(is_image_name(file.name) for file in _iterate_files(directory))


def is_image_name(name: str) -> bool:
    return name.strip().lower().endswith(IMAGE_SUFFIXES)


def validate_images(task: ImageTask) -> None:
    """Raise InputError for an absent or corrupt file now, and not in the middle of a comparison."""
    map_images(check_image, task.images, os.process_cpu_count() or 1)


def add_breakhis_metadata(task: ImageTask, group: str | None = None) -> ImageTask:
    """Add the magnifications and, unless ``task`` has groups, the groups from BreaKHis file names."""
    names = [parse_file_name(image.name) for image in task.images]
    if not any(names):
        if group in ("case", "slide"):
            raise InputError(
                f"{task.source}: group {group!r} requires BreaKHis file names, but none was found"
            )
        return task
    magnifications = np.array([name.magnification if name else "unknown" for name in names])
    task = replace(task, facets={**task.facets, "magnification": magnifications})
    if task.groups is not None:
        return task
    if group == "none":
        return task.add_notes("Images of one case may be in both the training set and the test set.")
    field = group or "case"
    groups = [getattr(name, field) if name else f"image {index}" for index, name in enumerate(names)]
    group_count = len({getattr(name, field) for name in names if name})
    note = f"The file names identify {group_count} BreaKHis {field}s."
    if None in names:
        note += f" Each of the {names.count(None)} images with another name is a separate {field}."
    return replace(task, groups=np.array(groups)).add_notes(note)


def _captures_parents(pattern: str | None, relative_paths: Mapping[Path, str]) -> bool:
    """Whether ``pattern`` is equivalent to ``group="folder"``."""
    return pattern is not None and all(
        extract_group(pattern, path) == image.parent.name for image, path in relative_paths.items()
    )


def _infer_labels(
    images: Sequence[Path], root: Path, target: str | None, parents_are_groups: bool
) -> tuple[dict[Path, str], tuple[str, ...]]:
    """Label images by their class directory, or else by BreaKHis file name. Also return notes."""
    root_depth = len(root.parts)
    ancestors = {image: parts for image in images if (parts := image.parts[root_depth:-1])}
    if level := LEVEL_TARGET.fullmatch(target or ""):
        classes, notes = select_class_level(root, ancestors.values(), int(level[1]))
    else:
        file_name_labels = {image: name.label for image in images if (name := parse_file_name(image.name))}
        diagnoses = {
            image: part for image, parts in ancestors.items() for part in parts if part in CLASSES.values()
        }
        if file_name_labels and len(diagnoses) == len(ancestors) and len(set(diagnoses.values())) > 1:
            return diagnoses, ()
        classes, notes = infer_class_directories(
            root,
            ancestors.values(),
            has_fallback=bool(file_name_labels),
            parents_are_groups=parents_are_groups,
        )
        if not classes:
            return file_name_labels, ()
    return {image: classes[parts] for image, parts in ancestors.items() if parts in classes}, notes


def _parse_subtypes(images: Sequence[Path], directory: Path) -> dict[Path, str]:
    subtypes = {image: name.subtype for image in images if (name := parse_file_name(image.name))}
    if not subtypes:
        raise InputError(f"{directory}: target 'subtype' requires BreaKHis file names, but none was found")
    return subtypes


def _iterate_files(directory: Path) -> Iterator[Path]:
    """Yield the files that are not hidden. Symbolic links are followed, to each directory once."""

    def raise_error(error: OSError) -> None:
        raise error

    visited = set()
    for parent, subdirectories, files in os.walk(directory, onerror=raise_error, followlinks=True):
        if (real_path := os.path.realpath(parent)) in visited:
            subdirectories.clear()
            continue
        visited.add(real_path)
        subdirectories[:] = sorted(
            name for name in subdirectories if name[0] != "." and name not in _SYSTEM_DIRECTORIES
        )
        yield from (Path(parent, name) for name in sorted(files) if name[0] != ".")
