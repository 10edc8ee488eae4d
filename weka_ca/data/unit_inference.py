"""Deciding whether a column of texts such as ``170.4 g`` holds measurements, categories or codes."""

import re
from collections import Counter

import pyarrow.compute as pc

from weka_ca.data.raw_table import RawTable
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.context import format_option
from weka_ca.estimators.encoding.durations import TWELVE_HOUR_TIME
from weka_ca.estimators.encoding.formats import ArrowArray
from weka_ca.estimators.encoding.units import compute_unit_key, find_dimensions, split_quantities
from weka_ca.formatting import format_quoted_list
from weka_ca.schema import Array

MAX_CATEGORY_CODES = 10
"""A column with more distinct numbers than this is taken to contain measurements, not category codes."""

_MIN_ROWS = 8
_MIN_DISTINCT_FRACTION = 0.9
_MAX_MIXED_UNITS = 5
"""More suffixes than this are words, such as the names of streets."""
_MAX_EXCEPTIONS = 3
"""Among bare numbers, this many texts with a suffix are invalid values, not a second unit."""
_SAMPLE_ROWS = 200
_ORDINAL_SUFFIX = re.compile(r"(st|nd|rd|th)\b", re.IGNORECASE)
_CODE_SUFFIX = re.compile("[A-Z]+|[a-z]")
_MULTIPLIER_KEYS = {"k", "M", "B", "bn"}
_MAX_TIME_CATEGORIES = 96
"""The quarter hours of a day."""
_HOUR_AND_MINUTE = r"^(?:[01]?\d|2[0-3]):[0-5]\d"
# Beside 1:02:03, 19:30 may be minutes and seconds, so the notations are separate.
_TIME_PATTERNS = (
    f"{_HOUR_AND_MINUTE}$",
    rf"{_HOUR_AND_MINUTE}:[0-5]\d(?:\.\d{{1,9}})?$",
    f"(?i)^{TWELVE_HOUR_TIME.pattern}$",
)


def has_times_of_day(cells: ArrowArray) -> bool:
    """Whether all ``cells`` are times of day in one notation, with too many values for categories."""
    pattern = next((pattern for pattern in _TIME_PATTERNS if re.match(pattern, cells[0].as_py())), None)
    if pattern is None or not pc.all(pc.match_substring_regex(cells, pattern)).as_py():
        return False
    return len(cells.unique()) > min(_MAX_TIME_CATEGORIES, max(MAX_CATEGORY_CODES, len(cells) // 2))


def infer_unit(table: RawTable, name: str, rows: Array) -> str | None:
    """Return the one unit of the measurements at ``rows``, or None. Raise InputError if they mix units."""
    cells = table.columns[name]
    sample = cells.take(rows[:: max(1, len(rows) // _SAMPLE_ROWS)])
    if 2 * split_quantities(sample).numbers.null_count >= len(sample):
        return None
    encoded = cells.take(rows).dictionary_encode()
    numbers, units, is_attached = split_quantities(encoded.dictionary)
    number_count = len(numbers.drop_null().unique())
    is_unique = len(rows) >= _MIN_ROWS and number_count >= _MIN_DISTINCT_FRACTION * len(rows)
    if number_count <= MAX_CATEGORY_CODES and not is_unique:  # Categories, such as 36 months and 60 months.
        return None
    units = pc.if_else(pc.equal(encoded.dictionary, "0"), None, units)  # A zero needs no unit.
    spellings = units.drop_null().unique().to_pylist()
    keys = list(map(compute_unit_key, spellings))
    unit_keys = set(keys) - {""}
    if not 0 < len(unit_keys) <= _MAX_MIXED_UNITS:
        return None
    has_fractions = pc.any(pc.match_substring_regex(numbers, "[.,]")).as_py()
    suffixes = units.filter(is_attached).unique().to_pylist()
    is_padded = suffixes and pc.any(pc.match_substring_regex(numbers, r"^0\d")).as_py()
    if not has_fractions and (is_padded or any(map(_ORDINAL_SUFFIX.match, suffixes))):
        return None
    # A column that would serve as nominal, such as 1 year to 12 years and 13+ years, must cause no error.
    is_continuous = is_unique or has_fractions or number_count > 2 * MAX_CATEGORY_CODES
    row_units = units.take(encoded.indices)
    bare_count = pc.equal(row_units, "").true_count
    is_mostly_bare = 2 * bare_count >= len(rows)
    # Beside 1.2k, a bare 950 is not in thousands.
    if len(unit_keys) == 1 and not is_mostly_bare and not (bare_count and unit_keys & _MULTIPLIER_KEYS):
        return str(next(filter(None, spellings))) if is_continuous or not numbers.null_count else None
    is_code = not has_fractions and all(
        unit in suffixes and _CODE_SUFFIX.fullmatch(unit) for unit in filter(None, spellings)
    )
    has_few_suffixes = is_mostly_bare and pc.not_equal(units, "").true_count <= _MAX_EXCEPTIONS
    if is_code or has_few_suffixes or not is_continuous or not _has_common_dimension(unit_keys):
        return None
    other_unit = next(unit for unit, key in zip(spellings, keys, strict=True) if key != keys[0])
    example_rows = [rows[pc.index(row_units, unit).as_py()] for unit in (spellings[0], other_unit)]
    raise _build_mixed_units_error(table, name, example_rows)


def _has_common_dimension(unit_keys: set[str]) -> bool:
    """Whether the only unit is known, or two measure the same quantity. N and S, or L and T, do not."""
    counts = Counter(dimension for key in unit_keys for dimension in find_dimensions(key))
    return max(counts.values(), default=0) >= min(2, len(unit_keys))


def _build_mixed_units_error(table: RawTable, name: str, example_rows: list[int]) -> InputError:
    examples = (
        f"{format_quoted_list([table.columns[name][row].as_py()])} on {table.format_location(row)}"
        for row in example_rows
    )
    fixes = (format_option(flag, name, "COLUMN") for flag in ("--ignore", "--nominal"))
    return table.build_error(
        f"column {name!r} mixes units: {' and '.join(examples)}; "
        f"convert it to one unit, or use {' or '.join(fixes)}"
    )
