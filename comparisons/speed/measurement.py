"""The result type of all benchmarks, and the measurement of time and memory."""

import re
import time
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path

SCALING_ROW_COUNTS = (50_000, 500_000)


@dataclass(frozen=True)
class Measurement:
    """A value, optionally with a baseline from the same run. All values are in ``unit``."""

    workload: str
    unit: str
    value: float
    baseline: str = ""
    baseline_value: float | None = None
    target: float | None = None
    """An upper bound on ``ratio``, or on ``value`` if there is no baseline."""
    extra_columns: Mapping[str, float] = field(default_factory=dict)
    """Further values of the same workload, by column heading."""

    @property
    def ratio(self):
        return None if self.baseline_value is None else self.value / self.baseline_value

    @property
    def misses_target(self):
        return self.target is not None and (self.value if self.ratio is None else self.ratio) > self.target


def measure_min_seconds(function, rounds=3, clock=time.perf_counter):
    """Return the minimum over ``rounds`` calls, which excludes compilation in the first one."""
    durations = []
    for _ in range(rounds):
        start_time = clock()
        function()
        durations.append(clock() - start_time)
    return min(durations)


def read_peak_megabytes(pid="self"):
    """Return the peak resident set size of a process."""
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def call_in_subprocess(function, *arguments):
    """Call ``function`` in a new interpreter, which has its own peak memory and its own JVM."""
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        return executor.submit(function, *arguments).result()


def compare_scaling(workload, small_cost, large_cost):
    """Compare time and memory. Each cost is (seconds, peak MB) at one of ``SCALING_ROW_COUNTS``."""
    small_size, large_size = (f"{row_count:,} rows" for row_count in SCALING_ROW_COUNTS)
    for unit, small, large, target in zip(("s", "peak MB"), small_cost, large_cost, (13, 10), strict=True):
        yield Measurement(f"{workload}, {large_size}", unit, large, small_size, small, target)
