"""The ``weka-ca`` command. Each module of ``COMMANDS`` adds parsers, and imports its workflow lazily."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from weka_ca import __version__
from weka_ca.cli.process import configure_process
from weka_ca.errors import InputError, RepeatedInterrupt

COMMANDS = ("compare", "inspect", "study", "models", "plot", "weka", "images", "log_results", "ui", "project")

EXIT_INPUT_ERROR = 2
EXIT_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(suggest_on_error=True, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="weka-ca", description="Cellular-automata classifiers inside WEKA.")
    parser.add_argument("--version", action="version", version=f"weka-ca {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        import_module(f"weka_ca.cli.{name}").add_parsers(commands)
    return parser


def run_process() -> int:
    """The entry point of the ``weka-ca`` executable."""
    configure_process()
    return main()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    _configure_logging()
    try:
        namespace = build_parser().parse_args(arguments)
        return int(namespace.run(namespace) or 0)
    except (InputError, OSError) as error:
        _print_error(str(error), error)
        return EXIT_INPUT_ERROR
    except KeyboardInterrupt as interrupt:
        _print_error("interrupted", interrupt)
        if isinstance(interrupt, RepeatedInterrupt):
            os._exit(EXIT_INTERRUPTED)  # A normal exit would wait for the thread that logs to MLflow.
        return EXIT_INTERRUPTED


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # The progress display replaces sys.stderr, or writes to it from another thread.
        sys.stderr.write(f"Note: {record.getMessage()}\n")


def _configure_logging() -> None:
    logger = logging.getLogger("weka_ca")
    logger.handlers, logger.propagate = [_NoteHandler()], False


def _print_error(message: str, error: BaseException) -> None:
    sentences = [" ".join(message.splitlines()), *getattr(error, "__notes__", ())]
    print("weka-ca:", ". ".join(sentences), file=sys.stderr)
