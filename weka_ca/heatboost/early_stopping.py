"""Early stopping and calibration, on the boosters' validation rows.

Boosters run from one *checkpoint* to the next. At each, the validation loss is evaluated for several *logit
scales*: factors on everything that the lattices add to the baseline. On a small table the best checkpoint and
scale are uncertain, so the model is an average over them, weighted by validation performance. Such an average
only multiplies each iteration's lattices by a constant, its *multiplier*.
"""

import numpy as np

from weka_ca.heatboost.jit import compile_kernel
from weka_ca.heatboost.loss import Loss
from weka_ca.heatboost.training_data import ValidationSet
from weka_ca.schema import Array

LOGIT_SCALES = np.geomspace(0.25, 2.5, 9)
LOSS, STOPPING_METRIC = range(2)

# A negative log-prior, which keeps the scale near 1 when there are few validation rows.
_SCALE_PENALTY = np.log(LOGIT_SCALES) ** 2
# Validation measures single boosters. Their mean has less variance, so its best scale is larger.
_ENSEMBLE_SCALE_CORRECTION = 1.05
# Interactions of many features need some iterations to lower the loss at all.
_MIN_ITERATIONS = 24
# Doubling the iterations must lower the metric by this fraction of its first value, per iteration run.
_MIN_IMPROVEMENT_PER_ITERATION = 2e-5
# Checkpoints are weighted by a softmax of the negated metric, with this temperature.
_SOFTMAX_TEMPERATURE = 2.0
# Trailing checkpoints with less than this fraction of the best one's weight are dropped.
_MIN_RELATIVE_TAIL_WEIGHT = 0.02


def list_checkpoints(max_iterations: int) -> list[int]:
    """Return the iteration counts at which to validate. It doubles every second checkpoint.

    >>> list_checkpoints(30)
    [2, 4, 6, 8, 12, 16, 24, 30]
    """
    counts = [2, *(base << power for power in range(1, max_iterations.bit_length()) for base in (2, 3))]
    return [*(count for count in counts if count < max_iterations), max_iterations]


@compile_kernel
def compute_validation_losses(
    loss: Loss, validation: ValidationSet, raw_predictions: Array, baseline: Array, losses: Array
) -> None:
    """Fill ``losses``, of shape (2, n_scales), with ``LOSS`` and ``STOPPING_METRIC`` at each logit scale."""
    for index, scale in enumerate(LOGIT_SCALES):
        losses[LOSS, index], losses[STOPPING_METRIC, index] = loss.compute_loss_and_stopping_metric(
            validation, raw_predictions, baseline, scale
        )


class EarlyStopping:
    """The validation history of one ensemble, and the decisions that follow from it."""

    def __init__(self) -> None:
        self._iteration_counts = [0]
        self._losses_by_scale: list[Array] = []
        self._metrics: list[float] = []

    @property
    def best_metric(self) -> float:
        """The lowest stopping metric at any checkpoint and scale."""
        return min(self._metrics)

    def record_checkpoint(self, n_iterations: int, losses: Array) -> None:
        """Record ``compute_validation_losses``, summed over the boosters."""
        self._iteration_counts.append(n_iterations)
        self._losses_by_scale.append(losses[LOSS] + _SCALE_PENALTY)
        self._metrics.append(float((losses[STOPPING_METRIC] + _SCALE_PENALTY).min()))

    def should_stop(self) -> bool:
        """Return whether the last doubling of the iterations improved the metric too little for its cost."""
        n_iterations = self._iteration_counts[-1]
        if n_iterations < _MIN_ITERATIONS:
            return False
        improvement = min(self._metrics[:-2]) - min(self._metrics[-2:])
        return improvement < _MIN_IMPROVEMENT_PER_ITERATION * self._metrics[0] * n_iterations

    def compute_iteration_multipliers(self) -> Array:
        """Return the factor on each iteration's lattices that gives the weighted mean of the checkpoints.

        The model of checkpoint c is its iterations times ``logit_scales[c]``. So an iteration's multiplier is
        the sum of ``weights[c] * logit_scales[c]`` over the checkpoints that include it, divided by the sum
        of all weights. Multipliers are non-increasing and can exceed 1. Later iterations are dropped.
        """
        multipliers = np.cumsum(self.compute_checkpoint_factors()[::-1])[::-1]
        return np.repeat(multipliers, np.diff(self._iteration_counts)[: len(multipliers)])

    def compute_checkpoint_factors(self) -> Array:
        """Return each checkpoint's normalized weight times its logit scale, except negligible last ones."""
        weights = self._compute_checkpoint_weights()
        logit_scales = self._estimate_logit_scales()[: len(weights)]
        return np.asarray(_ENSEMBLE_SCALE_CORRECTION * weights * logit_scales / weights.sum())

    def _estimate_logit_scales(self) -> Array:
        """Return each checkpoint's posterior geometric mean of the scales. Calibration uses the loss."""
        losses = np.array(self._losses_by_scale)
        posterior = np.exp(losses.min(axis=1, keepdims=True) - losses)
        return np.asarray(np.exp((posterior * np.log(LOGIT_SCALES)).sum(axis=1) / posterior.sum(axis=1)))

    def _compute_checkpoint_weights(self) -> Array:
        """Return unnormalized weights from the stopping metric, without the negligible trailing ones."""
        likelihoods = np.exp((self.best_metric - np.array(self._metrics)) / _SOFTMAX_TEMPERATURE)
        # Checkpoint c takes the likelihood of c - 1, because the boosters' mean overfits later than each one.
        weights = np.concatenate([[0], likelihoods[:-1]])
        weights[-1] += likelihoods[-1]
        return weights[: np.flatnonzero(weights >= _MIN_RELATIVE_TAIL_WEIGHT)[-1] + 1]
