"""Lets ``mlflow.sklearn`` save this package's estimators with its default arguments.

Its default format, skops, refuses a class outside scikit-learn unless ``skops_trusted_types`` lists it, and
neither library has a way to register one. So ``save_model``, which ``log_model`` calls, is wrapped to add the
classes of this package that the model holds. MLflow stores the list with the model. Loading is unchanged, and
so is the refusal of any other class. This module never imports MLflow, which takes seconds.
"""

import inspect
import sys
from collections.abc import Sequence
from functools import wraps
from importlib.machinery import ModuleSpec
from typing import Any

from sklearn.base import BaseEstimator

_FLAVOR_MODULE = "mlflow.sklearn"
_PARAMETER = "skops_trusted_types"


def install_mlflow_hook() -> None:
    """Wrap ``mlflow.sklearn.save_model`` now if it is imported, and otherwise when it is."""
    if _FLAVOR_MODULE in sys.modules:
        _wrap_save_model(sys.modules[_FLAVOR_MODULE])
    else:
        sys.meta_path.insert(0, _FlavorFinder())


def is_package_class(value_type: type) -> bool:
    return value_type.__module__.startswith("weka_ca.")


def list_estimator_types(model: Any) -> list[str]:
    """Return the names of this package's estimator classes in ``model`` and in its nested parameters."""
    if not isinstance(model, BaseEstimator):
        return []
    types = {
        type(value) for value in (model, *model.get_params().values()) if isinstance(value, BaseEstimator)
    }
    return sorted(f"{entry.__module__}.{entry.__name__}" for entry in filter(is_package_class, types))


def _wrap_save_model(module: Any) -> None:
    save_model = module.save_model
    signature = inspect.signature(save_model)
    if _PARAMETER not in signature.parameters:
        return

    @wraps(save_model)
    def save_model_with_trusted_types(*args: Any, **kwargs: Any) -> Any:
        call = signature.bind(*args, **kwargs)
        if type_names := list_estimator_types(call.arguments["sk_model"]):
            call.arguments[_PARAMETER] = sorted({*type_names, *(call.arguments.get(_PARAMETER) or ())})
        return save_model(*call.args, **call.kwargs)

    module.save_model = save_model_with_trusted_types


class _FlavorFinder:
    """Delegates to the other finders, and wraps ``save_model`` once the module has run."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if name != _FLAVOR_MODULE:
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, specs), None)
        if spec is None:
            return None
        execute_module = spec.loader.exec_module

        def execute_and_wrap(module: Any) -> None:
            execute_module(module)
            if module.__name__ == _FLAVOR_MODULE:  # A loader may serve other modules too.
                _wrap_save_model(module)

        spec.loader.exec_module = execute_and_wrap
        return spec  # type: ignore[no-any-return]
