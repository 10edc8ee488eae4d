"""Run the speed benchmarks and update the tables in docs/speed.md. It requires Linux and an idle machine."""

import argparse
import os
from pathlib import Path

from comparisons.speed.markdown import format_tables, replace_tables
from comparisons.speed.measurement import call_in_subprocess
from comparisons.speed.registry import INPUT_OPTIONS, collect_measurements

SPEED_PAGE = Path(__file__).resolve().parents[2] / "docs" / "speed.md"


def parse_arguments():
    def resolve_path(path):
        return Path(path).resolve()

    parser = argparse.ArgumentParser(prog="python -m comparisons.speed", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=INPUT_OPTIONS, default=INPUT_OPTIONS, help="the benchmarks to run")
    add("--small", nargs="+", type=resolve_path, help="small ARFF tables, four for each end-to-end run")
    add("--tables", type=resolve_path, help="a directory of tables, of which the larger ones are timed")
    add("--images", type=resolve_path, help="a directory of BreaKHis images")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Each timed process would recompile its libraries.
    for name in arguments.only:
        option = INPUT_OPTIONS[name]
        inputs = [getattr(arguments, option)] if option else []
        if None in inputs:
            print(f"Skipped {name}: it requires --{option}\n")
            continue
        tables = format_tables(call_in_subprocess(collect_measurements, name, *inputs))
        print(tables, flush=True)
        SPEED_PAGE.write_text(replace_tables(SPEED_PAGE.read_text("utf-8"), name, tables), "utf-8")


if __name__ == "__main__":
    main()
