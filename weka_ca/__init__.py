"""Cellular-automata classifiers inside WEKA, compared on identical folds and logged to MLflow."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, because importing scikit-learn and numba takes seconds.
_MODULE_BY_NAME = {
    "SCAClassifier": "automata.sca",
    "VotingCAClassifier": "automata.voting",
    "HeatBoostClassifier": "heatboost.estimators",
    "DeepCAClassifier": "deepca.estimators",
    "DeepCAFeatures": "deepca.estimators",
    "save_model": "persistence.format",
    "load_model": "persistence.format",
    "start_weka": "bridge.jvm",
    "compare": "workflows.compare",
    "InputError": "errors",
}
__all__ = list(_MODULE_BY_NAME)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_MODULE_BY_NAME[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
