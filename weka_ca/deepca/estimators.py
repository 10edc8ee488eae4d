"""DeepCA's scikit-learn estimators: the classifier and the feature transformer."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from weka_ca.deepca.activation import compute_activation_maps
from weka_ca.deepca.automata.base import ImageAutomaton
from weka_ca.deepca.automata.texture import TextureAutomaton
from weka_ca.deepca.base import ImageEstimator
from weka_ca.deepca.dataset import ImageDataset
from weka_ca.deepca.heads.base import Head
from weka_ca.deepca.heads.registry import HEAD_TYPES, export_head, restore_head
from weka_ca.deepca.hyperparameters import HEAD_CONSTRAINTS, Hyperparameters
from weka_ca.deepca.image_io import ImageSource
from weka_ca.estimators.capabilities import IMAGE_CLASSIFIER, IMAGE_TRANSFORMER
from weka_ca.estimators.parameters import Constraint
from weka_ca.estimators.state import validate_array
from weka_ca.schema import Array

_PRIOR_KEY = "head.prior_factors"


class DeepCAClassifier(ClassifierMixin, ImageEstimator):
    """Classify images by the features of learned automaton layers. For research, not diagnosis.

    A parameter that is 0 or ``"auto"`` takes the preset's value, except for ``rules`` and ``random_state``.

    Parameters
    ----------
    preset : {"default", "pyramid", "paper", "reconstruction"}
        ``"default"`` reads structure with isotropic rules. ``"pyramid"`` is faster, and reads mostly colour.
        ``"paper"`` uses every setting that the paper states, and ``"reconstruction"`` is a cheaper,
        class-balanced variant of it.
    layers : int
        The number of automaton layers, up to 10.
    rules : "learned", "fixed", "none" or int
        ``"fixed"`` omits the default preset's learned states. ``"none"`` removes all layers. An integer is
        the rule of every layer; rule 1 leaves only the pooling. The last two change the default preset to
        ``"pyramid"``.
    patches : int
        Patches per image. The default and pyramid presets use the whole image and ignore it.
    contrast : {"auto", "on", "off"}
        Whether to apply co-occurrence contrast enhancement before the first layer.
    white_level : float
        The sample value of white in images that are not uint8. 0 estimates it from the training images.
    head : {"auto", "ridge", "logistic", "network", "score", "heatboost"}
        The classifier on the features. ``"score"`` selects the class with the nearest score matrix.
    hidden : str
        The hidden layer sizes of the network head. The paper uses "64", "64,64" and "64,64,32".
    optimiser : {"auto", "sgdm", "adam"}
        The optimiser of the network head: SGD with momentum, or Adam.
    epochs : int
        The training epochs of the network head.
    batch_size : int
        The minibatch size of the network head.
    learning_rate : float
        The learning rate of the network head.
    penalty : float
        The L2 regularization strength of the ridge or logistic head. 0 selects it by grouped
        cross-validation.
    class_weight : "balanced" or None
        ``"balanced"`` gives all classes the same prior. With None, the default and paper presets keep the
        prior of the training images; the other presets always balance the classes.
    random_state : int, RandomState or None
        Seeds the samples of images, the rules, the patch origins and the head.
    n_jobs : int or None
        The number of threads. None is one thread, and -1 is all cores. Results do not depend on it.

    Attributes
    ----------
    preprocessor_ : Preprocessor
    automaton_ : ImageAutomaton
    head_ : Head
    prior_factors_ : ndarray of shape (n_classes,) or None
        Converts the head's probabilities to the training prior.
    classes_ : ndarray of shape (n_classes,)

    References
    ----------
    Tangsakul and Wongthanavasu, "Deep Cellular Automata-Based Feature Extraction for Classification of the
    Breast Cancer Image", Applied Sciences 13(10):6081, 2023.

    Examples
    --------
    >>> import numpy as np
    >>> images = np.random.default_rng(0).integers(0, 256, (12, 40, 60, 3), dtype=np.uint8)
    >>> images[::2] = images[::2, :1]  # Every second image becomes stripes.
    >>> model = DeepCAClassifier().fit(images[:10], ["stripes", "noise"] * 5)
    >>> model.predict(images[10:]).tolist()
    ['stripes', 'noise']
    """

    capabilities = IMAGE_CLASSIFIER
    parameter_constraints: ClassVar[Mapping[str, Constraint]] = {
        **ImageEstimator.parameter_constraints,
        **HEAD_CONSTRAINTS,
    }

    head_: Head[Any]
    # This default applies to pickles of version 0.1.0.
    prior_factors_: Array | None = None

    def __init__(
        self,
        preset: str = "default",
        *,
        layers: int = 0,
        rules: str | int = "learned",
        patches: int = 0,
        contrast: str = "auto",
        white_level: float = 0.0,
        head: str = "auto",
        hidden: str = "auto",
        optimiser: str = "auto",
        epochs: int = 0,
        batch_size: int = 0,
        learning_rate: float = 0.0,
        penalty: float = 0.0,
        class_weight: str | None = None,
        random_state: Any = 1,
        n_jobs: int | None = None,
    ) -> None:
        self.preset = preset
        self.layers = layers
        self.rules = rules
        self.patches = patches
        self.contrast = contrast
        self.white_level = white_level
        self.head = head
        self.hidden = hidden
        self.optimiser = optimiser
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.penalty = penalty
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def predict_proba(self, X: Any) -> Array:
        """Return the class probabilities, of shape (n_images, n_classes)."""
        return self.predict_encoded(X)

    def predict(self, X: Any) -> Array:
        """Return the most probable class of each image."""
        class_indices = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[class_indices])

    def predict_encoded(self, inputs: Any) -> Array:
        check_is_fitted(self)
        return self._compute_rows(inputs, self._predict_planes, len(self.classes_))

    def predict_activation_maps(self, images: Any) -> list[Array]:
        """Return how much each region of each image speaks for each class.

        Returns
        -------
        list of float32 ndarray of shape (n_classes, height, width)
            Logits, in the order of ``classes_`` and at the size of the original image. The softmax of their
            spatial means is ``predict_proba``.
        """
        check_is_fitted(self)
        return self._map_sources(images, self._compute_activation_maps)

    def describe(self) -> str:
        return f"{super().describe()}\n{self.head_.describe(self.get_output_names())}"

    def export_state(self) -> dict[str, Array]:
        prior_state = {} if self.prior_factors_ is None else {_PRIOR_KEY: self.prior_factors_}
        return super().export_state() | export_head(self.head_) | prior_state

    def restore_state(self, state: Mapping[str, Array]) -> None:
        super().restore_state(state)
        self.head_ = restore_head(state, self.automaton_, len(self.classes_))
        self.prior_factors_ = None
        if isinstance(self.automaton_, TextureAutomaton):
            self.prior_factors_ = validate_array(
                state, _PRIOR_KEY, np.float64, self.classes_.shape, 1e-300, 1e9
            )

    def _fit_head(
        self,
        automaton: ImageAutomaton,
        dataset: ImageDataset,
        hyperparameters: Hyperparameters,
        rng: np.random.Generator,
    ) -> None:
        assert hyperparameters.head is not None
        self.head_ = HEAD_TYPES[hyperparameters.head].fit(automaton, dataset, hyperparameters, rng)
        is_default = isinstance(automaton, TextureAutomaton)
        self.prior_factors_ = dataset.targets.compute_prior_factors() if is_default else None

    def _predict_planes(self, planes: Array) -> Array:
        probabilities = self.head_.predict_proba(planes)
        if self.prior_factors_ is None:
            return probabilities
        probabilities = probabilities * self.prior_factors_
        return np.asarray(probabilities / probabilities.sum())

    def _compute_activation_maps(self, source: ImageSource) -> Array:
        planes = self.preprocessor_.load_planes(source)

        def predict_window(window: Array) -> Array:
            if self.preprocessor_.has_fixed_size:  # The patches have fixed coordinates in the whole image.
                padding = [(0, size) for size in np.subtract(planes.shape, window.shape)]
                window = np.pad(window, padding, "symmetric")
            return self._predict_planes(window)

        return compute_activation_maps(planes, predict_window, self.preprocessor_.read_shape(source))


class DeepCAFeatures(TransformerMixin, ImageEstimator):
    """Learn automaton layers from labelled images, and transform each image into its descriptor.

    The rules and the principal components are learned, so fit the transformer on training images only.

    Parameters
    ----------
    preset, layers, rules, patches, contrast, white_level, random_state, n_jobs
        As for ``DeepCAClassifier``.

    Examples
    --------
    >>> import numpy as np
    >>> images = np.random.default_rng(0).integers(0, 256, (4, 40, 60, 3), dtype=np.uint8)
    >>> DeepCAFeatures().fit_transform(images, ["a", "a", "b", "b"]).shape
    (4, 126)
    """

    capabilities = IMAGE_TRANSFORMER

    def __init__(
        self,
        preset: str = "default",
        *,
        layers: int = 0,
        rules: str | int = "learned",
        patches: int = 0,
        contrast: str = "auto",
        white_level: float = 0.0,
        random_state: Any = 1,
        n_jobs: int | None = None,
    ) -> None:
        self.preset = preset
        self.layers = layers
        self.rules = rules
        self.patches = patches
        self.contrast = contrast
        self.white_level = white_level
        self.random_state = random_state
        self.n_jobs = n_jobs

    def transform(self, X: Any) -> Array:
        """Return the descriptors, of shape (n_images, n_features)."""
        return self.predict_encoded(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the name of each column of ``transform``."""
        return np.array(self.get_output_names(), dtype=object)

    def predict_encoded(self, inputs: Any) -> Array:
        n_features = len(self.get_output_names())
        return self._compute_rows(inputs, self.automaton_.compute_descriptor, n_features)

    def get_output_names(self) -> list[str]:
        check_is_fitted(self)
        return self.automaton_.get_feature_names()
