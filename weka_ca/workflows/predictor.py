"""A model file of any kind, loaded for prediction.

Logged MLflow models name this module as their loader, so it must keep its name and ``_load_pyfunc``.
"""

import sys
import tempfile
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from weka_ca.data.options import DEFAULT_OPTIONS, ReadOptions
from weka_ca.data.prediction_columns import (
    IMAGE_COLUMN,
    PREDICTED_COLUMN,
    WARNINGS_COLUMN,
    format_probability_column,
)
from weka_ca.data.raw_table import RawTable
from weka_ca.data.table_encoding import encode_table
from weka_ca.data.training_format import TrainingFormat
from weka_ca.errors import InputError
from weka_ca.estimators.capabilities import OutputKind
from weka_ca.estimators.encoding.context import EncodingContext, RowWarning
from weka_ca.estimators.encoding.frames import convert_to_frame, is_pandas, select_columns
from weka_ca.estimators.encoding.table import TableEncoder
from weka_ca.evaluation.records import compute_predicted_classes
from weka_ca.persistence.container import Container, read_container
from weka_ca.persistence.errors import prefix_errors
from weka_ca.persistence.estimator_codec import decode_estimator
from weka_ca.persistence.metadata import TrainingMetadata, decode_training_metadata
from weka_ca.persistence.weka_codec import decode_weka_model, is_weka_model
from weka_ca.schema import Array, Attribute, InputKind

if TYPE_CHECKING:
    import pandas as pd

_SERVER_MODULE = "mlflow.pyfunc.scoring_server.app"


@dataclass(frozen=True)
class Predictor:
    """The common interface of loaded estimators and WEKA classifiers. It is also the MLflow pyfunc model."""

    input_kind: InputKind
    encoder: TableEncoder
    classes: tuple[str, ...]
    predict_encoded: Callable[[Any], Array]
    """Maps an encoded table or a list of image paths to probabilities of shape (n_rows, n_classes)."""
    metadata: TrainingMetadata | None
    """None for a model from ``save_model``."""
    name: str
    """The classifier's SPEC, or its kind."""
    explain_encoded: Callable[[Array], Array] | None = None
    """Maps an encoded table to contributions, if the classifier supports them."""

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        """The columns that the model reads. An image model has none."""
        return self.encoder.attributes

    def merge_read_options(self, options: ReadOptions = DEFAULT_OPTIONS) -> ReadOptions:
        """Add the missing-value markers and the formats of the training data to ``options``."""
        stored = self.metadata.reading if self.metadata else {"missing": (), "training": {}}
        formats = dict(zip(self.encoder.names, self.encoder.formats, strict=True))
        return replace(
            options,
            missing=(*stored["missing"], *options.missing),
            training=TrainingFormat(
                **stored["training"], column_formats=formats, categories=dict(self.attributes)
            ),
        )

    def encode_table(self, table: RawTable) -> Array:
        """Select and encode the model's columns."""
        return encode_table(table, self.attributes, "that the model needs", advises_header_rows=True)

    # The annotations are strings because MLflow evaluates this signature at run time.
    def predict(self, frame: "pd.DataFrame") -> "pd.DataFrame":  # noqa: UP037
        """Return the predicted class and the probabilities, with the index of ``frame``. MLflow calls it.

        If a value is read as missing although it is present, the output also has the column ``warnings``.
        """
        import pandas as pd

        context = EncodingContext(is_pandas(frame), is_request=_SERVER_MODULE in sys.modules)
        frame = _expand_list_cells(convert_to_frame(frame))
        try:
            probabilities = self._predict_frame(frame, context)
        except InputError as error:
            if not context.is_request:
                raise
            from weka_ca.tracking.serving import build_request_error

            raise build_request_error(error) from error
        output = pd.DataFrame(probabilities, frame.index, list(map(format_probability_column, self.classes)))
        # An unclassified row has index -1, which selects None.
        output.insert(
            0, PREDICTED_COLUMN, np.array([*self.classes, None])[compute_predicted_classes(probabilities)]
        )
        if context.warnings:
            messages = _format_row_warnings(context.warnings, len(frame))
            output[WARNINGS_COLUMN] = pd.Series(messages, frame.index, object)  # None, which is null in JSON.
            if not context.is_request:
                warnings.warn(" ".join(warning.summary for warning in context.warnings), stacklevel=2)
        return output

    def _predict_frame(self, frame: pd.DataFrame, context: EncodingContext) -> Array:
        if self.input_kind is InputKind.IMAGES:
            return self._predict_image_contents(list(frame[IMAGE_COLUMN]))
        return self.predict_encoded(
            self.encoder.encode_frame(select_columns(frame, self.encoder.names), context)
        )

    def _predict_image_contents(self, contents: list[bytes]) -> Array:
        # Accepting paths would let any client make the server open its local files.
        if not all(isinstance(content, bytes | bytearray) for content in contents):
            raise InputError(f"column {IMAGE_COLUMN!r} must contain the bytes of image files, not paths")
        with tempfile.TemporaryDirectory() as directory:
            paths = [Path(directory, f"row-{index}") for index in range(len(contents))]
            for path, content in zip(paths, contents, strict=True):
                path.write_bytes(content)
            return self.predict_encoded(paths)


