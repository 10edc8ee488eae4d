"""Place HeatBoost among TabArena's published results, and check its targets for accuracy and speed.

    python comparisons/heatboost/leaderboard.py TABARENA_DIRECTORY [OTHER_TABLES...] [--only SECTION]

TABARENA_DIRECTORY has tables/NAME.parquet with the class in the column ``target``, folds.parquet with the
columns ``dataset``, ``row`` and ``fold``, and published.csv with ``dataset``, ``method`` and
``metric_error``. Fold 0 is the test set. The sections ``forest`` and ``prediction`` use OTHER_TABLES, which
are tables or directories of tables, and are skipped without them.

Requires the ``benchmark`` extra. Prints the results, and replaces the sections that ran in leaderboard.md in
this directory.
"""

import argparse
import warnings
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from peers import HEATBOOST, RANDOM_FOREST, build_metric_table, run_folds
from sections import SEEDS, Section, Target, format_mean_and_range, read_sections
from tabarena import measure_placement
from threadpoolctl import threadpool_limits
from throughput import measure_prediction, measure_threads

from weka_ca.data.sources import load_tasks
from weka_ca.data.task import Task
from weka_ca.report.table import Table

SECTION_TITLES = {
    "tabarena": "TabArena",
    "forest": "Other tables, against RandomForest",
    "threads": "Threads",
    "prediction": "Prediction",
}
INTRODUCTION = f"""# HeatBoost's benchmark

[leaderboard.py](leaderboard.py) writes this page. Measured values are means over {len(SEEDS)} seeds. The \
placement on TabArena is unofficial: it covers some of the tables, rebuilt from public copies, and one fold.
"""


def measure_forest_lead(tasks: Sequence[Task]) -> Section:
    learners, records = [HEATBOOST, RANDOM_FOREST], []
    for task in tasks:
        for learner in learners:
            records += [row | {"seed": seed} for seed in SEEDS for row in run_folds(task, learner, seed)]
        print(f"Other tables: {task.name}", flush=True)
    folds = pd.DataFrame(records).set_index(["learner", "seed", "table", "fold"])
    means = folds.accuracy.groupby(["learner", "seed", "table"]).mean().groupby(["learner", "seed"]).mean()
    leads = means[HEATBOOST] - means[RANDOM_FOREST]
    row = [format_mean_and_range(values, 2) for values in (means[HEATBOOST], means[RANDOM_FOREST], leads)]
    note = "The mean and the range over the seeds, on the folds of peers.py. RandomForest is scikit-learn's."
    summary = Table(f"Mean accuracy over {len(tasks)} tables, %", [*learners, "Lead"], [row], note)
    return Section(
        [Target("Lead over RandomForest, points of accuracy", leads.mean(), 1.2)],
        [summary, build_metric_table(folds, learners, "Accuracy, %", "accuracy", 2)],
    )


def write_section(path: Path, title: str, text: str) -> None:
    texts = read_sections(path.read_text(encoding="utf-8") if path.exists() else "") | {title: text}
    blocks = [f"## {title}\n\n{texts[title]}" for title in SECTION_TITLES.values() if title in texts]
    path.write_text("\n".join([INTRODUCTION, *blocks]), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tabarena_directory", type=Path)
    parser.add_argument("other_tables", nargs="*")
    parser.add_argument("--only", action="append", choices=list(SECTION_TITLES))
    parser.add_argument("--out", type=Path, default=Path(__file__).with_suffix(".md"))
    options = parser.parse_args()
    if not (options.tabarena_directory / "published.csv").is_file():
        parser.error(f"{options.tabarena_directory} has no published.csv")
    warnings.simplefilter("ignore", UserWarning)  # Some classes have fewer rows than there are folds.
    measurements = {
        "tabarena": lambda: measure_placement(options.tabarena_directory),
        "threads": measure_threads,
    }
    if options.other_tables:
        tasks = load_tasks(options.other_tables)
        measurements["forest"] = lambda: measure_forest_lead(tasks)
        measurements["prediction"] = lambda: measure_prediction(tasks)
    for name in options.only or ():
        if name not in measurements:
            parser.error(f"the section {name} needs OTHER_TABLES")
    with threadpool_limits(1):
        for name in options.only or filter(measurements.__contains__, SECTION_TITLES):
            text = measurements[name]().render_markdown()
            write_section(options.out, SECTION_TITLES[name], text)
            print(text, flush=True)


if __name__ == "__main__":
    main()
