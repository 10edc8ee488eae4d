"""Loss functions. Training sees the objective only through the ``Loss`` protocol.

A *raw prediction* is the model's output before the inverse link: the baseline plus the lattices' values.
Training arrays are output-major, and their rows are padded to a multiple of ``WIDTH`` with weight 0.
"""

from typing import NamedTuple, Protocol

import numpy as np

from weka_ca.heatboost.jit import compile_helper, compile_inline, compile_method
from weka_ca.heatboost.simd import (
    WIDTH,
    Vector,
    allocate_aligned_zeros,
    broadcast,
    compute_abs,
    compute_maximum,
    compute_minimum,
    compute_sqrt,
    load_vector,
    mask_if_equal,
    reduce_sum,
    store_vector,
)
from weka_ca.heatboost.training_data import ValidationSet
from weka_ca.schema import Array

# Beyond this logit, a float32 probability is almost indistinguishable from 0 or 1.
_MAX_LOGIT = 15
# Bounds the validation loss of a confidently misclassified row.
_PROBABILITY_SMOOTHING = 0.001


class GradientBuffers(NamedTuple):
    """Float32 derivatives of the loss with respect to the raw predictions, times the row weights."""

    gradients: Array
    """Shape (n_outputs, n_rows)."""
    hessians: Array
    """Shape (n_outputs, n_rows): the diagonal of each row's Hessian."""
    magnitudes: Array
    """Shape (n_rows,): a non-negative size of each row's gradient, by which rows are sampled."""


def allocate_gradient_buffers(n_outputs: int, n_rows: int) -> GradientBuffers:
    gradients, hessians = allocate_aligned_zeros(2, n_outputs, n_rows)
    return GradientBuffers(gradients, hessians, allocate_aligned_zeros(n_rows))


class Loss(Protocol):
    """A training objective. Implement it as a ``NamedTuple`` whose fields are numbers.

    Kernels call the two methods that are marked ``compile_method`` here, so their implementations, which take
    no decorator, must compile with numba and not allocate. The class belongs in this package, whose checksum
    invalidates numba's cache.

    Training assumes the scale of the log-loss: Newton steps are clipped to 4, and the L2 constants suit
    gradients and hessians of at most about 1. A regressor must therefore standardize its targets.
    """

    @property
    def n_outputs(self) -> int:
        """The number of raw predictions per row."""

    def compute_baseline(self, targets: Array, weights: Array) -> Array:
        """Return the constant raw prediction that minimizes the loss: float32, shape (n_outputs,)."""

    def discretize_targets(self, targets: Array) -> Array:
        """Return a uint16 label for each row, such that the labels are 0, 1, ... without gaps.

        Stratification, target encoding, derived features and screening use labels in place of targets.
        With only one label, the model is the baseline.
        """

    def apply_inverse_link(self, raw_predictions: Array) -> Array:
        """Convert raw predictions of shape (n_rows, n_outputs) to predictions."""

    @compile_method
    def compute_gradients(
        self,
        targets: Array,
        weights: Array,
        raw_predictions: Array,
        buffers: GradientBuffers,
        start: int,
        stop: int,
    ) -> None:
        """Fill rows ``start`` to ``stop`` of ``buffers``. ``raw_predictions`` has the gradients' shape."""

    @compile_method
    def compute_loss_and_stopping_metric(
        self, validation: ValidationSet, raw_predictions: Array, baseline: Array, logit_scale: float
    ) -> tuple[float, float]:
        """Return the loss and the early stopping metric, as weighted sums over ``validation``.

        Both are evaluated at ``baseline + logit_scale * (raw_predictions - baseline)``. Lower is better, and
        ``early_stopping`` treats both as negative log-likelihoods, in nats. The metric must be positive.
        """


