"""The benchmarks. Each is a module of this package whose ``run_benchmark`` yields measurements."""

import tempfile
from contextlib import chdir
from importlib import import_module

INPUT_OPTIONS = {
    "end_to_end": "small",
    "startup": None,
    "classifiers": "tables",
    "interfaces": None,
    "bridge": None,
    "reading": None,
    "report": None,
    "deepca": "images",
    "threads": "tables",
}
"""For each benchmark, the command-line option whose value ``run_benchmark`` receives."""


def collect_measurements(benchmark_name, *inputs):
    """Run one benchmark in an empty working directory."""
    module = import_module(f"comparisons.speed.{benchmark_name}")
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        return list(module.run_benchmark(*inputs))
