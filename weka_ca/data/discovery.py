"""Finding the data sets at a path: one file, the tables of a directory, or a directory of images."""

import os
import re
from pathlib import Path

from weka_ca import result_names
from weka_ca.data.built_in import BUILT_IN_DATASETS
from weka_ca.data.images import find_images, has_images
from weka_ca.data.readers import is_table_file
from weka_ca.errors import InputError

_OUTPUT_DIRECTORIES = ("mlruns", "mlartifacts", result_names.DEFAULT_PARENT_DIRECTORY)
# Hidden files, Excel's lock files and documentation.
_IGNORED_NAME = re.compile(r"[.]|~\$|(readme|licen[cs]e|notes?|requirements)\b.*\.txt$", re.IGNORECASE)


def find_dataset_paths(source: str | os.PathLike[str]) -> list[Path]:
    """Return one path per data set. A directory in the result is a directory of images."""
    path = Path(source).expanduser()
    if not source or not path.exists():
        raise InputError(
            f"{source}: no such file, directory or built-in data set ({', '.join(BUILT_IN_DATASETS)})"
        )
    if not path.is_dir():
        return [path]
    children = sorted(child for child in path.iterdir() if not _IGNORED_NAME.match(child.name))
    result_files = result_names.RESULT_FILES if (path / result_names.JOURNAL).exists() else ()
    tables = [
        child
        for child in children
        if child.is_file() and is_table_file(child) and child.name not in result_files
    ]
    if tables and not _has_class_directories([child for child in children if child.is_dir()], len(tables)):
        return tables
    if not has_images(path):
        raise InputError(f"{source}: the directory contains no tables and no images")
    return [path]


def _has_class_directories(subdirectories: list[Path], table_count: int) -> bool:
    """Distinguish an image data set with a manifest from tables with a few figures or with results."""
    images = [
        image
        for directory in subdirectories
        if directory.name not in _OUTPUT_DIRECTORIES and not (directory / result_names.FOLDS).exists()
        for image in find_images(directory)
    ]
    return len(images) > 3 * table_count and len({image.parent for image in images}) > 1
