"""The parameter ``monotonic_cst``, which has scikit-learn's meaning.

A constraint is 1 if the probability of ``classes_[1]`` must not fall as an attribute rises, -1 if it must not
rise, and 0 for none.
"""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from weka_ca.errors import InputError
from weka_ca.estimators.parameters import Constraint
from weka_ca.formatting import format_quoted_list
from weka_ca.schema import Array, Attribute


def _is_valid_monotonic_cst(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(isinstance(name, str) for name in value) and all(map(_is_direction, value.values()))
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    return value is None or (isinstance(value, list | tuple) and all(map(_is_direction, value)))


def _is_direction(value: Any) -> bool:
    return isinstance(value, Real) and value in (-1, 0, 1)


MONOTONIC_CST = Constraint(
    _is_valid_monotonic_cst, "None, or -1, 0 or 1 for each attribute, as an array or as a dict by name"
)


def resolve_constraints(monotonic_cst: Any, attributes: Sequence[Attribute], n_classes: int) -> Array | None:
    """Return each attribute's constraint as int8, or None if there is no constraint."""
    if monotonic_cst is None:
        return None
    if isinstance(monotonic_cst, Mapping):
        names = [attribute.name for attribute in attributes]
        if unknown_names := sorted(monotonic_cst.keys() - names):
            raise InputError(
                f"monotonic_cst names {format_quoted_list(unknown_names)}, "
                f"but the attributes are {format_quoted_list(names)}"
            )
        monotonic_cst = [monotonic_cst.get(name, 0) for name in names]
    constraints = np.array(monotonic_cst, np.int8)
    if len(constraints) != len(attributes):
        raise InputError(
            f"monotonic_cst has length {len(constraints):,}, but there are {len(attributes):,} attributes"
        )
    constrained = [attributes[index] for index in np.flatnonzero(constraints).tolist()]
    if nominal_names := [attribute.name for attribute in constrained if attribute.is_nominal]:
        raise InputError(
            "monotonic_cst must be 0 for a nominal attribute, "
            f"but constrains {format_quoted_list(nominal_names)}"
        )
    if constrained and n_classes > 2:
        raise InputError(f"monotonic_cst requires two classes, but there are {n_classes:,}")
    return constraints if constrained else None


def describe_constraints(monotonic_cst: Any, attributes: Sequence[Attribute], class_name: str) -> list[str]:
    """Return a sentence for each direction. Which class is the second is not evident from a file."""
    directions = monotonic_cst
    if not isinstance(directions, Mapping):
        directions = dict(zip((attribute.name for attribute in attributes), directions, strict=False))
    return [
        f"The probability of {class_name!r} never {verb} with {format_quoted_list(names)}."
        for direction, verb in ((1, "falls"), (-1, "rises"))
        if (names := [str(name) for name, value in directions.items() if value == direction])
    ]
