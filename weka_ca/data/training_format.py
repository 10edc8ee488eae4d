"""What a model keeps of its training file's format. Model files store the field names."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # The command line imports this module before it needs NumPy.
    from weka_ca.estimators.encoding.formats import ColumnFormat

FILE_FIELDS = ("encoding", "delimiter", "decimal")
"""The fields that the training metadata stores. The others are part of the model itself."""


class TrainingFormat(NamedTuple):
    """The format of a training file. It resolves ambiguities in a test file or a file to predict."""

    columns: Sequence[str] = ()
    """The columns that such a file must have."""
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    column_formats: Mapping[str, ColumnFormat] | None = None
    """By attribute name."""
    has_string_labels: bool = True
    """Whether the class column is declared as strings, so that pandas reads no label as a number."""
    categories: Mapping[str, Sequence[str] | None] | None = None
    """By attribute name, with None for a numeric one. A row that has one of them is data."""

    def get_categories(self, name: str) -> Sequence[str]:
        return (self.categories or {}).get(name) or ()
