"""Measure what ``--select auto`` costs: HeatBoost's accuracy against ``none``, and time against ``cfs``.

    python comparisons/selection/targets.py accuracy TABLE...
    python comparisons/selection/targets.py time

Each prints a Markdown table for docs/selection.md, and exits with status 1 if a target is missed.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import weka_ca

MAX_MEAN_POINTS_BEHIND, MAX_POINTS_BEHIND = 0.3, 1.5
MAX_TIME_RATIO = 1.15


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def run_heatboost(path, select, options):
    """Return the mean accuracy in percent, and the fold records."""
    comparison = weka_ca.compare(
        path, "HeatBoost", select=select, repeats=options.repeats, seed=options.seed, jobs=options.jobs
    )
    if comparison.failed:
        sys.exit(f"a fold of {path} failed with --select {select}")
    (result,) = comparison.scores.results
    return 100 * comparison.folds["accuracy"].mean(), result.predictions.records


def measure_accuracy(options):
    print_row("Table", "`none`, %", "`auto`, %", "Points behind", "Folds that used the subset")
    print_row("---", *["---:"] * 4)
    differences = []
    for path in options.tables:
        reference, _ = run_heatboost(path, "none", options)
        accuracy, records = run_heatboost(path, "auto", options)
        differences.append(reference - accuracy)
        usage = f"{sum(record.subset_rejection is None for record in records)} of {len(records)}"
        print_row(path.stem, f"{reference:.2f}", f"{accuracy:.2f}", f"{differences[-1]:z.2f}", usage)
    print_row("Mean", "", "", f"{statistics.mean(differences):z.2f}", "")
    return statistics.mean(differences) <= MAX_MEAN_POINTS_BEHIND and max(differences) <= MAX_POINTS_BEHIND


def measure_iris_seconds(select):
    start_time = time.perf_counter()
    command = [sys.executable, "-m", "weka_ca", "compare", "iris", "--select", select]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start_time


def measure_time(options):
    measure_iris_seconds("auto")  # Compiles the kernels and creates the MLflow store.
    rounds = [[measure_iris_seconds(select) for select in ("cfs", "auto")] for _ in range(options.rounds)]
    cfs_seconds, auto_seconds = map(statistics.median, zip(*rounds, strict=True))
    print_row("Command", "`cfs`, s", "`auto`, s", "Ratio")
    print_row("---", *["---:"] * 3)
    ratio = auto_seconds / cfs_seconds
    print_row("`weka-ca compare iris`", f"{cfs_seconds:.2f}", f"{auto_seconds:.2f}", f"{ratio:.2f}")
    return ratio <= MAX_TIME_RATIO


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    accuracy = commands.add_parser("accuracy")
    accuracy.add_argument("tables", nargs="+", type=lambda path: Path(path).absolute())
    accuracy.add_argument("--repeats", type=int, default=3)
    accuracy.add_argument("--seed", type=int, default=1)
    accuracy.add_argument("--jobs", type=int)
    accuracy.set_defaults(measure=measure_accuracy)
    timing = commands.add_parser("time")
    timing.add_argument("--rounds", type=int, default=7)
    timing.set_defaults(measure=measure_time)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        sys.exit(0 if options.measure(options) else 1)


if __name__ == "__main__":
    main()
