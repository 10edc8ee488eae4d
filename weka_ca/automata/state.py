"""Conversion between fitted state and the arrays of a model file.

The array names are part of the file format, and do not follow the names in the code.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from weka_ca.automata.binning.mapping import MAX_BIN_COUNT, Binning
from weka_ca.automata.cells import find_unique_cells
from weka_ca.automata.histogram import CellHistogram
from weka_ca.automata.probabilities import ProbabilityEstimator
from weka_ca.estimators.state import validate_array
from weka_ca.schema import Array, Attribute


def export_binning(binning: Binning) -> dict[str, Array]:
    return {
        "columns": binning.attribute_indices,
        "sizes": binning.bin_counts,
        "lows": binning.lower_bounds,
        "highs": binning.upper_bounds,
        "missing_cells": binning.missing_value_bins,
        "n_values": binning.category_counts,
        "value_cells": binning.category_bins,
    }


def restore_binning(state: Mapping[str, Array], attributes: Sequence[Attribute]) -> Binning:
    indices = validate_array(state, "columns", np.int64, (None,), 0, len(attributes) - 1)
    shape = indices.shape
    bin_counts = validate_array(state, "sizes", np.int64, shape, 2, MAX_BIN_COUNT)
    category_counts = np.array([len(attributes[index].values or ()) for index in indices], np.int64)
    max_bins = np.repeat(bin_counts - 1, category_counts)
    return Binning(
        attribute_indices=indices,
        bin_counts=bin_counts,
        lower_bounds=validate_array(state, "lows", np.float64, shape, -np.inf, np.inf),
        upper_bounds=validate_array(state, "highs", np.float64, shape, -np.inf, np.inf),
        missing_value_bins=validate_array(state, "missing_cells", np.uint8, shape, 0, bin_counts - 1),
        category_counts=validate_array(state, "n_values", np.int64, shape, category_counts, category_counts),
        category_bins=validate_array(state, "value_cells", np.uint8, max_bins.shape, 0, max_bins),
    )


def export_labelled_cells(labelled_cells: CellHistogram, class_count: int) -> dict[str, Array]:
    return _export_entries("labelled", labelled_cells, class_count)


def restore_labelled_cells(state: Mapping[str, Array], binning: Binning, class_count: int) -> CellHistogram:
    cells, labels = _restore_entries(state, "labelled", binning, class_count)
    return CellHistogram(cells, labels, np.ones(len(labels)))


def export_probability_estimator(estimator: ProbabilityEstimator, class_count: int) -> dict[str, Array]:
    return {
        **_export_entries("row", estimator.histogram, class_count),
        "row_weights": estimator.histogram.weights,
        "smoothing": np.array([estimator.distance_decay, estimator.prior_weight]),
    }


def restore_probability_estimator(
    state: Mapping[str, Array], binning: Binning, class_count: int
) -> ProbabilityEstimator:
    cells, labels = _restore_entries(state, "row", binning, class_count)
    weights = validate_array(state, "row_weights", np.float64, labels.shape, 0, 1e18)
    distance_decay, prior_weight = validate_array(state, "smoothing", np.float64, (2,), 1e-9, 1e9)
    histogram = CellHistogram(cells, labels, weights)
    return ProbabilityEstimator.from_histogram(histogram, class_count, distance_decay, prior_weight)


def _export_entries(prefix: str, histogram: CellHistogram, class_count: int) -> dict[str, Array]:
    labels = histogram.labels.astype(np.min_scalar_type(class_count))
    return {f"{prefix}_cells": histogram.cells, f"{prefix}_states": labels}


def _restore_entries(
    state: Mapping[str, Array], prefix: str, binning: Binning, class_count: int
) -> tuple[Array, Array]:
    """Return a histogram's cells and labels. The nearest-neighbour search needs them sorted and non-empty."""
    name, bin_counts = f"{prefix}_cells", binning.bin_counts
    cells = validate_array(state, name, np.uint8, (None, len(bin_counts)), 0, bin_counts - 1)
    if len(cells) == 0:
        raise ValueError(f"{name} is empty")
    _, ranks = find_unique_cells(cells)
    if (np.diff(ranks) < 0).any():
        raise ValueError(f"{name} is not sorted")
    return cells, validate_array(state, f"{prefix}_states", np.int32, (len(cells),), 0, class_count - 1)
