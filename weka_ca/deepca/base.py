"""The base class of the image estimators: input validation, preprocessing and the automaton."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from weka_ca.deepca.automata.base import ImageAutomaton
from weka_ca.deepca.automata.patches import PatchAutomaton
from weka_ca.deepca.automata.pyramid import PyramidAutomaton
from weka_ca.deepca.automata.texture import SHAPE_KEY, TextureAutomaton
from weka_ca.deepca.blas_threads import limit_blas_threads
from weka_ca.deepca.dataset import ImageDataset
from weka_ca.deepca.decoding.intensity_scale import IntensityScale
from weka_ca.deepca.hyperparameters import AUTOMATON_CONSTRAINTS, Hyperparameters, resolve_hyperparameters
from weka_ca.deepca.image_io import ImageSource, map_images, measure_image, validate_image_sources
from weka_ca.deepca.preprocessing import Preprocessor
from weka_ca.deepca.targets import build_targets
from weka_ca.estimators.base import Estimator
from weka_ca.estimators.parameters import Constraint
from weka_ca.estimators.validation import get_thread_count, make_rng
from weka_ca.schema import Array, Attribute

_AUTOMATON_TYPES: dict[str, type[ImageAutomaton]] = {
    "texture": TextureAutomaton,
    "pyramid": PyramidAutomaton,
    "patches": PatchAutomaton,
}


class ImageEstimator(Estimator):
    """Base class of the image estimators.

    An image is a path, or an array of shape (height, width) or (height, width, n_channels).

    Attributes
    ----------
    preprocessor_ : Preprocessor
    automaton_ : ImageAutomaton
    """

    parameter_constraints: ClassVar[Mapping[str, Constraint]] = {
        **Estimator.parameter_constraints,
        **AUTOMATON_CONSTRAINTS,
    }

    random_state: Any
    n_jobs: int | None

    preprocessor_: Preprocessor
    automaton_: ImageAutomaton

    def check_parameters(self) -> None:
        super().check_parameters()
        resolve_hyperparameters(self.get_params(deep=False))

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit to labelled images.

        ``groups`` identifies the patient of each image. The groups of a class get equal total weight.
        ``sample_weight`` multiplies each image's weight, and 0 is equivalent to omitting the image.
        """
        check_classification_targets(y := column_or_1d(y, warn=True))
        classes, labels = np.unique(y, return_inverse=True)
        return self.fit_encoded(X, labels, (), classes, sample_weight, groups)

    def fit_encoded(
        self,
        inputs: Any,
        labels: Array,
        attributes: Sequence[Attribute],
        classes: Array,
        weights: Array | None = None,
        groups: Any = None,
    ) -> Self:
        self.check_parameters()
        hyperparameters = resolve_hyperparameters(self.get_params(deep=False))
        rng, n_threads = make_rng(self.random_state), get_thread_count(self.n_jobs)
        sources = validate_image_sources(inputs)
        balances_classes = getattr(self, "class_weight", None) is not None
        indices, targets = build_targets(
            len(sources), labels, len(classes), groups, weights, balances_classes
        )
        sources = [sources[index] for index in indices]
        preprocessor = Preprocessor(
            hyperparameters.image_size,
            has_fixed_size=hyperparameters.patches is not None,
            enhances_contrast=hyperparameters.contrast,
            intensity_scale=_fit_intensity_scale(sources, hyperparameters.white_level, n_threads),
        )
        dataset = ImageDataset(sources, targets, preprocessor, n_threads)
        with limit_blas_threads():
            automaton = _AUTOMATON_TYPES[hyperparameters.automaton].fit(dataset, hyperparameters, rng)
            self._fit_head(automaton, dataset, hyperparameters, rng)
        self.preprocessor_, self.automaton_, self.classes_ = preprocessor, automaton, classes
        return self

    def compute_layer_maps(self, image: ImageSource) -> list[tuple[str, Array]]:
        """Return the preprocessed image and each layer's feature map, as (title, uint8 RGB array) pairs."""
        check_is_fitted(self)
        (source,) = validate_image_sources([image])
        feature_maps = self.automaton_.iter_feature_maps(self.preprocessor_.load_planes(source))
        rgb_arrays = [np.rint(planes).astype(np.uint8).transpose(1, 2, 0) for planes in feature_maps]
        return list(zip(["Input", *self._format_layer_titles()], rgb_arrays, strict=True))

    def describe(self) -> str:
        check_is_fitted(self)
        return "\n".join(
            [
                "DeepCA (for research, not diagnosis)",
                self.preprocessor_.describe(),
                self.automaton_.describe(),
                *self._format_layer_titles(),
            ]
        )

    def export_state(self) -> dict[str, Array]:
        return self.preprocessor_.export_state() | self.automaton_.export_state()

    def restore_state(self, state: Mapping[str, Array]) -> None:
        preprocessor = Preprocessor.from_state(state)
        automaton_type = _identify_automaton_type(preprocessor, state)
        self.automaton_ = automaton_type.from_state(state, preprocessor.image_size, len(self.classes_))
        self.preprocessor_ = preprocessor

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = tags.input_tags.string = tags.target_tags.required = True
        return tags

    def _fit_head(
        self,
        automaton: ImageAutomaton,
        dataset: ImageDataset,
        hyperparameters: Hyperparameters,
        rng: np.random.Generator,
    ) -> None:
        """Fit the stage after the automaton, if the estimator has one."""

    def _map_sources[Result](self, images: Any, function: Callable[[ImageSource], Result]) -> list[Result]:
        """Return ``function(source)`` for each image, independently of the batch and of ``n_jobs``."""
        sources, n_threads = validate_image_sources(images), get_thread_count(self.n_jobs)
        with limit_blas_threads():
            return map_images(function, sources, n_threads)

    def _compute_rows(self, images: Any, compute_row: Callable[[Array], Array], n_columns: int) -> Array:
        rows = self._map_sources(images, lambda source: compute_row(self.preprocessor_.load_planes(source)))
        return np.array(rows, np.float64).reshape(len(rows), n_columns)

    def _format_layer_titles(self) -> list[str]:
        return [f"Layer {layer}: {rules}" for layer, rules in enumerate(self.automaton_.format_rules(), 1)]


def _fit_intensity_scale(
    sources: Sequence[ImageSource], white_level: float | None, n_threads: int
) -> IntensityScale:
    # This pass also reports a corrupt file before training, even if the rule search would not sample it.
    measurements = map_images(measure_image, sources, n_threads)
    if white_level is not None:
        return IntensityScale.from_white_level(white_level)
    return IntensityScale.fit([measurement for measurement in measurements if measurement is not None])


def _identify_automaton_type(preprocessor: Preprocessor, state: Mapping[str, Array]) -> type[ImageAutomaton]:
    if preprocessor.has_fixed_size:  # Only patches need a fixed image size.
        return PatchAutomaton
    return TextureAutomaton if SHAPE_KEY in state else PyramidAutomaton
