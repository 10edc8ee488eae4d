"""Recognising numbers among the cells of a file, and detecting its decimal mark."""

from collections.abc import Iterable
from itertools import islice

from weka_ca.data.training_format import TrainingFormat
from weka_ca.estimators.encoding.numbers import (
    NUMBER_PATTERNS,
    NUMBER_SIGNS,
)

_UNIT_REMOVAL = str.maketrans({"−": "-"} | dict.fromkeys(NUMBER_SIGNS + "()"))
_MAX_VOTING_CELLS = 2_000
_DECISIVE_VOTE_MARGIN = 20


def is_number(cell: str) -> bool:
    """Whether ``cell`` is a number under either decimal mark."""
    unitless = cell.translate(_UNIT_REMOVAL).strip()
    return any(pattern.match(unitless) for pattern in NUMBER_PATTERNS.values())


def detect_decimal_mark(cells: Iterable[str], delimiter: str | None, training: TrainingFormat) -> str | None:
    """Return the mark that most numbers require, or else the training file's, or None if it is ambiguous."""
    point_margin, has_ambiguous_comma = 0, False
    for cell in islice((cell for cell in cells if "." in cell or "," in cell), _MAX_VOTING_CELLS):
        unitless = cell.translate(_UNIT_REMOVAL).strip()
        fits_point, fits_comma = (bool(pattern.match(unitless)) for pattern in NUMBER_PATTERNS.values())
        point_margin += fits_point - fits_comma
        has_ambiguous_comma |= fits_point and "," in unitless
        if abs(point_margin) >= _DECISIVE_VOTE_MARGIN:
            break
    if point_margin:
        return "." if point_margin > 0 else ","
    if training.decimal and delimiter in (None, training.delimiter):
        return training.decimal
    is_ambiguous = has_ambiguous_comma or delimiter == ";" or (training.decimal == "," and delimiter != ",")
    return None if is_ambiguous else "."
