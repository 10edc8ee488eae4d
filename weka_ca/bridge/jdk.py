"""Locating Java: an installed version if it is recent enough, or else a JDK that cjdk downloads once."""

import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

from weka_ca.errors import InputError

MIN_VERSION = 11  # Required by JPype.
DOWNLOADED_VERSION = "21"


def find_java_home(tool: str = "java") -> Path:
    """Return the first Java installation that has ``tool``: JAVA_HOME, PATH, then a downloaded JDK."""
    candidates = [Path(os.environ["JAVA_HOME"])] if os.environ.get("JAVA_HOME") else []
    if executable := shutil.which(tool):
        candidates.append(Path(executable).resolve().parent.parent)
    for java_home in candidates:
        if shutil.which(tool, path=java_home / "bin") and read_java_version(java_home) >= MIN_VERSION:
            return java_home
    return _download_jdk(tool)


def find_java_tool(tool: str) -> str:
    """Return the path of ``java`` or ``javac``."""
    return str(find_java_home(tool) / "bin" / tool)


def read_java_version(java_home: Path) -> int:
    """Return the major version, or 0 before Java 9 and for a stub such as macOS's ``/usr/bin/java``."""
    runtime_jar = java_home / "lib/jrt-fs.jar"  # Some builds have no release file.
    if not zipfile.is_zipfile(runtime_jar):
        return 0
    with zipfile.ZipFile(runtime_jar) as jar:
        match = re.search(rb"Specification-Version: (\d+)", jar.read("META-INF/MANIFEST.MF"))
    return int(match[1]) if match else 0


def _download_jdk(tool: str) -> Path:
    import cjdk

    reason = f"found no {tool} of version {MIN_VERSION} or later in JAVA_HOME or on PATH"
    print(f"weka-ca: {reason}; using JDK {DOWNLOADED_VERSION} from cjdk, downloaded once", file=sys.stderr)
    try:
        # An index that never expires lets cjdk find the cached JDK offline.
        return Path(cjdk.java_home(version=DOWNLOADED_VERSION, index_ttl=float("inf")))
    except cjdk.CjdkError as error:
        raise InputError(f"{reason}, and the download failed ({error}); install a JDK") from error
