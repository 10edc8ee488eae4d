"""Terminal output of a comparison: the leaderboard and the conclusions."""

import sys

from rich import box
from rich.console import Console
from rich.table import Column, Table

from weka_ca.evaluation.analysis import Analysis
from weka_ca.report.conclusions import build_conclusions
from weka_ca.report.leaderboard import build_leaderboard
from weka_ca.result_names import HTML_REPORT
from weka_ca.workflows.comparison import Comparison

EXIT_INCOMPLETE = 1


def print_comparison(comparison: Comparison) -> int:
    """Print the leaderboard, the conclusions and any failures. Return the exit status."""
    if comparison.scores.is_interrupted:
        print("Incomplete results: only the classifiers that finished all folds are ranked.\n")
    _print_leaderboard(comparison.analysis)
    print(f"\nReport: {comparison.folder / HTML_REPORT}")
    for result in comparison.scores.results:
        if result.error and result.predictions:
            fold_count = len(result.predictions.records)
            folds = f"{fold_count - len(result.fold_scores)} of {fold_count} folds"
            print(
                f"{result.classifier} failed on {result.dataset} in {folds}: {result.error}", file=sys.stderr
            )
    if comparison.tracking_error:
        state = "saved" if comparison.scores.is_interrupted else "complete"
        hint = f"The results in {comparison.folder} are {state}; a run with --resume logs them."
        print(f"weka-ca: {comparison.tracking_error}. {hint}", file=sys.stderr)
    elif comparison.run_id:
        print(f"MLflow: {comparison.leaderboard_url or f'run {comparison.run_id}; open it with weka-ca ui'}")
    return EXIT_INCOMPLETE if comparison.failed or comparison.tracking_error else 0


def _print_leaderboard(analysis: Analysis) -> None:
    leaderboard = build_leaderboard(analysis)
    columns = (
        Column(heading, overflow="fold", justify="right" if is_numeric else "left")
        for heading, is_numeric in zip(leaderboard.header, leaderboard.is_numeric, strict=True)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in leaderboard.rows:
        table.add_row(*map(str, row))
    # Markup is disabled because names are user input. Output to a pipe is not wrapped.
    width = None if sys.stdout.isatty() else 1000
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)
    if leaderboard.warning:
        print(f"Warning: {leaderboard.warning}")
    print(leaderboard.note, "", *build_conclusions(analysis), sep="\n")
