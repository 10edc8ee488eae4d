"""The class path and options of a JVM that runs WEKA with the automata, embedded or as a subprocess."""

import atexit
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from weka_ca.bridge.jar import find_weka_jars, require_jar
from weka_ca.errors import InputError

INTERPRETER_PROPERTY = "wekaca.python"
REQUIRED_JVM_OPTIONS = (
    "--add-opens=java.base/java.lang=ALL-UNNAMED",  # WEKA loads its libraries by reflection.
    "-Dweka.packageManager.offline=true",  # Otherwise WEKA contacts its package server.
)
# While folds occupy every core, C2-compiling moderately hot code costs more than it saves.
_JIT_OPTIONS = (
    "-XX:Tier4InvocationThreshold=50000",
    "-XX:Tier4MinInvocationThreshold=6000",
    "-XX:Tier4CompileThreshold=150000",
    "-XX:Tier4BackEdgeThreshold=200000",
    "-XX:CompileCommand=quiet",
    # The shim's loops over rows do benefit from early compilation.
    "-XX:CompileCommand=option,wekaca.*::*,double,CompileThresholdScaling,0.1",
)
# These select netlib's fallback classes directly, which avoids its warning about native libraries.
_NETLIB_OPTIONS = tuple(
    f"-Dcom.github.fommil.netlib.{library}=com.github.fommil.netlib.F2j{library}"
    for library in ("BLAS", "LAPACK", "ARPACK")
)
_JVM_OPTION_VARIABLES = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")


def get_private_weka_home() -> Path:
    """Return weka-ca's own WEKA_HOME, which leaves the user's packages, settings and log untouched."""
    try:
        return user_cache_path("weka-ca", ensure_exists=True) / "wekafiles"
    except OSError:  # The home directory is read-only in many containers.
        return create_temporary_directory()


def create_temporary_directory() -> Path:
    """Create a directory that is removed when this process exits."""
    directory = tempfile.mkdtemp(prefix="weka-ca-")
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return Path(directory)


def build_class_path() -> list[str]:
    return [str(jar) for jar in (require_jar(), *find_weka_jars())]


def build_jvm_options(heap: str | None = None) -> list[str]:
    """Return the JVM's options. ``heap`` is a size such as ``4g``, or None for half of the memory."""
    if heap is not None and not re.fullmatch(r"[1-9]\d+[mM]|[1-9]\d*[gG]", heap):
        raise InputError(f"heap must be a size such as 512m or 4g, got {heap!r}")
    return [
        f"-Xmx{heap}" if heap else "-XX:MaxRAMPercentage=50",
        # Training needs throughput rather than short pauses. The JVM rejects a second collector.
        *([] if _is_configured(r"\+Use\w+GC") else ["-XX:+UseParallelGC"]),
        # An embedded JVM also limits Python's main thread to this stack, and at 1 MB NumPy's solvers crash.
        *([] if _is_configured("-Xss|ThreadStackSize") else ["-Xss8m"]),
        "-XX:+IgnoreUnrecognizedVMOptions",
        *_JIT_OPTIONS,
        "--enable-native-access=ALL-UNNAMED",
        *REQUIRED_JVM_OPTIONS,
        f"-DWEKA_HOME={get_private_weka_home()}",
        f"-D{INTERPRETER_PROPERTY}={sys.executable}",
        *_NETLIB_OPTIONS,
    ]


def _is_configured(option_pattern: str) -> bool:
    return any(re.search(option_pattern, os.environ.get(name, "")) for name in _JVM_OPTION_VARIABLES)
