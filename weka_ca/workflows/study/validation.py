"""Reading a TOML file, and validating its tables against a schema.

A schema maps each allowed key to a type specification: a type, a tuple of alternative types,
``[item_specification]`` for an array, or ``{str: value_specification}`` for a table with arbitrary keys.
"""

import difflib
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from weka_ca.errors import InputError

type TomlTable = dict[str, Any]
type Schema = Mapping[str, Any]

_TYPE_NAMES = {str: "a string", int: "an integer", float: "a number", bool: "a boolean", dict: "a table"}


def read_toml(path: Path) -> TomlTable:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"not valid TOML in UTF-8: {error}") from error


def validate_table(
    table: TomlTable, schema: Schema, table_name: str, required_keys: Collection[str] = ()
) -> TomlTable:
    """Return a copy of ``table`` in which a single value is wrapped wherever an array is expected.

    >>> validate_table({"only": "iris"}, {"only": [str]}, "the study")
    {'only': ['iris']}
    """
    validated = {}
    for key, value in table.items():
        if key not in schema:
            close_matches = difflib.get_close_matches(key, schema, 1)
            hint = (
                f"did you mean {close_matches[0]}?" if close_matches else f"valid keys: {', '.join(schema)}"
            )
            raise InputError(f"{table_name} has the unknown key {key!r}; {hint}")
        validated[key] = _validate_value(value, schema[key], f"{key} in {table_name}")
    if missing_keys := [key for key in required_keys if key not in table]:
        raise InputError(f"{table_name} requires the key {missing_keys[0]!r}")
    return validated


def _validate_value(value: Any, specification: Any, value_name: str) -> Any:
    if isinstance(specification, list):
        items = value if isinstance(value, list) else [value]
        if not items:
            raise InputError(f"{value_name} is empty")
        return [_validate_value(item, specification[0], value_name) for item in items]
    if isinstance(specification, dict):
        table = _validate_value(value, dict, value_name)
        return {key: _validate_value(item, specification[str], value_name) for key, item in table.items()}
    allowed_types = specification if isinstance(specification, tuple) else (specification,)
    # Exact types, because bool is a subclass of int.
    if type(value) not in allowed_types and not (type(value) is int and float in allowed_types):
        expected = " or ".join(_TYPE_NAMES[allowed_type] for allowed_type in allowed_types)
        raise InputError(f"{value_name} must be {expected}, not {value!r}")
    return value
