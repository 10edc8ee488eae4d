"""Validation of ``--out`` before any work starts."""

import os
from collections.abc import Callable
from pathlib import Path

from weka_ca.errors import InputError


def prepare_output_path(path: Path, is_replaceable: Callable[[Path], bool], expected_content: str) -> None:
    """Create the parent directory of ``path``, or raise InputError if ``path`` must not or cannot be written.

    An existing file must be empty or satisfy ``is_replaceable``, which ``expected_content`` describes.
    """
    if path.is_dir():
        raise InputError(f"--out must name a file, but {path} is a directory")
    if path.exists() and (not path.is_file() or (path.stat().st_size and not is_replaceable(path))):
        raise InputError(f"--out would overwrite {path}, which is not {expected_content}; use another path")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"--out is in the directory {path.parent}, which is not writable")
