"""Parsing numbers with decimal commas, thousands separators, percent signs and currency signs."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weka_ca.estimators.encoding.formats import ArrowArray
from weka_ca.schema import Array

DECIMAL_MARKS = (".", ",")
NUMBER_SIGNS = "%$€£¥"
"""The units that make a number of any text, however few distinct values its column has."""
DIGIT_SEPARATORS = " \u00a0\u202f'’"

_THOUSANDS_SEPARATORS = {".": "," + DIGIT_SEPARATORS, ",": "." + DIGIT_SEPARATORS}


def _build_number_pattern(decimal_mark: str) -> str:
    point, thousands = re.escape(decimal_mark), _THOUSANDS_SEPARATORS[decimal_mark]
    integer = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands}]\d{{2,3}})*[{thousands}]\d{{3}}"
    return rf"^[+-]?(?:(?:(?:{integer})(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?|(?i:inf|infinity))$"


NUMBER_PATTERNS = {mark: re.compile(_build_number_pattern(mark), re.ASCII) for mark in DECIMAL_MARKS}


def find_number_sign(texts: ArrowArray) -> str | None:
    """Return the first of ``NUMBER_SIGNS`` that any text contains."""
    return next((sign for sign in NUMBER_SIGNS if pc.any(pc.match_substring(texts, sign)).as_py()), None)


def parse_plain_numbers(cells: ArrowArray) -> Array | None:
    """The fast path: parse float literals with Arrow. Return None if any cell is something else."""
    with suppress(pa.ArrowInvalid):
        if len(cells) > 1_000:  # Each invalid cell is slow, so try a prefix first.
            cells[:32].cast(pa.float64())
        return np.asarray(cells.cast(pa.float64()))
    return None


def parse_formatted_numbers(texts: ArrowArray, decimal_mark: str) -> Array:
    """Parse numbers with thousands separators and at most one kind of unit. Other texts become NaN.

    >>> parse_formatted_numbers(pa.array(["1.234,5", "(2)", "12%", "n/a"]), ",").tolist()
    [1234.5, -2.0, 0.12, nan]
    """
    unit = find_number_sign(texts)
    is_percentage = pc.match_substring(texts, "%")
    if unit:
        texts = pc.replace_substring_regex(texts, f"[{DIGIT_SEPARATORS}]?[{unit}] ?", "")
    # Accounting formats write a negative amount in parentheses.
    texts = pc.replace_substring_regex(pc.replace_substring(texts, "−", "-"), r"^\((.*)\)$", r"-\1")
    texts = pc.if_else(pc.match_substring_regex(texts, NUMBER_PATTERNS[decimal_mark].pattern), texts, None)
    texts = pc.replace_substring_regex(texts, f"[+{_THOUSANDS_SEPARATORS[decimal_mark]}]", "")
    numbers = np.array(pc.replace_substring(texts, ",", ".").cast(pa.float64()))
    if unit == "%":  # Round to 15 digits as a spreadsheet does, because 12.3 / 100 != 0.123.
        indices = np.flatnonzero(np.asarray(is_percentage))
        numbers[indices] = [float(f"{number:.15g}") for number in (numbers[indices] / 100).tolist()]
    return numbers
