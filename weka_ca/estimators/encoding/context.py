"""The notes, warnings and errors of one call of the encoder."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, SupportsIndex

from weka_ca.errors import InputError
from weka_ca.formatting import MAX_QUOTED_LENGTH
from weka_ca.schema import Array


class RowWarning(NamedTuple):
    """Rows whose value in one column did not reach the model."""

    summary: str
    """A sentence about all of ``rows``."""
    row_message: str
    """A clause about any one of them."""
    rows: Array


def _format_row_index(row_index: SupportsIndex) -> str:
    return f"row {row_index}"


@dataclass(slots=True)
class EncodingContext:
    is_pandas: bool = False
    """Whether pandas may have converted text to NaN before the encoder received it."""
    is_request: bool = False
    """Whether the rows come from a request to a served model, where None and NaN are indistinguishable."""
    format_location: Callable[[SupportsIndex], str] = _format_row_index
    notes: list[str] = field(default_factory=list)
    """The conversions that were applied, and the summary of each warning."""
    warnings: list[RowWarning] = field(default_factory=list)

    def add_warning(self, summary: str, row_message: str, rows: Array) -> None:
        self.notes.append(summary)
        self.warnings.append(RowWarning(summary, row_message, rows))


class CellError(InputError):
    """A value that cannot be encoded. Its message advises ``fix``, which needs no command-line option."""

    def __init__(self, cause: str, row_index: SupportsIndex, fix: str, option_fix: str | None = None) -> None:
        super().__init__(cause, row_index, fix, option_fix)
        self.cause, self.row_index, self.fix, self.option_fix = cause, row_index, fix, option_fix or fix

    def __str__(self) -> str:
        return f"{_format_row_index(self.row_index)}: {self.cause}; {self.fix}"


def format_option(flag: str, value: str, metavar: str) -> str:
    """Format an option for the user to copy, with ``metavar`` if ``value`` does not fit on one line.

    >>> format_option("--missing", "<0.1", "TEXT")
    "--missing '<0.1'"
    """
    if not value.isprintable() or len(value) > MAX_QUOTED_LENGTH:
        return f"{flag} {metavar}"
    return f"{flag}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"
