"""Parsing a column as numbers, dates or durations, in training and in prediction."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weka_ca.estimators.encoding import dates
from weka_ca.estimators.encoding.categories import format_value
from weka_ca.estimators.encoding.cells import is_number_type, is_period
from weka_ca.estimators.encoding.context import CellError
from weka_ca.estimators.encoding.durations import convert_to_milliseconds, parse_duration
from weka_ca.estimators.encoding.formats import NUMBER_FORMAT, ArrowArray, ColumnFormat, ColumnKind
from weka_ca.estimators.encoding.markers import NUMERIC_MISSING_MARKERS
from weka_ca.estimators.encoding.numbers import (
    DECIMAL_MARKS,
    find_number_sign,
    parse_formatted_numbers,
    parse_plain_numbers,
)
from weka_ca.estimators.encoding.units import remove_unit
from weka_ca.schema import Array

_ZERO_PADDED = re.compile(r"0\d+")
_EPOCH_MILLISECONDS = (1e11, 1e13)
"""From 1973 to 2286. Seconds, spreadsheet serial numbers and dates such as 20241102 are all smaller."""


class NumericParse(NamedTuple):
    values: Array
    """NaN where a cell is missing or invalid."""
    format: ColumnFormat
    """What the cells themselves show."""
    invalid_rows: Array | None = None
    """The indices of the cells that are neither valid nor missing, or None if there are none."""
    note: str | None = None
    ambiguity_error: CellError | None = None
    """To be raised if the column is used as numeric."""


def parse_numeric_cells(name: str, cells: ArrowArray, known: ColumnFormat) -> NumericParse:
    """Parse ``cells`` as ``known.kind``, or as whichever kind fits best. Typed times keep their own kind."""
    if pa.types.is_timestamp(cells.type):
        values = convert_to_milliseconds(np.asarray(cells), round_toward_zero=True)
        if known.time_zone and not cells.type.tz:
            values = dates.localize_times(values, known.time_zone)
        found = ColumnFormat(ColumnKind.DATE, date_format=known.date_format, time_zone=cells.type.tz)
        return NumericParse(values, found, note=_format_date_note(name))
    if pa.types.is_duration(cells.type):
        return NumericParse(convert_to_milliseconds(np.asarray(cells)), ColumnFormat(ColumnKind.DURATION))
    if is_period(cells):
        return NumericParse(
            _cast_to_floats(cells.storage), ColumnFormat(ColumnKind.PERIOD, unit=cells.type.freq)
        )
    if is_number_type(cells) and known.kind not in (ColumnKind.DATE, ColumnKind.PERIOD):
        return NumericParse(_cast_to_floats(cells), NUMBER_FORMAT)
    return _parse_strings(name, cells if pa.types.is_string(cells.type) else cells.cast(pa.string()), known)


@lru_cache
def parse_missing_numbers(markers: tuple[str, ...]) -> Array:
    """Return the numbers among ``markers``. They match by value, so -999 also marks -999.0."""
    numbers = parse_formatted_numbers(pa.array(markers, pa.string()), ".")
    return numbers[~np.isnan(numbers)]


@lru_cache
def _get_markers(user_markers: tuple[str, ...]) -> ArrowArray:
    return pa.array([*NUMERIC_MISSING_MARKERS, *user_markers])


def _cast_to_floats(cells: ArrowArray) -> Array:
    return np.asarray(cells.cast(pa.float64(), safe=False))


def _parse_strings(name: str, cells: ArrowArray, known: ColumnFormat) -> NumericParse:
    may_be_plain = known.decimal == "." and known.kind not in (ColumnKind.DATE, ColumnKind.PERIOD)
    values = parse_plain_numbers(cells) if may_be_plain else None
    if values is None:
        if known.kind:  # pandas keeps the spaces that the file readers strip.
            cells = pc.utf8_trim_whitespace(cells)
        if (is_marker := pc.is_in(cells, _get_markers(known.missing))).true_count:
            cells = pc.if_else(is_marker, None, cells)
            values = parse_plain_numbers(cells) if may_be_plain else None
    if values is None:
        return _parse_distinct_strings(name, cells, known)
    # Zero-padded numbers are often category codes. Padding applies to a whole column, so a prefix suffices.
    prefix = [] if len(values) and float(values[0]) % 1 > 0 else cells[:32].to_pylist()
    padded = next((text for text in prefix if text and _ZERO_PADDED.fullmatch(text)), None)
    note = padded and _format_conversion_note(name, padded, str(int(padded)))
    return NumericParse(values, NUMBER_FORMAT, note=note)


def _parse_distinct_strings(name: str, cells: ArrowArray, known: ColumnFormat) -> NumericParse:
    """Parse each distinct text once. The helpers' indices refer to the distinct texts, not to rows."""
    encoded = cells.dictionary_encode()
    texts, indices = encoded.dictionary, np.asarray(encoded.indices.fill_null(-1))
    if not len(texts) or not pc.any(pc.match_substring_regex(texts, r"\d")).as_py():
        parse = NumericParse(np.full(len(texts), np.nan), ColumnFormat(known.kind))
    elif known.kind is ColumnKind.DATE:
        parse = _parse_dates_and_numbers(name, texts, known)
    elif known.kind is ColumnKind.PERIOD:
        parse = _parse_periods(texts, known)
    else:
        parse = _parse_numbers(name, texts, known)
    failure_count = np.isnan(parse.values).sum()
    if failure_count and known.kind is ColumnKind.DURATION:
        durations = np.array([parse_duration(text) for text in texts.to_pylist()], np.float64)
        parse = NumericParse(np.where(np.isnan(durations), parse.values, durations), known)
    elif failure_count and known.kind is None and (known.date_format or dates.resembles_dates(texts)):
        date_parse = _parse_dates(name, texts, known)
        parse = date_parse if np.isnan(date_parse.values).sum() < failure_count else parse
    values = np.append(parse.values, np.nan)[indices]
    if np.isnan(parse.values).any():
        return NumericParse(values, parse.format, np.flatnonzero(np.isnan(values) & (indices >= 0)))
    if error := parse.ambiguity_error:
        error.row_index = (indices == error.row_index).argmax()
    return parse._replace(values=values)


