"""Running the kernels as plain Python, where NumPy checks every index."""

import os
import subprocess
import sys
from pathlib import Path


def run_without_jit(script):
    """Return the standard output of ``script``, run in a new process."""
    return subprocess.check_output(
        [sys.executable, "-W", "ignore", "-c", script],
        text=True,
        cwd=Path(__file__).parents[2],
        env={**os.environ, "NUMBA_DISABLE_JIT": "1"},
    )
