"""The additive component: a generalized additive model, with one penalized function per base feature.

It is smooth where lattices are noisy, so its errors differ from the boosters'. A function is a linear term
plus a few cosines of the feature's quantile; that of a nominal attribute has one value per category instead.
Fitting is backfitting along a decreasing penalty. Each SIMD lane holds one model, of one fold and one
*variant*: a penalty on the cosines relative to the linear term. Validation selects variant and penalty.
"""

from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.binning import MAX_BINS, BinMapper, FeatureKind
from weka_ca.heatboost.component import Component, FittedComponent, build_univariate_component
from weka_ca.heatboost.jit import compile_helper, compile_kernel
from weka_ca.heatboost.loss import GradientBuffers, allocate_gradient_buffers
from weka_ca.heatboost.loss_evaluation import compute_gradients, compute_loss
from weka_ca.heatboost.monotonic import fit_isotonic_regression
from weka_ca.heatboost.simd import (
    WIDTH,
    Vector,
    allocate_aligned_zeros,
    broadcast,
    compute_maximum,
    compute_minimum,
    load_vector,
    store_vector,
)
from weka_ca.heatboost.training_set import TrainingSet
from weka_ca.schema import Array

# Beyond these, the boosters leave too little variance for the cost and the memory.
_MAX_PREDICTIONS = 150_000
_MAX_PREDICTIONS_TIMES_FEATURES = 30_000_000
_N_BASIS_FUNCTIONS = 6  # The constant, the linear term and the cosines.
_PENALTIES = 600 * 0.4 ** np.arange(9)
_SWEEPS_PER_PENALTY = 2
# The variants multiply the penalty on the cosine of frequency k by k ** 2 and by a factor in this range.
_ROUGHNESS_RANGE = 0.4, 4.0
_MIN_IMPROVEMENT = 0.5  # In nats, over all validation rows.
# A feature with more bins shares one value among adjacent bins.
_MAX_KNOTS = 64
_IMPORTANCE_ROWS = 256


class _Terms(NamedTuple):
    """The functions of all lanes. A *knot* is a run of ``2 ** shift`` bins. All floats are float32."""

    features: Array
    shifts: Array
    knot_offsets: Array
    """Shape (n_terms + 1,): each term's slice of ``basis`` and ``values``."""
    is_nominal: Array
    is_active: Array
    """Shape (n_terms, WIDTH): 1 where the lane's fold uses the feature, and otherwise 0."""
    basis: Array
    """Shape (n_knots, n_basis_functions)."""
    coefficients: Array
    """Shape (n_outputs, n_terms, n_basis_functions, WIDTH)."""
    values: Array
    """Shape (n_outputs, n_knots, WIDTH)."""
    category_values: Array
    """The part of ``values`` that is specific to a category."""


