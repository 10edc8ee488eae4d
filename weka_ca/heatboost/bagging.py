"""The boosted component: one booster per fold, trained in lockstep, stopped together, and averaged."""

import math
from collections.abc import Sequence

import numpy as np

from weka_ca.heatboost.booster import Booster, create_booster
from weka_ca.heatboost.component import NO_DERIVED_FEATURES, Component, FittedComponent, sum_components
from weka_ca.heatboost.derived_features import (
    DerivedFeatures,
    compute_derived_features,
    concatenate_derived_features,
    fit_derived_features,
)
from weka_ca.heatboost.early_stopping import EarlyStopping, list_checkpoints
from weka_ca.heatboost.hyperparameters import Hyperparameters
from weka_ca.heatboost.lattice import FEATURE, Lattices
from weka_ca.heatboost.sampling import FeaturePool, build_sampling_table
from weka_ca.heatboost.scheduler import BoosterRun, BoosterScheduler
from weka_ca.heatboost.screening import compute_refit_weights
from weka_ca.heatboost.splitting import MIN_UNIVARIATE_BINS
from weka_ca.heatboost.threads import ThreadPool
from weka_ca.heatboost.training_set import Fold, TrainingSet
from weka_ca.schema import Array

# The fraction of a booster's iteration and byte limits that it may use while validation rows are held out.
_VALIDATED_BUDGET_FRACTION = 0.75


def narrow_folds(training_set: TrainingSet, boosters: Component) -> list[Fold] | None:
    """If a few features dominate most of ``boosters``, return folds that sample only those."""
    folds, n_features, n_narrowed = list(training_set.folds), len(training_set.mapper.columns), 0
    columns = training_set.mapper.columns
    features = boosters.lattices.splits[..., FEATURE].reshape(len(folds), -1)
    importances = boosters.split_importances.reshape(len(folds), -1)
    for index, fold in enumerate(folds):
        feature_importances = np.bincount(features[index], importances[index], n_features)[:n_features]
        # A constructed attribute takes importance from its operands, which the refit still needs.
        for column, operands in enumerate(training_set.constructed.operands, training_set.n_attributes):
            feature_importances[np.isin(columns, operands)] += feature_importances[columns == column].sum()
        is_sampled = fold.sampling_weights > 0
        if (refit_weights := compute_refit_weights(feature_importances[is_sampled])) is not None:
            folds[index] = fold._replace(sampling_weights=np.zeros(n_features))
            folds[index].sampling_weights[is_sampled] = refit_weights
            n_narrowed += 1
    return folds if n_narrowed > len(folds) // 2 else None


def fit_boosters(
    training_set: TrainingSet,
    hyperparameters: Hyperparameters,
    rng: np.random.Generator,
    thread_pool: ThreadPool,
) -> tuple[FittedComponent, float]:
    """Return the component and its stopping metric. Overwrites the training set's derived features."""
    mapper, binned, n_folds = training_set.mapper, training_set.data.binned, len(training_set.folds)
    seeds = rng.integers(2**63, size=n_folds)
    if not all(_get_input_weights(training_set, fold).any() for fold in training_set.folds):
        hyperparameters = hyperparameters._replace(n_derived_features=0)
    initialized = thread_pool.map_items(
        lambda index: _initialize_booster(training_set, hyperparameters, index, seeds[index]), range(n_folds)
    )
    boosters, derived_parts = zip(*initialized, strict=True)
    derived = concatenate_derived_features(derived_parts)
    thread_pool.map_row_ranges(
        lambda start, stop: compute_derived_features(mapper, derived, binned, start, stop), binned.shape[1]
    )
    multipliers, predictions, metric = _train_boosters(training_set, hyperparameters, boosters, thread_pool)
    parts = [_truncate_booster(booster, multipliers) for booster in boosters]
    component = sum_components(parts, [1 / n_folds] * n_folds, len(mapper.columns))
    return FittedComponent(component._replace(derived=derived), predictions), metric


def _get_input_weights(training_set: TrainingSet, fold: Fold) -> Array:
    """Return the weights by which derived features draw inputs. A constrained feature is no input."""
    signs = training_set.data.monotonic_signs[: len(fold.sampling_weights)]
    return np.asarray(fold.sampling_weights * (signs == 0))


