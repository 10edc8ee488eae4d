"""scikit-learn's classifier interface on top of the table encoding in ``weka_ca.schema``."""

import json
import warnings
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array, issparse, vstack
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from weka_ca.errors import InputError
from weka_ca.estimators.base import Estimator
from weka_ca.estimators.capabilities import TABLE_CLASSIFIER
from weka_ca.estimators.encoding.context import EncodingContext
from weka_ca.estimators.encoding.formats import ColumnFormat
from weka_ca.estimators.encoding.frames import convert_to_frame, is_dataframe, is_pandas, select_columns
from weka_ca.estimators.encoding.labels import encode_labels
from weka_ca.estimators.encoding.table import TableEncoder
from weka_ca.estimators.groups import encode_groups
from weka_ca.estimators.rows import LabelledRows, build_training_rows
from weka_ca.estimators.schema_codec import decode_attributes, decode_formats, encode_formats
from weka_ca.estimators.sparse_table import SparseTable
from weka_ca.estimators.targets import factorize_targets
from weka_ca.estimators.validation import validate_weights
from weka_ca.formatting import format_quoted_list
from weka_ca.schema import Array, Attribute, make_numbered_attributes

_MATRIX_FORMAT = {"dtype": np.float64, "order": "C", "ensure_all_finite": False}
_SPARSE_FORMAT = {"accept_sparse": "csr", "ensure_all_finite": False}
_SCHEMA_KEY = "_exported_schema"
_MAX_DENSE_BLOCK_VALUES = 2**21


def _is_numeric_matrix(rows: Any) -> bool:
    return type(rows) is np.ndarray and rows.ndim == 2 and rows.dtype.kind in "biuf" and rows.size > 0


