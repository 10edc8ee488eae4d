"""Expansion of a study's parameter grids into classifier SPECs."""

import itertools
import math
import re

from weka_ca.errors import InputError
from weka_ca.workflows.study.validation import TomlTable, validate_table

MAX_GRID_SIZE = 500
_SCHEMA = {"spec": str, "grid": {str: [(str, int, float, bool)]}}


def expand_grid(entry: str | TomlTable) -> list[str]:
    """Return one SPEC for each combination of values in an entry of ``classifiers``.

    >>> expand_grid({"spec": "J48", "grid": {"M": [2, 30], "U": [True, False]}})
    ['J48 -M 2 -U', 'J48 -M 2', 'J48 -M 30 -U', 'J48 -M 30']
    """
    if isinstance(entry, str):
        return [entry]
    entry = validate_table(entry, _SCHEMA, "a classifier", required_keys=["spec"])
    spec, grid = entry["spec"], entry.get("grid", {})
    grid_size = math.prod(map(len, grid.values()))
    if grid_size > MAX_GRID_SIZE:
        raise InputError(f"the grid of {spec} has {grid_size:,} combinations; the maximum is {MAX_GRID_SIZE}")
    # Options after "--" belong to the base classifier, so the grid's options go before it.
    outer_spec, separator, base_options = spec.partition(" -- ")
    options = [[_format_option(name, value) for value in values] for name, values in grid.items()]
    return [
        outer_spec + "".join(combination) + separator + base_options
        for combination in itertools.product(*options)
    ]


def _format_option(name: str, value: str | float | bool) -> str:
    """Return the option in WEKA's syntax with a leading space, or an empty string for a disabled flag."""
    flag = f" -{name.removeprefix('-')}"
    if isinstance(value, bool):
        return flag if value else ""
    if re.fullmatch(r'[^\s"\\]+', str(value)):
        return f"{flag} {value}"
    escaped = str(value).replace("\\", "\\\\").replace('"', '\\"')
    return f'{flag} "{escaped}"'
