"""Reading a training column of a raw table as numeric."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from weka_ca.data.raw_table import RawTable
from weka_ca.data.unit_inference import has_times_of_day, infer_unit
from weka_ca.estimators.encoding.column import NumericEncoder
from weka_ca.estimators.encoding.context import CellError, EncodingContext
from weka_ca.estimators.encoding.formats import ColumnFormat, ColumnKind
from weka_ca.estimators.encoding.numeric import NumericParse, parse_numeric_cells
from weka_ca.schema import Array, Attribute


def parse_numeric_column(table: RawTable, name: str) -> NumericParse:
    """Parse numbers, dates, times of day or measurements. It has no effect until ``accept_numeric_parse``."""
    cells, known = table.columns[name], build_initial_format(table)
    parse = parse_numeric_cells(name, cells, known)
    if parse.invalid_rows is None or parse.format.kind is not ColumnKind.NUMBER:
        return parse
    is_present = ~np.isnan(parse.values)
    is_present[parse.invalid_rows] = True
    if has_times_of_day(cells.filter(is_present)):
        parse = parse_numeric_cells(name, cells, known._replace(kind=ColumnKind.DURATION))
        return parse._replace(
            note=f"Column {name!r} contains times of day, read as milliseconds since midnight."
        )
    unit = infer_unit(table, name, np.flatnonzero(is_present))
    return parse if unit is None else parse_numeric_cells(name, cells, known._replace(unit=unit))


def accept_numeric_parse(table: RawTable, name: str, parse: NumericParse) -> Array:
    """Raise the parse's error or record its notes, and return its values without the missing ones."""
    with open_context(table) as context:
        return NumericEncoder(Attribute(name), build_initial_format(table)).accept_parse(parse, context)


def build_initial_format(table: RawTable) -> ColumnFormat:
    """Return what the file and its options determine about each of its columns."""
    options = table.options
    return ColumnFormat(
        decimal=table.decimal, date_format=options.date_format, missing=options.missing, is_from_reader=True
    )


@contextmanager
def open_context(table: RawTable, advises_header_rows: bool = False) -> Iterator[EncodingContext]:
    """Send the encoder's notes to ``table``, and give its errors a location and command-line options."""
    try:
        yield EncodingContext(format_location=table.format_location, notes=table.notes)
    except CellError as error:
        advice = table.format_header_advice(error.row_index) if advises_header_rows else ""
        raise table.build_error(f"{error.cause}; {error.option_fix}{advice}", error.row_index) from error
