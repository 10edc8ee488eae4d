"""The ridge head's regression problem on a sample of the training images."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from weka_ca.deepca.augmentation import change_stain, zoom_in, zoom_out
from weka_ca.deepca.automata.texture import TextureAutomaton
from weka_ca.deepca.dataset import ImageDataset
from weka_ca.deepca.heads.ridge_solver import NormalEquations, solve_dual
from weka_ca.deepca.image_io import is_grey, map_images
from weka_ca.deepca.scaling import FeatureScaler
from weka_ca.deepca.texture.blocks import FeatureKind, fit_block_scaler, get_kind_mask
from weka_ca.schema import Array

MAX_AUGMENTED_IMAGES = 320
# Makes the values of the ``penalty`` parameter comparable with those of the logistic head.
PENALTY_UNIT = 0.01

_AUGMENTATIONS = (zoom_out, zoom_in, change_stain)
_COLOUR_PENALTY = 0.2
# A few blank tiles in a class do not teach the model to classify grey images.
_MAX_GREY_FRACTION = 0.2


class RidgeSettings(NamedTuple):
    """The settings of the structure model. A weight multiplies the variance of its features."""

    stain_weight: float = 1.0
    centre_weight: float = 0.0
    zoom_invariance: float = 3.0
    stain_invariance: float = 0.3
    penalty: float = 0.08

    def get_kind_weights(self) -> dict[FeatureKind, float]:
        return {
            FeatureKind.TEXTURE: 1.0,
            FeatureKind.STAIN: self.stain_weight,
            FeatureKind.CENTRE_TEXTURE: self.centre_weight,
            FeatureKind.CENTRE_STAIN: self.centre_weight * self.stain_weight,
        }


class LinearModel(NamedTuple):
    coefficients: Array
    """Of shape (n_features, n_classes)."""
    intercepts: Array


class RidgeProblem:
    """Scaled features of images, followed by the differences that augmentations make to some of them.

    There are two models. The *structure* model uses all features but the absolute colours. The *colour* model
    uses only those, scaled by their Fisher scores and with a strong penalty, which suits a few groups.
    """

    def __init__(self, automaton: TextureAutomaton, dataset: ImageDataset, rng: np.random.Generator) -> None:
        self.targets, self._blocks, self._n_threads = dataset.targets, automaton.blocks, dataset.n_threads
        n_images = len(dataset.sources)
        augmented = dataset.targets.sample_indices(MAX_AUGMENTED_IMAGES, rng)
        rngs = dict(zip(augmented.tolist(), rng.spawn(len(augmented)), strict=True))

        def extract_features(index: int, planes: Array) -> tuple[list[Array], bool]:
            variants = [augment(planes, rngs[index]) for augment in _AUGMENTATIONS if index in rngs]
            return list(map(automaton.compute_features, [planes, *variants])), is_grey(planes)

        results, grey_flags = zip(*dataset.map_planes(extract_features), strict=True)
        labels = self.targets.labels
        self.has_grey_images = bool(
            np.any(np.bincount(labels, grey_flags) > _MAX_GREY_FRACTION * np.bincount(labels))
        )
        features = np.array([result[0] for result in results])
        self._is_colour = get_kind_mask(self._blocks, FeatureKind.COLOUR)
        self._colours = features[:, self._is_colour]
        self.scaler = fit_block_scaler(features, self.targets.compute_equalized_weights(), self._blocks)
        colour_scaler = self._fit_colour_scaler(np.arange(n_images))
        for array, colour_array in zip(self.scaler, colour_scaler, strict=True):
            array[self._is_colour] = colour_array

        self._sources = np.r_[np.arange(n_images), np.repeat(augmented, len(_AUGMENTATIONS))]
        variants = np.array([variant for index in augmented for variant in results[index][1:]])
        self.rows = self.scaler.transform(np.vstack([features, variants]))
        self.rows[n_images:] -= self.rows[self._sources[n_images:]]
        self._kernels = {kind: self._compute_kernel(kind) for kind in RidgeSettings().get_kind_weights()}

    def has_variance(self, kind: FeatureKind) -> bool:
        return bool(self._kernels[kind].trace() > 0)

    def get_feature_weights(self, settings: RidgeSettings) -> Array:
        kind_weights = settings.get_kind_weights().items()
        return np.sum([weight * get_kind_mask(self._blocks, kind) for kind, weight in kind_weights], axis=0)

    def compute_row_weights(self, settings: RidgeSettings, images: Array) -> tuple[Array, Array]:
        """Return the indices of the rows that derive from ``images``, and their weights."""
        n_images, targets = len(self.targets.labels), self.targets.select_images(images)
        differences = n_images + np.flatnonzero(np.isin(self._sources[n_images:], images))
        # The augmented images were sampled with balanced probabilities, so only the sample weights remain.
        source_weights = self.targets.get_residual_weights()[
            self._sources[differences[:: len(_AUGMENTATIONS)]]
        ]
        invariances = [settings.zoom_invariance, settings.zoom_invariance, settings.stain_invariance]
        difference_weights = np.outer(source_weights / source_weights.sum(), invariances).ravel()
        return np.r_[images, differences], np.r_[targets.compute_equalized_weights(), difference_weights]

    def fit_structure_model(self, settings: RidgeSettings) -> LinearModel:
        images = np.arange(len(self.targets.labels))
        _, dual_coefficients, intercepts = self._solve(self._sum_kernels(settings), settings, images)
        coefficients = self.rows.T @ dual_coefficients.astype(np.float32)
        return LinearModel(coefficients * self.get_feature_weights(settings)[:, None], intercepts)

    def fit_colour_model(self) -> LinearModel:
        images = np.arange(len(self.targets.labels))
        colour_model = self._solve_colours(self.rows[: len(images), self._is_colour], images)
        coefficients = np.zeros((len(self._is_colour), self.targets.n_classes))
        coefficients[self._is_colour] = colour_model.coefficients
        return LinearModel(coefficients, colour_model.intercepts)

    def cross_validate_structure(self, settings: RidgeSettings, fold_indices: Array) -> Array:
        """Return each image's class scores from the model that was fitted without its fold."""
        kernel = self._sum_kernels(settings)

        def predict_fold(train: Array, test: Array) -> Array:
            rows, coefficients, intercepts = self._solve(kernel, settings, train)
            return np.asarray(kernel[test][:, rows] @ coefficients.astype(np.float32) + intercepts)

        return self._cross_validate(predict_fold, fold_indices)

    def cross_validate_colours(self, fold_indices: Array) -> Array:
        def predict_fold(train: Array, test: Array) -> Array:
            # The Fisher scores depend on the labels, so each fold has its own scaler.
            scaled = self._fit_colour_scaler(train).transform(self._colours)
            coefficients, intercepts = self._solve_colours(scaled[train], train)
            return np.asarray(scaled[test] @ coefficients + intercepts)

        return self._cross_validate(predict_fold, fold_indices)

    def _cross_validate(self, predict_fold: Callable[[Array, Array], Array], fold_indices: Array) -> Array:
        scores = np.zeros((len(fold_indices), self.targets.n_classes))

        def store_fold(fold: int) -> None:
            train, test = np.flatnonzero(fold_indices != fold), np.flatnonzero(fold_indices == fold)
            if len(train):
                scores[test] = predict_fold(train, test)

        map_images(store_fold, np.unique(fold_indices).tolist(), self._n_threads)
        return scores

    def _compute_kernel(self, kind: FeatureKind) -> Array:
        columns = self.rows[:, get_kind_mask(self._blocks, kind)]
        return np.asarray(columns @ columns.T)

    def _sum_kernels(self, settings: RidgeSettings) -> Array:
        kind_weights = settings.get_kind_weights().items()
        return np.asarray(sum(weight * self._kernels[kind] for kind, weight in kind_weights if weight))

    def _solve(self, kernel: Array, settings: RidgeSettings, images: Array) -> tuple[Array, Array, Array]:
        rows, weights = self.compute_row_weights(settings, images)
        indicators = self.targets.select_images(images).compute_indicators()
        submatrix = kernel.take(rows, axis=0).take(rows, axis=1)
        return rows, *solve_dual(submatrix, indicators, weights, PENALTY_UNIT * settings.penalty)

    def _fit_colour_scaler(self, images: Array) -> FeatureScaler:
        return FeatureScaler.from_fisher_scores(self._colours[images], self.targets.select_images(images))

    def _solve_colours(self, scaled: Array, images: Array) -> LinearModel:
        targets, n_features = self.targets.select_images(images), scaled.shape[1]
        equations = NormalEquations(n_features, targets.n_classes)
        equations.add_rows(scaled, targets.compute_equalized_weights(), targets.compute_indicators())
        return LinearModel(*equations.solve(np.full(n_features, 1 / n_features), _COLOUR_PENALTY))
