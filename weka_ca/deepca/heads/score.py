"""The paper's score-matrix classifier (Definition 5), which is a nearest-centroid classifier."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from weka_ca.deepca.automata.base import ImageAutomaton
from weka_ca.deepca.dataset import ImageDataset
from weka_ca.deepca.heads.base import MLPHead
from weka_ca.deepca.heads.mlp import MLP
from weka_ca.deepca.hyperparameters import Hyperparameters
from weka_ca.deepca.representations import Representation
from weka_ca.deepca.samples import TrainingSamples


class ScoreHead(MLPHead):
    name = "score"

    @staticmethod
    def make_representation(automaton: ImageAutomaton) -> Representation:
        return automaton.make_output_representation()

    @classmethod
    def fit(
        cls,
        automaton: ImageAutomaton,
        dataset: ImageDataset,
        hyperparameters: Hyperparameters,
        rng: np.random.Generator,
    ) -> Self:
        # On the raw scale the squared errors would saturate the softmax.
        samples = cls.make_representation(automaton).build_training_samples(
            dataset, rng, allow_raw_scale=False
        )
        return cls(automaton, samples.scaler, fit_nearest_centroid(samples))

    def describe(self, class_names: Sequence[str]) -> str:
        return "Head: nearest score matrix (class mean) by mean squared error."


def fit_nearest_centroid(samples: TrainingSamples) -> MLP:
    """Return the model whose logits are minus half the mean squared error to each class mean.

    The quadratic term is the same for all classes and cancels in the softmax, so the model is linear.
    The class priors are equal, unless the sample weights favour a class.
    """
    centroids = samples.class_means
    intercepts = np.log(samples.targets.compute_class_factors()) - np.square(centroids).mean(axis=1) / 2
    model = MLP.from_coefficients(centroids.T / centroids.shape[1], intercepts)
    model.mask_classes(samples.targets.absent_classes)
    return model
