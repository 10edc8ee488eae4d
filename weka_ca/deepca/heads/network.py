"""The paper's head: a multilayer perceptron, trained by minibatch gradient descent."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from weka_ca.deepca.automata.base import ImageAutomaton
from weka_ca.deepca.dataset import ImageDataset
from weka_ca.deepca.heads.base import MLPHead
from weka_ca.deepca.heads.mlp import MLP
from weka_ca.deepca.heads.optimisers import OPTIMISER_TYPES
from weka_ca.deepca.hyperparameters import Hyperparameters
from weka_ca.deepca.representations import Representation
from weka_ca.deepca.samples import BLOCK_SIZE, TrainingSamples, iter_shuffled_blocks
from weka_ca.deepca.scaling import MAX_MAGNITUDE
from weka_ca.errors import InputError


class NetworkHead(MLPHead):
    name = "network"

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
        samples = cls.make_representation(automaton).build_training_samples(
            dataset, rng, allow_raw_scale=True
        )
        return cls(automaton, samples.scaler, train_network(samples, hyperparameters, rng))

    def describe(self, class_names: Sequence[str]) -> str:
        return f"Head: multilayer perceptron with {' - '.join(map(str, self.model.layer_sizes))} units."


def train_network(
    samples: TrainingSamples, hyperparameters: Hyperparameters, rng: np.random.Generator
) -> MLP:
    """Train an MLP on the weighted cross-entropy. Raise InputError if its parameters diverge."""
    targets, weights = samples.targets, samples.image_weights.astype(np.float32)
    learning_rate, batch_size = hyperparameters.learning_rate, hyperparameters.batch_size
    model = MLP.from_layer_sizes([len(samples.scaler.mean), *hyperparameters.hidden, targets.n_classes], rng)
    optimiser = OPTIMISER_TYPES[hyperparameters.optimiser](model, learning_rate, batch_size)
    block_size = max(1, BLOCK_SIZE // batch_size) * batch_size
    for _ in range(hyperparameters.epochs):
        blocks = iter_shuffled_blocks(len(weights), samples.samples_per_image, block_size, rng)
        with np.errstate(all="ignore"):  # Overflow is reported once, after the epoch.
            for image_indices, sample_indices in blocks:
                inputs = samples.load_block(image_indices, sample_indices)
                optimiser.train_block(inputs, targets.labels[image_indices], weights[image_indices])
        if not all(np.abs(parameter).max() < MAX_MAGNITUDE for parameter in model.parameters):
            raise InputError(f"the network diverged; lower learning_rate from {learning_rate:g}")
    model.mask_classes(targets.absent_classes)
    return model
