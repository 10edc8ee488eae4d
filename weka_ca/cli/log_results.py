"""``weka-ca log-results``."""

import argparse
from pathlib import Path
from typing import Any

from weka_ca.cli.compare import OUT_HELP
from weka_ca.cli.metric_options import add_metric_argument


def add_parsers(commands: Any) -> None:
    parser = commands.add_parser(
        "log-results",
        help="log the results file of WEKA's Experimenter to MLflow, as a comparison",
        description="Write a report from the results of WEKA's Experimenter, and log them to MLflow.",
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="the Experimenter's results, in ARFF or CSV")
    add_metric_argument(parser)
    add("--out", type=Path, metavar="DIR", help=OUT_HELP)
    add("--experiment", metavar="NAME", help="the MLflow experiment (default: weka-ca)")
    parser.set_defaults(run=_run_log_results)


def _run_log_results(arguments: argparse.Namespace) -> int:
    from weka_ca.cli.display import print_comparison
    from weka_ca.workflows.log_results import log_results

    return print_comparison(
        log_results(arguments.file, arguments.out, arguments.experiment, arguments.metric)
    )
