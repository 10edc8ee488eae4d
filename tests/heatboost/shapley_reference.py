"""Brute-force interventional Shapley values, and predictors that are built without fitting."""

import math

import numpy as np

from weka_ca.heatboost.background import fit_background
from weka_ca.heatboost.binning import MAX_THRESHOLD, BinMapper
from weka_ca.heatboost.constructed_attributes import NO_CONSTRUCTED_ATTRIBUTES
from weka_ca.heatboost.derived_features import DerivedFeatures
from weka_ca.heatboost.explainer import compute_contributions
from weka_ca.heatboost.lattice import Lattices, assign_strides
from weka_ca.heatboost.predictor import Predictor, compute_raw_predictions
from weka_ca.heatboost.simd import WIDTH
from weka_ca.heatboost.threads import ThreadPool


def compute_shapley_values(predictor, rows, background_rows, weights=None):
    """Enumerate all coalitions. The shape is that of ``compute_contributions``."""
    n_attributes = rows.shape[1]
    masks = (np.arange(2**n_attributes)[:, np.newaxis] >> np.arange(n_attributes)) & 1
    size_weights = [1 / (n_attributes * math.comb(n_attributes - 1, size)) for size in range(n_attributes)]
    size_weights, sizes = np.array([*size_weights, 0]), masks.sum(axis=1, keepdims=True)
    coefficients = np.column_stack(
        [np.where(masks, size_weights[sizes - 1], -size_weights[sizes]), sizes == 0]
    )
    results = []
    for row in rows:
        hybrids = np.where(masks[:, np.newaxis], row, background_rows).reshape(-1, n_attributes)
        predictions = compute_raw_predictions(predictor, hybrids).reshape(
            len(masks), len(background_rows), -1
        )
        results.append(np.average(predictions.astype(float), axis=1, weights=weights).T @ coefficients)
    return np.array(results)


def compute_relative_error(actual, expected):
    """Return the RMS error of the attributes' contributions, relative to their RMS."""
    return np.linalg.norm((actual - expected)[..., :-1]) / np.linalg.norm(expected[..., :-1])


def explain_rows(predictor, rows, training_rows, weights=None):
    weights = np.ones(len(training_rows)) if weights is None else weights
    background = fit_background(predictor, training_rows, weights)
    return compute_contributions(predictor, background, rows, ThreadPool(1))


def make_numeric_feature(column, bin_values):
    """A base feature with one bin around each of the increasing ``bin_values``, which are its z-scores."""
    bin_values = np.asarray(bin_values, float)
    thresholds = np.append((bin_values[1:] + bin_values[:-1]) / 2, MAX_THRESHOLD)
    return column, len(bin_values) // 2, thresholds, bin_values, []


def make_missing_indicator(column):
    return column, 1, [MAX_THRESHOLD] * 2, [0, 1], []


def make_nominal_feature(column, category_bins):
    n_bins = max(category_bins) + 1
    return column, 0, [MAX_THRESHOLD] * n_bins, np.arange(n_bins), category_bins


def make_derived_features(n_base_features, coefficients=(), is_distance=False, centers=0):
    """``coefficients`` has one row per derived feature, and one column per base feature."""
    coefficients = np.array(coefficients, np.float32).reshape(-1, n_base_features)
    return DerivedFeatures(
        np.arange(n_base_features),
        np.full(len(coefficients), is_distance, np.uint8),
        np.full(len(coefficients), n_base_features, np.int32),
        np.indices(coefficients.shape, np.int32)[1],
        coefficients,
        np.full(coefficients.shape, centers, np.float32),
    )


def make_predictor(features, lattices, n_outputs=1, derived=None, constructed=NO_CONSTRUCTED_ATTRIBUTES):
    """A lattice is a list of (feature, threshold, span), and its cell values or None for random ones."""
    columns, missing_bins, thresholds, z_scores, category_bins = zip(*features, strict=True)
    mapper = BinMapper(
        np.array(columns),
        np.array(missing_bins, np.uint8),
        np.cumsum([0, *map(len, thresholds)]),
        np.concatenate(thresholds),
        np.concatenate(z_scores).astype(np.float32),
        np.cumsum([0, *map(len, category_bins)]),
        np.concatenate(category_bins).astype(np.uint8),
    )
    rng, values = np.random.default_rng(0), []
    splits = np.zeros((len(lattices), max(len(entries) for entries, _ in lattices), 4), np.int32)
    for lattice_splits, (entries, cell_values) in zip(splits, lattices, strict=True):
        lattice_splits[: len(entries), :3] = np.reshape(entries, (-1, 3))
        _, n_cells = assign_strides(lattice_splits, np.empty(len(lattice_splits), np.int64))
        values.append(rng.integers(-127, 128, n_cells * n_outputs) if cell_values is None else cell_values)
    return Predictor(
        mapper,
        derived or make_derived_features(len(features)),
        Lattices(
            splits,
            np.full(len(lattices), 0.01, np.float32),
            np.cumsum([0, *map(len, values)]),
            np.concatenate([*map(np.round, values), np.zeros(WIDTH)]).astype(np.int8),
        ),
        np.linspace(1, 2, n_outputs, dtype=np.float32),
        constructed,
    )
