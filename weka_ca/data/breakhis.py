"""Parsing the file names and the official fold lists of the BreaKHis data set."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from weka_ca.data.task import ImageTask, Task
from weka_ca.errors import InputError
from weka_ca.schema import Array

CLASSES = {"B": "benign", "M": "malignant"}
SUBTYPES = {
    "A": "adenosis",
    "F": "fibroadenoma",
    "PT": "phyllodes_tumor",
    "TA": "tubular_adenoma",
    "DC": "ductal_carcinoma",
    "LC": "lobular_carcinoma",
    "MC": "mucinous_carcinoma",
    "PC": "papillary_carcinoma",
}
_SUBSETS = ("train", "test")
_FILE_NAME = re.compile(
    rf"SOB_(?P<label>[BM])_(?P<subtype>{'|'.join(SUBTYPES)})[-_]\d+[-_](?P<slide>(?P<case>\d+)[A-Z]*)"
    r"[-_](?P<magnification>\d+)[-_]\d+"
)


class BreakhisName(NamedTuple):
    """The fields of a file name such as ``SOB_B_A-14-22549AB-100-001.png``."""

    image: str
    """The original stem, without the extension and without any prefix or suffix of a copy."""
    label: str
    subtype: str
    slide: str
    case: str
    """The slide's number without its letters. Slides with the same number are treated as one patient."""
    magnification: str


def parse_file_name(name: str) -> BreakhisName | None:
    """Parse a BreaKHis file name, or return None for any other name."""
    match = _FILE_NAME.search(name.upper())
    if match is None:
        return None
    return BreakhisName(
        image=match[0],
        label=CLASSES[match["label"]],
        subtype=SUBTYPES[match["subtype"]],
        slide=match["slide"],
        case=match["case"],
        magnification=f"{match['magnification']}X",
    )


def read_fold_lists(
    paths: str | os.PathLike[str] | Sequence[str | os.PathLike[str]], task: Task
) -> list[tuple[Array, Array]]:
    """Return the training and test indices into ``task`` for each list. ``paths`` are files or directories.

    A line is ``name|magnification|fold|train`` or ``...|test``. An image that a list omits is in neither set.
    """
    if not isinstance(task, ImageTask):
        raise InputError(f"fold lists require an image data set, but {task.name} is a table")
    files: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        matches = sorted(path.glob("*fold*.txt")) if path.is_dir() else [path]
        if not matches:
            raise InputError(f"{path} contains no fold lists, such as dsfold1.txt")
        files += matches
    image_keys = [_normalize_file_name(image.name) for image in task.images]
    splits = []
    for file in files:
        assignments = _read_subset_assignments(file)
        subsets = np.array([assignments.get(key, "") for key in image_keys])
        for subset in _SUBSETS:
            if subset not in subsets:
                raise InputError(f"{file} assigns no image of {task.name} to {subset!r}")
        splits.append((np.flatnonzero(subsets == "train"), np.flatnonzero(subsets == "test")))
    return splits


def _read_subset_assignments(file: Path) -> dict[str, str]:
    """Map each normalized file name to ``train`` or ``test``."""
    assignments: dict[str, str] = {}
    for line_number, line in enumerate(file.read_text("utf-8-sig", errors="replace").splitlines(), start=1):
        if not line.strip():
            continue
        name, subset = line.partition("|")[0].strip(), line.rpartition("|")[2].strip().lower()
        if "|" not in line or subset not in _SUBSETS:
            raise InputError(f"{file}, line {line_number}: expected name|magnification|fold|train or test")
        if assignments.setdefault(_normalize_file_name(name), subset) != subset:
            raise InputError(f"{file}, line {line_number}: {name} is assigned to both train and test")
    return assignments


def _normalize_file_name(name: str) -> str:
    parsed = parse_file_name(name)
    return parsed.image if parsed else name
