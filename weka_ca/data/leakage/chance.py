"""Comparing a count with the count that chance would give."""

import math


def bound_poisson_tail(observed: float, expected: float) -> float:
    """Return Chernoff's bound on the probability of a Poisson count at least as far from ``expected``.

    >>> round(bound_poisson_tail(0, 3), 3), bound_poisson_tail(3, 3)
    (0.05, 1.0)
    """
    if not expected:
        return float(not observed)
    return math.exp(observed - expected - (observed * math.log(observed / expected) if observed else 0))


def is_excess(observed: float, expected: float, max_probability: float = 1e-3) -> bool:
    return observed > expected and bound_poisson_tail(observed, expected) < max_probability


def is_deficit(observed: float, expected: float, max_probability: float = 1e-3) -> bool:
    return observed < expected and bound_poisson_tail(observed, expected) < max_probability
