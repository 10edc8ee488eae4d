"""Ordered target encoding: the binned, smoothed frequency of one class in each category.

At prediction, a category's bin counts all training rows. In training, a row's bin counts only the preceding
rows, as in CatBoost's ordered target statistics: otherwise a category that occurs once would leak its label.
Each fold rotates the row order so that its validation rows come last. Their labels then reach no training
row, and the folds' encoding noise averages out.
"""

from collections.abc import Iterator

import numpy as np

from weka_ca.heatboost.jit import compile_inline, compile_kernel
from weka_ca.schema import Array

N_ENCODING_BINS = 32
_MAX_ENCODED_CLASSES = 16
# Each category starts with this many rows at the overall class frequency.
_SMOOTHING = 2


class TargetEncoder:
    """All arrays are in the training order. A row never counts the rows of its own group.

    Fold i starts its rotation at row ``first_rows[i]``, which must be the first of a group.
    """

    def __init__(self, labels: Array, weights: Array, group_starts: Array | None, first_rows: Array) -> None:
        largest_classes = np.argsort(-np.bincount(labels), kind="stable")[:_MAX_ENCODED_CLASSES]
        encoded_classes = largest_classes[: 1 if len(largest_classes) == 2 else None]
        self._labels, self._encoded_classes, self.n_encodings = labels, encoded_classes, len(encoded_classes)
        self._weights, self._first_rows, self._group_starts = weights, first_rows, group_starts

    def encode_categories(self, codes: Array, n_codes: int) -> Iterator[tuple[Array, Array]]:
        """For each encoded class, yield the bins of the codes, and those of the rows in each fold."""
        group_starts = np.arange(len(codes)) if self._group_starts is None else self._group_starts
        totals = np.empty((n_codes, 2))
        for label in self._encoded_classes:
            is_in_class = self._labels == label
            code_bins = np.empty(n_codes, np.uint8)
            fold_bins = np.empty((len(self._first_rows), len(codes)), np.uint8)
            prior = (self._weights * is_in_class).sum() / self._weights.sum()
            _encode_in_order(
                codes,
                is_in_class,
                self._weights,
                prior,
                group_starts,
                self._first_rows,
                totals,
                code_bins,
                fold_bins,
            )
            yield code_bins, fold_bins

    def count_other_rows(self, codes: Array, counts: Array) -> Array:
        """Return, for each row, how many rows outside its group have its code. ``counts`` is by code."""
        if self._group_starts is None:
            return np.asarray(counts[codes] - 1)
        _, pairs, pair_counts = np.unique(
            self._group_starts * len(counts) + codes, return_inverse=True, return_counts=True
        )
        return np.asarray(counts[codes] - pair_counts[pairs])


@compile_kernel
def _encode_in_order(
    codes: Array,
    is_in_class: Array,
    weights: Array,
    prior: float,
    group_starts: Array,
    first_rows: Array,
    totals: Array,
    code_bins: Array,
    fold_bins: Array,
) -> None:
    n_rows = len(codes)
    for fold, first_row in enumerate(first_rows):
        for code in range(len(totals)):
            totals[code, 0], totals[code, 1] = _SMOOTHING * (1 - prior), _SMOOTHING * prior
        for step in range(first_row, first_row + n_rows):
            row = step - n_rows if step >= n_rows else step
            fold_bins[fold, row] = _compute_bin(totals[codes[row], 0], totals[codes[row], 1], prior)
            if row + 1 == n_rows or group_starts[row + 1] > row:
                for member in range(group_starts[row], row + 1):
                    totals[codes[member], np.int64(is_in_class[member])] += weights[member]
    for code in range(len(totals)):
        code_bins[code] = _compute_bin(totals[code, 0], totals[code, 1], prior)


@compile_inline
def _compute_bin(other_total: float, class_total: float, prior: float) -> int:
    # Dividing the odds by the prior odds maps an uninformative category to 0.5, however rare the class.
    balanced_total = class_total * (1 - prior)
    return int(balanced_total / (balanced_total + other_total * prior + 1e-300) * (N_ENCODING_BINS - 1))
