"""Running WEKA's JVM inside this Python process, through JPype."""

import atexit
import sys
import threading
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import jpype
import jpype.config

from weka_ca.bridge.interrupts import discard_handled_signals, forward_interrupts
from weka_ca.bridge.jdk import find_java_home
from weka_ca.bridge.jvm_options import (
    INTERPRETER_PROPERTY,
    build_class_path,
    build_jvm_options,
    create_temporary_directory,
)
from weka_ca.bridge.package import PACKAGE_NAME, write_package
from weka_ca.errors import InputError
from weka_ca.persistence.registry import find_model_kind

_LOADER_MANAGER_CLASS = "weka.core.WekaPackageClassLoaderManager"
_start_lock = threading.Lock()
_started = threading.Event()


def start_weka(heap: str | None = None) -> None:
    """Start WEKA in this process, with the automata registered. Later calls do nothing.

    It replaces python-weka-wrapper3's ``jvm.start()``, and also works after that call.

    Parameters
    ----------
    heap : str, optional
        The JVM's maximum heap size, such as ``"4g"``. The default is half of the physical memory.

    Examples
    --------
    >>> import weka_ca
    >>> from weka.classifiers import Classifier
    >>> weka_ca.start_weka()
    >>> Classifier("weka.classifiers.ca.SCA").classname
    'weka.classifiers.ca.SCA'
    """
    with _start_lock:
        if _started.is_set():
            return
        if jpype.isJVMStarted():
            _load_package_into_running_jvm()
        else:
            _start_jvm(heap)
        _started.set()


def load_java_class(name: str) -> Any:
    """Return a class of the JDK, WEKA or the shim, starting WEKA if necessary."""
    discard_handled_signals()  # Every use of the bridge begins here.
    return _find_java_class(name)


def warm_up_workers(classifiers: Iterable[str], count: int) -> None:
    """Start ``count`` workers in the background, and load the kernels of the automata in ``classifiers``.

    ``classifiers`` holds short names or WEKA class names. Those of other classifiers are ignored.
    """
    kind_names = dict.fromkeys(kind.name for name in classifiers if (kind := find_model_kind(name)))
    load_java_class("wekaca.WorkerPool").warmUpWorkers(list(kind_names), count)


@cache
def _find_java_class(name: str) -> Any:
    start_weka()
    if name.startswith("weka"):  # Only WEKA's loader finds the classes of a package.
        return jpype.JClass(jpype.JClass(_LOADER_MANAGER_CLASS).forName(name))
    return jpype.JClass(name)


def _start_jvm(heap: str | None) -> None:
    from weka.core import jvm as wrapper_jvm

    # After the wrapper's own start(), Ctrl-C would terminate the process without a KeyboardInterrupt.
    jpype.startJVM(
        *build_jvm_options(heap),
        "-Xrs",  # Python handles the signals.
        "-Duser.timezone=UTC",  # A date parses to the same timestamp on every machine.
        "-Djava.awt.headless=true",
        "-Dweka.packageManager.loadPackages=false",
        jvmpath=_find_jvm_library(find_java_home()),
        classpath=build_class_path(),
        convertStrings=True,
        interrupt=False,
    )
    atexit.register(_skip_jvm_shutdown)
    wrapper_jvm.started = True
    forward_interrupts()


def _skip_jvm_shutdown() -> None:
    """A JVM shutdown would wait for every non-daemon thread, such as those of an interrupted Bagging."""
    if jpype.isJVMStarted():
        jpype.config.destroy_jvm = False
        # This thread would call into the interpreter during finalisation, which aborts the process.
        jpype.JClass("org.jpype.ref.JPypeReferenceQueue").getInstance().stop()


def _load_package_into_running_jvm() -> None:
    """The class path of a running JVM is fixed, but WEKA can still load the shim as a package."""
    jpype.JClass("java.lang.System").setProperty(INTERPRETER_PROPERTY, sys.executable)
    loader_manager = jpype.JClass(_LOADER_MANAGER_CLASS).getWekaPackageClassLoaderManager()
    if loader_manager.getPackageClassLoader(PACKAGE_NAME) is not None:
        return
    package_directory = jpype.JClass("java.io.File")(str(create_temporary_directory()), PACKAGE_NAME)
    write_package(Path(package_directory.getPath()))
    weka_manager = jpype.JClass("weka.core.WekaPackageManager")
    package_manager = weka_manager.getUnderlyingPackageManager()
    previous_home, was_offline = package_manager.getPackageHome(), weka_manager.m_offline
    package_manager.setPackageHome(package_directory.getParentFile())  # To find Description.props.
    weka_manager.m_offline = True  # Otherwise the loader requests the mirror list from WEKA's server.
    try:
        loader_manager.addPackageToClassLoader(package_directory)
    finally:
        package_manager.setPackageHome(previous_home)
        weka_manager.m_offline = was_offline


def _find_jvm_library(java_home: Path) -> Path:
    for library in ("lib/server/libjvm.so", "lib/server/libjvm.dylib", "bin/server/jvm.dll"):
        if (java_home / library).is_file():
            return java_home / library
    raise InputError(f"{java_home} contains no server JVM library; set JAVA_HOME to a full JDK")
