"""The default head: calibrated ridge regression on all features of the default automaton."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import batched
from typing import NamedTuple, Self

import numpy as np

from weka_ca.deepca.automata.base import ImageAutomaton
from weka_ca.deepca.automata.texture import TextureAutomaton
from weka_ca.deepca.dataset import ImageDataset
from weka_ca.deepca.heads.base import Head
from weka_ca.deepca.heads.effects import describe_effects
from weka_ca.deepca.heads.mlp import MLP
from weka_ca.deepca.heads.ridge_problem import PENALTY_UNIT, LinearModel, RidgeProblem, RidgeSettings
from weka_ca.deepca.heads.ridge_selection import select_mixtures
from weka_ca.deepca.heads.ridge_solver import NormalEquations
from weka_ca.deepca.heads.ridge_validation import Mixture
from weka_ca.deepca.hyperparameters import Hyperparameters
from weka_ca.deepca.image_io import is_grey
from weka_ca.deepca.scaling import MAX_MAGNITUDE
from weka_ca.deepca.texture.blocks import FeatureSelection
from weka_ca.estimators.state import nest_state, validate_array
from weka_ca.schema import Array

# The settings are selected on a sample of this size. Further images are streamed in batches of the same size.
MAX_SAMPLE_IMAGES = 2048

_SELECTION_KEY = "ridge.selection"
_GREY_PREFIX = "grey"


class RidgeModel(NamedTuple):
    linear: MLP
    grey: MLP | None
    """Classifies grey images. None if they are common in a class of the training images."""
    settings: RidgeSettings
    structure_scale: float
    colour_scale: float


class RidgeHead(Head[RidgeModel]):
    name = "ridge"

    @classmethod
    def fit(
        cls,
        automaton: ImageAutomaton,
        dataset: ImageDataset,
        hyperparameters: Hyperparameters,
        rng: np.random.Generator,
    ) -> Self:
        assert isinstance(automaton, TextureAutomaton)
        sampled = dataset.targets.sample_indices(MAX_SAMPLE_IMAGES, rng)
        problem = RidgeProblem(automaton, dataset.select_images(sampled), rng)
        mixture, grey_mixture = select_mixtures(problem, hyperparameters.penalty, rng)
        mixtures = [mixture] if problem.has_grey_images else [mixture, grey_mixture]
        if len(dataset.sources) > MAX_SAMPLE_IMAGES:
            all_settings = [each.settings for each in mixtures]
            structure_models = _fit_to_all_images(automaton, dataset, sampled, problem, all_settings)
        else:
            structure_models = [problem.fit_structure_model(each.settings) for each in mixtures]
        colour_model = problem.fit_colour_model()
        linear, *grey = (
            _combine_models(each, structure_model, colour_model, dataset.targets.compute_class_factors())
            for each, structure_model in zip(mixtures, structure_models, strict=True)
        )
        for model in (linear, *grey):
            model.mask_classes(dataset.targets.absent_classes)
        return cls(automaton, problem.scaler, RidgeModel(linear, grey[0] if grey else None, *mixture[:3]))

    def predict_proba(self, planes: Array) -> Array:
        assert isinstance(self.automaton, TextureAutomaton)
        linear, grey, settings, structure_scale, colour_scale = self.model
        selection = FeatureSelection(colour_scale > 0, structure_scale > 0, settings.centre_weight > 0)
        if grey is not None and is_grey(planes):
            linear, selection = grey, selection._replace(has_colour=False, has_structure=True)
        features = self.automaton.compute_features(planes, selection)
        return np.asarray(linear.predict_proba(self.scaler.transform(features[None]))[0])

    def describe(self, class_names: Sequence[str]) -> str:
        model, lines = self.model, ["Head: ridge regression, calibrated on held-out groups."]
        if not model.structure_scale:
            lines.append("It uses only absolute colour, which may not generalize to other stains or cameras.")
        else:
            also = "and absolute colour" if model.colour_scale else "and not absolute colour"
            settings = ", ".join(f"{name} {value:g}" for name, value in model.settings._asdict().items())
            lines.append(f"It uses structure, {also}: {settings.replace('_', ' ')}.")
        feature_names = self.automaton.get_feature_names()
        return "\n".join([*lines, *describe_effects(model.linear, self.scaler, feature_names, class_names)])

    def _predict_scaled(self, samples: Array) -> Array:
        return self.model.linear.predict_proba(samples)

    def _export_model(self) -> dict[str, Array]:
        linear, grey, settings, *scales = self.model
        state = linear.export_state() | {
            _SELECTION_KEY: np.array([grey is not None, *scales, *settings], float)
        }
        return state | (nest_state(_GREY_PREFIX, grey.export_state()) if grey else {})

    @classmethod
    def from_state(cls, state: Mapping[str, Array], automaton: ImageAutomaton, n_classes: int) -> Self:
        if not isinstance(automaton, TextureAutomaton) or automaton.projection:
            raise ValueError("the ridge head needs all features of the default automaton")
        return super().from_state(state, automaton, n_classes)

    @staticmethod
    def _restore_model(state: Mapping[str, Array], n_features: int, n_classes: int) -> RidgeModel:
        shape = (3 + len(RidgeSettings._fields),)
        selection = validate_array(state, _SELECTION_KEY, np.float64, shape, 0, MAX_MAGNITUDE).tolist()
        has_grey, structure_scale, colour_scale, *settings = selection
        linear = MLP.from_state(state, n_features, n_classes).validate_linearity()
        if not structure_scale and not colour_scale:
            raise ValueError(f"array {_SELECTION_KEY} selects no features")
        grey = MLP.from_state(state, n_features, n_classes, f"{_GREY_PREFIX}.") if has_grey else None
        return RidgeModel(linear, grey, RidgeSettings(*settings), structure_scale, colour_scale)


def _fit_to_all_images(
    automaton: TextureAutomaton,
    dataset: ImageDataset,
    sampled: Array,
    problem: RidgeProblem,
    all_settings: Sequence[RidgeSettings],
) -> list[LinearModel]:
    """Fit a structure model for each of ``all_settings``, which differ only in the features that they use.

    ``problem`` already holds the features of the images at the indices ``sampled``.
    """
    targets, n_sampled = dataset.targets, len(sampled)
    weights, is_used = targets.compute_equalized_weights(), problem.get_feature_weights(all_settings[0]) > 0
    equations = NormalEquations(int(is_used.sum()), targets.n_classes)
    equations.add_rows(
        problem.rows[:n_sampled, is_used], weights[sampled], problem.targets.compute_indicators()
    )
    selection = FeatureSelection(has_colour=False, has_centre=all_settings[0].centre_weight > 0)
    remaining = np.setdiff1d(np.arange(len(weights)), sampled)
    for batch in map(np.array, batched(remaining, MAX_SAMPLE_IMAGES, strict=False)):
        images = dataset.select_images(batch)
        rows = problem.scaler.transform(
            images.extract_features(partial(automaton.compute_features, selection=selection))
        )
        equations.add_rows(rows[:, is_used], weights[batch], images.targets.compute_indicators())
    _, row_weights = problem.compute_row_weights(all_settings[0], np.arange(n_sampled))
    equations.add_rows(problem.rows[n_sampled:, is_used], row_weights[n_sampled:])
    # More images need less regularization, but those of one group are not independent.
    penalty = PENALTY_UNIT * all_settings[0].penalty * (n_sampled / len(weights)) ** 0.5
    models = []
    for settings in all_settings:
        coefficients = np.zeros((len(is_used), targets.n_classes))
        coefficients[is_used], intercepts = equations.solve(
            problem.get_feature_weights(settings)[is_used], penalty
        )
        models.append(LinearModel(coefficients, intercepts))
    return models


def _combine_models(
    mixture: Mixture, structure: LinearModel, colour: LinearModel, class_factors: Array
) -> MLP:
    coefficients, intercepts = (
        mixture.structure_scale * structure_array + mixture.colour_scale * colour_array
        for structure_array, colour_array in zip(structure, colour, strict=True)
    )
    if mixture.discriminant is not None:
        coefficients, intercepts = coefficients @ mixture.discriminant, intercepts @ mixture.discriminant
    return MLP.from_coefficients(coefficients, intercepts + mixture.biases + np.log(class_factors))
