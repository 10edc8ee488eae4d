"""``weka-ca study``."""

import argparse
import sys
from pathlib import Path
from typing import Any

from weka_ca.cli.compare import add_execution_arguments, get_execution_options, monitor_comparison
from weka_ca.result_names import HTML_REPORT


def add_parsers(commands: Any) -> None:
    parser = commands.add_parser(
        "study",
        help="rerun a paper's experiment, or run your own study",
        description="Run a study defined in TOML. It writes the same files and MLflow runs as compare.",
    )
    parser.add_argument(
        "study",
        metavar="NAME_OR_FILE",
        help="sca-uci, sca-synthetic, sca-threshold, sca-big, sca-figures, deepca-breakhis, "
        "deepca-sensitivity, or a TOML file",
    )
    add = parser.add_argument
    add("--data", type=Path, metavar="DIR", help="the directory with your copy of the data")
    add("--repeats", type=int, metavar="N", help="repetitions with new splits (default: the study's)")
    add("--quick", action="store_true", help="run a reduced version, as a smoke test")
    add_execution_arguments(parser)
    parser.set_defaults(run=_run_study)


def _run_study(arguments: argparse.Namespace) -> int:
    with monitor_comparison() as progress:
        from weka_ca.cli.display import EXIT_INCOMPLETE, print_comparison
        from weka_ca.replication.registry import ANALYSES
        from weka_ca.workflows.config import ComparisonConfig
        from weka_ca.workflows.study.runner import run_study

        main, variants = run_study(
            arguments.study,
            ComparisonConfig(**get_execution_options(arguments)),
            ANALYSES,
            data_directory=arguments.data,
            repeats=arguments.repeats,
            quick=arguments.quick,
            **progress._asdict(),
        )
    exit_status = print_comparison(main)
    for name, variant in variants.items():
        print(f"Variant: {variant.folder / HTML_REPORT}")
        if variant.tracking_error or variant.failed:
            error = variant.tracking_error or "some folds failed; see its report"
            print(f"weka-ca: {name}: {error}", file=sys.stderr)
            exit_status = EXIT_INCOMPLETE
    return exit_status
