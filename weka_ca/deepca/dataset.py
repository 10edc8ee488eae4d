"""The training images of one fit, loaded on demand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from weka_ca.deepca.image_io import ImageSource, map_images
from weka_ca.deepca.preprocessing import Preprocessor
from weka_ca.deepca.targets import Targets
from weka_ca.schema import Array


@dataclass
class ImageDataset:
    """Image sources with their targets. Only the ``load_`` methods add preprocessed images to the cache."""

    sources: Sequence[ImageSource]
    targets: Targets
    preprocessor: Preprocessor
    n_threads: int
    _cache: dict[int, Array] = field(default_factory=dict)

    def load_images(self, indices: Sequence[int] | Array) -> list[Array]:
        """Return the planes of the images at ``indices``, and cache them."""
        images = map_images(self._get_planes, list(indices), self.n_threads)
        self._cache.update(zip(indices, images, strict=True))
        return images

    def load_all_images(self) -> list[Array]:
        return self.load_images(range(len(self.sources)))

    def select_images(self, indices: Array) -> Self:
        sources = [self.sources[index] for index in indices]
        return type(self)(sources, self.targets.select_images(indices), self.preprocessor, self.n_threads)

    def sample_images(self, max_count: int, rng: np.random.Generator) -> Self:
        return self.select_images(self.targets.sample_indices(max_count, rng))

    def map_planes[Result](self, function: Callable[[int, Array], Result]) -> list[Result]:
        """Return ``function(index, planes)`` for each image."""
        indices = range(len(self.sources))
        return map_images(lambda index: function(index, self._get_planes(index)), indices, self.n_threads)

    def extract_features(self, extractor: Callable[[Array], Array]) -> Array:
        """Return a matrix with the row ``extractor(planes)`` for each image."""
        return np.array(self.map_planes(lambda _, planes: extractor(planes)))

    def _get_planes(self, index: int) -> Array:
        if index in self._cache:
            return self._cache[index]
        return self.preprocessor.load_planes(self.sources[index])