class TableClassifier(ClassifierMixin, Estimator):
    """Base class of the classifiers for tables. A subclass implements ``_fit`` and the abstract methods.

    Attributes
    ----------
    attributes_ : tuple of Attribute
        The name of each column, and its values if it is nominal.
    encoder_ : TableEncoder
        Its ``formats`` hold each column's date order, decimal mark, unit and missing-value markers.
    class_names_ : tuple of str or None
        The spelling of ``classes_`` in the training file. None after ``fit``.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Defined only after ``fit`` on a DataFrame whose column names are strings.
    """

    capabilities = TABLE_CLASSIFIER
    _accepts_sparse: ClassVar[bool] = False
    """Whether ``_fit`` and ``predict_encoded`` also take a ``SparseTable``."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to a table of pandas, pyarrow or Polars, or to an array with NaN for missing values.

        Rows with the same value in ``groups``, such as a patient, are held out together for validation.
        """
        with self._guard_fit():
            self._fit_rows(self._encode_training_rows(X, y, sample_weight), groups)
        return self

    def fit_encoded(
        self,
        values: Array,
        /,
        labels: Array,
        attributes: Sequence[Attribute],
        classes: Array,
        weights: Array | None = None,
        groups: Any = None,
    ) -> Self:
        """Fit to an encoded table. Rows of weight 0 are dropped."""
        with self._guard_fit():
            self._set_attributes(attributes)
            self.classes_ = classes
            values = np.ascontiguousarray(values, dtype=np.float64)
            self._fit_rows(build_training_rows(values, labels, weights), groups)
        return self

    @contextmanager
    def _guard_fit(self) -> Iterator[None]:
        """Check the parameters, and mark the estimator as unfitted if the fit fails."""
        try:
            self.check_parameters()
            yield
        except BaseException:
            self.__dict__.pop("classes_", None)  # The state may mix this fit with the previous one.
            raise

    def _encode_training_rows(self, X: Any, y: Any, sample_weight: Any) -> LabelledRows:
        """Encode the arguments of ``fit``, and set the schema that ``_encode_rows`` needs."""
        encoder, values = None, X
        if is_dataframe(X):
            from weka_ca.estimators.encoding.dtypes import infer_encoder  # It imports pandas.

            X = convert_to_frame(X)
            encoder = infer_encoder(X)
            values = encoder.encode_frame(X, EncodingContext())
        values, self.classes_, labels = self._validate_training_table(values, y)
        self._set_attributes(encoder.attributes if encoder else make_numbered_attributes(values.shape[1]))
        if encoder:
            self.encoder_, names = encoder, X.columns.tolist()
            if set(map(type, names)) == {str} and len(set(names)) == len(names):
                self.feature_names_in_ = np.array(names, dtype=object)
            else:
                validate_data(self, X, skip_check_array=True)
        return build_training_rows(values, labels, sample_weight)

    def _validate_training_table(self, values: Any, y: Any) -> tuple[Any, Array, Array]:
        """Return the encoded table, the classes and the labels."""
        if _is_numeric_matrix(values) and (targets := factorize_targets(y, len(values))):
            return np.ascontiguousarray(values, dtype=np.float64), *targets
        is_sparse = self._accepts_sparse and issparse(values)
        values, y = validate_data(self, values, y, **(_SPARSE_FORMAT if is_sparse else _MATRIX_FORMAT))
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        return SparseTable.from_csr(values) if is_sparse else values, classes, labels

    def _fit_rows(self, rows: LabelledRows, groups: Any) -> None:
        self._fit(*rows.drop_zero_weights(), encode_groups(groups, rows.weights > 0))

    def restore_fitted(
        self, attributes: Sequence[Attribute], classes: Array, state: Mapping[str, Array]
    ) -> Self:
        self._set_attributes(attributes)
        return super().restore_fitted(attributes, classes, state)

    def _set_attributes(self, attributes: Sequence[Attribute]) -> None:
        for name in ("feature_names_in_", "_training_metadata"):
            self.__dict__.pop(name, None)
        self.attributes_ = tuple(attributes)
        self.n_features_in_ = len(attributes)
        self.set_formats(None)

    def set_formats(
        self, formats: Sequence[ColumnFormat] | None, class_names: Sequence[str] | None = None
    ) -> None:
        """Record how the training table wrote each attribute and each class."""
        self.encoder_ = TableEncoder(self.attributes_, formats)
        self.class_names_ = None if class_names is None else tuple(class_names)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "encoder_" not in vars(self):
            return state
        # One JSON string, because skops is slow on many small objects.
        schema = {"attributes": self.attributes_, "formats": encode_formats(self.encoder_.formats)}
        plain_state = {
            name: value for name, value in state.items() if name not in ("attributes_", "encoder_")
        }
        return plain_state | {_SCHEMA_KEY: json.dumps(schema)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if _SCHEMA_KEY in state:
            schema = json.loads(state.pop(_SCHEMA_KEY))
            attributes = decode_attributes(schema["attributes"])
            encoder = TableEncoder(attributes, decode_formats(schema, attributes))
            state |= {"attributes_": attributes, "encoder_": encoder}
        super().__setstate__(state)

    def get_output_names(self) -> list[str]:
        return super().get_output_names() if self.class_names_ is None else list(self.class_names_)

    def predict_proba(self, X: Any) -> Array:
        """Return class probabilities of shape (n_rows, n_classes).

        An unseen nominal value is read as missing, with a warning. A model trained by the command line or
        in WEKA selects a DataFrame's columns by name.
        """
        return self.predict_encoded(self._encode_rows(X))

    def _encode_rows(self, X: Any) -> Any:
        """Encode the input of a public method as the training table was encoded."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        context = EncodingContext(is_pandas(X))
        values: Any
        if is_dataframe(X):
            values = self._encode_frame(convert_to_frame(X), context)
        elif type(X) is not np.ndarray and self._accepts_sparse and issparse(X):
            values = self._encode_sparse(X, context)
        else:
            values = self._encode_array(X, context)
        for warning in context.warnings:
            warnings.warn(warning.summary, stacklevel=3)
        return values

    # scikit-learn's validation is slower than predicting one row, so it runs only for inputs it may reject.

    def _encode_frame(self, frame: Any, context: EncodingContext) -> Array:
        expected_names, frame_names = self.encoder_.names, frame.columns.tolist()
        if frame_names != expected_names:
            has_real_names = self.attributes_ != make_numbered_attributes(len(expected_names))
            can_select_by_name = has_real_names or set(expected_names) <= set(frame_names)
            if can_select_by_name and not hasattr(self, "feature_names_in_"):
                frame = select_columns(frame, expected_names)
            else:
                validate_data(self, frame, reset=False, skip_check_array=True)
        return self.encoder_.encode_frame(frame, context)

    def _encode_array(self, rows: Any, context: EncodingContext) -> Array:
        encoder = self.encoder_
        is_numeric_array = _is_numeric_matrix(rows)
        if not encoder.reads_plain_numbers or (self.class_names_ and not is_numeric_array):
            # As in a DataFrame, a nominal column contains values, not their indices, and text is parsed.
            rows = validate_data(self, rows, reset=False, dtype=object, ensure_all_finite=False)
            return encoder.encode_frame(convert_to_frame(rows), context)
        has_expected_shape = is_numeric_array and rows.shape[1:] == (self.n_features_in_,)
        if not has_expected_shape or hasattr(self, "feature_names_in_"):
            rows = validate_data(self, rows, reset=False, **_MATRIX_FORMAT)
        return encoder.encode_matrix(np.ascontiguousarray(rows, dtype=np.float64), context)

    def _encode_sparse(self, matrix: Any, context: EncodingContext) -> SparseTable:
        is_numeric_csr = matrix.format == "csr" and matrix.dtype.kind in "biuf" and matrix.shape[0] > 0
        has_expected_shape = is_numeric_csr and matrix.shape[1:] == (self.n_features_in_,)
        if not has_expected_shape or hasattr(self, "feature_names_in_"):
            matrix = validate_data(self, matrix, reset=False, **_SPARSE_FORMAT)
        table = SparseTable.from_csr(matrix)
        if self.encoder_.keeps_numbers(table.data):
            return table
        # The numbers may name categories, or be missing-value markers.
        length = max(_MAX_DENSE_BLOCK_VALUES // table.column_count, 1)
        blocks = (table[start : start + length].to_dense() for start in range(0, len(table), length))
        encoded = [
            csr_array(self.encoder_.encode_frame(convert_to_frame(block), context)) for block in blocks
        ]
        return SparseTable.from_csr(vstack(encoded, "csr"))

    def predict(self, X: Any) -> Array:
        """Return the most probable class of each row."""
        class_indices = self.predict_proba(X).argmax(axis=1)
        labels: Array = np.take(self.classes_, class_indices)
        return labels

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy.

        A model from ``weka-ca train`` matches ``y`` as it matches categories, and skips unlabelled rows.
        """
        check_is_fitted(self)
        if self.class_names_ is None:
            return float(super().score(X, y, sample_weight))
        class_indices, labels = self.predict_proba(X).argmax(axis=1), encode_labels(y, self.class_names_)
        check_consistent_length(class_indices, labels)
        if not (labels < len(self.classes_)).any():
            raise InputError(f"y contains none of the classes {format_quoted_list(self.class_names_)}")
        weights = validate_weights(sample_weight, len(labels)) * ~np.isnan(labels)
        return float(np.average(class_indices == labels, weights=weights))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = self._accepts_sparse
        return tags

    @abstractmethod
    def _fit(self, values: Array, labels: Array, weights: Array, groups: Array | None) -> None:
        """Fit to at least one row of positive weight. Arrays may be read-only, and values infinite.

        ``groups`` is the result of ``encode_groups``.
        """

    @abstractmethod
    def predict_encoded(self, values: Array, /) -> Array:
        """Return probabilities for a C-contiguous float64 matrix. Infinities and unknown codes are safe."""
