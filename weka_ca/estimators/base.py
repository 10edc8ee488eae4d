"""The interface through which the worker, persistence and the workflows use every estimator."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator

from weka_ca.estimators.capabilities import Capabilities
from weka_ca.estimators.mlflow_hook import install_mlflow_hook, is_package_class
from weka_ca.estimators.parameters import THREAD_COUNT, Constraint, validate_parameters
from weka_ca.schema import Array, Attribute

_ARRAYS_KEY = "_exported_state"

install_mlflow_hook()


class Estimator(BaseEstimator, ABC):
    """Base class of all weka-ca estimators.

    scikit-learn's ``fit`` and ``predict_proba`` validate and encode what Python users pass. The bridge and
    the command line already hold encoded inputs, and call ``fit_encoded`` and ``predict_encoded``. Encoded
    inputs are a matrix as in ``weka_ca.schema`` or a sequence of images, as ``capabilities`` declares.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        After ``fit_encoded`` it may include classes that no training row has.
    """

    capabilities: ClassVar[Capabilities]
    parameter_constraints: ClassVar[Mapping[str, Constraint]] = {"n_jobs": THREAD_COUNT}
    """What ``check_parameters`` enforces, by parameter name."""

    classes_: Array
    _training_metadata: Mapping[str, Any] = {}
    """What ``weka-ca train`` stored with a loaded model, which ``save_model`` stores again."""

    def __getstate__(self) -> dict[str, Any]:
        """Replace this package's internal objects by the arrays of a model file.

        A pickle then survives changes to the internals, and skops has to trust only the estimator's class.
        """
        state: dict[str, Any] = super().__getstate__()
        # A user's subclass may have state that export_state omits.
        if "classes_" not in state or not is_package_class(type(self)):
            return state
        plain_state = {name: value for name, value in state.items() if not is_package_class(type(value))}
        return plain_state | {_ARRAYS_KEY: self.export_state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of an earlier version lacks the parameters added since, which get their defaults.
        parameters = inspect.signature(type(self).__init__).parameters.values()
        state = {
            entry.name: entry.default for entry in parameters if entry.default is not entry.empty
        } | state
        arrays = state.pop(_ARRAYS_KEY, None)
        super().__setstate__(state)
        if arrays is not None:
            self.restore_state(arrays)

    def check_parameters(self) -> None:
        """Raise InputError for a parameter value that is invalid for any data."""
        validate_parameters(vars(self), self.parameter_constraints)

    def get_output_names(self) -> list[str]:
        """Return the name of each column of ``predict_encoded``."""
        return [str(label) for label in self.classes_]

    def restore_fitted(
        self, attributes: Sequence[Attribute], classes: Array, state: Mapping[str, Array]
    ) -> Self:
        """Restore a fit from its schema and its ``export_state``. Images have no ``attributes``."""
        self.classes_ = classes
        self.restore_state(state)
        return self

    @abstractmethod
    def fit_encoded(
        self,
        inputs: Any,
        /,
        labels: Array,
        attributes: Sequence[Attribute],
        classes: Array,
        weights: Array | None = None,
        groups: Any = None,
    ) -> Self:
        """Fit to encoded inputs. ``labels`` are indices into ``classes``; images have no ``attributes``."""

    @abstractmethod
    def predict_encoded(self, inputs: Any, /) -> Array:
        """Return the class probabilities or the features of encoded inputs, of shape (n_rows, n_outputs)."""

    @abstractmethod
    def describe(self) -> str:
        """Describe the fitted model in plain text. WEKA shows it as the model's ``toString``."""

    @abstractmethod
    def export_state(self) -> dict[str, Array]:
        """Return all fitted state except ``attributes_`` and ``classes_``, as numeric arrays."""

    @abstractmethod
    def restore_state(self, state: Mapping[str, Array]) -> None:
        """Invert ``export_state``, after ``restore_fitted`` has set the schema.

        Raise ValueError for any array that could make a kernel index out of bounds.
        """
