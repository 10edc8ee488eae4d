"""The encoding of a table that readers, estimators and the bridge share.

As in WEKA, a table is a float64 matrix of shape (n_rows, n_attributes). A nominal value is stored as its
index in ``Attribute.values``, and a missing value as NaN.
"""

from enum import StrEnum
from typing import Any, NamedTuple

from numpy.typing import NDArray

type Array = NDArray[Any]


class InputKind(StrEnum):
    """What a task's rows consist of, and what an estimator accepts."""

    TABLE = "table"
    IMAGES = "images"


class Attribute(NamedTuple):
    """A column: nominal if it has ``values``, numeric otherwise."""

    name: str
    values: tuple[str, ...] | None = None

    @property
    def is_nominal(self) -> bool:
        return self.values is not None


def make_numbered_attributes(column_count: int) -> tuple[Attribute, ...]:
    """Name the columns of an array ``x0``, ``x1`` and so on."""
    return tuple(Attribute(f"x{index}") for index in range(column_count))
