"""Parsing dates and times as milliseconds since 1970 in UTC. Notations may be mixed, day orders not."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weka_ca.errors import InputError
from weka_ca.estimators.encoding.durations import convert_to_milliseconds
from weka_ca.estimators.encoding.formats import ArrowArray
from weka_ca.schema import Array

DAY_FIRST, MONTH_FIRST = "%d/%m/%Y", "%m/%d/%Y"

_DATE_PREFIX = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{2,4}|\d{4}/\d\d?/\d"
    r"|\d{1,2}[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9} \d{1,2}, \d{4}"
)
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?:,?([ T].*))?$"
_YEAR_FIRST = r"^\d{4}(?:[-/]\d|[. ]\d\d?[. ]\d|\d{4}T)"
_COMPACT = r"^(?:19|20)\d\d"
_FORMATS_BY_PATTERN = (
    (_YEAR_FIRST, "ISO8601"),
    (r"(?i)^\d{4}-.*[AP]M$", "%Y-%m-%d %I:%M %p"),
    (r"(?i)^\d{4}-.*[AP]M$", "%Y-%m-%d %I:%M:%S %p"),
    (_COMPACT + "$", "%Y"),
    (_COMPACT + r"\d{4}$", "%Y%m%d"),
    (_COMPACT + r"\d{8}$", "%Y%m%d%H%M"),
    (_COMPACT + r"\d{10}$", "%Y%m%d%H%M%S"),
    (r"[A-Za-z]{3}.*\d{4}|\d[- ]?[A-Za-z]{3,9}[- ]?\d\d|^\d{4}-.*(?:UTC|GMT|[AP]M)$", "mixed"),
)
_ZONE_SUFFIX = r"\d:\d\d[\d:.]* ?(?:[AP]M )?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"
_MIN_SWAP_EVIDENCE = 5


class DateParse(NamedTuple):
    values: Array
    """NaN where a text is not a date."""
    date_format: str | None
    """The format that reads further dates in the same day order, or None if no text determines it."""
    ambiguous_index: int | None = None
    """The index of a text whose day order is undecided."""
    conflict_index: int | None = None
    """The index of a text that contradicts the known day order."""


def resembles_dates(texts: ArrowArray) -> bool:
    return any(text and _DATE_PREFIX.match(text) for text in texts[:5].to_pylist())


def parse_dates(texts: ArrowArray, date_format: str | None, time_zone: str | None = None) -> DateParse:
    """Parse by ``date_format`` where it matches, and otherwise by each text's notation."""
    parse = _parse_notations(texts, date_format)
    if date_format not in (None, DAY_FIRST, MONTH_FIRST):
        values = _parse_with_format(texts, date_format)
        is_parsed = ~np.isnan(values)
        if (is_parsed & ~np.isnan(parse.values) & (values != parse.values)).any() or is_parsed.all():
            # The format reads a notation in its own way, as %y/%m/%d does, so the two must not be combined.
            if is_parsed.sum() >= np.isfinite(parse.values).sum() or parse.ambiguous_index is not None:
                parse = DateParse(values, date_format)
        else:
            parse = parse._replace(values=np.where(is_parsed, values, parse.values))
    if time_zone is None:
        return parse
    has_zone = _match_texts(texts, _ZONE_SUFFIX)
    return parse._replace(values=np.where(has_zone, parse.values, localize_times(parse.values, time_zone)))


def infer_time_zone(texts: ArrowArray) -> str | None:
    """Return the UTC offset that all texts end with, or None."""
    if not re.search(_ZONE_SUFFIX, texts[0].as_py() or ""):
        return None
    zone, *others = pc.extract_regex(texts, _ZONE_SUFFIX).flatten()[0].unique().to_pylist()
    return None if others or zone[0] not in "+-" else f"{zone[:3]}:{zone[3:].removeprefix(':') or '00'}"


def may_have_swapped_days(texts: ArrowArray, values: Array) -> bool:
    """Whether exactly the dates that have two readings are year-first.

    A spreadsheet in another locale converts those to date cells, with day and month swapped, and leaves the
    rest as text.
    """
    is_year_last = _match_texts(texts, _YEAR_LAST)
    if min(is_year_last.sum(), (~is_year_last).sum()) < _MIN_SWAP_EVIDENCE:
        return False
    times = values.astype("M8[ms]")
    return bool(((times - times.astype("M8[M]") >= np.timedelta64(12, "D")) == is_year_last).all())


