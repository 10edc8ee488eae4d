"""The scaled samples on which a head is trained."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import batched
from typing import Self

import numpy as np

from weka_ca.deepca.scaling import FeatureScaler
from weka_ca.deepca.targets import Targets
from weka_ca.schema import Array

# Samples are loaded in blocks of about this size, so memory does not grow with their number.
BLOCK_SIZE = 128


@dataclass(frozen=True)
class TrainingSamples:
    """Each image contributes ``samples_per_image`` samples, which have its label and its weight."""

    targets: Targets
    image_weights: Array
    samples_per_image: int
    scaler: FeatureScaler
    load_block: Callable[[Array, Array], Array]
    """Maps image indices, and sample indices within those images, to a matrix of scaled samples."""
    class_means: Array
    """The weighted mean of each class's scaled samples, of shape (n_classes, n_features)."""

    @classmethod
    def from_descriptors(cls, descriptors: Array, targets: Targets) -> Self:
        """Use each image's descriptor, scaled by the Fisher scores, as its only sample."""
        weights = targets.compute_balanced_weights()
        scaler = FeatureScaler.from_fisher_scores(descriptors, targets)
        scaled = scaler.transform(descriptors)
        class_weights = (targets.labels == np.arange(targets.n_classes)[:, None]) * weights
        class_means = class_weights @ scaled / np.maximum(class_weights.sum(axis=1)[:, None], 1e-300)
        return cls(targets, weights, 1, scaler, lambda image_indices, _: scaled[image_indices], class_means)


def iter_shuffled_blocks(
    n_images: int,
    samples_per_image: int,
    block_size: int,
    rng: np.random.Generator,
    max_passes: int | None = None,
) -> Iterator[tuple[Array, Array]]:
    """Yield blocks of (image indices, sample indices) that cover every sample once, in random order.

    Each pass takes one sample from every image, so the list of all samples is never materialized.
    ``max_passes`` limits the iteration to a random subset.
    """
    offsets = rng.integers(samples_per_image, size=n_images)
    index_pairs = (
        (image_index, (offsets[image_index] + pass_index) % samples_per_image)
        for pass_index in range(samples_per_image)[:max_passes]
        for image_index in rng.permutation(n_images)
    )
    for block in batched(index_pairs, block_size, strict=False):
        image_indices, sample_indices = np.array(block).T
        yield image_indices, sample_indices
