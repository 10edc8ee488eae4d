"""Selecting crosses by how well their categories predict the pilot's residuals.

The test is prequential: a row is predicted from the preceding groups' rows in its category, and scored before
its own residual is added. Without an effect the total has mean 0, however many categories there are.
"""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.constructed_attributes import MAX_OPERANDS, NO_OPERAND, hash_operands
from weka_ca.heatboost.jit import compile_inline, compile_kernel
from weka_ca.heatboost.residuals import Residuals
from weka_ca.heatboost.simd import WIDTH, add_to_items, broadcast, load_vector, reduce_sum, store_vector
from weka_ca.schema import Array

MAX_CROSSES = 12
_MIN_Z_SCORE = 4.0
_MIN_LATE_Z_SCORE = 2.5
# A pair below _MIN_Z_SCORE can still grow into a significant cross.
_MIN_SEED_Z_SCORE = 2.5
_N_RETAINED_CANDIDATES = 24
# Removing all of a selected cross's effect would hide the crosses that pool its rows differently.
_REMOVED_FRACTION = 0.4
_L2_REGULARIZATION = 2.0
Z_SCORE, SCALE = range(2)


class _CrossBuffers(NamedTuple):
    """``n_rows`` is that of the residuals, and includes their padding."""

    hashes: Array
    """Uint32, shape (n_columns, n_rows): a hash of each value. A cross's hash is the sum of its operands'."""
    group_starts: Array
    """Uint32, shape (n_rows,)."""
    buckets: Array
    """Uint32, shape (n_rows,): each row's even index into ``bucket_sums``. Collisions only add noise."""
    bucket_sums: Array
    """Float32: each bucket's gradient sum and hessian sum, interleaved. Its length is a power of 2."""
    steps: Array
    """Float32, shape (n_outputs, n_rows): the last scored cross's prediction for each row."""
    preceding_hessians: Array
    """Float32, shape (n_rows,)."""


class CrossScorer:
    """Scores crosses of the columns of ``values``, whose rows are the unpadded rows of ``residuals``."""

    def __init__(self, values: Array, residuals: Residuals, group_starts: Array) -> None:
        n_rows, n_columns = residuals.gradients.shape[1], values.shape[1]
        self._residuals = Residuals(residuals.gradients.copy(), residuals.hessians)
        self._buffers = _CrossBuffers(
            np.zeros((n_columns, n_rows), np.uint32),
            np.append(group_starts, np.arange(len(values), n_rows)).astype(np.uint32),
            np.empty(n_rows, np.uint32),
            np.empty(4 << n_rows.bit_length(), np.float32),
            np.empty_like(residuals.gradients),
            np.empty(n_rows, np.float32),
        )
        _hash_columns(np.ascontiguousarray(values), np.arange(n_columns), self._buffers.hashes)

    def score_crosses(self, crosses: list[list[int]]) -> Array:
        """Return each cross's ``Z_SCORE``, and the ``SCALE`` on its predictions that lowers the loss most."""
        operands = np.array([cross + [NO_OPERAND] * (MAX_OPERANDS - len(cross)) for cross in crosses])
        scores = np.empty((len(crosses), 2))
        _score_crosses(operands, self._residuals, self._buffers, scores)
        return scores

    def remove_effect(self, cross: list[int]) -> None:
        scale = min(self.score_crosses([cross])[0, SCALE], 1) * _REMOVED_FRACTION
        self._residuals.gradients[:] += scale * self._residuals.hessians * self._buffers.steps


def select_crosses(
    values: Array,
    is_numeric: Array,
    residuals: Residuals,
    group_starts: Array,
    compute_late_residuals: Callable[[], Residuals],
) -> list[list[int]]:
    """Return the columns of the crosses that are significant on ``residuals`` and on the late residuals.

    Without the second test, a table with deep interactions gets crosses whose noisy encodings displace the
    splits that would have modelled those interactions better.
    """
    selected: list[list[int]] = []
    late_scorer, n_rejections = None, 0
    for cross in _propose_crosses(CrossScorer(values, residuals, group_starts), is_numeric):
        late_scorer = late_scorer or CrossScorer(values, compute_late_residuals(), group_starts)
        if late_scorer.score_crosses([cross])[0, Z_SCORE] > _MIN_LATE_Z_SCORE:
            selected.append(cross)
        else:
            n_rejections += 1
        if len(selected) == MAX_CROSSES or n_rejections > len(selected) + 1:
            break
    return selected


