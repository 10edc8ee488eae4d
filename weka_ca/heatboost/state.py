"""Conversion between an ensemble and the named arrays of a model file.

Kernels do not check bounds, so ``restore_ensemble`` rejects any arrays that could make one read out of range.
"""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from weka_ca.estimators.state import extract_state, nest_state, validate_array
from weka_ca.heatboost.background import export_background, restore_background
from weka_ca.heatboost.binning import MAX_BINS, MAX_Z_SCORE, BinMapper, get_last_bins
from weka_ca.heatboost.constructed_attributes import (
    MAX_OPERANDS,
    NO_CONSTRUCTED_ATTRIBUTES,
    NO_OPERAND,
    ConstructedAttributes,
    Operation,
)
from weka_ca.heatboost.derived_features import DerivedFeatures
from weka_ca.heatboost.ensemble import Ensemble
from weka_ca.heatboost.lattice import FEATURE, MAX_QUANTIZED_VALUE, SPAN, STRIDE, THRESHOLD, Lattices
from weka_ca.heatboost.predictor import Predictor
from weka_ca.heatboost.simd import WIDTH
from weka_ca.schema import Array, Attribute

# From a field's path in an Ensemble to its key in a model file. The keys are a released format.
_STORED_KEYS = {
    "predictor.bin_mapper.columns": "axes.attributes",
    "predictor.bin_mapper.missing_bins": "axes.missing_levels",
    "predictor.bin_mapper.bin_offsets": "axes.level_starts",
    "predictor.bin_mapper.bin_thresholds": "axes.edges",
    "predictor.bin_mapper.bin_z_scores": "axes.positions",
    "predictor.bin_mapper.category_offsets": "axes.code_starts",
    "predictor.bin_mapper.category_bins": "axes.code_levels",
    "predictor.derived_features.inputs": "blends.sources",
    "predictor.derived_features.is_distance": "blends.is_distance",
    "predictor.derived_features.term_counts": "blends.sizes",
    "predictor.derived_features.term_inputs": "blends.terms",
    "predictor.derived_features.coefficients": "blends.factors",
    "predictor.derived_features.centers": "blends.centres",
    "predictor.lattices.splits": "lattices.cuts",
    "predictor.lattices.scales": "lattices.scales",
    "predictor.lattices.value_offsets": "lattices.starts",
    "predictor.lattices.quantized_values": "lattices.temperatures",
    "predictor.baseline": "prior",
    "split_importances": "merits",
    "n_boosters": "n_growers",
}

# Present only in a model that has constructed attributes.
_CONSTRUCTED_PREFIX = "constructed"

_MAX_CELLS = 2**16  # Cell indices are uint16.
# Far above any trained value, and low enough that no float32 sum overflows.
_MAX_MAGNITUDE = 1e18


def export_ensemble(ensemble: Ensemble) -> dict[str, Array]:
    state = {key: np.atleast_1d(attrgetter(path)(ensemble)) for path, key in _STORED_KEYS.items()}
    constructed = ensemble.predictor.constructed
    if len(constructed.operations):
        state |= nest_state(_CONSTRUCTED_PREFIX, constructed._asdict())
    return state | export_background(ensemble.background)


def restore_ensemble(state: Mapping[str, Array], attributes: Sequence[Attribute], n_outputs: int) -> Ensemble:
    """Invert ``export_ensemble``. Raises ValueError with the key of an invalid array."""
    reader = _FieldReader(state)
    baseline = reader.read_array("predictor.baseline", np.float32, (n_outputs,))
    constructed = _read_constructed_attributes(state, attributes)
    category_counts = [
        *(len(attribute.values or ()) for attribute in attributes),
        *np.diff(constructed.key_offsets),
    ]
    mapper = _read_bin_mapper(state, np.array(category_counts, np.int64))
    derived = _read_derived_features(state, len(mapper.columns))
    lattices = _read_lattices(state, get_last_bins(mapper, len(derived.term_counts)), n_outputs)
    n_lattices = len(lattices.splits)
    split_importances = reader.read_array(
        "split_importances", np.float32, lattices.splits.shape[:2], 0, np.inf
    )
    (n_boosters,) = reader.read_array("n_boosters", np.int64, (1,), 0, n_lattices)
    predictor = Predictor(mapper, derived, lattices, baseline, constructed)
    return Ensemble(
        predictor, split_importances, int(n_boosters), restore_background(state, predictor, len(attributes))
    )


class _FieldReader:
    """Reads and validates the stored arrays of the fields whose paths start with ``prefix``."""

    def __init__(self, state: Mapping[str, Array], prefix: str = "") -> None:
        self._state, self._prefix = state, prefix

    def get_key(self, field: str) -> str:
        return _STORED_KEYS.get(self._prefix + field, self._prefix + field)

    def read_array(
        self,
        field: str,
        dtype: type,
        shape: tuple[int | None, ...],
        minimum: Any = -_MAX_MAGNITUDE,
        maximum: Any = _MAX_MAGNITUDE,
    ) -> Array:
        return validate_array(self._state, self.get_key(field), dtype, shape, minimum, maximum)

    def read_offsets(self, field: str, n_slices: int, min_length: Any, max_length: Any) -> Array:
        """Read the offsets of a ragged array. Each length bound is a scalar, or has one entry per slice."""
        offsets = self.read_array(field, np.int64, (n_slices + 1,), 0, 2**62)
        if offsets[0]:
            raise ValueError(f"{self.get_key(field)} must start at 0, not {offsets[0]}")
        lengths = np.diff(offsets)
        invalid_lengths = lengths[(lengths < min_length) | (lengths > max_length)]
        if len(invalid_lengths):
            raise ValueError(f"{self.get_key(field)} has a slice of invalid length {invalid_lengths[0]}")
        return offsets


