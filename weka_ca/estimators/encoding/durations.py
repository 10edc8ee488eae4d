"""Reading durations, and converting NumPy's times to milliseconds."""

import re
from decimal import Decimal

import numpy as np

from weka_ca.schema import Array

_SECONDS = r"\d{1,9}(?:\.\d{1,9})?"
_CLOCK_DURATION = re.compile(
    rf"()(?:(-?\d{{1,9}}) days?(?:,? \+?|$))?(?:(\d{{1,9}}):(\d\d)(?::({_SECONDS}))?)?", re.ASCII
)
_ISO_DURATION = re.compile(
    rf"(-?)P(?:(-?\d{{1,9}})D)?(?:T(?:(\d{{1,9}})H)?(?:(\d{{1,9}})M)?(?:({_SECONDS})S)?)?", re.ASCII
)
TWELVE_HOUR_TIME = re.compile(
    "(0?[1-9]|1[0-2])((?::[0-5][0-9]){0,2})[ \u202f]?([ap])[.]?m[.]?", re.IGNORECASE
)
_PART_MILLISECONDS = (86_400_000, 3_600_000, 60_000, 1_000)


def parse_duration(text: str) -> int | None:
    """Return the whole milliseconds of a duration as pandas, Python or ISO 8601 write it, or else None.

    A time of day is the duration since midnight.

    >>> [parse_duration(text) for text in ("1 days 00:00:01", "0:01:00.5", "PT1H", "-1 days", "1")]
    [86401000, 60500, 3600000, -86400000, None]
    """
    if time := TWELVE_HOUR_TIME.fullmatch(text):
        text = f"{int(time[1]) % 12 + 12 * (time[3] in 'Pp')}{time[2] or ':00'}"
    match = _CLOCK_DURATION.fullmatch(text) or _ISO_DURATION.fullmatch(text)
    if match is None or not any(parts := match.groups()[1:]):
        return None
    total = int(
        sum(Decimal(part or 0) * scale for part, scale in zip(parts, _PART_MILLISECONDS, strict=True))
    )
    return -total if match[1] else total


def convert_to_milliseconds(times: Array, *, round_toward_zero: bool = False) -> Array:
    """Convert datetime64 to whole milliseconds since 1970, or timedelta64 to whole milliseconds.

    NaT becomes NaN. Fractions are rounded down as in pandas, or with ``round_toward_zero`` as in Arrow.
    """
    rounded = times.astype(f"{times.dtype.kind}8[ms]")
    milliseconds = rounded.view(np.int64)
    if round_toward_zero:
        milliseconds = milliseconds + ((milliseconds < 0) & (rounded != times))
    return np.where(np.isnat(times), np.nan, milliseconds)