def _propose_crosses(scorer: CrossScorer, is_numeric: Array) -> Iterator[list[int]]:
    """Yield significant crosses. Each is the best pair, grown while an operand raises its z-score."""
    n_columns, proposed = len(is_numeric), list[list[int]]()
    # A numeric attribute alone is a candidate too, because its values may be codes.
    candidates = [[column] for column in np.flatnonzero(is_numeric).tolist()]
    candidates += map(list, combinations(range(n_columns), 2))
    while candidates:
        z_scores = scorer.score_crosses(candidates)[:, Z_SCORE]
        ranking = np.argsort(-z_scores, kind="stable")[:_N_RETAINED_CANDIDATES]
        cross, z_score = candidates[ranking[0]], z_scores[ranking[0]]
        while z_score > _MIN_SEED_Z_SCORE and len(cross) < MAX_OPERANDS:
            extensions = [sorted([*cross, column]) for column in range(n_columns) if column not in cross]
            extensions = [extension for extension in extensions if extension not in proposed]
            if not extensions or (z_scores := scorer.score_crosses(extensions)[:, Z_SCORE]).max() <= z_score:
                break
            cross, z_score = extensions[z_scores.argmax()], z_scores.max()
        if not z_score > _MIN_Z_SCORE:
            return
        yield cross
        proposed.append(cross)
        scorer.remove_effect(cross)
        candidates = [candidates[index] for index in ranking if candidates[index] != cross]


@compile_kernel
def _hash_columns(values: Array, columns: Array, hashes: Array) -> None:
    for column in columns:
        # An odd multiplier per column keeps (a, b) apart from (b, a).
        multiplier = np.uint64(0x9E3779B1 * column * 2 + 1)
        for row in range(len(values)):
            key = np.uint64(hash_operands(values, row, columns[column : column + 1]))
            hashes[column, row] = (key * multiplier) >> np.uint64(32)


@compile_kernel
def _score_crosses(operands: Array, residuals: Residuals, buffers: _CrossBuffers, scores: Array) -> None:
    for index in range(len(operands)):
        _assign_buckets(operands[index], buffers)
        gains = variances = curvatures = broadcast(0)
        for output in range(len(buffers.steps)):
            gradients, hessians, steps = (
                residuals.gradients[output],
                residuals.hessians[output],
                buffers.steps[output],
            )
            _sum_preceding_rows(gradients, hessians, buffers, steps)
            for row in range(0, len(steps), WIDTH):
                step = load_vector(steps, row) / (
                    -_L2_REGULARIZATION - load_vector(buffers.preceding_hessians, row)
                )
                store_vector(step, steps, row)
                row_losses = load_vector(gradients, row) * step
                gains, variances = gains - row_losses, variances + row_losses * row_losses
                curvatures = curvatures + load_vector(hessians, row) * step * step
        gain, curvature = reduce_sum(gains), reduce_sum(curvatures) + 1e-9
        # The observed variance guards against a few large terms, and the expected one against few terms.
        scores[index, Z_SCORE] = gain / np.sqrt(max(reduce_sum(variances), curvature))
        scores[index, SCALE] = gain / curvature


@compile_inline
def _assign_buckets(operands: Array, buffers: _CrossBuffers) -> None:
    buckets, mask = buffers.buckets, np.uint32(len(buffers.bucket_sums) - 2)
    for row in range(len(buckets)):
        buckets[row] = 0
    for column in operands:
        if column != NO_OPERAND:
            hashes = buffers.hashes[column]
            for row in range(len(buckets)):
                buckets[row] = (buckets[row] + (hashes[row] >> np.uint32(8) << np.uint32(1))) & mask


@compile_inline
def _sum_preceding_rows(
    gradients: Array, hessians: Array, buffers: _CrossBuffers, preceding_gradients: Array
) -> None:
    buckets, sums, group_starts = buffers.buckets, buffers.bucket_sums, buffers.group_starts
    for index in range(0, len(sums), WIDTH):
        store_vector(0, sums, index)
    n_added = np.uint64(0)
    for row in range(len(buckets)):
        while n_added < group_starts[row]:
            add_to_items(sums, buckets[n_added], gradients[n_added], hessians[n_added])
            n_added += np.uint64(1)
        bucket = np.uint64(buckets[row])
        preceding_gradients[row], buffers.preceding_hessians[row] = sums[bucket], sums[bucket + np.uint64(1)]
