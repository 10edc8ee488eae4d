"""Diagnostics for ``weka-ca doctor``.

Each check returns a status message, or raises InputError with a message that ends with the fix.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from weka_ca import __version__
from weka_ca.bridge import package
from weka_ca.bridge.jar import JAR_PATH, find_weka_jars, read_jar_version, require_jar
from weka_ca.bridge.jdk import find_java_home, find_java_tool, read_java_version
from weka_ca.bridge.jvm_options import REQUIRED_JVM_OPTIONS
from weka_ca.bridge.programs import COMMAND_LINE_CLASS, build_java_command
from weka_ca.errors import InputError

_TIMEOUT_SECONDS = 300  # The first fit after an installation compiles the kernels.
_LIBRARIES = ("numba", "jpype1", "python-weka-wrapper3")
_SEPARABLE_ROWS = [f"{x},{'low' if x < 50 else 'high'}\n" for x in (*range(10), *range(90, 100))]
_ARFF_HEADER = "@relation check\n@attribute x numeric\n@attribute class {low,high}\n@data\n"


class CheckResult(NamedTuple):
    name: str
    has_passed: bool
    message: str


def run_diagnostics() -> Iterator[CheckResult]:
    """Yield each check's result. The end-to-end checks run only if Python, Java and the jar pass."""
    prerequisites = []
    for name, check in (("Python", _check_python), ("Java", _check_java), ("Jar", _check_jar)):
        prerequisites.append(_run_check(name, check))
        yield prerequisites[-1]
    if all(result.has_passed for result in prerequisites):
        yield _run_check("Round trip", _check_bundled_weka)
        yield _run_check("WEKA in Python", _check_embedded_weka)
        yield _run_check("WEKA package", _check_installed_package)


def _run_check(name: str, check: Callable[[], str]) -> CheckResult:
    try:
        return CheckResult(name, True, check())
    except (InputError, OSError) as error:
        return CheckResult(name, False, str(error))


def _check_python() -> str:
    try:
        versions = [f"{name} {metadata.version(name)}" for name in _LIBRARIES]
    except metadata.PackageNotFoundError as error:
        raise InputError(f"{error.name} is not installed for {sys.executable}; reinstall weka-ca") from error
    return f"{sys.version.split()[0]} at {sys.executable}, with {', '.join(versions)}"


def _check_java() -> str:
    java_home, configured_home = find_java_home(), os.environ.get("JAVA_HOME")
    _run_command([find_java_tool("java"), "-version"], "reinstall Java, or set JAVA_HOME to another JDK")
    message = f"{read_java_version(java_home)} at {java_home}"
    if configured_home and Path(configured_home) != java_home:
        message += f" (JAVA_HOME={configured_home} contains no usable Java)"
    return message


def _check_jar() -> str:
    if (version := read_jar_version(require_jar())) != __version__:
        raise InputError(f"{JAR_PATH} has version {version}, expected {__version__}; reinstall weka-ca")
    return f"{__version__} at {JAR_PATH}"


def _check_bundled_weka() -> str:
    _check_round_trip(build_java_command(COMMAND_LINE_CLASS), "reinstall weka-ca")
    return f"WEKA trained SCA in a Python worker, and classified all {len(_SEPARABLE_ROWS)} rows correctly"


def _check_embedded_weka() -> str:
    script = "from weka_ca.bridge.jvm import load_java_class; load_java_class('weka.classifiers.ca.SCA')()"
    _run_command([sys.executable, "-P", "-c", script], "set JAVA_HOME to a JDK for Python's CPU architecture")
    return "JPype started the JVM and loaded the automata"


def _check_installed_package() -> str:
    directory, fix = package.get_package_directory(), "run weka-ca install"
    if not directory.exists():
        return f"not installed in {directory.parent}; weka-ca install adds it to your own WEKA"
    if missing_names := sorted(name for name in package.FILE_NAMES if not (directory / name).is_file()):
        raise InputError(f"{directory} is missing {', '.join(missing_names)}; {fix}")
    installed_jar = directory / JAR_PATH.name
    if installed_jar.read_bytes() != JAR_PATH.read_bytes():
        version = read_jar_version(installed_jar)
        raise InputError(f"{installed_jar} is from a different build (version {version}); {fix}")
    interpreter = (directory / package.INTERPRETER_FILE_NAME).read_text("utf-8").strip()
    if not shutil.which(interpreter):
        raise InputError(f"the package's Python interpreter {interpreter} was not found; {fix}")
    with tempfile.TemporaryDirectory() as weka_home:  # WEKA writes to WEKA_HOME, so test a copy.
        shutil.copytree(directory, Path(weka_home, "packages", package.PACKAGE_NAME))
        java = [find_java_tool("java"), *REQUIRED_JVM_OPTIONS, f"-DWEKA_HOME={weka_home}"]
        class_path = os.pathsep.join(map(str, find_weka_jars()))
        _check_round_trip([*java, "-cp", class_path, COMMAND_LINE_CLASS], fix)
    return f"installed in {directory}, and works with {interpreter}"


def _check_round_trip(weka_command: list[str], fix: str) -> None:
    """Train and test SCA on separable rows through ``weka_command``, which must run ``weka.Run``."""
    with tempfile.TemporaryDirectory() as directory:
        arff_path = Path(directory, "check.arff")
        arff_path.write_text(_ARFF_HEADER + "".join(_SEPARABLE_ROWS), "ascii")
        arguments = ["weka.classifiers.ca.SCA", "-t", str(arff_path), "-T", str(arff_path), "-p", "0"]
        result = _run_command([*weka_command, *arguments], fix)
    # A correct prediction's fields are the row number, the actual class, the same class and a probability.
    records = [line.split() for line in result.stdout.splitlines()]
    if sum(len(fields) == 4 and fields[1] == fields[2] for fields in records) != len(_SEPARABLE_ROWS):
        raise InputError(f"{_strip_stack_frames(result.stderr) or 'SCA misclassified separable rows'}; {fix}")


def _run_command(command: list[str], fix: str) -> subprocess.CompletedProcess[str]:
    try:
        result = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise InputError(f"{command[0]} timed out after {_TIMEOUT_SECONDS} seconds; {fix}") from error
    if result.returncode:
        raise InputError(f"{_strip_stack_frames(result.stderr) or f'exit status {result.returncode}'}; {fix}")
    return result


def _strip_stack_frames(stderr: str) -> str:
    """Join the unindented lines. Java and Python both indent stack frames."""
    return " ".join(line for line in stderr.splitlines() if line[:1].strip())