def _expand_list_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """MLflow makes one row of lists from a request whose ``inputs`` are all lists of strings."""
    if len(frame) != 1 or not any(dtype == np.object_ for dtype in frame.dtypes.tolist()):
        return frame
    row = frame.iloc[0].to_dict()
    return type(frame)(row) if any(isinstance(cell, list) for cell in row.values()) else frame


def _format_row_warnings(row_warnings: list[RowWarning], row_count: int) -> list[str | None]:
    messages: list[str | None] = [None] * row_count
    for warning in row_warnings:
        for row in warning.rows.tolist():
            messages[row] = "; ".join(filter(None, (messages[row], warning.row_message)))
    return messages


def load_predictor(path: Path) -> Predictor:
    """Load a file from ``train`` or ``save_model``. Only a WEKA classifier starts the JVM."""
    with prefix_errors(path):
        container = read_container(path)
        load = _load_weka_predictor if is_weka_model(container) else _load_estimator_predictor
        return load(container, decode_training_metadata(container))


def _load_estimator_predictor(container: Container, metadata: TrainingMetadata | None) -> Predictor:
    estimator = decode_estimator(container)
    input_kind, output_kind = estimator.capabilities
    if output_kind is not OutputKind.PROBABILITIES:
        raise InputError(f"a {container.description['kind']} model outputs {output_kind}, not predictions")
    encoder = estimator.encoder_ if input_kind is InputKind.TABLE else TableEncoder(())
    classes = tuple(estimator.get_output_names())
    name = metadata.classifier if metadata else container.description["kind"]
    explain_encoded = getattr(estimator, "explain_encoded", None)
    return Predictor(input_kind, encoder, classes, estimator.predict_encoded, metadata, name, explain_encoded)


def _load_weka_predictor(container: Container, metadata: TrainingMetadata | None) -> Predictor:
    from jpype import JException

    from weka_ca.bridge.instances import build_instances, predict_distributions
    from weka_ca.bridge.serialization import deserialize_classifier
    from weka_ca.learners.spec import format_java_exception

    serialized_classifier, attributes, target, formats = decode_weka_model(container)
    classifier = deserialize_classifier(serialized_classifier)
    lock = threading.Lock()  # A server predicts in several threads, and classifiers such as MLP keep state.

    def predict_encoded(values: Array) -> Array:
        unlabelled_rows = np.column_stack([values, np.full(len(values), np.nan)])
        instances = build_instances("rows", [*attributes, target], unlabelled_rows)
        try:
            with lock:
                return predict_distributions(classifier, instances)
        except JException as error:
            raise InputError(f"the classifier failed to predict: {format_java_exception(error)}") from error

    name = metadata.classifier if metadata else str(classifier.getClass().getName())
    return Predictor(
        InputKind.TABLE,
        TableEncoder(attributes, formats),
        target.values or (),
        predict_encoded,
        metadata,
        name,
    )


def _load_pyfunc(path: str) -> Predictor:
    return load_predictor(Path(path))