def fit_additive_model(training_set: TrainingSet) -> FittedComponent | None:
    """Returns None if the table is too large."""
    data, loss, baseline, folds = (
        training_set.data,
        training_set.loss,
        training_set.baseline,
        training_set.folds,
    )
    n_rows, n_outputs, n_folds = len(data.targets), loss.n_outputs, len(folds)
    sampling_weights = np.array([fold.sampling_weights for fold in folds])
    # An attribute's other features cover its indicators. Crosses overlap too much for backfitting to gain.
    kinds = training_set.feature_kinds
    is_term = (kinds != FeatureKind.CATEGORY_INDICATOR) & (kinds != FeatureKind.CROSS_STATISTIC)
    features = np.flatnonzero(is_term & sampling_weights.any(axis=0))
    n_predictions = n_rows * n_outputs
    if (
        n_predictions > _MAX_PREDICTIONS
        or not 0 < n_predictions * len(features) <= _MAX_PREDICTIONS_TIMES_FEATURES
    ):
        return None
    n_variants, lane_folds = WIDTH // n_folds, np.arange(WIDTH) % n_folds
    terms = _create_terms(training_set, features, sampling_weights[lane_folds][:, features].T > 0)
    roughness = np.geomspace(*_ROUGHNESS_RANGE, n_variants)[np.arange(WIDTH) // n_folds % n_variants]
    relative_penalties = (np.arange(_N_BASIS_FUNCTIONS)[:, np.newaxis] ** 2 * roughness).astype(np.float32)
    relative_penalties[1] = 1

    # The loss sees each pair of a row and a lane as one row.
    targets = data.targets.repeat(WIDTH)
    weights = np.array([fold.row_weights for fold in folds]).T[:, lane_folds].ravel()
    raw_predictions = allocate_aligned_zeros(n_outputs, n_rows * WIDTH)
    raw_predictions += baseline[:, np.newaxis]
    buffers = allocate_gradient_buffers(n_outputs, n_rows * WIDTH)
    sums = allocate_aligned_zeros(3, MAX_BINS, WIDTH)
    validation_indices = training_set.validation_rows * WIDTH + training_set.validation_folds
    best_loss, best = np.inf, None
    for penalty in _PENALTIES:
        for _ in range(_SWEEPS_PER_PENALTY):
            compute_gradients(loss, targets, weights, raw_predictions, buffers)
            _run_sweep(terms, data.binned, buffers, penalty, relative_penalties, raw_predictions, sums)
        previous_loss = best_loss
        for first_lane in range(0, n_variants * n_folds, n_folds):
            predictions = raw_predictions.take(validation_indices + first_lane, axis=1)
            validation_loss = compute_loss(loss, training_set.validation, predictions, baseline)
            if validation_loss < best_loss:
                best_loss = validation_loss
                best = terms.values[..., first_lane : first_lane + n_folds].copy(), predictions
        if best_loss > previous_loss - _MIN_IMPROVEMENT:
            break
    if best is None:
        return None
    fold_values, predictions = best
    _enforce_constraints(training_set, terms, fold_values, predictions)
    return FittedComponent(
        _convert_terms(training_set, terms, fold_values.mean(axis=2).T), predictions - baseline[:, np.newaxis]
    )


def _create_terms(training_set: TrainingSet, features: Array, is_active: Array) -> _Terms:
    last_bins, n_outputs = training_set.data.last_bins[features], training_set.loss.n_outputs
    is_nominal = (training_set.feature_kinds[features] == FeatureKind.ORDINAL_ENCODING) & (last_bins > 1)
    shifts = np.where(is_nominal, 0, np.minimum(last_bins // _MAX_KNOTS, 2))
    knot_offsets = np.append(0, np.cumsum((last_bins >> shifts) + 1))
    terms = _Terms(
        features,
        shifts,
        knot_offsets,
        is_nominal,
        np.array(is_active, np.float32, order="C"),
        np.zeros((knot_offsets[-1], _N_BASIS_FUNCTIONS), np.float32),
        allocate_aligned_zeros(n_outputs, len(features), _N_BASIS_FUNCTIONS, WIDTH),
        *allocate_aligned_zeros(2, n_outputs, knot_offsets[-1], WIDTH),
    )
    _compute_basis(training_set.mapper, training_set.data.binned, training_set.folds[0].subsample, terms)
    return terms


@compile_kernel
def _compute_basis(mapper: BinMapper, binned: Array, rows: Array, terms: _Terms) -> None:
    for term, feature in enumerate(terms.features):
        basis, shift = (
            terms.basis[terms.knot_offsets[term] : terms.knot_offsets[term + 1]],
            terms.shifts[term],
        )
        for row in rows:
            basis[binned[feature, row] >> shift, 0] += 1 / len(rows)
        z_scores, cumulative = mapper.bin_z_scores[mapper.bin_offsets[feature] :], 0.0
        for knot in range(len(basis)):
            quantile, cumulative = cumulative + basis[knot, 0] / 2, cumulative + basis[knot, 0]
            # Mixing in the standardized quantile limits the leverage of a long tail.
            basis[knot, 0], basis[knot, 1] = 1, (z_scores[knot << shift] + (quantile - 0.5) * 12**0.5) / 2
            if terms.is_nominal[term]:
                basis[knot, 1] *= 0.6
                continue
            previous, cosine = 1.0, np.cos(np.pi * quantile)
            current = cosine
            for function in range(2, _N_BASIS_FUNCTIONS):
                previous, current = current, 2 * cosine * current - previous
                basis[knot, function] = current * 2**0.5


@compile_kernel
def _run_sweep(
    terms: _Terms,
    binned: Array,
    buffers: GradientBuffers,
    penalty: float,
    relative_penalties: Array,
    raw_predictions: Array,
    sums: Array,
) -> None:
    """Update each term once, on the quadratic approximation of the loss that ``buffers`` holds."""
    n_outputs, n_rows = len(raw_predictions), binned.shape[1]
    gradient_sums, hessian_sums, steps = sums[0], sums[1], sums[2]
    # Several outputs step at once, each ignoring the others, which would overshoot.
    hessian_factor = broadcast(1 if n_outputs == 1 else 1.5)
    for output in range(n_outputs):
        gradients, hessians = buffers.gradients[output], buffers.hessians[output]
        for term, feature in enumerate(terms.features):
            bins, shift = binned[feature], np.uint8(terms.shifts[term])
            for knot in range(terms.knot_offsets[term + 1] - terms.knot_offsets[term]):
                for index in range(3):
                    store_vector(0, sums, index, knot, 0)
            for row in range(n_rows):
                knot = bins[row] >> shift
                gradient, hessian = load_vector(gradients, row * WIDTH), load_vector(hessians, row * WIDTH)
                store_vector(load_vector(gradient_sums, knot, 0) + gradient, gradient_sums, knot, 0)
                store_vector(
                    load_vector(hessian_sums, knot, 0) + hessian * hessian_factor, hessian_sums, knot, 0
                )
            _update_term(terms, output, term, penalty, relative_penalties, sums)
            for row in range(n_rows):
                step, index = load_vector(steps, bins[row] >> shift, 0), row * WIDTH
                gradient = (
                    load_vector(gradients, index) + load_vector(hessians, index) * hessian_factor * step
                )
                store_vector(gradient, gradients, index)
                store_vector(
                    load_vector(raw_predictions, output, index) + step, raw_predictions, output, index
                )


@compile_helper
def _update_term(
    terms: _Terms, output: int, term: int, penalty: float, relative_penalties: Array, sums: Array
) -> None:
    """Take a Newton step in each coefficient in turn, and add the change at each knot to ``sums[2]``."""
    first_knot, is_active = terms.knot_offsets[term], load_vector(terms.is_active, term, 0)
    n_knots = terms.knot_offsets[term + 1] - first_knot
    basis, coefficients = terms.basis[first_knot:], terms.coefficients[output, term]
    for function in range(2 if terms.is_nominal[term] else min(n_knots, _N_BASIS_FUNCTIONS)):
        coefficient = load_vector(coefficients, function, 0)
        curvature = load_vector(relative_penalties, function, 0) * penalty
        slope = curvature * coefficient
        for knot in range(n_knots):
            slope += load_vector(sums, 0, knot, 0) * basis[knot, function]
            curvature += load_vector(sums, 1, knot, 0) * (basis[knot, function] * basis[knot, function])
        step = _compute_step(slope, curvature) * is_active
        store_vector(coefficient + step, coefficients, function, 0)
        for knot in range(n_knots):
            change = step * basis[knot, function]
            store_vector(
                load_vector(sums, 0, knot, 0) + load_vector(sums, 1, knot, 0) * change, sums, 0, knot, 0
            )
            store_vector(load_vector(sums, 2, knot, 0) + change, sums, 2, knot, 0)
    for knot in range(n_knots):
        change, index = load_vector(sums, 2, knot, 0), first_knot + knot
        if terms.is_nominal[term]:
            value = load_vector(terms.category_values, output, index, 0)
            slope = load_vector(sums, 0, knot, 0) + value * penalty
            step = _compute_step(slope, load_vector(sums, 1, knot, 0) + penalty) * is_active
            store_vector(value + step, terms.category_values, output, index, 0)
            change += step
            store_vector(change, sums, 2, knot, 0)
        store_vector(load_vector(terms.values, output, index, 0) + change, terms.values, output, index, 0)


@compile_helper
def _compute_step(slope: Vector, curvature: Vector) -> Vector:
    return compute_minimum(compute_maximum((0 - slope) / (curvature + 1e-3), -1), 1)


def _enforce_constraints(
    training_set: TrainingSet, terms: _Terms, fold_values: Array, validation_predictions: Array
) -> None:
    """Make the constrained terms in ``fold_values``, of shape (n_outputs, n_knots, n_folds), monotone.

    ``validation_predictions`` change with them, because stacking must score the constrained model.
    """
    signs = training_set.data.monotonic_signs[terms.features]
    for term in np.flatnonzero(signs):
        knots = training_set.data.binned[terms.features[term]] >> terms.shifts[term]
        values = fold_values[0, terms.knot_offsets[term] : terms.knot_offsets[term + 1]]
        validation_indices = knots[training_set.validation_rows], training_set.validation_folds
        validation_predictions -= values[validation_indices]
        for function, fold in zip(values.T, training_set.folds, strict=True):
            weights = np.bincount(knots, fold.row_weights, len(function)) + 1e-9
            function[:] = fit_isotonic_regression(function, weights, int(signs[term]))
        validation_predictions += values[validation_indices]


def _convert_terms(training_set: TrainingSet, terms: _Terms, knot_values: Array) -> Component:
    """``knot_values`` has shape (n_knots, n_outputs)."""
    bin_counts = training_set.data.last_bins[terms.features] + 1
    offsets, bin_terms = np.append(0, np.cumsum(bin_counts)), np.arange(len(bin_counts)).repeat(bin_counts)
    bins = np.arange(offsets[-1]) - offsets[bin_terms]
    values = knot_values[terms.knot_offsets[bin_terms] + (bins >> terms.shifts[bin_terms])]
    # A term's importance is its variance over rows, in which a rare category counts little.
    rows = training_set.folds[0].subsample[:_IMPORTANCE_ROWS]
    row_values = values[offsets[:-1, np.newaxis] + training_set.data.binned[np.ix_(terms.features, rows)]]
    importances = row_values.var(axis=1).sum(axis=1, keepdims=True)
    return build_univariate_component(terms.features, offsets, values)._replace(split_importances=importances)
