"""Start-up from a read-only copy of the package: the help text, the first comparison, and later ones."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import weka_ca
from comparisons.speed.measurement import Measurement, measure_min_seconds

# Root ignores file permissions unless it drops this capability.
UNPRIVILEGED_PREFIX = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def install_read_only_copy(site_directory):
    package_directory = site_directory / "weka_ca"
    shutil.copytree(
        Path(weka_ca.__file__).parent, package_directory, ignore=shutil.ignore_patterns("__pycache__")
    )
    subprocess.run([sys.executable, "-m", "compileall", "-q", package_directory], check=True)
    subprocess.run(["chmod", "-R", "a-w", package_directory], check=True)


def list_cached_kernels(cache_directory):
    return {(path, path.stat().st_mtime_ns) for path in cache_directory.rglob("*.nbc")}


def run_benchmark():
    site_directory, cache_directory = Path.cwd() / "site", Path.cwd() / "cache"
    install_read_only_copy(site_directory)
    environment = os.environ | {"PYTHONPATH": str(site_directory), "XDG_CACHE_HOME": str(cache_directory)}

    def measure_command(*arguments, rounds=1):
        command = [*UNPRIVILEGED_PREFIX, sys.executable, "-m", "weka_ca", *arguments]
        return measure_min_seconds(
            lambda: subprocess.run(command, env=environment, check=True, capture_output=True), rounds
        )

    yield Measurement("`weka-ca --help`", "s", measure_command("--help", rounds=5), target=0.3)
    for ordinal, max_seconds, max_kernels in (("first", 90, None), ("second", 60, 0)):
        workload, previous_kernels = f"The {ordinal} `weka-ca compare`", list_cached_kernels(cache_directory)
        yield Measurement(workload, "s", measure_command("compare"), target=max_seconds)
        compiled_count = len(list_cached_kernels(cache_directory) - previous_kernels)
        yield Measurement(workload, "kernels compiled", compiled_count, target=max_kernels)
    yield Measurement("J48 alone on iris", "s", measure_command("compare", "iris", "--classifier", "J48"))
