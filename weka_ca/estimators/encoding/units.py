"""Separating numbers from their units and currencies, as in ``170.4 g`` or ``CHF 12``."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weka_ca.estimators.encoding.formats import ArrowArray
from weka_ca.estimators.encoding.numbers import DIGIT_SEPARATORS, NUMBER_SIGNS

# Only a currency precedes its number. Other letters make a code, such as A12 or INV 1001.
_CURRENCY = (
    r"[A-Z]{0,3}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|SGD|HKD|SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB"
    r"|TRY|BRL|MXN|ZAR|KRW|IDR|THB|AED|ILS|NGN|KES|(?:Rs|Rp|kr|Fr)\.?"
)
_SPACE = "[ \u00a0\u202f]"
_UNIT_CHARACTERS = r"\pL\p{Sc}°%‰℃℉/\x{2032}\x{2033}\x{22}"
_QUANTITY = (
    rf"^(?P<opening>[(+−-]?)(?:(?P<prefix>{_CURRENCY}){_SPACE}?)?"
    rf"(?P<number>[+−-]?[.,]?\d(?:[\d.,{DIGIT_SEPARATORS}]*\d)?(?:[eE][+-]?\d+)?)(?P<space>{_SPACE}*)"
    rf"(?P<suffix>(?:(?:[x×]10\^\d+)?[{_UNIT_CHARACTERS}](?:[{_UNIT_CHARACTERS}.·^²³23]|/\d[\d.]* ?\pL)*"
    r"(?: \pL+\.?)?)?)(?P<closing>\)?)$"
)
_MEGA_UNIT = re.compile("M(?:Wh?|Pa|Hz|J|V|Ω|i?[Bb]|bps|bit)?")
_SYNONYMS = (
    "s sec second", "min minute", "h hr hour", "d day", "wk week", "mo month", "y yr year",
    "g gr gram", "kg kilo kilogram", "lb pound", "oz ounce", "l litre liter",
    "m metre meter", "km kilometre kilometer", "in inch inche", "ft foot feet", "mi mile",
)  # fmt: skip
_KEYS_BY_SYNONYM = {name: names[0] for names in map(str.split, _SYNONYMS) for name in names}
_PREFIX = "[pnμumcdhkgt]?"
_DIMENSIONS = {
    "mass": f"{_PREFIX}g|mcg|t|ton|tonne|lb|oz|stone",
    "length": f"{_PREFIX}m|in|ft|yd|mi",
    "area": f"(?:{_PREFIX}m|ft)\\^?[2²]|sq\\.? ?(?:ft|m)|ha|acre",
    "volume": f"{_PREFIX}(?:l|m[3³])|cc|gal|gallon|(?:fl )?oz|cup|tsp|tbsp",
    "time": "[nμum]?s|m|min|h|d|wk|mo|y",
    "temperature": "°?[cfk]|[℃℉]",
    "pressure": f"{_PREFIX}(?:pa|bar)|psi|atm|mmhg",
    "energy": f"{_PREFIX}(?:j|wh|cal|ev)",
    "power": f"{_PREFIX}w|hp|bhp",
    "frequency": f"{_PREFIX}hz|rpm",
    "voltage": "[μumk]?v",
    "data": "[kmgt]?i?(?:b|bp|bit)|byte",
    "ratio": "\\w+/.+|[mk]ph|kmh|knot|kmpl|mpg|pp[mb]|[%‰]",
    "multiplier": "[kmb]|bn|thousand|million|billion|lakh|lac|crore|cr",
}


class Quantities(NamedTuple):
    """The parts of each text. They are null where a text is not a number with an optional unit."""

    numbers: ArrowArray
    units: ArrowArray
    """Empty for a number without a unit."""
    is_attached: ArrowArray
    """Whether the unit follows the number without a space."""


def split_quantities(texts: ArrowArray) -> Quantities:
    opening, prefix, number, space, suffix, closing = pc.extract_regex(texts, _QUANTITY).flatten()
    return Quantities(
        pc.binary_join_element_wise(opening, number, closing, ""),
        pc.binary_join_element_wise(prefix, suffix, ""),
        pc.and_(pc.equal(space, ""), pc.not_equal(suffix, "")),
    )


def compute_unit_key(unit: str) -> str:
    """Ignore the plural, synonyms, and the case unless it is a factor: mega or milli, and bytes or bits.

    >>> [compute_unit_key(unit) for unit in ("KG", "days", "ms", "mW", "MW", "kB", "Minutes")]
    ['kg', 'd', 'ms', 'mw', 'Mw', 'kB', 'min']
    """
    key = re.sub(r"(?<=[a-z]{2})s$", "", unit.casefold().removesuffix("."))
    key = re.sub("^m", "M", key) if _MEGA_UNIT.fullmatch(unit) else key
    return f"{key[:-1]}B" if re.fullmatch("[kKMGT]?i?B", unit) else _KEYS_BY_SYNONYM.get(key, key)


def find_dimensions(unit_key: str) -> set[str]:
    """Return what the unit can measure. The result is empty for other text, such as a month or a street."""
    dimensions = {
        name for name, pattern in _DIMENSIONS.items() if re.fullmatch(pattern, unit_key, re.IGNORECASE)
    }
    is_currency = pc.match_substring_regex(unit_key, f"^(?:{_CURRENCY})$", ignore_case=True).as_py()
    return dimensions | {"currency"} if is_currency else dimensions


def remove_unit(texts: ArrowArray, unit: str) -> ArrowArray:
    """Remove ``unit`` from the numbers that have it. A text with another unit will not parse as a number.

    >>> remove_unit(pa.array(["1,5 kg", "2KG", "3", "4 g", "$5"]), "kg").to_pylist()
    ['1,5', '2', '3', '4 g', None]
    """
    if unit != "%":  # The number parser needs it, to divide by 100.
        numbers, units, _ = split_quantities(texts)
        key = compute_unit_key(unit)
        spellings = [
            other for other in units.unique().drop_null().to_pylist() if compute_unit_key(other) == key
        ]
        texts = pc.if_else(np.asarray(pc.is_in(units, pa.array(spellings, pa.string()))), numbers, texts)
    return pc.if_else(pc.match_substring_regex(texts, f"[{NUMBER_SIGNS.replace(unit, '')}]"), None, texts)
