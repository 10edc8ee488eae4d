"""Translation of decoding failures into one-line InputErrors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from weka_ca.errors import InputError


@contextmanager
def report_corruption() -> Iterator[None]:
    """Report the exceptions that a description or array of the wrong structure causes as InputError."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"the model is corrupt: key {error} is missing") from error
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"the model is corrupt: {error}") from error


@contextmanager
def prefix_errors(path: str | os.PathLike[str]) -> Iterator[None]:
    """Prefix the message of any InputError with ``path``."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from error
