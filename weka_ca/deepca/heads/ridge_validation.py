"""Cross-validating the ridge head's models over the training groups, and comparing their log-losses."""

import math
from typing import NamedTuple

import numpy as np

from weka_ca.deepca.heads.calibration import Calibration
from weka_ca.deepca.heads.discriminant import fit_discriminant
from weka_ca.deepca.heads.ridge_problem import RidgeProblem, RidgeSettings
from weka_ca.deepca.targets import Targets
from weka_ca.schema import Array

N_FOLDS = 5


class Mixture(NamedTuple):
    """The logits are ``biases`` plus the scaled scores of the structure model and the colour model."""

    settings: RidgeSettings
    structure_scale: float
    colour_scale: float
    biases: Array
    discriminant: Array | None = None
    """If not None, it multiplies the sum of the scaled scores."""


class Validator:
    """Calibrates and compares the held-out scores of models, on one set of folds."""

    def __init__(self, problem: RidgeProblem, rng: np.random.Generator) -> None:
        self._problem, self._targets = problem, _remove_unusable_groups(problem.targets)
        self._fold_indices = self._targets.assign_folds(N_FOLDS, rng)
        self._weights = _compute_held_out_weights(self._targets, self._fold_indices)
        self._colour_scores = problem.cross_validate_colours(self._fold_indices)
        self._structure_scores: dict[RidgeSettings, Array] = {}

    def calibrate_models(self, settings: RidgeSettings | None, *, uses_colour: bool = False) -> Calibration:
        """Calibrate the structure model, unless ``settings`` is None, and then the colour model."""
        scores = [self._colour_scores] if uses_colour else []
        if settings is not None:
            if settings not in self._structure_scores:
                self._structure_scores[settings] = self._problem.cross_validate_structure(
                    settings, self._fold_indices
                )
            scores.insert(0, self._structure_scores[settings])
        return Calibration.fit(np.array(scores), self._targets.labels, self._weights, self._targets.n_groups)

    def calibrate_mixture(self, mixture: Mixture) -> Calibration:
        settings = mixture.settings if mixture.structure_scale else None
        return self.calibrate_models(settings, uses_colour=mixture.colour_scale > 0)

    def calibrate_discriminant(self, mixture: Mixture) -> tuple[Mixture, Calibration] | None:
        """Add a discriminant analysis of the scores, and calibrate it on folds that it was not fitted to.

        Return None if there are under three classes, or if a class cannot be held out.
        """
        labels, weights = self._targets.labels, self._weights
        if len(np.unique(labels)) < 3 or not weights.all():
            return None
        scores = mixture.colour_scale * self._colour_scores
        if mixture.structure_scale:
            scores += mixture.structure_scale * self._structure_scores[mixture.settings]
        logits = np.empty_like(scores)
        for fold in np.unique(self._fold_indices):
            is_test = self._fold_indices == fold
            matrix, biases = fit_discriminant(scores[~is_test], labels[~is_test], weights[~is_test])
            logits[is_test] = scores[is_test] @ matrix + biases
        calibration = Calibration.fit(logits[None], labels, weights, self._targets.n_groups)
        (matrix, biases), (scale,) = fit_discriminant(scores, labels, weights), calibration.scales
        biases = scale * biases + calibration.biases
        return mixture._replace(biases=biases, discriminant=scale * matrix), calibration

    def is_better(
        self, candidate: Calibration, incumbent: Calibration, min_gain: float, margin: float = 0
    ) -> bool:
        """Return whether the gain in log-loss plus ``margin`` exceeds ``min_gain`` standard errors."""
        gains = incumbent.losses - candidate.losses
        return bool(
            gains.sum() + margin > min_gain * _compute_standard_error(gains, self._weights, self._targets)
        )

    def compute_chance_loss(self) -> float:
        return math.log(max(len(np.unique(self._targets.labels[self._weights > 0])), 1))


def _remove_unusable_groups(targets: Targets) -> Targets:
    """Make each image a group, unless at least two classes occur in several groups."""
    _, first_images = np.unique(targets.compute_strata(), return_index=True)
    if np.count_nonzero(np.bincount(targets.labels[first_images]) > 1) >= 2:
        return targets
    return targets._replace(groups=np.arange(len(targets.labels)))


def _compute_held_out_weights(targets: Targets, fold_indices: Array) -> Array:
    """Return weights that equalize the classes, but are 0 for a class that occurs in only one fold."""
    is_present = np.zeros((targets.n_classes, N_FOLDS), bool)
    is_present[targets.labels, fold_indices] = True
    return np.asarray(targets.compute_equalized_weights() * (is_present.sum(axis=1) > 1)[targets.labels])


def _compute_standard_error(gains: Array, weights: Array, targets: Targets) -> float:
    """Return the standard error of the sum of weighted ``gains``, which are correlated within a stratum."""
    if not weights.any():
        return 0.0
    residuals = gains - gains.sum() * weights / weights.sum()
    return float(np.linalg.norm(np.bincount(targets.compute_strata(), residuals)))
