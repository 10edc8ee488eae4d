"""Atomic file writes, and file names as printable text."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def open_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream whose content replaces ``path`` when the block exits without an exception."""
    temporary_path = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with temporary_path.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary_path.replace(path)
    except OSError as error:
        error.filename, error.filename2 = str(path), None  # Report the path that the caller gave.
        raise
    finally:
        temporary_path.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    """Replace ``path`` with ``content``, or leave it unchanged."""
    with open_atomically(path) as stream:
        stream.write(content)


def escape_file_name(name: str) -> str:
    """Replace the undecodable bytes of a file name with backslash escapes."""
    return os.fsencode(name).decode(errors="backslashreplace")
