"""A HeatBoost classifier on the descriptor."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from weka_ca.deepca.automata.base import ImageAutomaton
from weka_ca.deepca.dataset import ImageDataset
from weka_ca.deepca.heads.base import Head
from weka_ca.deepca.hyperparameters import Hyperparameters
from weka_ca.deepca.scaling import FeatureScaler
from weka_ca.estimators.base import Estimator
from weka_ca.estimators.state import extract_state, nest_state
from weka_ca.schema import Array, make_numbered_attributes

_STATE_PREFIX = "heatboost"


class HeatBoostHead(Head[Estimator]):
    name = "heatboost"

    @classmethod
    def fit(
        cls,
        automaton: ImageAutomaton,
        dataset: ImageDataset,
        hyperparameters: Hyperparameters,
        rng: np.random.Generator,
    ) -> Self:
        descriptors, targets = dataset.extract_features(automaton.compute_descriptor), dataset.targets
        scaler = FeatureScaler.from_fisher_scores(descriptors, targets)
        model = _make_classifier(random_state=int(rng.integers(2**31))).fit_encoded(
            scaler.transform(descriptors).astype(np.float64),
            targets.labels,
            make_numbered_attributes(descriptors.shape[1]),
            np.arange(targets.n_classes),
            targets.compute_balanced_weights(),
            targets.groups if targets.n_groups < len(descriptors) else None,
        )
        return cls(automaton, scaler, model)

    def describe(self, class_names: Sequence[str]) -> str:
        return f"Head: HeatBoost.\n{self.model.describe()}"

    def _predict_scaled(self, samples: Array) -> Array:
        return self.model.predict_encoded(samples.astype(np.float64))

    def _export_model(self) -> dict[str, Array]:
        return nest_state(_STATE_PREFIX, self.model.export_state())

    @staticmethod
    def _restore_model(state: Mapping[str, Array], n_features: int, n_classes: int) -> Estimator:
        attributes, classes = make_numbered_attributes(n_features), np.arange(n_classes)
        return _make_classifier().restore_fitted(attributes, classes, extract_state(_STATE_PREFIX, state))


def _make_classifier(**parameters: Any) -> Estimator:
    # Imported here so that the other heads do not pay for loading HeatBoost's kernels.
    from weka_ca.heatboost.estimators import HeatBoostClassifier

    return HeatBoostClassifier(**parameters)
