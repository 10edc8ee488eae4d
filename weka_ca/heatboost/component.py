"""A component: a model of all folds in the form of lattices. An ensemble is a weighted sum of components."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.derived_features import DerivedFeatures, concatenate_derived_features
from weka_ca.heatboost.jit import compile_kernel
from weka_ca.heatboost.lattice import FEATURE, MAX_QUANTIZED_VALUE, SPAN, STRIDE, Lattices
from weka_ca.heatboost.simd import WIDTH
from weka_ca.schema import Array

NO_DERIVED_FEATURES = concatenate_derived_features([])


class Component(NamedTuple):
    derived: DerivedFeatures
    lattices: Lattices
    """``quantized_values`` may be longer than the lattices need."""
    split_importances: Array
    """Float32, shape (n_lattices, max_splits)."""
    n_boosters: int


class FittedComponent(NamedTuple):
    component: Component
    validation_predictions: Array
    """Float32, shape (n_outputs, n_rows): each fold's raw validation predictions, minus the baseline."""


def build_univariate_component(
    features: Array, offsets: Array, values: Array, derived: DerivedFeatures = NO_DERIVED_FEATURES
) -> Component:
    """Return one univariate lattice per feature, whose importance is the variance of its cell values.

    ``values[offsets[i] : offsets[i + 1]]`` has shape (n_bins, n_outputs), and belongs to ``features[i]``.
    """
    splits = np.zeros((len(features), 1, 4), np.int32)
    splits[:, 0, FEATURE], splits[:, 0, SPAN], splits[:, 0, STRIDE] = features, np.diff(offsets) - 1, 1
    scales, variances = np.zeros((2, len(features)), np.float32)
    lattices = Lattices(splits, scales, offsets * values.shape[1], np.empty(values.size, np.int8))
    _quantize_values(np.ascontiguousarray(values, np.float32).ravel(), values.shape[1], lattices, variances)
    return Component(derived, lattices, variances[:, np.newaxis], 0)


@compile_kernel
def _quantize_values(values: Array, n_outputs: int, lattices: Lattices, variances: Array) -> None:
    for index in range(len(variances)):
        start, stop = lattices.value_offsets[index], lattices.value_offsets[index + 1]
        cell_values, quantized_values = values[start:stop], lattices.quantized_values[start:stop]
        max_abs_value, n_cells = 1e-12, len(cell_values) // n_outputs
        for output in range(n_outputs):
            total = square_total = 0.0
            for value in cell_values[output::n_outputs]:
                total, square_total = total + value, square_total + value * value
                max_abs_value = max(max_abs_value, abs(value))
            variances[index] += max(square_total - total * total / n_cells, 0) / n_cells
        lattices.scales[index], factor = (
            max_abs_value / MAX_QUANTIZED_VALUE,
            MAX_QUANTIZED_VALUE / max_abs_value,
        )
        for entry in range(len(cell_values)):
            quantized_values[entry] = np.rint(cell_values[entry] * factor)


def sum_components(
    components: Sequence[Component], weights: Sequence[float], n_base_features: int
) -> Component:
    """Return the weighted sum of ``components``, with the padding that a predictor needs."""
    counts = [len(component.lattices.splits) for component in components]
    max_splits = max((component.lattices.splits.shape[1] for component in components), default=1)
    splits = np.zeros((sum(counts), max_splits, 4), np.int32)
    importances, scales = np.zeros(splits.shape[:2], np.float32), np.empty(len(splits), np.float32)
    value_offsets, quantized_values = np.zeros(len(splits) + 1, np.int64), []
    start = n_derived_features = 0
    for (derived, lattices, split_importances, _), weight in zip(components, weights, strict=True):
        n_lattices, n_splits = split_importances.shape
        stop = start + n_lattices
        splits[start:stop, :n_splits] = lattices.splits
        features = splits[start:stop, :n_splits, FEATURE]
        features += n_derived_features * (features >= n_base_features)
        importances[start:stop, :n_splits] = split_importances * weight
        scales[start:stop] = lattices.scales * weight
        value_offsets[start + 1 : stop + 1] = value_offsets[start] + lattices.value_offsets[1:]
        quantized_values.append(lattices.quantized_values[: lattices.value_offsets[-1]])
        start, n_derived_features = stop, n_derived_features + len(derived.term_counts)
    return Component(
        concatenate_derived_features([component.derived for component in components]),
        Lattices(
            splits, scales, value_offsets, np.concatenate([*quantized_values, np.zeros(WIDTH, np.int8)])
        ),
        importances,
        sum(component.n_boosters for component in components),
    )
