"""The shim as a WEKA package, and its installation into the user's WEKA_HOME."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from weka_ca import __version__
from weka_ca.bridge.jar import JAR_PATH, require_jar
from weka_ca.errors import InputError
from weka_ca.persistence.registry import CLASSIFIER_KINDS

PACKAGE_NAME = "weka-ca"
INTERPRETER_FILE_NAME = "python.txt"

_PROPERTY_FILES = {
    "Description.props": f"""\
PackageName={PACKAGE_NAME}
Version={__version__}
Title=Cellular-automata classifiers
Category=Classification
Author=The weka-ca project
Maintainer=The weka-ca project
License=GPL-3.0-or-later
Description={", ".join(kind.name for kind in CLASSIFIER_KINDS)} and the DeepCAFeatures filter.
Depends=weka (>=3.8.6)
""",
    # Adds the Java package to those that WEKA's class choosers scan.
    "GenericPropertiesCreator.props": "weka.classifiers.Classifier=weka.classifiers.ca\n",
}
FILE_NAMES = {JAR_PATH.name, INTERPRETER_FILE_NAME, *_PROPERTY_FILES}


def get_package_directory() -> Path:
    """Return the directory from which the user's WEKA loads the package."""
    weka_home = Path(os.environ.get("WEKA_HOME") or Path.home() / "wekafiles")
    return weka_home.absolute() / "packages" / PACKAGE_NAME


def write_package(directory: Path) -> None:
    """Create ``directory`` with the package's files, which record the current Python interpreter."""
    directory.mkdir()
    shutil.copyfile(require_jar(), directory / JAR_PATH.name)
    for name, content in _PROPERTY_FILES.items():
        (directory / name).write_text(content, "ascii")
    (directory / INTERPRETER_FILE_NAME).write_text(sys.executable + "\n", "utf-8")


def install_package() -> Path:
    """Install or replace the package, and return its directory. A failed write keeps the old package."""
    directory = get_package_directory()
    directory.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory.parent.parent) as staging_directory:
        staged_package = Path(staging_directory, PACKAGE_NAME)
        write_package(staged_package)
        uninstall_package()
        shutil.move(staged_package, directory)
    return directory


def uninstall_package() -> bool:
    """Remove the package, and return whether it was installed."""
    directory = get_package_directory()
    if not directory.exists():
        return False
    if foreign_names := sorted({path.name for path in directory.iterdir()} - FILE_NAMES - {".DS_Store"}):
        raise InputError(
            f"{directory} contains files that weka-ca did not install ({', '.join(foreign_names)}); move them"
        )
    shutil.rmtree(directory)
    return True
