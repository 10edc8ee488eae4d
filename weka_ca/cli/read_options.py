"""The options for reading data, and the readers' notes, which all commands have in common."""

import argparse
import sys
from collections.abc import Iterable
from dataclasses import fields

from weka_ca.data.options import ReadOptions
from weka_ca.errors import InputError


def add_read_arguments(parser: argparse.ArgumentParser, roles: bool = True) -> None:
    """Add the fields of ``ReadOptions``. ``roles=False`` omits those that name columns."""
    reading = parser.add_argument_group("reading data")
    add_argument = reading.add_argument
    if roles:
        add_argument(
            "--target",
            metavar="COLUMN",
            help="the class column (default: the last one), or an image directory's level, such as level2",
        )
        add_argument(
            "--group",
            metavar="COLUMN",
            help="keep rows with the same value in one fold (default: detect subject identifiers and "
            "copied rows; none turns that off)",
        )
        add_group_pattern_argument(reading)
        for flag, description in (
            ("--ignore", "exclude a column"),
            ("--keep", "use a detected identifier, row index or free-text column as a feature"),
            ("--nominal", "read a column's numbers as categories"),
        ):
            add_argument(flag, metavar="COLUMN", action="append", help=f"{description} (repeatable)")
    add_argument(
        "--missing", metavar="TEXT", action="append", help="an additional missing-value marker (repeatable)"
    )
    add_argument("--header", action=argparse.BooleanOptionalAction, help="whether the first row is a header")
    add_argument("--header-rows", type=int, metavar="N", help="the header's row count (default: detected)")
    add_argument(
        "--footer-rows", type=int, metavar="N", help="skip the last N rows (default: detected totals rows)"
    )
    add_argument(
        "--row-names", action=argparse.BooleanOptionalAction, help="whether rows start with a name, as in R"
    )
    add_argument("--encoding", metavar="NAME", help="required unless it is UTF-8, UTF-16 or Windows-1252")
    add_argument("--delimiter", metavar="CHARACTER", help="one character, tab or space")
    add_argument("--decimal", metavar="MARK", choices=(".", ","), help="the decimal mark, . or ,")
    add_argument("--date-format", metavar="FORMAT", help="a strptime format, such as %%d/%%m/%%Y")
    add_argument(
        "--sheet", metavar="NAME", help="a workbook's sheet or Excel table (default: the first with data)"
    )


def add_group_pattern_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--group-pattern",
        metavar="REGEX",
        help="take each image's group, such as its patient or slide, from its path: the captures of this "
        "regular expression, or else its whole match",
    )


def build_read_options(arguments: argparse.Namespace) -> ReadOptions:
    values = vars(arguments)
    if values.get("header") is False and values.get("header_rows") is not None:
        raise InputError("--no-header and --header-rows cannot be combined")
    return ReadOptions(
        **{field.name: values[field.name] for field in fields(ReadOptions) if field.name in values}
    )


def print_notes(name: str, notes: Iterable[str]) -> None:
    for note in notes:
        print(f"{name}: {note}", file=sys.stderr)
