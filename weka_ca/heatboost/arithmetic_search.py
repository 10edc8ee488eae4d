"""Selecting arithmetic pairs by a chi-square test of their binned values against the pilot's residuals.

A pair must score well above both of its operands. Values are unbinned float32, so that a near-equality of two
attributes, which their quantile bins would hide, stands out.
"""

from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.constructed_attributes import Operation, apply_arithmetic
from weka_ca.heatboost.jit import compile_inline, compile_kernel
from weka_ca.heatboost.residuals import Residuals
from weka_ca.heatboost.simd import (
    WIDTH,
    broadcast,
    compute_maximum,
    load_vector,
    mask_if_greater,
    store_vector,
)
from weka_ca.schema import Array

MAX_PAIRS = 6
_OPERATIONS = Operation.DIFFERENCE, Operation.RATIO, Operation.PRODUCT
_MIN_EXCESS_Z_SCORE = 5.0
_SAMPLE_SIZE = 1500
_MIN_SAMPLE_SIZE = 4 * WIDTH
# All candidates are screened on part of the sample, and the best ones tested on all of it.
_SCREENING_ROWS = 400
_N_SCREENED_CANDIDATES = 192
_N_RETAINED_CANDIDATES = 48
OPERATION, LEFT, RIGHT = range(3)


class _PairBuffers(NamedTuple):
    """All are float32."""

    columns: Array
    """Shape (n_columns, n_rows)."""
    gradients: Array
    variances: Array
    """Both have shape (n_outputs, n_rows), and include the inverse sampling probabilities."""
    values: Array
    """Shape (n_rows,). This and the next two belong to the last scored pair."""
    thresholds: Array
    """Shape (3, WIDTH): the sorted thresholds, and scratch space. NaN is below all of them."""
    upper_sums: Array
    """Shape (n_outputs, 2, WIDTH + 2): gradient and variance sums: in total, above each threshold, and 0."""


class PairScorer:
    """Scores pairs of the columns of ``values``, on rows sampled by the size of their ``residuals``."""

    def __init__(self, values: Array, residuals: Residuals, rng: np.random.Generator) -> None:
        gradients, hessians = (array[:, : len(values)] for array in residuals)
        magnitudes = (np.abs(gradients) + hessians).sum(axis=0)
        probabilities = np.minimum(magnitudes / (magnitudes.sum() + 1e-20) * _SAMPLE_SIZE, 1)
        rows = rng.permutation(np.flatnonzero(rng.random(len(values), np.float32) < probabilities))
        gradients, hessians, weights = gradients[:, rows], hessians[:, rows], 1 / probabilities[rows]
        self.n_rows = len(rows)
        with np.errstate(over="ignore"):
            columns = np.array(values[rows].T, np.float32, order="C")
        # The mean of the expected and the observed variance is robust to both rare classes and a poor pilot.
        variances = (hessians + gradients**2) / 2 * weights**2
        self._buffers = _PairBuffers(
            columns,
            np.ascontiguousarray(gradients * weights),
            np.ascontiguousarray(variances),
            np.empty(len(rows), np.float32),
            np.empty((3, WIDTH), np.float32),
            np.zeros((len(gradients), 2, WIDTH + 2), np.float32),
        )
        # An attribute's sum with itself has the attribute's own bins.
        self._operands = np.array([[Operation.SUM, column, column] for column in range(len(columns))])

    def score_pairs(self, pairs: Array, n_rows: int) -> Array:
        """Return each pair's z-score on the first ``n_rows`` rows, minus the higher of its operands'."""
        scores = np.empty(len(self._operands) + len(pairs))
        _score_pairs(np.concatenate([self._operands, pairs]), min(n_rows, self.n_rows), self._buffers, scores)
        operand_scores = np.maximum(scores[: len(self._operands)], 0)
        return np.asarray(scores[len(self._operands) :] - operand_scores[pairs[:, LEFT:]].max(axis=1))

    def remove_effect(self, pair: Array) -> None:
        buffers = self._buffers
        _score_pairs(pair[np.newaxis], self.n_rows, buffers, np.empty(1))
        bins = (buffers.values[:, np.newaxis] > buffers.thresholds[0]).sum(axis=1)
        gradient_sums, variance_sums = -np.diff(buffers.upper_sums).swapaxes(0, 1)
        buffers.gradients[:] -= buffers.variances * (gradient_sums / (np.abs(variance_sums) + 1))[:, bins]


