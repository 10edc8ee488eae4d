"""Division of a constructed attribute's contribution among its operands.

Each operand gets its main effect on that contribution, and a part of the remainder. The main effects are
measured on synthetic rows, in which every pair of attributes takes each combination of their quantiles once.

Two operands share the remainder equally, which gives their Shapley values if they are independent. Of more
operands, each gets a part in proportion to the probability that a background row has another value. A value
that is too rare to be a quantile gets a larger part, because the remainder includes its main effect.
"""

from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.background import (
    MISSING_QUANTILE,
    N_QUANTILES,
    encode_quantile,
    list_quantile_attributes,
)
from weka_ca.heatboost.column_shares import ShareModel, allocate_buffers, compute_shares
from weka_ca.heatboost.constructed_attributes import NO_OPERAND, Operation, count_smaller
from weka_ca.heatboost.jit import compile_inline, compile_kernel
from weka_ca.heatboost.levels import compute_offsets
from weka_ca.heatboost.simd import WIDTH
from weka_ca.schema import Array

_RARE_VALUE_WEIGHT = 6
_MIN_WEIGHT = 1e-6


class OperandEffects(NamedTuple):
    """For the constructed attributes that have a base feature, which are the last column players."""

    is_cross: Array
    """Bool, shape (n_constructed,)."""
    operand_offsets: Array
    """Int64, shape (n_constructed + 1,): each constructed attribute's slice of the next four arrays."""
    attributes: Array
    """Int64, shape (n_operands,)."""
    quantiles: Array
    """Float64, shape (n_operands, N_QUANTILES)."""
    effects: Array
    """Float32, shape (n_operands, N_QUANTILES + 1, n_outputs). The last entry, 0, is for rare values."""
    weights: Array
    """Shape (n_operands, N_QUANTILES + 1): each operand's relative part of the remainder."""


def fit_operand_effects(model: ShareModel, quantiles: Array, n_attributes: int) -> OperandEffects:
    predictor, columns = model.predictor, model.columns
    indices = columns[columns >= n_attributes] - n_attributes
    operands = predictor.constructed.operands[indices]
    is_operand, attributes = operands != NO_OPERAND, list_quantile_attributes(predictor, n_attributes)
    owners, quantile_rows = np.nonzero(is_operand)[0], np.searchsorted(attributes, operands[is_operand])
    effects = np.zeros((len(owners), N_QUANTILES, len(predictor.baseline)), np.float32)
    weights = np.full((len(owners), N_QUANTILES + 1), _RARE_VALUE_WEIGHT, float)
    if len(owners):
        # Row (a, b) has quantile a + j * b of attribute j, modulo a prime: an orthogonal array of strength 2.
        # The permutations keep attributes uncorrelated if their j are congruent.
        permutations = np.random.default_rng(0).permuted(np.indices(quantiles.shape)[1], axis=1)
        values, attribute_rows = (
            np.zeros((N_QUANTILES, n_attributes)),
            np.arange(len(attributes))[:, np.newaxis],
        )
        decoded = np.where(quantiles == MISSING_QUANTILE, np.nan, quantiles)
        buffers, owner_players = allocate_buffers(model, N_QUANTILES), len(columns) - len(indices) + owners
        for b in range(N_QUANTILES):
            levels = permutations[attribute_rows, (np.arange(N_QUANTILES) + attribute_rows * b) % N_QUANTILES]
            values[:, attributes] = decoded[attribute_rows, levels].T
            shares = compute_shares(model, values, buffers)[:, :, owner_players].transpose(2, 0, 3, 1)
            shares = shares.reshape(len(owners), -1, effects.shape[2])[:, :N_QUANTILES]
            effects[np.arange(len(owners))[:, np.newaxis], levels[quantile_rows]] += shares
        effects = (effects - effects.mean(axis=1, keepdims=True)) / N_QUANTILES
        for operand, operand_quantiles in enumerate(quantiles[quantile_rows]):
            is_tied = operand_quantiles[:, np.newaxis] == operand_quantiles
            effects[operand] = is_tied @ effects[operand] / is_tied.sum(axis=1, keepdims=True)
            is_pair = is_operand[owners[operand]].sum() == 2
            weights[operand, :-1] = 1 if is_pair else np.maximum(1 - is_tied.mean(axis=1), _MIN_WEIGHT)
    return OperandEffects(
        predictor.constructed.operations[indices] == Operation.CROSS,
        compute_offsets(is_operand.sum(axis=1)),
        operands[is_operand],
        quantiles[quantile_rows],
        np.pad(effects, [(0, 0), (0, 1), (0, 0)]),
        weights,
    )


def add_operand_shares(operands: OperandEffects, values: Array, shares: Array, contributions: Array) -> None:
    """Add the constructed attributes' ``shares`` of the rows ``values`` to ``contributions``."""
    _add_operand_shares(operands, values, shares, np.empty(len(operands.attributes), np.int64), contributions)


@compile_kernel
def _add_operand_shares(
    operands: OperandEffects, values: Array, shares: Array, quantiles: Array, contributions: Array
) -> None:
    is_cross, offsets, attributes, operand_quantiles, effects, weights = operands
    for row in range(len(contributions)):
        for index in range(len(is_cross)):
            player, total_weight = shares.shape[2] - len(is_cross) + index, 0.0
            first, last = offsets[index], offsets[index + 1]
            for operand in range(first, last):
                quantiles[operand] = _find_quantile(
                    operand_quantiles[operand], values[row, attributes[operand]], is_cross[index]
                )
                total_weight += weights[operand, quantiles[operand]]
            for output in range(contributions.shape[1]):
                remainder = np.float64(shares[row // WIDTH, output, player, row % WIDTH])
                for operand in range(first, last):
                    remainder -= effects[operand, quantiles[operand], output]
                remainder /= total_weight
                for operand in range(first, last):
                    share = (
                        effects[operand, quantiles[operand], output]
                        + remainder * weights[operand, quantiles[operand]]
                    )
                    contributions[row, output, attributes[operand]] += share


@compile_inline
def _find_quantile(quantiles: Array, value: float, is_category: bool) -> int:
    """Return the index of the nearest quantile, or ``N_QUANTILES`` for a rare category or missing value."""
    value = encode_quantile(value)
    index = count_smaller(quantiles, value)
    if quantiles[index] == value:
        return index
    if is_category or value == MISSING_QUANTILE:
        return N_QUANTILES
    return index - int(index > 0 and value - quantiles[index - 1] < quantiles[index] - value)
