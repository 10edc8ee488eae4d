"""Encoded attribute values as text."""

import math
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from weka_ca.estimators.encoding.formats import ColumnFormat, ColumnKind
from weka_ca.schema import Attribute

MISSING_LABEL = "missing"


def format_encoded_value(value: float, attribute: Attribute, column_format: ColumnFormat) -> str:
    """Return a category's name, a date in UTC, a duration, or a number of up to six significant digits.

    >>> format_encoded_value(86_400_000, Attribute("admitted"), ColumnFormat(ColumnKind.DATE))
    '1970-01-02'
    >>> [format_encoded_value(value, Attribute("x"), ColumnFormat()) for value in (2 / 3, 1234567, math.nan)]
    ['0.666667', '1,234,567', 'missing']
    """
    if math.isnan(value):
        return MISSING_LABEL
    if attribute.values is not None:
        return attribute.values[int(value)]
    with suppress(OverflowError):
        if column_format.kind is ColumnKind.DATE:
            time = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=value)
            return f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
        if column_format.kind is ColumnKind.DURATION:
            return str(timedelta(milliseconds=value))
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:g}"