def select_arithmetic_pairs(values: Array, residuals: Residuals, rng: np.random.Generator) -> list[list[int]]:
    """Return the ``OPERATION``, the ``LEFT`` column and the ``RIGHT`` column of each selected pair."""
    if values.shape[1] < 2 or (scorer := PairScorer(values, residuals, rng)).n_rows < _MIN_SAMPLE_SIZE:
        return []
    columns = np.transpose(np.triu_indices(values.shape[1], 1))
    operations = np.repeat(_OPERATIONS, len(columns))
    candidates = np.column_stack([operations, np.tile(columns, (len(_OPERATIONS), 1))])
    if len(candidates) > 2 * _N_SCREENED_CANDIDATES and scorer.n_rows > _SCREENING_ROWS:
        scores = scorer.score_pairs(candidates, _SCREENING_ROWS)
        candidates = candidates[np.argsort(-scores, kind="stable")[:_N_SCREENED_CANDIDATES]]
    selected: list[list[int]] = []
    while len(candidates) and len(selected) < MAX_PAIRS:
        scores = scorer.score_pairs(candidates, scorer.n_rows)
        ranking = np.argsort(-scores, kind="stable")[:_N_RETAINED_CANDIDATES]
        if not scores[ranking[0]] > _MIN_EXCESS_Z_SCORE:
            break
        pair, candidates = candidates[ranking[0]], candidates[ranking[1:]]
        selected.append(pair.tolist())
        scorer.remove_effect(pair)
    return selected


@compile_kernel
def _score_pairs(pairs: Array, n_rows: int, buffers: _PairBuffers, z_scores: Array) -> None:
    """The thresholds of a pair's bins are its values in the first ``WIDTH`` rows."""
    values = buffers.values[:n_rows]
    for index in range(len(pairs)):
        operation, left, right = (
            pairs[index, OPERATION],
            buffers.columns[pairs[index, LEFT]],
            buffers.columns[pairs[index, RIGHT]],
        )
        for row in range(len(values)):
            values[row] = apply_arithmetic(operation, left[row], right[row])
        _sort_thresholds(values, buffers.thresholds)
        chi_square = degrees_of_freedom = 0.0
        for output in range(len(buffers.upper_sums)):
            sums = buffers.upper_sums[output]
            _sum_above_thresholds(
                values, buffers.thresholds[0], buffers.gradients[output], buffers.variances[output], sums
            )
            for entry in range(WIDTH + 1):
                gradient, variance = (
                    sums[0, entry] - sums[0, entry + 1],
                    abs(sums[1, entry] - sums[1, entry + 1]),
                )
                chi_square += gradient * gradient / (variance + 1)
                degrees_of_freedom += variance / (variance + 1)
        z_scores[index] = (chi_square - degrees_of_freedom) / np.sqrt(2 * degrees_of_freedom + 4)


@compile_inline
def _sort_thresholds(values: Array, thresholds: Array) -> None:
    """Sort ``values[:WIDTH]`` into ``thresholds[0]``, by ranks, which need no unpredictable branches."""
    ordered, unordered, ranks = thresholds[0], thresholds[1], thresholds[2]
    vector, rank_vector = compute_maximum(load_vector(values, 0), -np.inf), broadcast(0)
    store_vector(vector, unordered, 0)
    for lane in range(WIDTH):
        rank_vector += mask_if_greater(vector, unordered[lane], 1)
    store_vector(rank_vector, ranks, 0)
    store_vector(-np.inf, ordered, 0)
    for lane in range(WIDTH):
        ordered[int(ranks[lane])] = unordered[lane]
    # Equal values share one rank, so the entries after it take the same value.
    for lane in range(1, WIDTH):
        ordered[lane] = max(ordered[lane], ordered[lane - 1])


@compile_inline
def _sum_above_thresholds(
    values: Array, thresholds: Array, gradients: Array, variances: Array, sums: Array
) -> None:
    vector, gradient_sums, variance_sums = load_vector(thresholds, 0), broadcast(0), broadcast(0)
    gradient_total = variance_total = np.float32(0)
    for row in range(len(values)):
        value = broadcast(values[row])
        gradient_sums += mask_if_greater(value, vector, gradients[row])
        variance_sums += mask_if_greater(value, vector, variances[row])
        gradient_total, variance_total = gradient_total + gradients[row], variance_total + variances[row]
    sums[0, 0], sums[1, 0] = gradient_total, variance_total
    store_vector(gradient_sums, sums, 0, 1)
    store_vector(variance_sums, sums, 1, 1)
