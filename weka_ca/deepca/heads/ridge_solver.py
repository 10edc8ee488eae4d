"""Weighted ridge regression on class indicators, with a penalty on the effect of augmentations.

The objective is the weighted sum of squared errors, plus ``penalty`` times the squared norm of the
coefficients, plus the weighted sum of the squared scores of *differences*. A difference is the change of an
image's features under an augmentation; it has no intercept and the target 0.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.blas import ssyrk

from weka_ca.schema import Array

# Keeps the diagonal of the dual problem finite in float32.
_MIN_WEIGHT = 1e-20


def solve_dual(kernel: Array, indicators: Array, weights: Array, penalty: float) -> tuple[Array, Array]:
    """Return the arrays for which the scores are ``kernel @ coefficients + intercepts``.

    The first ``len(indicators)`` rows of ``kernel`` are images and the others are differences. ``kernel`` is
    overwritten.
    """
    n_images, n_classes = indicators.shape
    kernel[np.diag_indices_from(kernel)] += penalty / np.maximum(weights, _MIN_WEIGHT)
    right_sides = np.zeros((len(kernel), n_classes + 1), kernel.dtype)
    right_sides[:n_images] = np.column_stack([indicators, np.ones(n_images)])
    solutions = _solve_positive_definite(kernel, right_sides)
    # An intercept without a penalty makes the images' coefficients sum to 0.
    sums = solutions[:n_images].sum(axis=0)
    intercepts = sums[:-1] / sums[-1]
    return solutions[:, :-1] - solutions[:, -1:] * intercepts, intercepts


class NormalEquations:
    """The primal problem, whose memory does not depend on the number of images."""

    def __init__(self, n_features: int, n_classes: int) -> None:
        # The last feature is the constant 1 of the intercept. Only the upper triangle is filled.
        self._gram = np.zeros((n_features + 1, n_features + 1), order="F")
        self._right_sides = np.zeros((n_features + 1, n_classes))

    def add_rows(self, rows: Array, weights: Array, indicators: Array | None = None) -> None:
        """Add images, or differences if ``indicators`` is None."""
        roots = np.sqrt(weights, dtype=np.float32)[:, None]
        weighted = np.hstack([rows * roots, roots * (indicators is not None)])
        self._gram += ssyrk(1.0, weighted.T)
        if indicators is not None:
            self._right_sides += weighted.T @ (indicators * roots)

    def solve(self, feature_weights: Array, penalty: float) -> tuple[Array, Array]:
        """Return the coefficients and the intercepts. A feature's penalty is ``penalty`` over its weight."""
        used = np.r_[np.flatnonzero(feature_weights), len(feature_weights)]
        matrix = self._gram[np.ix_(used, used)]
        matrix[np.diag_indices(len(used) - 1)] += penalty / feature_weights[used[:-1]]
        solution = np.zeros_like(self._right_sides)
        solution[used] = _solve_positive_definite(matrix, self._right_sides[used])
        return solution[:-1], solution[-1]


def _solve_positive_definite(matrix: Array, right_sides: Array) -> Array:
    """Read only the upper triangle of the C-contiguous ``matrix``, and overwrite it."""
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return np.asarray(cho_solve(factor, right_sides, check_finite=False), np.float64)
