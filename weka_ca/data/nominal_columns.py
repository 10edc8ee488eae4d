"""Reading a column of a raw table as nominal."""

from collections.abc import Collection
from typing import Any

from weka_ca.data.missing_markers import select_nominal_missing_markers
from weka_ca.data.raw_table import RawTable
from weka_ca.estimators.encoding.categories import Categorical, EncodedColumn, encode_column
from weka_ca.estimators.encoding.cells import factorize_cells


def read_nominal_column(table: RawTable, name: str) -> EncodedColumn:
    return encode_column(name, parse_categorical(table, name))


def parse_categorical(table: RawTable, name: str, known_categories: Collection[str] = ()) -> Categorical:
    """Dictionary-encode a column. Missing markers that are not ``known_categories`` become None.

    Declared categories keep their order. Others are in order of first appearance, as in WEKA's loaders.
    """
    texts: Any
    texts, indices = factorize_cells(table.columns[name])
    default_markers = () if table.has_declared_categories(name) else select_nominal_missing_markers(texts)
    markers = {*table.options.missing, *default_markers}.difference(known_categories)
    return Categorical(texts, indices).mask_markers(markers)
