"""Choosing and creating the directory that a comparison writes to."""

import time
import uuid
from pathlib import Path

from weka_ca.errors import InputError
from weka_ca.result_names import DEFAULT_PARENT_DIRECTORY, JOURNAL, RESULT_FILES


def check_output_directory(directory: Path | None, resume: bool) -> None:
    """Raise InputError if writing to ``directory`` would overwrite files."""
    if directory is None:
        return
    if directory.exists() and not directory.is_dir():
        raise InputError(f"--out must be a directory, but {directory} is a file")
    existing = [name for name in RESULT_FILES if (directory / name).exists()]
    if existing and JOURNAL not in existing:
        raise InputError(
            f"{directory} already contains {existing[0]}, but no {JOURNAL} to resume; use another directory"
        )
    if existing and not resume:
        raise InputError(
            f"{directory} already contains results; add --resume to continue them, or use another directory"
        )


def prepare_output_directory(directory: Path | None, resume: bool) -> Path:
    """Create ``directory``. If it is None, create a timestamped one or, to resume, find the latest."""
    check_output_directory(directory, resume)
    if directory is not None:
        directory.mkdir(parents=True, exist_ok=True)
        return directory
    parent = Path(DEFAULT_PARENT_DIRECTORY)
    if resume:
        journals = list(parent.glob(f"*/{JOURNAL}"))
        if not journals:
            raise InputError(f"there is nothing to resume in {parent}; give the directory as --out")
        return max(journals, key=lambda journal: journal.stat().st_mtime).parent
    parent.mkdir(exist_ok=True)
    name = time.strftime("%Y%m%d-%H%M%S")
    try:
        (parent / name).mkdir()
    except FileExistsError:  # Another comparison started in the same second.
        name += f"-{uuid.uuid4().hex[:6]}"
        (parent / name).mkdir()
    return parent / name