def localize_times(milliseconds: Array, time_zone: str) -> Array:
    """Convert wall-clock times in ``time_zone`` to UTC. A repeated hour is the first one."""
    import pandas as pd

    times = pd.DatetimeIndex(milliseconds.astype("M8[ms]"))
    try:
        times = times.tz_localize(time_zone, np.ones(len(times), bool), "shift_forward")
    except (KeyError, ValueError) as error:
        raise InputError(
            f"the training time zone {time_zone!r} is unknown: pass times with a zone"
        ) from error
    return convert_to_milliseconds(times.tz_convert(None).to_numpy())


def _parse_notations(texts: ArrowArray, date_format: str | None) -> DateParse:
    is_year_last = _match_texts(texts, _YEAR_LAST)
    if not is_year_last.any():
        return DateParse(_parse_year_first(texts), date_format)
    day_first = _parse_year_first(_move_year_first(texts, r"\3-\2-\1\4"))
    has_either_order = is_year_last & ~_match_texts(texts, r"^\d+\.")  # With points, the day is first.
    month_first = day_first.copy()
    month_first[has_either_order] = _parse_year_first(
        _move_year_first(texts.filter(has_either_order), r"\3-\1-\2\4")
    )
    readings = {DAY_FIRST: day_first, MONTH_FIRST: month_first}
    known_order = _get_day_order(date_format)
    failure_counts = {order: np.isnan(values).sum() for order, values in readings.items()}
    best, other = sorted(readings, key=lambda order: (failure_counts[order], order != known_order))
    is_ambiguous = np.abs(day_first - month_first) > 0
    ambiguous_index = int(is_ambiguous.argmax()) if is_ambiguous.any() else None
    if best == known_order:
        return DateParse(readings[best], date_format)
    if failure_counts[best] == failure_counts[other]:
        return DateParse(day_first, date_format if has_either_order.any() else DAY_FIRST, ambiguous_index)
    if (
        known_order and ambiguous_index is not None
    ):  # Otherwise one row's date would depend on the other rows.
        conflict_index = int((np.isnan(readings[other]) & ~np.isnan(readings[best])).argmax())
        return DateParse(readings[best], best, conflict_index=conflict_index)
    return DateParse(readings[best], best)


def _get_day_order(date_format: str | None) -> str | None:
    order = re.match(r"%([dm])\W*%[dm]", date_format or "")
    return order and (DAY_FIRST if order[1] == "d" else MONTH_FIRST)


def _move_year_first(texts: ArrowArray, replacement: str) -> ArrowArray:
    """Rewrite year-last dates in ISO order. As in ``strptime``, the years 69 to 99 are in the 1900s."""
    moved = pc.replace_substring_regex(texts, _YEAR_LAST, replacement)
    moved = pc.replace_substring_regex(moved, r"^(69|[7-9]\d)-", r"19\1-")
    moved = pc.replace_substring_regex(moved, r"^(\d\d)-", r"20\1-")
    return pc.if_else(pc.match_substring_regex(texts, _YEAR_LAST), moved, texts)


def _parse_year_first(texts: ArrowArray) -> Array:
    """Parse the notations that have no choice of day order."""
    values = np.full(len(texts), np.nan)
    for pattern, date_format in _FORMATS_BY_PATTERN:
        if not len(indices := np.flatnonzero(np.isnan(values))):
            break
        if len(indices := indices[_match_texts(texts.take(indices), pattern)]):
            if date_format == "mixed":  # It would swap the day and the month of an invalid ISO date.
                indices = indices[~_match_texts(texts.take(indices), r"^\d{4}-(?:1[3-9]|[2-9]\d)")]
            values[indices] = _parse_with_format(texts.take(indices), date_format)
    return values


def _match_texts(texts: ArrowArray, pattern: str) -> Array:
    return np.asarray(pc.match_substring_regex(texts, pattern).fill_null(pa.scalar(False)))


def _parse_with_format(texts: ArrowArray, date_format: str) -> Array:
    import pandas as pd

    try:
        times = pd.to_datetime(texts.to_pylist(), format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"invalid --date-format {date_format!r}: {error}") from error
    return convert_to_milliseconds(times.tz_localize(None).to_numpy())
