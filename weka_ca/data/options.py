"""The options that control how data is read. Model files store the field names."""

import re
from dataclasses import dataclass, fields

from weka_ca.data.training_format import TrainingFormat
from weka_ca.errors import InputError

_INLINE_FLAGS = {re.ASCII: "a", re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}


@dataclass(frozen=True)
class ReadOptions:
    """The command-line options of the same names, and ``training``. None means automatic detection."""

    target: str | None = None
    group: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    header: bool | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    sheet: str | None = None
    training: TrainingFormat = TrainingFormat()  # noqa: RUF009 (it is immutable)
    header_rows: int | None = None
    footer_rows: int | None = None
    row_names: bool | None = None
    group_pattern: str | None = None

    def __post_init__(self) -> None:
        # Python callers may pass a scalar for a list, and a DataFrame's column names may be numbers.
        for name in ("ignore", "keep", "nominal", "missing"):
            value = getattr(self, name)
            items = [value] if isinstance(value, str | int | float) else [] if value is None else value
            object.__setattr__(self, name, tuple(map(str, items)))
        for name in ("target", "group"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value))
        object.__setattr__(self, "group_pattern", validate_group_pattern(self.group_pattern, self.group))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {self.decimal!r}")
        for name, minimum in (("header_rows", 1), ("footer_rows", 0)):
            if (count := getattr(self, name)) is not None and (type(count) is not int or count < minimum):
                raise InputError(f"{name} must be an integer of at least {minimum}, not {count!r}")

    def to_arguments(self) -> list[str]:
        """Return the equivalent command-line arguments."""
        arguments = []
        for field in fields(self):
            flag, value = field.name.replace("_", "-"), getattr(self, field.name)
            if isinstance(value, bool):
                arguments.append(f"--{flag}" if value else f"--no-{flag}")
            elif value is not None and not isinstance(value, TrainingFormat):
                arguments += [f"--{flag}={item}" for item in (value if isinstance(value, tuple) else [value])]
        return arguments


def validate_group_pattern(pattern: object, group: str | None) -> str | None:
    """Return ``pattern`` as a string. ``group`` is the option ``--group``, which excludes it.

    >>> validate_group_pattern(re.compile("slide[0-9]+", re.IGNORECASE), None)
    '(?i)slide[0-9]+'
    """
    if pattern is None:
        return None
    if group is not None:
        raise InputError("--group and --group-pattern cannot be combined")
    if isinstance(pattern, re.Pattern) and isinstance(pattern.pattern, str):
        flags = "".join(letter for flag, letter in _INLINE_FLAGS.items() if pattern.flags & flag)
        pattern = f"(?{flags}){pattern.pattern}" if flags else pattern.pattern
    if not isinstance(pattern, str) or not pattern:
        raise InputError(f"--group-pattern must be a non-empty regular expression, not {pattern!r}")
    try:
        re.compile(pattern)
    except (re.PatternError, OverflowError) as error:
        raise InputError(
            f"{format_pattern_option(pattern)} is not a valid regular expression: {error}"
        ) from error
    return pattern


def format_pattern_option(pattern: str) -> str:
    return f"--group-pattern '{pattern}'"  # repr would double the backslashes.


DEFAULT_OPTIONS = ReadOptions()
