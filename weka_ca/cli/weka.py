"""The commands for WEKA's GUI and command line, the WEKA package, and ``doctor``."""

import argparse
from typing import Any

_WEKA_USAGE = """\
usage: weka-ca weka SCHEME [OPTION ...]

Run weka.Run with the automata registered. The exit status is 1 if WEKA fails.

examples:
  weka-ca weka weka.classifiers.ca.SCA -t iris.arff -threshold 20
  weka-ca weka weka.classifiers.ca.SCA -h"""


def add_parsers(commands: Any) -> None:
    def add_command(name: str, handler: Any, summary: str, **parser_options: Any) -> Any:
        parser = commands.add_parser(name, help=summary, description=summary, **parser_options)
        parser.set_defaults(run=handler)
        return parser

    explorer = add_command("explorer", _run_explorer, "open WEKA's Explorer with the automata")
    explorer.add_argument("file", nargs="?", metavar="FILE", help="any data source that compare accepts")
    add_command("experimenter", _run_experimenter, "open WEKA's Experimenter with the automata")
    # No argument starts with NUL, so argparse treats none as an option and WEKA receives them all.
    weka = add_command(
        "weka", _run_weka, "run WEKA's command line with the automata", prefix_chars="\0", add_help=False
    )
    weka.add_argument("arguments", nargs=argparse.REMAINDER)
    add_command("install", _run_install, "install the automata in your own WEKA (WEKA_HOME, or ~/wekafiles)")
    add_command("uninstall", _run_uninstall, "remove the automata from your own WEKA")
    add_command("doctor", _run_doctor, "check Java, Python and the bridge between them")


def _run_explorer(options: argparse.Namespace) -> int:
    from weka_ca.cli.read_options import print_notes
    from weka_ca.workflows.gui import open_explorer

    return open_explorer(options.file, print_notes)


def _run_experimenter(_: argparse.Namespace) -> int:
    from weka_ca.workflows.gui import open_experimenter

    return open_experimenter()


def _run_weka(options: argparse.Namespace) -> int:
    from weka_ca.bridge.programs import COMMAND_LINE_CLASS, run_program
    from weka_ca.errors import InputError

    if not options.arguments:
        raise InputError("SCHEME, the WEKA class to run, is required (see weka-ca weka --help)")
    if options.arguments[0] in ("-h", "-help", "--help"):
        print(_WEKA_USAGE)
        return 0
    return run_program(COMMAND_LINE_CLASS, options.arguments)


def _run_install(_: argparse.Namespace) -> None:
    from weka_ca.bridge.package import install_package

    directory = install_package()
    print(f"Installed the automata in {directory}. Restart WEKA to find them under weka.classifiers.ca.")


def _run_uninstall(_: argparse.Namespace) -> None:
    from weka_ca.bridge.package import get_package_directory, uninstall_package

    directory = get_package_directory()
    print(f"Removed {directory}." if uninstall_package() else f"Nothing is installed in {directory}.")


def _run_doctor(_: argparse.Namespace) -> int:
    from weka_ca.bridge.doctor import run_diagnostics

    exit_status = 0
    for result in run_diagnostics():
        print(f"{'ok' if result.has_passed else 'ERROR':<6}{result.name}: {result.message}", flush=True)
        exit_status |= not result.has_passed
    return exit_status
