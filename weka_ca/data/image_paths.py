"""Resolving the unlabelled input of an image model to file paths.

It is separate from ``weka_ca.data.images`` because it opens tables through ``sources``, which imports that.
"""

from pathlib import Path

import numpy as np

from weka_ca.data.image_tables import is_image_column, resolve_image_path
from weka_ca.data.images import find_images, is_image_name
from weka_ca.data.nominal_columns import read_nominal_column
from weka_ca.data.options import ReadOptions
from weka_ca.data.sources import Source, open_table, resolve_single_source
from weka_ca.errors import InputError


def load_image_paths(source: Source, options: ReadOptions) -> tuple[list[Path], list[str]]:
    """Return the image paths and the reader's notes for a directory, an image file or a table of paths."""
    path = Path(source)
    if path.is_dir():
        if images := find_images(path):
            return images, []
        raise InputError(f"{path}: the model reads images, but the directory contains none")
    if is_image_name(path.suffix):
        return [path], []
    table, _, _, directory = open_table(resolve_single_source(source), options)
    for name in table.columns:
        attribute, codes = read_nominal_column(table, name)
        if directory and is_image_column(attribute):
            if (is_missing := np.isnan(codes)).any():
                raise table.build_error(f"the image column {name!r} has a missing value", is_missing.argmax())
            paths = [resolve_image_path(directory, value) for value in attribute.values or ()]
            return [paths[int(code)] for code in codes], table.notes
    raise table.build_error("the model reads images, but no column contains image paths")