class LogLoss(NamedTuple):
    """Cross-entropy. Targets are uint16 class indices, and every class occurs in training.

    Two classes have one output, the logit of class 1. More classes have one output each, under a softmax.
    """

    n_classes: int

    @property
    def n_outputs(self) -> int:
        return 1 if self.n_classes == 2 else self.n_classes

    def compute_baseline(self, targets: Array, weights: Array) -> Array:
        log_totals = np.log(np.bincount(targets, weights))
        logits = np.diff(log_totals) if self.n_classes == 2 else log_totals - log_totals.max()
        return np.asarray(logits, np.float32)

    def discretize_targets(self, targets: Array) -> Array:
        return targets

    def apply_inverse_link(self, raw_predictions: Array) -> Array:
        """Return float64 probabilities of shape (n_rows, n_classes)."""
        logits = np.zeros((len(raw_predictions), self.n_classes))
        logits[:, -self.n_outputs :] = raw_predictions
        # scipy.special.softmax has too much call overhead for a single row.
        logits -= np.maximum.reduce(logits, axis=1, keepdims=True)
        probabilities: Array = np.exp(logits, out=logits)
        probabilities /= np.add.reduce(probabilities, axis=1, keepdims=True)
        return probabilities

    def compute_gradients(
        self,
        targets: Array,
        weights: Array,
        raw_predictions: Array,
        buffers: GradientBuffers,
        start: int,
        stop: int,
    ) -> None:
        """The gradient is ``p - y`` and the hessian ``p * (1 - p)``, for probability p and one-hot target y.

        The magnitude is that of the true class's gradient.
        """
        if self.n_classes == 2:
            _compute_binomial_gradients(targets, weights, raw_predictions, buffers, start, stop)
        else:
            _compute_multinomial_gradients(targets, weights, raw_predictions, buffers, start, stop)

    def compute_loss_and_stopping_metric(
        self, validation: ValidationSet, raw_predictions: Array, baseline: Array, logit_scale: float
    ) -> tuple[float, float]:
        """The stopping metric is the Brier score, which tracks the error rate better than the log-loss does.

        It is doubled to match the log-loss in magnitude.
        """
        n_outputs, is_binary = len(raw_predictions), self.n_classes == 2
        log_loss, brier_score = broadcast(0), broadcast(0)
        for offset in range(0, len(validation.weights), WIDTH):
            row = validation.first_row + offset
            target, weight = load_vector(validation.targets, offset), load_vector(validation.weights, offset)
            # With two classes, class 0 has an implicit logit of 0, and output 0 belongs to class 1.
            max_logit = broadcast(0 if is_binary else -np.inf)
            for output in range(n_outputs):
                logit = load_scaled_predictions(raw_predictions, baseline, logit_scale, output, row)
                max_logit = compute_maximum(max_logit, logit)
            exp_sum = _approximate_exp(0 - max_logit) if is_binary else broadcast(0)
            target_exp, squared_exp_sum = mask_if_equal(target, 0, exp_sum), exp_sum * exp_sum
            for output in range(n_outputs):
                logit = load_scaled_predictions(raw_predictions, baseline, logit_scale, output, row)
                exponential = _approximate_exp(logit - max_logit)
                exp_sum += exponential
                squared_exp_sum += exponential * exponential
                target_exp += mask_if_equal(target, output + is_binary, exponential)
            normalizer = 1 / exp_sum
            # sum((p - y) ** 2) = 1 - 2 * p[target] + sum(p ** 2)
            brier_score += weight * (1 - (2 * target_exp - squared_exp_sum * normalizer) * normalizer)
            # -log(p) = -16 * log(root), where root = p ** (1 / 16) is near 1, and there
            # log(root) is close to 2 * (root - 1) / (root + 1).
            root = (target_exp * normalizer + _PROBABILITY_SMOOTHING) / (1 + _PROBABILITY_SMOOTHING)
            for _ in range(4):
                root = compute_sqrt(root)
            log_loss += weight * 32 * (1 - root) / (1 + root)
        return reduce_sum(log_loss), 2 * reduce_sum(brier_score)


@compile_helper
def load_scaled_predictions(
    raw_predictions: Array, baseline: Array, logit_scale: float, output: int, row: int
) -> Vector:
    """Load ``baseline + logit_scale * (raw_predictions - baseline)`` for ``WIDTH`` rows from ``row``."""
    scaled: Vector = (load_vector(raw_predictions, output, row) - baseline[output]) * logit_scale + baseline[
        output
    ]
    return scaled


@compile_inline
def _compute_binomial_gradients(
    targets: Array, weights: Array, raw_predictions: Array, buffers: GradientBuffers, start: int, stop: int
) -> None:
    for row in range(start, stop, WIDTH):
        target, weight = load_vector(targets, row), load_vector(weights, row)
        logit = load_vector(raw_predictions, 0, row)
        probability = 1 / (1 + _approximate_exp(compute_minimum(0 - logit, _MAX_LOGIT)))
        store_vector(weight * (probability - target), buffers.gradients, 0, row)
        store_vector(weight * probability * (1 - probability), buffers.hessians, 0, row)
        store_vector(weight * compute_abs(probability - target), buffers.magnitudes, row)


@compile_inline
def _compute_multinomial_gradients(
    targets: Array, weights: Array, raw_predictions: Array, buffers: GradientBuffers, start: int, stop: int
) -> None:
    n_classes = len(raw_predictions)
    exponentials = buffers.gradients  # Scratch space: each entry is read before its gradient overwrites it.
    for row in range(start, stop, WIDTH):
        target, weight = load_vector(targets, row), load_vector(weights, row)
        max_logit, exp_sum, magnitude = load_vector(raw_predictions, 0, row), broadcast(0), broadcast(0)
        for output in range(1, n_classes):
            max_logit = compute_maximum(max_logit, load_vector(raw_predictions, output, row))
        for output in range(n_classes):
            exponential = _approximate_exp(load_vector(raw_predictions, output, row) - max_logit)
            store_vector(exponential, exponentials, output, row)
            exp_sum += exponential
        normalizer = 1 / exp_sum
        for output in range(n_classes):
            probability = compute_minimum(load_vector(exponentials, output, row) * normalizer, 1)
            one_hot = mask_if_equal(target, output, 1)
            store_vector(weight * (probability - one_hot), buffers.gradients, output, row)
            store_vector(weight * probability * (1 - probability), buffers.hessians, output, row)
            magnitude += mask_if_equal(target, output, 1 - probability)
        store_vector(weight * magnitude, buffers.magnitudes, row)


@compile_helper
def _approximate_exp(exponent: Vector) -> Vector:
    """Return ``exp(max(exponent, -_MAX_LOGIT))`` to two digits or better, for ``exponent <= _MAX_LOGIT``."""
    # A Taylor series for exp(exponent / 32), squared five times.
    reduced = compute_maximum(exponent, -_MAX_LOGIT) * (1 / 32)
    result = 1 + reduced * (1 + reduced * (1 / 2 + reduced * (1 / 6 + reduced * (1 / 24))))
    for _ in range(5):
        result = result * result
    return result
