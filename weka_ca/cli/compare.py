"""``weka-ca compare``, and the options that every kind of comparison has."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from weka_ca.cli.learner_options import add_learner_arguments
from weka_ca.cli.metric_options import add_metric_arguments
from weka_ca.cli.progress import show_progress
from weka_ca.cli.read_options import add_read_arguments, build_read_options
from weka_ca.evaluation.progress import ProgressCallbacks
from weka_ca.learners.choices import COMPARISON_SELECTION_METHODS

OUT_HELP = "the output directory (default: a new one in weka-ca-results)"
EXECUTION_OPTIONS = ("out", "resume", "jobs", "scheduler", "time_limit", "heap", "experiment")


def add_parsers(commands: Any) -> None:
    parser = commands.add_parser(
        "compare",
        help="compare classifiers on identical splits, and log it all to MLflow",
        description="Compare classifiers on identical splits, write the results and log them to MLflow.",
    )
    parser.add_argument(
        "data",
        nargs="*",
        metavar="DATA",
        help="a table, a directory of tables or images, openml:ID or a built-in name "
        "(default: iris, wine and breast_cancer)",
    )
    parser.add_argument(
        "--classifier",
        action="append",
        metavar="SPEC",
        help='a short name or WEKA class with options, such as "SCA -threshold 20"; repeatable '
        "(default: the automata, NaiveBayes, J48, RandomForest, MLP, DecisionTable and ZeroR, "
        "except any whose estimated cost is far out of proportion)",
    )
    add_learner_arguments(parser, COMPARISON_SELECTION_METHODS)
    add_metric_arguments(parser)
    splitting = parser.add_argument_group("splitting")
    method = splitting.add_mutually_exclusive_group()
    method.add_argument(
        "--folds", type=int, default=10, metavar="N", help="cross-validation folds (default: 10)"
    )
    method.add_argument(
        "--holdout", type=float, metavar="FRACTION", help="test on this fraction of the rows, such as 0.2"
    )
    method.add_argument("--test", metavar="FILE", help="test on this file")
    method.add_argument(
        "--fold-list",
        action="append",
        metavar="PATH",
        help="a BreaKHis fold list, or a directory of them; repeatable",
    )
    splitting.add_argument(
        "--repeats", type=int, default=1, metavar="N", help="repetitions with new splits (default: 1)"
    )
    splitting.add_argument("--seed", type=int, default=1, metavar="N", help="seed of the splits (default: 1)")
    add_read_arguments(parser)
    add_execution_arguments(parser)
    parser.set_defaults(run=_run_compare)


def add_execution_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("execution").add_argument
    add("--out", type=Path, metavar="DIR", help=OUT_HELP)
    add("--resume", action="store_true", help="complete the comparison in --out, or add classifiers to it")
    add("--jobs", type=int, metavar="N", help="folds to run concurrently (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="run the folds on this Dask cluster")
    add("--time-limit", type=float, metavar="SECONDS", help="fail a fold whose training takes longer")
    add("--heap", metavar="SIZE", help="the JVM's heap, such as 4g (default: half of the memory)")
    add("--experiment", metavar="NAME", help="the MLflow experiment (default: weka-ca)")


def get_execution_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the values of ``add_execution_arguments``, as keywords of ``ComparisonConfig``."""
    return {name: getattr(arguments, name) for name in EXECUTION_OPTIONS}


@contextmanager
def monitor_comparison() -> Iterator[ProgressCallbacks]:
    """Show progress from before the slow imports. After an interrupt, print the finished results below it."""
    try:
        with show_progress() as progress:
            yield progress
    except KeyboardInterrupt as interrupt:
        if comparison := getattr(interrupt, "comparison", None):
            from weka_ca.cli.display import print_comparison

            with suppress(BrokenPipeError):  # Ctrl-C also ends the other commands of a pipeline.
                print_comparison(comparison)
                sys.stdout.flush()
        raise


def _run_compare(arguments: argparse.Namespace) -> int:
    with monitor_comparison() as progress:
        from weka_ca.workflows.compare import compare

        comparison = compare(
            arguments.data,
            arguments.classifier,
            folds=arguments.folds,
            repeats=arguments.repeats,
            seed=arguments.seed,
            holdout=arguments.holdout,
            test=arguments.test,
            fold_lists=arguments.fold_list,
            select=arguments.select,
            class_weight=arguments.class_weight,
            metric=arguments.metric,
            positive_class=arguments.positive_class,
            **progress._asdict(),
            **get_execution_options(arguments),
            **asdict(build_read_options(arguments)),
        )
    from weka_ca.cli.display import print_comparison

    return print_comparison(comparison)