def _read_constructed_attributes(
    state: Mapping[str, Array], attributes: Sequence[Attribute]
) -> ConstructedAttributes:
    if not extract_state(_CONSTRUCTED_PREFIX, state):
        return NO_CONSTRUCTED_ATTRIBUTES
    reader = _FieldReader(state, _CONSTRUCTED_PREFIX + ".")
    operations = reader.read_array("operations", np.uint8, (None,), min(Operation), max(Operation))
    is_cross, n_constructed = operations == Operation.CROSS, len(operations)
    operands = reader.read_array("operands", np.int64, (n_constructed, None), NO_OPERAND, len(attributes) - 1)
    is_used = operands != NO_OPERAND
    counts = is_used.sum(axis=1)
    is_valid = np.where(is_cross, counts > 0, counts == 2) & (is_used[:, 1:] <= is_used[:, :-1]).all(axis=1)
    if not is_valid.all() or not 2 <= operands.shape[1] <= MAX_OPERANDS:
        raise ValueError(
            f"{reader.get_key('operands')} does not suit the operations: {operands[:10].tolist()}"
        )
    key_offsets = reader.read_offsets("key_offsets", n_constructed, is_cross, is_cross * 2**62)
    keys = reader.read_array("keys", np.int64, (key_offsets[-1],), -np.inf, np.inf)
    if not np.isin(np.flatnonzero(keys[1:] <= keys[:-1]) + 1, key_offsets).all():
        raise ValueError(f"{reader.get_key('keys')} must increase within each cross")
    return ConstructedAttributes(operations, operands, key_offsets, keys)


def _read_bin_mapper(state: Mapping[str, Array], column_category_counts: Array) -> BinMapper:
    reader = _FieldReader(state, "predictor.bin_mapper.")
    columns = reader.read_array("columns", np.int64, (None,), 0, len(column_category_counts) - 1)
    category_counts = column_category_counts[columns]
    bin_offsets = reader.read_offsets("bin_offsets", len(columns), 2, MAX_BINS)
    category_offsets = reader.read_offsets("category_offsets", len(columns), category_counts, category_counts)
    last_bins, n_bins, n_categories = np.diff(bin_offsets) - 1, bin_offsets[-1], category_offsets[-1]
    return BinMapper(
        columns,
        reader.read_array("missing_bins", np.uint8, columns.shape, 0, last_bins),
        bin_offsets,
        reader.read_array("bin_thresholds", np.float64, (n_bins,), -np.inf, np.inf),
        reader.read_array("bin_z_scores", np.float32, (n_bins,), -MAX_Z_SCORE, MAX_Z_SCORE),
        category_offsets,
        reader.read_array(
            "category_bins", np.uint8, (n_categories,), 0, np.repeat(last_bins, category_counts)
        ),
    )


def _read_derived_features(state: Mapping[str, Array], n_base_features: int) -> DerivedFeatures:
    reader = _FieldReader(state, "predictor.derived_features.")
    inputs = reader.read_array("inputs", np.int64, (None,), 0, n_base_features - 1)
    term_inputs = reader.read_array("term_inputs", np.int32, (None, None), 0, len(inputs) - 1)
    n_features, max_terms = term_inputs.shape
    return DerivedFeatures(
        inputs,
        reader.read_array("is_distance", np.uint8, (n_features,), 0, 1),
        reader.read_array("term_counts", np.int32, (n_features,), 1, max_terms),
        term_inputs,
        reader.read_array("coefficients", np.float32, term_inputs.shape),
        reader.read_array("centers", np.float32, term_inputs.shape),
    )


def _read_lattices(state: Mapping[str, Array], last_bins: Array, n_outputs: int) -> Lattices:
    reader = _FieldReader(state, "predictor.lattices.")
    maxima = np.empty(4, np.int64)
    maxima[FEATURE], maxima[[THRESHOLD, SPAN]], maxima[STRIDE] = (
        len(last_bins) - 1,
        MAX_BINS - 1,
        _MAX_CELLS - 1,
    )
    splits, key = reader.read_array("splits", np.int32, (None, None, 4), 0, maxima), reader.get_key("splits")
    cell_counts = 1 + (splits[..., SPAN].astype(np.int64) * splits[..., STRIDE]).sum(axis=1)
    if splits.shape[1] == 0:
        raise ValueError(f"{key} must have at least one split per lattice, but has shape {splits.shape}")
    if (cell_counts > _MAX_CELLS).any():
        raise ValueError(f"{key} must give at most {_MAX_CELLS:,} cells, not {cell_counts.max():,}")
    invalid_splits = splits[splits[..., THRESHOLD] >= last_bins[splits[..., FEATURE]]]
    if len(invalid_splits):
        feature, threshold = invalid_splits[0, [FEATURE, THRESHOLD]]
        raise ValueError(f"{key} has threshold {threshold}, which is out of range for feature {feature}")
    value_counts = cell_counts * n_outputs
    value_offsets = reader.read_offsets("value_offsets", len(splits), value_counts, value_counts)
    n_values = value_offsets[-1] + WIDTH
    return Lattices(
        splits,
        reader.read_array("scales", np.float32, (len(splits),), 0),
        value_offsets,
        reader.read_array(
            "quantized_values", np.int8, (n_values,), -MAX_QUANTIZED_VALUE, MAX_QUANTIZED_VALUE
        ),
    )
