"""Encoding categories, and matching a value with the category that it spells in another way."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from weka_ca.estimators.encoding.durations import parse_duration
from weka_ca.estimators.encoding.markers import PANDAS_MISSING_MARKERS
from weka_ca.schema import Array, Attribute

_INTEGER = re.compile(r"(-?)0*(\d+)(?:[.,]0{1,2})?")
# A comma before three digits may separate thousands.
_NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?|\d+,\d\d?)", re.ASCII | re.IGNORECASE)
_INTERVAL = re.compile(r"([(\[])([^,(\[]+), ([^,(\[]+)([)\]])")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d.*)?")


class Categorical(NamedTuple):
    """A dictionary-encoded column."""

    categories: Sequence[str | None]
    """May contain duplicates. None marks a category that means a missing value."""
    indices: Array
    """For each row, an index into ``categories``, or -1 for a missing value."""

    def mask_markers(self, markers: Container[str]) -> Categorical:
        """Return a copy in which the categories in ``markers`` mean a missing value."""
        return self._replace(categories=[None if text in markers else text for text in self.categories])


class EncodedColumn(NamedTuple):
    attribute: Attribute
    values: Array
    """Float64, of shape (n_rows,)."""


def encode_column(name: str, column: Categorical | Array) -> EncodedColumn:
    """Encode a categorical training column as a nominal attribute, and a float64 one as numeric."""
    if not isinstance(column, Categorical):
        return EncodedColumn(Attribute(name), column)
    distinct: dict[Any, None] = dict.fromkeys(column.categories)
    distinct.pop(None, None)
    values = tuple(distinct)
    # A column of identifiers has as many categories as rows, so avoid the lookups.
    is_identity = len(values) == len(column.categories)
    codes = range(len(values)) if is_identity else CategoryMatcher(values).find_codes(column.categories)
    return EncodedColumn(Attribute(name, values), take_codes(codes, column.indices))


def match_categories(column: Categorical, attribute: Attribute) -> tuple[Array, list[str]]:
    """Encode ``column`` by ``attribute.values``, and return the codes and the unseen categories.

    The unseen category at index ``i`` has the code ``len(attribute.values) + i``.

    >>> column = Categorical(["7", "9", "TRUE"], np.array([0, 1, 2, -1]))
    >>> match_categories(column, Attribute("x", ("True", "007")))
    (array([ 1.,  2.,  0., nan]), ['9'])
    """
    values = attribute.values or ()
    codes = CategoryMatcher(values).find_codes(column.categories)
    unseen: dict[str, int] = {}
    for index in np.unique(column.indices[column.indices >= 0]).tolist():
        if codes[index] is None and (category := column.categories[index]) is not None:
            codes[index] = unseen.setdefault(category, len(values) + len(unseen))
    return take_codes(codes, column.indices), list(unseen)


def take_codes(codes: Sequence[float | None], indices: Array) -> Array:
    """Return ``codes[indices]`` as float64, with NaN for a code of None and for an index of -1."""
    return np.array([*codes, None], np.float64)[indices]


def format_value(value: Any) -> str:
    """Return the category name of a Python or NumPy scalar."""
    value = value.item() if isinstance(value, np.integer | np.floating) and value.dtype.kind != "m" else value
    # One missing value makes pandas convert the integers of a column to floats.
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def normalize_category(text: str) -> str:
    """Undo the reformatting that spreadsheets and DataFrames apply to integer codes and booleans.

    >>> [normalize_category(text) for text in ("007", "7.0", "TRUE", " Oslo ")]
    ['7', '7', 'true', 'Oslo']
    """
    if integer := _INTEGER.fullmatch(text):
        return integer[1] + integer[2]
    lowercase = text.lower()
    return lowercase if lowercase in ("true", "false") else text.strip()


def compute_value_key(text: str) -> str:
    """Return a key that is equal for all spellings of one number, time, duration or word.

    >>> [compute_value_key(text) for text in ("1.50", "1e3", "2024-01-02T01:00+01:00", "0:01", "New  YORK")]
    ['1.5', '1000', '2024-01-02 00:00:00', '60000', 'new york']
    """
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if integer := _INTEGER.fullmatch(text.removeprefix("+")):  # A float would round a long integer.
        return integer[1] + integer[2]
    if _NUMBER.fullmatch(text):  # pandas's parser is exact to 15 digits.
        return format_value(float(f"{float(text.replace(',', '.')):.15g}"))
    if _TIMESTAMP.fullmatch(text):
        with suppress(ValueError, OverflowError):
            time = datetime.fromisoformat(text)
            return str(time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time)
    if interval := _INTERVAL.fullmatch(text):  # One missing value makes pandas convert the bounds to floats.
        return f"{interval[1]}{compute_value_key(interval[2])}, {compute_value_key(interval[3])}{interval[4]}"
    milliseconds = parse_duration(text)
    return text.casefold() if milliseconds is None else str(milliseconds)


def find_null_categories(categories: Sequence[str]) -> list[str]:
    """Return the categories that ``pandas.read_csv`` reads as NaN, such as ``None``."""
    return sorted(PANDAS_MISSING_MARKERS.intersection(categories))


def select_null_category(categories: Sequence[str], has_missing_values: bool) -> str | None:
    """Return the category that is a training column's only cause of NaN in ``pandas.read_csv``, if any."""
    null_categories = find_null_categories(categories)
    return null_categories[0] if len(null_categories) == 1 and not has_missing_values else None


class CategoryMatcher:
    """Finds a category's code by its exact name, or else by an unambiguous equivalent name."""

    def __init__(self, values: tuple[str, ...]) -> None:
        self._values = values

    @cached_property
    def exact_codes(self) -> dict[str, int]:
        return {value: code for code, value in enumerate(self._values)}

    def find_code(self, category: str) -> int | None:
        code = self.exact_codes.get(category)
        # From pandas, "None" arrives as NaN and cannot match "none", so it does not match from a file either.
        if code is not None or category in PANDAS_MISSING_MARKERS:
            return code
        # If the values include both 01 and 001, then 1 matches neither.
        codes = self._normalized_codes.get(normalize_category(category)) or self.find_equal_codes(category)
        return codes[0] if len(codes) == 1 else None

    def find_codes(self, categories: Sequence[str | None]) -> list[int | None]:
        return [None if category is None else self.find_code(category) for category in categories]

    def find_equal_codes(self, category: str) -> list[int]:
        """Return the codes of all spellings of the value ``category``."""
        return self._value_codes.get(compute_value_key(category), [])

    @cached_property
    def has_equal_values(self) -> bool:
        """Whether two categories spell one value, as ``1`` and ``01`` do."""
        return len(self._value_codes) < len(self._values)

    @cached_property
    def _normalized_codes(self) -> dict[str, list[int]]:
        return self._group_codes(normalize_category)

    @cached_property
    def _value_codes(self) -> dict[str, list[int]]:
        return self._group_codes(compute_value_key)

    def _group_codes(self, compute_key: Callable[[str], str]) -> dict[str, list[int]]:
        groups = defaultdict(list)
        for code, value in enumerate(self._values):
            groups[compute_key(value)].append(code)
        return groups
