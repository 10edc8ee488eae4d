"""Running WEKA's programs as Java subprocesses."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence

from weka_ca.bridge.jdk import find_java_tool
from weka_ca.bridge.jvm_options import build_class_path, build_jvm_options
from weka_ca.errors import InputError
from weka_ca.persistence.registry import CLASSIFIER_KINDS

COMMAND_LINE_CLASS = "weka.Run"
EXPLORER_CLASS = "weka.gui.explorer.Explorer"
EXPERIMENTER_CLASS = "weka.gui.experiment.Experimenter"


def build_java_command(main_class: str, arguments: Sequence[str] = ()) -> list[str]:
    """Return the command that runs one of WEKA's main classes with the automata registered."""
    classifier_classes = ",".join(kind.weka_class for kind in CLASSIFIER_KINDS)
    class_path = os.pathsep.join(build_class_path())
    java = [find_java_tool("java"), *build_jvm_options(), "-Dfile.encoding=UTF-8", "-cp", class_path]
    return [*java, "wekaca.Launcher", classifier_classes, main_class, *arguments]


def require_display() -> None:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise InputError("WEKA's GUI requires a display, but DISPLAY is not set")


def run_program(main_class: str, arguments: Sequence[str] = ()) -> int:
    """Run a main class and return its exit status. SIGTERM or an exception here also terminates it."""
    process = subprocess.Popen(build_java_command(main_class, arguments))
    previous_handler = signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    try:
        status = process.wait()
    finally:
        process.kill()
        process.wait()
        signal.signal(signal.SIGTERM, previous_handler)
    return status if status >= 0 else 128 - status  # As in a shell, 128 plus the signal number.
