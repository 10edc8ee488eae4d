"""The residuals of a short pilot booster, on which candidate constructed attributes are tested."""

from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.binning import MAX_BINS
from weka_ca.heatboost.booster import create_booster
from weka_ca.heatboost.hyperparameters import Hyperparameters
from weka_ca.heatboost.lattice import FEATURE
from weka_ca.heatboost.loss import Loss, allocate_gradient_buffers
from weka_ca.heatboost.loss_evaluation import compute_gradients
from weka_ca.heatboost.sampling import FeaturePool, build_sampling_table
from weka_ca.heatboost.scheduler import BoosterRun, BoosterScheduler
from weka_ca.heatboost.splitting import MIN_UNIVARIATE_BINS
from weka_ca.heatboost.threads import ThreadPool
from weka_ca.heatboost.training_data import TrainingData, hold_out_rows
from weka_ca.schema import Array

_MAX_OUTPUTS = 3
# The first residuals lack the main effects. A longer pilot would memorize what the candidates explain.
_SEARCH_ITERATIONS = 24
_CONFIRMATION_ITERATIONS = 128
_DEPTH = 6


class Residuals(NamedTuple):
    """Float32 arrays of shape (n_outputs, n_rows), for the outputs with the largest hessian sums."""

    gradients: Array
    hessians: Array


class Pilot:
    """A booster on all rows of ``data``, without derived features."""

    def __init__(
        self,
        data: TrainingData,
        sampling_weights: Array,
        loss: Loss,
        baseline: Array,
        hyperparameters: Hyperparameters,
        rng: np.random.Generator,
    ) -> None:
        self._data, self._loss, n_features = data, loss, len(sampling_weights)
        hyperparameters = hyperparameters._replace(
            max_iterations=_CONFIRMATION_ITERATIONS,
            max_model_bytes=_CONFIRMATION_ITERATIONS * MAX_BINS * loss.n_outputs,
            n_splits=_DEPTH,
            max_splits=_DEPTH,
            max_cells=MAX_BINS,
            max_refinement_probability=0.0,
            learning_rate=0.3,
            diffusion=0.2,
        )
        univariate_features = np.flatnonzero(data.last_bins + 1 >= MIN_UNIVARIATE_BINS)
        feature_pool = FeaturePool(build_sampling_table(sampling_weights), univariate_features, n_features, 0)
        weights, validation = hold_out_rows(data, 0, 0)
        rng_state = rng.bit_generator.random_raw(1)
        booster = create_booster(weights, baseline, rng_state, feature_pool, hyperparameters)
        self._run = BoosterRun(booster, hyperparameters, validation)
        self._scheduler = BoosterScheduler(data, loss, baseline, ThreadPool(1))
        self.residuals = self._advance_booster(_SEARCH_ITERATIONS)
        features = booster.lattices.splits[..., FEATURE].ravel()
        self.feature_importances = np.bincount(features, booster.split_importances.ravel(), n_features)

    def compute_late_residuals(self) -> Residuals:
        """Continue boosting. What then remains is structure that lattices do not find by themselves."""
        return self._advance_booster(_CONFIRMATION_ITERATIONS)

    def _advance_booster(self, stop: int) -> Residuals:
        self._scheduler.advance_boosters([self._run], stop)
        booster, buffers = (
            self._run.booster,
            allocate_gradient_buffers(self._loss.n_outputs, len(self._data.targets)),
        )
        compute_gradients(
            self._loss, self._data.targets, booster.row_weights, booster.raw_predictions, buffers
        )
        outputs = np.argsort(-buffers.hessians.sum(axis=1), kind="stable")[:_MAX_OUTPUTS]
        return Residuals(buffers.gradients[outputs], buffers.hessians[outputs])
