"""How an image becomes the input samples of a head: one descriptor, or one feature map for each patch."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from weka_ca.deepca.dataset import ImageDataset
from weka_ca.deepca.samples import BLOCK_SIZE, TrainingSamples, iter_shuffled_blocks
from weka_ca.deepca.scaling import FeatureScaler
from weka_ca.schema import Array

if TYPE_CHECKING:
    from weka_ca.deepca.automata.base import ImageAutomaton
    from weka_ca.deepca.automata.patches import PatchAutomaton

# Cell values are from 0 to 255, so this limit never clips.
_PATCH_CLIP_LIMIT = 256
# The standard deviation of the cell values is estimated on this many patches of each image.
_STD_PATCHES_PER_IMAGE = 4
_MIN_PATCH_STD = 1e-3


class Representation(ABC):
    """Every image yields ``samples_per_image`` samples of ``n_features`` values each."""

    n_features: int
    samples_per_image: int

    @abstractmethod
    def iter_samples(self, planes: Array) -> Iterator[Array]:
        """Yield the unscaled samples of one image, in batches of shape (n_samples, ...)."""

    @abstractmethod
    def build_training_samples(
        self, dataset: ImageDataset, rng: np.random.Generator, *, allow_raw_scale: bool
    ) -> TrainingSamples:
        """Fit a scaler to the samples of ``dataset``, and return them with it.

        If ``allow_raw_scale`` is true, feature maps that are computed as published stay in grey levels.
        """


class DescriptorRepresentation(Representation):
    """One sample for each image: its descriptor."""

    samples_per_image = 1

    def __init__(self, automaton: ImageAutomaton) -> None:
        self.automaton = automaton
        self.n_features = len(automaton.get_feature_names())

    def iter_samples(self, planes: Array) -> Iterator[Array]:
        yield self.automaton.compute_descriptor(planes)[None]

    def build_training_samples(
        self, dataset: ImageDataset, rng: np.random.Generator, *, allow_raw_scale: bool
    ) -> TrainingSamples:
        descriptors = dataset.extract_features(self.automaton.compute_descriptor)
        return TrainingSamples.from_descriptors(descriptors, dataset.targets)


class PatchRepresentation(Representation):
    """One sample for each patch: its last feature map, centred on the mean score matrix."""

    def __init__(self, automaton: PatchAutomaton) -> None:
        self.automaton = automaton
        self.n_features = automaton.score_matrices[0].size
        self.samples_per_image = len(automaton.patch_origins)

    def iter_samples(self, planes: Array) -> Iterator[Array]:
        return self.automaton.iter_last_maps(planes)

    def build_training_samples(
        self, dataset: ImageDataset, rng: np.random.Generator, *, allow_raw_scale: bool
    ) -> TrainingSamples:
        automaton, images, targets = self.automaton, dataset.load_all_images(), dataset.targets
        class_means = automaton.score_matrices.reshape(targets.n_classes, -1)
        mean = class_means[np.unique(targets.labels)].mean(axis=0)
        keeps_raw_scale = allow_raw_scale and automaton.as_published
        weights = automaton.compute_image_weights(targets)
        relative_weights = weights / automaton.compute_image_weights(targets.remove_weights())
        scale = 1.0 if keeps_raw_scale else 1 / self._estimate_std(images, relative_weights, mean, rng)
        scaler = FeatureScaler.from_values(mean, _PATCH_CLIP_LIMIT, scale)

        def load_block(image_indices: Array, patch_indices: Array) -> Array:
            return scaler.transform(self._compute_samples(images, image_indices, patch_indices))

        return TrainingSamples(
            targets, weights, self.samples_per_image, scaler, load_block, scaler.transform(class_means)
        )

    def _estimate_std(
        self, images: list[Array], weights: Array, mean: Array, rng: np.random.Generator
    ) -> float:
        """Estimate one standard deviation for all features."""
        blocks = list(
            iter_shuffled_blocks(len(images), self.samples_per_image, BLOCK_SIZE, rng, _STD_PATCHES_PER_IMAGE)
        )
        variances = [np.square(self._compute_samples(images, *block) - mean).mean(axis=1) for block in blocks]
        patch_weights = np.concatenate([weights[image_indices] for image_indices, _ in blocks])
        patch_weights = (patch_weights / patch_weights.mean()).astype(np.float32)
        std: float = float((np.concatenate(variances) * patch_weights).mean()) ** 0.5
        return max(std, _MIN_PATCH_STD)

    def _compute_samples(self, images: list[Array], image_indices: Array, patch_indices: Array) -> Array:
        patches = self.automaton.extract_patches([images[index] for index in image_indices], patch_indices)
        return self.automaton.compute_last_maps(patches).reshape(len(patches), -1)
