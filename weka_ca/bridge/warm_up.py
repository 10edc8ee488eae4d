"""Loading an estimator's numba kernels ahead of the first timed fit."""

import numpy as np

from weka_ca.estimators.base import Estimator
from weka_ca.persistence.format import deserialize_model, serialize_model
from weka_ca.schema import Attribute, InputKind

_ROW_COUNT, _CLASS_COUNT = 60, 3


def load_kernels(estimator: Estimator) -> None:
    """Fit, reload and apply a table estimator on synthetic rows. Other estimators load kernels on demand."""
    if estimator.capabilities.input_kind is not InputKind.TABLE:
        return
    # Numeric, nominal and missing values reach different kernels.
    row_indices = np.arange(_ROW_COUNT)
    labels = row_indices % _CLASS_COUNT
    values = np.column_stack([labels + np.linspace(0, 2, _ROW_COUNT), row_indices % 7, labels % 2])
    values[::11, 1] = np.nan
    attributes = [Attribute("a"), Attribute("b"), Attribute("c", ("no", "yes"))]
    estimator.set_params(random_state=0).fit_encoded(values, labels, attributes, np.arange(_CLASS_COUNT))
    deserialize_model(serialize_model(estimator)).predict_encoded(values + 0.5)
