"""Accepting the tables of pandas, pyarrow and Polars. They are imported only when one is passed."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from weka_ca.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def is_dataframe(table: Any) -> bool:
    """Whether ``table`` is a pandas DataFrame, or has named columns that Arrow can read, as in Polars."""
    return (is_pandas(table) or hasattr(table, "__arrow_c_stream__")) and hasattr(table, "columns")


def is_pandas(table: Any) -> bool:
    return hasattr(table, "iloc")


def convert_to_frame(table: Any) -> pd.DataFrame:
    """Return an array or a table as a pandas DataFrame. Arrow columns keep their types and their nulls."""
    if is_pandas(table):
        frame: pd.DataFrame = table
        return frame
    import pandas as pd

    if not is_dataframe(table):
        return pd.DataFrame(table)
    import pyarrow as pa

    # Polars's stream has string views, which few of Arrow's kernels support.
    arrow_table = pa.table(table.to_arrow() if hasattr(table, "to_arrow") else table)
    frame = arrow_table.to_pandas(types_mapper=pd.ArrowDtype)
    return frame


def match_column_names(names: Sequence[str], expected_names: Sequence[str]) -> list[str]:
    """Replace each name that is the only other spelling, by case or spaces, of an absent expected name.

    >>> match_column_names([" Age", "a", "A", "x"], ["age", "a"])
    ['age', 'a', 'A', 'x']
    """
    absent, unexpected = set(expected_names).difference(names), set(names).difference(expected_names)
    keys = {name: name.strip().casefold() for name in absent | unexpected}
    counts, absent_by_key = Counter(keys.values()), {keys[name]: name for name in absent}
    return [
        absent_by_key.get(keys[name], name) if name in unexpected and counts[keys[name]] == 2 else name
        for name in names
    ]


def select_columns(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Select the columns ``names`` from ``frame``, in that order."""
    frame_names = [str(name) for name in frame.columns.tolist()]
    if frame_names == names:
        return frame
    frame_names = match_column_names(frame_names, names)
    counts = Counter(frame_names)
    if absent := [name for name in names if not counts[name]]:
        raise InputError(f"X lacks columns that the model needs: {', '.join(absent)}")
    if duplicates := [name for name in names if counts[name] > 1]:
        raise InputError(f"X has more than one column named {duplicates[0]}")
    indices = {name: index for index, name in enumerate(frame_names)}
    return frame.take([indices[name] for name in names], axis=1)