def _parse_numbers(name: str, texts: ArrowArray, known: ColumnFormat) -> NumericParse:
    """Select the decimal mark with the fewest failures. The known mark wins a tie."""
    unitless = remove_unit(texts, known.unit) if known.unit else texts
    readings = {mark: parse_formatted_numbers(unitless, mark) for mark in DECIMAL_MARKS}
    best, other = sorted(readings, key=lambda mark: (np.isnan(readings[mark]).sum(), mark != known.decimal))
    numbers = readings[best]
    if np.isnan(numbers).any():
        return NumericParse(numbers, NUMBER_FORMAT)
    is_different, error, note = readings[other] != numbers, None, None
    if known.decimal is None and is_different.any() and not np.isnan(readings[other]).any():
        index = is_different.argmax()
        cause, option_fix = (
            _format_ambiguity(name, texts[index].as_py()),
            f"use --decimal {best!r} or --decimal {other!r}",
        )
        error = CellError(cause, index, "pass it as a number", option_fix)
    if (has_symbols := np.asarray(pc.match_substring_regex(texts, rf"[^\d{best}eE+−-]"))).any():
        index = has_symbols.argmax()
        note = _format_conversion_note(name, texts[index].as_py(), f"{numbers[index]:.15g}")
    has_thousands_points = best == "," and pc.any(pc.match_substring(unitless, ".")).as_py()
    unit = known.unit or find_number_sign(texts)
    found = NUMBER_FORMAT._replace(
        decimal=best if is_different.any() else None,
        has_dotted_integers=bool(has_thousands_points and not unit and (numbers == np.floor(numbers)).all()),
        unit=unit,
    )
    return NumericParse(numbers, found, None, note, error)


def _parse_dates(name: str, texts: ArrowArray, known: ColumnFormat) -> NumericParse:
    values, date_format, ambiguous_index, conflict_index = dates.parse_dates(
        texts, known.date_format, known.time_zone
    )
    error, fix = None, "write the dates as YYYY-MM-DD"
    verb = "change --date-format to" if known.date_format else "use --date-format"
    if ambiguous_index is not None:
        cause = _format_ambiguity(name, texts[ambiguous_index].as_py())
        error = CellError(cause, ambiguous_index, fix, f"{verb} {dates.DAY_FIRST!r} or {dates.MONTH_FIRST!r}")
    elif conflict_index is not None:
        text = texts[conflict_index].as_py()
        cause = f"{text!r} in column {name!r} contradicts the day order of {known.date_format!r}"
        error = CellError(cause, conflict_index, fix, f"{fix}, or set --date-format to {date_format!r}")
    found = ColumnFormat(ColumnKind.DATE, date_format=date_format, time_zone=dates.infer_time_zone(texts))
    note = _format_date_note(name)
    if dates.may_have_swapped_days(texts, values):
        note += " Only days up to 12 are written year first: check that no spreadsheet swapped day and month."
    return NumericParse(values, found, None, note, error)


def _parse_dates_and_numbers(name: str, texts: ArrowArray, known: ColumnFormat) -> NumericParse:
    """In a date column, a number is a date such as 20241102, a marker, or unmistakably milliseconds."""
    numbers = parse_formatted_numbers(texts, ".")
    if (is_float := np.asarray(pc.match_substring_regex(texts, r"\.0$|e\+")) & np.isfinite(numbers)).any():
        texts = pc.replace_with_mask(texts, is_float, pa.array(list(map(format_value, numbers[is_float]))))
    parse = _parse_dates(name, texts, known)
    low, high = _EPOCH_MILLISECONDS
    is_kept = np.isin(numbers, parse_missing_numbers(known.missing))
    is_kept |= np.isnan(parse.values) & (np.abs(numbers) >= low) & (np.abs(numbers) < high)
    return parse._replace(values=np.where(is_kept, numbers, parse.values))


def _parse_periods(texts: ArrowArray, known: ColumnFormat) -> NumericParse:
    import pandas as pd

    def parse_ordinal(text: str) -> float:
        try:
            return pd.Period(text, known.unit).ordinal
        except ValueError:
            return np.nan

    return NumericParse(np.array(list(map(parse_ordinal, texts.to_pylist())), np.float64), known)


def _format_ambiguity(name: str, text: str) -> str:
    return f"{text!r} in column {name!r} is ambiguous"


def _format_date_note(name: str) -> str:
    return f"Column {name!r} contains dates, which are read as milliseconds since 1970 in UTC."


def _format_conversion_note(name: str, text: str, number: str) -> str:
    return f"Column {name!r} is numeric: {text!r} is read as {number}."
