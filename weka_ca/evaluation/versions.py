"""The versions of all software that can change a score."""

import platform
from importlib.metadata import version

from weka_ca import __version__
from weka_ca.bridge.jvm import load_java_class

_DISTRIBUTIONS = ("python-weka-wrapper3", "numpy", "numba", "scikit-learn", "mlflow")


def get_versions() -> dict[str, str]:
    return {
        "weka-ca": __version__,
        "weka": str(load_java_class("weka.core.Version").VERSION),
        "java": load_java_class("java.lang.System").getProperty("java.version"),
        "python": platform.python_version(),
        **{name: version(name) for name in _DISTRIBUTIONS},
    }
