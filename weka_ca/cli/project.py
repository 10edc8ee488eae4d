"""``weka-ca project``: what the entry points of MLproject call. It is not listed in the help.

``mlflow run`` starts in the project's directory, and passes each ``-P key=value`` as ``--key value``.
"""

import argparse
import os
from collections.abc import Iterator, Sequence
from typing import Any

from weka_ca.errors import InputError

_LIST_OPTIONS = {"classifier", "ignore", "keep", "nominal", "missing", "fold-list"}
# The arguments for false.
_BOOLEAN_OPTIONS = {"resume": [], "quick": [], "header": ["--no-header"], "row-names": ["--no-row-names"]}
_POSITIONAL_PARAMETER = {"compare": "data", "study": "name"}
_SINGULAR_NAMES = {"classifiers": "classifier", "fold-lists": "fold-list"}


def add_parsers(commands: Any) -> None:
    parser = commands.add_parser("project")
    parser.add_argument("cwd")
    parser.add_argument("command", choices=_POSITIONAL_PARAMETER)
    parser.add_argument("parameters", nargs=argparse.REMAINDER)
    parser.set_defaults(run=_run_project)


def build_arguments(command: str, parameters: Sequence[str]) -> list[str]:
    """Convert MLproject parameters to command-line arguments. An empty value keeps the default."""
    options, positional = [], []
    for key, value in _parse_parameters(parameters):
        items = [item.strip() for item in value.split(";") if item.strip()]
        if key == _POSITIONAL_PARAMETER[command]:
            positional += items
        elif key in _LIST_OPTIONS:
            options += [f"--{key}={item}" for item in items]
        elif key in _BOOLEAN_OPTIONS:
            if value.lower() not in ("true", "false"):
                raise InputError(f"{key} must be true or false, not {value!r}")
            options += [f"--{key}"] if value.lower() == "true" else _BOOLEAN_OPTIONS[key]
        elif value:
            options.append(f"--{key}={value}")
    return [command, *options, *(["--", *positional] if positional else [])]


def _parse_parameters(parameters: Sequence[str]) -> Iterator[tuple[str, str]]:
    for flag, value in zip(parameters[::2], parameters[1::2], strict=True):
        key = flag.removeprefix("--").replace("_", "-")
        yield _SINGULAR_NAMES.get(key, key), value


def _run_project(arguments: argparse.Namespace) -> Any:
    from weka_ca.cli.main import main

    os.chdir(arguments.cwd)
    return main(build_arguments(arguments.command, arguments.parameters))
