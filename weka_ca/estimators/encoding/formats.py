"""What a model keeps of how its training columns were written."""

from enum import StrEnum
from typing import Any, NamedTuple

type ArrowArray = Any
"""A ``pyarrow.Array``. pyarrow publishes no type annotations."""


class ColumnKind(StrEnum):
    NOMINAL = "nominal"
    NUMBER = "number"
    DATE = "date"
    DURATION = "duration"
    PERIOD = "period"


class ColumnFormat(NamedTuple):
    """The format of one training column. Model files store the field names, and None means unknown."""

    kind: ColumnKind | None = None
    decimal: str | None = None
    """The decimal mark of numbers in text. The other mark separates thousands."""
    has_dotted_integers: bool = False
    """Whether the values were integers such as 1.200, which pandas reads as fractions."""
    unit: str | None = None
    """The unit or currency of numbers, or the frequency of periods."""
    date_format: str | None = None
    """A ``strptime`` format. Its order of day and month also applies to dates that do not match it."""
    time_zone: str | None = None
    """The zone of times that have none. The default is UTC."""
    missing: tuple[str, ...] = ()
    """The markers from ``--missing``."""
    null_category: str | None = None
    """The category that an empty cell denotes, because ``pandas.read_csv`` reads both as NaN."""
    is_empty: bool = False
    """Whether all values were missing, so that the type is unknown."""
    is_from_reader: bool = False
    """Whether ``weka_ca.data`` read the column, and not an estimator's ``fit``. Infinity is then missing."""

    @property
    def reads_plain_numbers(self) -> bool:
        """Whether a finite number that is no missing-value marker is its own encoding."""
        is_time = self.kind in (ColumnKind.DATE, ColumnKind.PERIOD)
        return not (is_time or self.has_dotted_integers or self.is_empty)


UNKNOWN_FORMAT = ColumnFormat()
NUMBER_FORMAT = ColumnFormat(ColumnKind.NUMBER)
