"""One fit: prepare the table, fit the preset's components, and sum them with validated weights."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from weka_ca.estimators.validation import normalize_weights
from weka_ca.heatboost.additive_model import fit_additive_model
from weka_ca.heatboost.background import Background, fit_background
from weka_ca.heatboost.bagging import fit_boosters, narrow_folds
from weka_ca.heatboost.binning import build_bin_mapper
from weka_ca.heatboost.component import Component, FittedComponent, sum_components
from weka_ca.heatboost.hyperparameters import UserParameters, adjust_hyperparameters
from weka_ca.heatboost.lattice import FEATURE
from weka_ca.heatboost.loss import Loss
from weka_ca.heatboost.network_component import fit_networks
from weka_ca.heatboost.predictor import Predictor, drop_unused_features
from weka_ca.heatboost.preparation import TrainingSetBuilder, WeightedRows
from weka_ca.heatboost.presets import PRESETS
from weka_ca.heatboost.screening import MIN_WIDE_COLUMNS
from weka_ca.heatboost.stacking import fit_component_weights
from weka_ca.heatboost.table_access import Table
from weka_ca.heatboost.threads import ThreadPool
from weka_ca.heatboost.training_set import TrainingSet
from weka_ca.schema import Array, Attribute

# A smaller weight, relative to the mean, would vanish in float32 sums.
_MIN_ROW_WEIGHT = 1e-9
# Validation measures single models. Boosters gain more from averaging than the smooth components do.
_SMOOTH_WEIGHT_CORRECTION = 0.8


class Ensemble(NamedTuple):
    """A fitted model."""

    predictor: Predictor
    split_importances: Array
    """Float32, shape (n_lattices, max_splits)."""
    n_boosters: int
    background: Background | None = None
    """None in a model of version 0.1.0."""


def fit_ensemble(
    values: Table,
    targets: Array,
    weights: Array,
    attributes: Sequence[Attribute],
    loss: Loss,
    user_parameters: UserParameters,
    rng: np.random.Generator,
    thread_pool: ThreadPool,
    groups: Array | None = None,
    validation_rows: WeightedRows | None = None,
) -> Ensemble:
    """Fit to ``values``, of shape (n_rows, n_attributes), with positive ``weights``.

    ``targets`` is uint16 or float32, and ``groups`` holds group indices. ``validation_rows`` replace the
    held-out rows, and are never trained on. The result depends on ``rng`` but not on the thread count.
    """
    weights = _scale_weights(weights)
    builder = TrainingSetBuilder(
        WeightedRows(values, targets, weights), attributes, groups, loss, user_parameters, rng, thread_pool
    )
    if builder.n_labels == 1 or not builder.features:
        model = sum_components([], [], 0)
        predictor = Predictor(build_bin_mapper([]), model.derived, model.lattices, builder.baseline)
    else:
        if validation_rows is not None:
            validation_rows = validation_rows._replace(weights=_scale_weights(validation_rows.weights))
        training_set = builder.build_training_set(validation_rows)
        is_wide = len(attributes) >= MIN_WIDE_COLUMNS
        candidates = _fit_components(training_set, builder, user_parameters, is_wide, rng, thread_pool)
        model = _stack_components(training_set, [(fitted, prior) for fitted, prior in candidates if fitted])
        predictor = _build_predictor(training_set, model)
    background = fit_background(predictor, values, weights)
    return Ensemble(predictor, model.split_importances, model.n_boosters, background)


def _scale_weights(weights: Array) -> Array:
    return np.asarray(np.maximum(normalize_weights(weights), _MIN_ROW_WEIGHT))


def _fit_components(
    training_set: TrainingSet,
    builder: TrainingSetBuilder,
    user_parameters: UserParameters,
    is_wide: bool,
    rng: np.random.Generator,
    thread_pool: ThreadPool,
) -> Iterator[tuple[FittedComponent | None, float]]:
    """Yield each component of the preset, or None if it does not suit the table, and its prior weight."""
    preset, boosted_set = PRESETS[user_parameters.preset], training_set
    for index, settings in enumerate(preset.boosters):
        hyperparameters = adjust_hyperparameters(builder.hyperparameters, settings, user_parameters)
        fitted, metric = fit_boosters(boosted_set, hyperparameters, rng, thread_pool)
        # If a few of many features dominate the first component, refit on those and keep the better one.
        if index == 0 and is_wide and (folds := narrow_folds(training_set, fitted.component)):
            narrowed_set = replace(training_set, folds=folds)
            refitted, refitted_metric = fit_boosters(narrowed_set, hyperparameters, rng, thread_pool)
            if refitted_metric < metric:
                fitted, boosted_set = refitted, narrowed_set
        yield fitted, settings.prior_weight
    if builder.has_additive_model and training_set.is_stackable:
        yield fit_additive_model(boosted_set), preset.additive_prior_weight
    if builder.has_networks and training_set.is_stackable:
        for network in preset.networks:
            yield fit_networks(boosted_set, network, rng, thread_pool), network.prior_weight


def _stack_components(
    training_set: TrainingSet, candidates: Sequence[tuple[FittedComponent, float]]
) -> Component:
    predictions = [fitted.validation_predictions for fitted, _ in candidates]
    weights = fit_component_weights(training_set, predictions, [prior for _, prior in candidates])
    weights *= [1 if fitted.component.n_boosters else _SMOOTH_WEIGHT_CORRECTION for fitted, _ in candidates]
    weights /= weights.sum()
    components = []
    for (fitted, _), weight in zip(candidates, weights, strict=True):
        if weight:
            # Components measure importance in different units.
            importances = fitted.component.split_importances
            components.append(
                fitted.component._replace(split_importances=importances / (importances.sum() or 1))
            )
    return sum_components(components, weights[weights > 0].tolist(), len(training_set.mapper.columns))


def _build_predictor(training_set: TrainingSet, model: Component) -> Predictor:
    """Return a predictor in which the folds' copies of a feature are one feature."""
    originals, derived, splits = training_set.original_features, model.derived, model.lattices.splits
    new_features = np.append(originals, len(originals) + np.arange(len(derived.term_counts)))
    splits[..., FEATURE] = new_features[splits[..., FEATURE]]
    inputs, new_inputs = np.unique(originals[derived.inputs], return_inverse=True)
    derived = derived._replace(inputs=inputs, term_inputs=new_inputs.astype(np.int32)[derived.term_inputs])
    mapper, baseline, constructed = training_set.mapper, training_set.baseline, training_set.constructed
    return drop_unused_features(Predictor(mapper, derived, model.lattices, baseline, constructed))
