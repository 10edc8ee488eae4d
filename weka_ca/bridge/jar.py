"""Locating and building the Java shim's jar.

``python -m weka_ca.bridge.jar`` rebuilds it in place, and treats ``javac -Xlint`` warnings as errors.
"""

import io
import os
import subprocess
import sys
import tempfile
import zipfile
from importlib.util import find_spec
from pathlib import Path

from weka_ca import __version__
from weka_ca.bridge.jdk import find_java_tool
from weka_ca.errors import InputError
from weka_ca.files import write_atomically

JAR_PATH = Path(__file__).with_name("weka-ca.jar")
VERSION_ENTRY = "wekaca/build.properties"
_SOURCE_DIRECTORY = Path(__file__).with_name("java")


def find_weka_jars() -> list[Path]:
    """Return the jars of WEKA and its dependencies that python-weka-wrapper3 bundles."""
    wrapper_spec = find_spec("weka")
    if wrapper_spec is None or wrapper_spec.origin is None:
        raise InputError("python-weka-wrapper3 is not installed; reinstall weka-ca")
    library_directory = Path(wrapper_spec.origin).with_name("lib")
    return sorted(jar for jar in library_directory.glob("*.jar") if "-src." not in jar.name)


def require_jar() -> Path:
    """Return ``JAR_PATH``, or raise InputError if the jar has not been built."""
    if not JAR_PATH.is_file():
        raise InputError(f"{JAR_PATH} is missing; reinstall weka-ca, or run python -m weka_ca.bridge.jar")
    return JAR_PATH


def read_jar_version(jar_path: Path) -> str:
    """Return the version of weka-ca that built a jar, or ``"unknown"``."""
    try:
        with zipfile.ZipFile(jar_path) as jar:
            return jar.read(VERSION_ENTRY).decode().strip().removeprefix("version=")
    except zipfile.BadZipFile, KeyError:
        return "unknown"


def build_jar(output_path: Path = JAR_PATH, strict: bool = False) -> None:
    """Compile the sources into a jar. With ``strict``, warnings are errors."""
    entries = _compile_sources(strict) | {VERSION_ENTRY: f"version={__version__}\n".encode()}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as jar:
        for name in sorted(entries):
            jar.writestr(zipfile.ZipInfo(name), entries[name])  # A fixed timestamp makes builds reproducible.
    write_atomically(output_path, content.getvalue())


def _compile_sources(strict: bool) -> dict[str, bytes]:
    """Return the class files by entry name. They target Java 8, which the oldest WEKA launchers bundle."""
    # -path silences warnings about the manifests of WEKA's jars, and -options those about Java 8.
    lint_options = ["-Xlint:all,-path,-options", "-Werror"] if strict else ["-Xlint:none"]
    command = [find_java_tool("javac"), "-J-XX:TieredStopAtLevel=1", "--release", "8", "-encoding", "UTF-8"]
    command += [*lint_options, "-proc:none", "-cp", os.pathsep.join(map(str, find_weka_jars()))]
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run([*command, "-d", directory, *sorted(_SOURCE_DIRECTORY.rglob("*.java"))], check=True)
        class_files = Path(directory).rglob("*.class")
        return {path.relative_to(directory).as_posix(): path.read_bytes() for path in class_files}


if __name__ == "__main__":
    try:
        build_jar(strict=True)
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
