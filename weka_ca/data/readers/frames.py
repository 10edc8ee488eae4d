"""Building a raw table from a DataFrame or from other typed columns."""

from typing import Any

import numpy as np

from weka_ca.data import limits
from weka_ca.data.options import ReadOptions
from weka_ca.data.raw_table import RawTable, deduplicate_column_names
from weka_ca.estimators.encoding.cells import convert_series, normalize_type
from weka_ca.estimators.encoding.formats import ArrowArray
from weka_ca.estimators.encoding.frames import convert_to_frame
from weka_ca.schema import Array


def read_frame(table: Any, origin: str, options: ReadOptions) -> RawTable:
    """Read a table of pandas, pyarrow or Polars."""
    frame = convert_to_frame(table)
    limits.check_shape(origin, *frame.shape)
    columns = [(str(name), convert_series(series)) for name, series in frame.items()]
    return build_typed_table(origin, columns, np.arange(len(frame)), options)


def build_typed_table(
    origin: str, columns: list[tuple[str, ArrowArray]], row_numbers: Array, options: ReadOptions
) -> RawTable:
    """Build a raw table from pairs of a name and an Arrow array of any type."""
    notes: list[str] = []
    names = deduplicate_column_names([name for name, _ in columns], notes)
    arrays = {name: normalize_type(cells) for name, (_, cells) in zip(names, columns, strict=True)}
    decimal = options.decimal or options.training.decimal or "."
    return RawTable(origin, arrays, options, row_numbers, decimal=decimal, notes=notes)
