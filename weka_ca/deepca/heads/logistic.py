"""L2-regularized logistic regression on the descriptor."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from weka_ca.deepca.automata.base import ImageAutomaton
from weka_ca.deepca.dataset import ImageDataset
from weka_ca.deepca.fisher_score import compute_fisher_scores
from weka_ca.deepca.heads.base import MLPHead
from weka_ca.deepca.heads.effects import describe_effects
from weka_ca.deepca.heads.mlp import MLP
from weka_ca.deepca.hyperparameters import Hyperparameters
from weka_ca.deepca.scaling import FeatureScaler
from weka_ca.deepca.targets import Targets
from weka_ca.schema import Array

# From the strongest to the weakest.
CANDIDATE_PENALTIES = (0.2, 0.05, 0.01)
N_FOLDS = 5
# Bounds the log-loss of a confident error.
_PROBABILITY_SMOOTHING = 1e-3


class LogisticHead(MLPHead):
    name = "logistic"

    @classmethod
    def fit(
        cls,
        automaton: ImageAutomaton,
        dataset: ImageDataset,
        hyperparameters: Hyperparameters,
        rng: np.random.Generator,
    ) -> Self:
        descriptors = dataset.extract_features(automaton.compute_descriptor)
        penalty = hyperparameters.penalty or select_penalty(descriptors, dataset.targets, rng)
        return cls(automaton, *fit_logistic_model(descriptors, dataset.targets, penalty))

    def describe(self, class_names: Sequence[str]) -> str:
        names = self.automaton.get_feature_names()
        effects = describe_effects(self.model, self.scaler, names, class_names)
        return "\n".join([f"Head: logistic regression on {len(names)} features.", *effects])

    @staticmethod
    def _restore_model(state: Mapping[str, Array], n_features: int, n_classes: int) -> MLP:
        return MLP.from_state(state, n_features, n_classes).validate_linearity()


def fit_logistic_model(descriptors: Array, targets: Targets, penalty: float) -> tuple[FeatureScaler, MLP]:
    """Fit a scaler and a linear model. The scaler weakens the penalty on features with high Fisher scores."""
    scaler = FeatureScaler.from_fisher_scores(descriptors, targets)
    n_images, n_features = descriptors.shape
    coefficients, intercepts = np.zeros((n_features, targets.n_classes)), np.zeros(targets.n_classes)
    present_classes = np.unique(targets.labels)
    if len(present_classes) > 1:
        # Images of one group are correlated, so the effective sample size is taken to be the geometric mean
        # of the numbers of groups and images.
        effective_fraction = (targets.n_groups / n_images) ** 0.5
        mean_fisher_score = compute_fisher_scores(descriptors, targets).mean()
        inverse_penalty = effective_fraction * mean_fisher_score / (n_features * penalty)
        # Scaling the sample weights is equivalent to setting C, which scikit-learn is deprecating.
        weights = inverse_penalty * targets.compute_balanced_weights()
        regression = LogisticRegression(max_iter=2000, tol=1e-5)
        regression.fit(scaler.transform(descriptors).astype(np.float64), targets.labels, weights)
        # For two classes scikit-learn returns only the coefficients of the second.
        columns = present_classes[1:] if len(present_classes) == 2 else present_classes
        coefficients[:, columns], intercepts[columns] = regression.coef_.T, regression.intercept_
    model = MLP.from_coefficients(coefficients, intercepts)
    model.mask_classes(targets.absent_classes)
    return scaler, model


def select_penalty(descriptors: Array, targets: Targets, rng: np.random.Generator) -> float:
    """Select a weaker penalty only if it lowers the groups' held-out log-loss by over two standard errors.

    With a few dozen groups the differences between penalties are mostly noise, and the strongest is safest.
    """
    best_penalty = CANDIDATE_PENALTIES[0]
    if targets.n_groups < 2 * N_FOLDS:
        return best_penalty
    group_indices = np.unique(targets.groups, return_inverse=True)[1]
    fold_indices = targets.assign_folds(N_FOLDS, rng)
    best_losses = _compute_held_out_losses(descriptors, targets, fold_indices, best_penalty)
    for penalty in CANDIDATE_PENALTIES[1:]:
        losses = _compute_held_out_losses(descriptors, targets, fold_indices, penalty)
        gains = np.bincount(group_indices, targets.compute_balanced_weights() * (best_losses - losses))
        if gains.mean() > 2 * gains.std(ddof=1) / len(gains) ** 0.5:
            best_penalty, best_losses = penalty, losses
    return best_penalty


def _compute_held_out_losses(
    descriptors: Array, targets: Targets, fold_indices: Array, penalty: float
) -> Array:
    """Return the cross-validated log-loss of each image."""
    true_class_probabilities = np.empty(len(descriptors))
    for fold in range(N_FOLDS):
        train, test = np.flatnonzero(fold_indices != fold), np.flatnonzero(fold_indices == fold)
        scaler, model = fit_logistic_model(descriptors[train], targets.select_images(train), penalty)
        probabilities = model.predict_proba(scaler.transform(descriptors[test]))
        true_class_probabilities[test] = probabilities[np.arange(len(test)), targets.labels[test]]
    return np.asarray(-np.log(true_class_probabilities + _PROBABILITY_SMOOTHING))
