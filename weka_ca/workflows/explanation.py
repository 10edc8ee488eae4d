"""The contributions of a model file's attributes, for ``predict --explain`` and the plots."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa

from weka_ca.data.prediction_columns import format_baseline_column, format_contribution_column
from weka_ca.errors import InputError
from weka_ca.persistence.errors import prefix_errors
from weka_ca.schema import Array, InputKind
from weka_ca.workflows.predictor import Predictor

type Explain = Callable[[Array], Array]
"""Maps an encoded table to the result of ``predict_contributions``."""

MAX_BATCH_VALUES = 2**24


def get_explain_function(predictor: Predictor, model_path: Path) -> Explain:
    """Raise InputError if the model cannot be explained."""
    with prefix_errors(model_path):
        if predictor.input_kind is InputKind.IMAGES:
            raise InputError(
                "contributions need a HeatBoost model of a table; for images, use weka-ca plot activation"
            )
        if predictor.explain_encoded is not None:
            predictor.explain_encoded(np.empty((0, len(predictor.attributes))))  # Fails for version 0.1.0.
            return predictor.explain_encoded
        if predictor.attributes:
            raise InputError(
                f"contributions need a HeatBoost model, but the classifier is {predictor.name!r}"
            )

    def explain_constant_model(values: Array) -> Array:
        """If CFS selects no attribute, ``train`` stores ZeroR, whose prediction is its baseline."""
        with np.errstate(divide="ignore"):
            logits = np.log(predictor.predict_encoded(values))
        return np.diff(logits) if len(predictor.classes) == 2 else logits[..., np.newaxis]

    return explain_constant_model


def compute_contribution_columns(
    predictor: Predictor, explain: Explain, values: Array
) -> list[tuple[str, pa.ChunkedArray]]:
    """Return named columns for all attributes of the training table. Those that CFS dropped are 0."""
    indices = {attribute.name: index for index, attribute in enumerate(predictor.attributes)}
    labels = [None] if len(predictor.classes) == 2 else predictor.classes
    batch_length = max(MAX_BATCH_VALUES // (len(labels) * (len(indices) + 1)), 1)
    # Transposing each batch makes its columns contiguous without a second copy of the whole result.
    batches = [
        explain(values[start : start + batch_length])
        .reshape(-1, len(labels), len(indices) + 1)
        .transpose(1, 2, 0)
        .copy()
        for start in range(0, len(values), batch_length)
    ]
    zeros, columns = pa.chunked_array([np.zeros(len(values))]), []
    for output, label in enumerate(labels):
        cells = [
            pa.chunked_array([batch[output, index] for batch in batches], pa.float64())
            for index in range(len(indices) + 1)
        ]
        for name in predictor.metadata.offered if predictor.metadata else indices:
            columns.append(
                (format_contribution_column(name, label), cells[indices[name]] if name in indices else zeros)
            )
        columns.append((format_baseline_column(label), cells[-1]))
    return columns
