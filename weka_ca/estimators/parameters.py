"""Constraints on estimator parameters, and the one function that enforces them."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

from weka_ca.errors import InputError


class Constraint(NamedTuple):
    """The valid values of one parameter."""

    is_valid: Callable[[Any], bool]
    description: str
    """Completes the sentence "NAME must be ..."."""


def require_integer(minimum: int, maximum: float = math.inf) -> Constraint:
    """Accept an integer from ``minimum`` to ``maximum``, both included."""
    bounds = f"of at least {minimum:,}" if maximum == math.inf else f"from {minimum:,} to {maximum:,}"
    return Constraint(
        lambda value: isinstance(value, Integral) and minimum <= int(value) <= maximum, f"an integer {bounds}"
    )


def require_real(minimum: float, maximum: float, include_maximum: bool = True) -> Constraint:
    """Accept a real number from ``minimum``, which is always included, to ``maximum``."""

    def is_valid(value: Any) -> bool:
        if not isinstance(value, Real):
            return False
        number: Any = value  # Not converted to float, which overflows for a large integer.
        return bool(minimum <= number < maximum or (include_maximum and number == maximum))

    if include_maximum:
        return Constraint(is_valid, f"a number from {minimum:g} to {maximum:g}")
    return Constraint(is_valid, f"a number of at least {minimum:g} and below {maximum:g}")


def require_choice(*choices: str) -> Constraint:
    """Accept one of the strings ``choices``."""
    return Constraint(
        lambda value: isinstance(value, str) and value in choices, f"one of {', '.join(choices)}"
    )


BOOLEAN = Constraint(lambda value: value in (True, False), "true or false")
THREAD_COUNT = Constraint(
    lambda value: value is None or (isinstance(value, Integral) and value != 0),
    "a number of threads, or -1 for all cores",
)


def validate_parameters(parameters: Mapping[str, Any], constraints: Mapping[str, Constraint]) -> None:
    """Raise InputError for the first parameter that violates its constraint.

    >>> validate_parameters({"cuts": 13}, {"cuts": require_integer(0, 12)})
    Traceback (most recent call last):
    weka_ca.errors.InputError: cuts must be an integer from 0 to 12, not 13
    """
    for name, constraint in constraints.items():
        if not constraint.is_valid(value := parameters[name]):
            raise InputError(f"{name} must be {constraint.description}, not {value!r}")