def _initialize_booster(
    training_set: TrainingSet, hyperparameters: Hyperparameters, index: int, seed: int
) -> tuple[Booster, DerivedFeatures]:
    data, fold, rng = training_set.data, training_set.folds[index], np.random.default_rng(seed)
    n_base_features, n_derived_features = len(fold.sampling_weights), hyperparameters.n_derived_features
    rng_state = rng.bit_generator.random_raw(1)
    derived = fit_derived_features(
        training_set.mapper,
        data,
        fold.subsample,
        _get_input_weights(training_set, fold),
        n_derived_features,
        training_set.n_labels,
        rng,
        rng_state,
    )
    has_many_bins = data.last_bins[:n_base_features] + 1 >= MIN_UNIVARIATE_BINS
    feature_pool = FeaturePool(
        sampling_table=build_sampling_table(fold.sampling_weights),
        univariate_features=np.flatnonzero(has_many_bins & (fold.sampling_weights > 0)),
        first_derived_feature=n_base_features + index * n_derived_features,
        n_derived_features=n_derived_features,
    )
    booster = create_booster(
        fold.row_weights.copy(), training_set.baseline, rng_state, feature_pool, hyperparameters
    )
    return booster, derived


def _train_boosters(
    training_set: TrainingSet,
    hyperparameters: Hyperparameters,
    boosters: Sequence[Booster],
    thread_pool: ThreadPool,
) -> tuple[Array, Array, float]:
    """Return the iteration multipliers, the validation predictions and the best stopping metric.

    The first phase runs from checkpoint to checkpoint until early stopping. If it shows no overfitting, a
    second phase adds up to a third more iterations, with the validation rows as training rows.
    """
    data, baseline = training_set.data, training_set.baseline
    scheduler = BoosterScheduler(data, training_set.loss, baseline, thread_pool)
    early_stopping, snapshots, is_stacked = EarlyStopping(), [], training_set.is_stackable
    fraction = _VALIDATED_BUDGET_FRACTION if training_set.is_cross_validated else 1
    validated_limits = hyperparameters._replace(
        max_model_bytes=int(hyperparameters.max_model_bytes * fraction)
    )
    runs = [
        BoosterRun(booster, validated_limits, fold.validation)
        for booster, fold in zip(boosters, training_set.folds, strict=True)
    ]
    for checkpoint in list_checkpoints(math.ceil(hyperparameters.max_iterations * fraction)):
        losses = scheduler.advance_boosters(runs, checkpoint).sum(axis=0)
        n_lattices = min(run.n_lattices for run in runs)
        early_stopping.record_checkpoint(n_lattices, losses)
        if is_stacked:
            snapshots.append(np.concatenate(list(map(_get_validation_predictions, runs)), axis=1))
        if n_lattices < checkpoint or early_stopping.should_stop():
            break

    multipliers = early_stopping.compute_iteration_multipliers()
    predictions = np.zeros(snapshots[0].shape if is_stacked else (len(baseline), 0), np.float32)
    for factor, snapshot in zip(early_stopping.compute_checkpoint_factors(), snapshots, strict=False):
        predictions += np.float32(factor) * (snapshot - baseline[:, np.newaxis])
    # If the last iteration keeps over half the multiplier of the first, late checkpoints were the best.
    is_still_improving = len(multipliers) == n_lattices and multipliers[-1] > multipliers[0] / 2
    if is_still_improving and training_set.is_cross_validated:
        for run in runs:
            run.booster.row_weights[:] = data.weights
            run.hyperparameters = hyperparameters
        scheduler.advance_boosters(runs, int(len(multipliers) / _VALIDATED_BUDGET_FRACTION))
        n_added = min(run.n_lattices for run in runs) - len(multipliers)
        multipliers = np.pad(multipliers, (0, n_added), mode="edge")
    return multipliers, predictions, early_stopping.best_metric


def _get_validation_predictions(run: BoosterRun) -> Array:
    first_row, targets, _ = run.validation
    return run.booster.raw_predictions[:, first_row : first_row + len(targets)]


def _truncate_booster(booster: Booster, iteration_multipliers: Array) -> Component:
    """Return the booster's weighted lattices. Derived features keep the training set's indices."""
    n_iterations, (splits, scales, value_offsets, quantized_values) = (
        len(iteration_multipliers),
        booster.lattices,
    )
    lattices = Lattices(
        splits[:n_iterations],
        scales[:n_iterations] * iteration_multipliers,
        value_offsets[: n_iterations + 1],
        quantized_values,
    )
    return Component(NO_DERIVED_FEATURES, lattices, booster.split_importances[:n_iterations], 1)
