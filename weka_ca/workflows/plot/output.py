"""The output file of a plot."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from weka_ca.errors import InputError
from weka_ca.files import write_atomically

STATIC_SUFFIXES = (".png", ".svg", ".pdf")


def resolve_output_path(path: Path | None, default_stem: str, suffixes: Sequence[str]) -> Path:
    """Validate the suffix of ``path``. Without a path, return an unused name in the working directory."""
    if path is None:
        stems = (default_stem if number == 1 else f"{default_stem}-{number}" for number in count(1))
        candidates = (Path(stem + suffixes[0]) for stem in stems)
        return next(candidate for candidate in candidates if not candidate.exists())
    if path.suffix.lower() not in suffixes:
        raise InputError(f"--out must end in {' or '.join(suffixes)}, not {path}")
    return path


def get_file_format(path: Path) -> str:
    return path.suffix.removeprefix(".").lower()


def write_output(path: Path, content: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)
    return path
