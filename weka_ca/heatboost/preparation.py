"""From a table to a ``TrainingSet``: order the rows, learn the base features, and bin the table."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from weka_ca.estimators.groups import ungroup_dominant_groups
from weka_ca.heatboost.binning import BaseFeature, BinMapper, FeatureKind, build_bin_mapper, get_last_bins
from weka_ca.heatboost.constructed_attributes import (
    NO_CONSTRUCTED_ATTRIBUTES,
    ConstructedAttributes,
    Operation,
)
from weka_ca.heatboost.construction import (
    Construction,
    build_constructed_attributes,
    fit_construction,
    select_constructions,
)
from weka_ca.heatboost.design_effect import estimate_design_effect
from weka_ca.heatboost.hyperparameters import UserParameters, count_folds, resolve_hyperparameters
from weka_ca.heatboost.loss import Loss
from weka_ca.heatboost.nominal_features import fit_nominal_features, fit_statistic_features
from weka_ca.heatboost.numeric_features import fit_embeddings, fit_numeric_features
from weka_ca.heatboost.presets import PRESETS
from weka_ca.heatboost.residuals import Pilot
from weka_ca.heatboost.row_order import draw_row_order
from weka_ca.heatboost.screening import compute_sampling_weights
from weka_ca.heatboost.simd import pad_length
from weka_ca.heatboost.table_access import Table, read_column
from weka_ca.heatboost.table_binning import bin_table
from weka_ca.heatboost.target_encoding import TargetEncoder
from weka_ca.heatboost.threads import ThreadPool
from weka_ca.heatboost.training_data import TrainingData, build_training_data, hold_out_rows
from weka_ca.heatboost.training_set import Fold, TrainingSet
from weka_ca.schema import Array, Attribute

_MAX_QUANTILE_ROWS = 50_000
_MAX_SUBSAMPLE_ROWS = 4000
_MAX_PILOT_ROWS = 24_000
# Fewer rows cannot make a constructed attribute significant.
_MIN_PILOT_ROWS = 200
_ARITHMETIC_PRIOR_WEIGHT = 2.0
_MAX_EMBEDDED_FEATURES = 100


class WeightedRows(NamedTuple):
    values: Table
    targets: Array
    """Uint16 or float32."""
    weights: Array
    """Positive."""


class TrainingSetBuilder:
    """The constructor orders the rows and learns the attributes' base features. Weights must have mean 1."""

    def __init__(
        self,
        training: WeightedRows,
        attributes: Sequence[Attribute],
        groups: Array | None,
        loss: Loss,
        user_parameters: UserParameters,
        rng: np.random.Generator,
        thread_pool: ThreadPool,
    ) -> None:
        self._table, self._attributes, self._loss = training.values, attributes, loss
        self._rng, self._thread_pool = rng, thread_pool
        constraints = user_parameters.monotonic_constraints
        self._constraints = np.zeros(len(attributes), np.int8) if constraints is None else constraints
        labels = loss.discretize_targets(training.targets)
        self._order = order = draw_row_order(labels, ungroup_dominant_groups(groups, labels), rng)
        self._targets, self._labels = training.targets[order.rows], labels[order.rows]
        weights, n_rows = training.weights[order.rows], len(labels)
        self.baseline, self.n_labels = loss.compute_baseline(self._targets, weights), int(labels.max()) + 1
        design_effect = estimate_design_effect(self._table, order, self._labels, rng)
        self._weights = weights / design_effect

        n_folds = count_folds(user_parameters, n_rows / design_effect)
        self._validation_ranges = [order.get_validation_range(fold, n_folds) for fold in range(n_folds)]
        self._group_starts = order.compute_group_starts()
        first_rows = np.array([stop % n_rows for _, stop in self._validation_ranges])
        self._encoder = TargetEncoder(self._labels, weights, self._group_starts, first_rows)
        self._quantile_indices = order.sample_indices(_MAX_QUANTILE_ROWS)
        self._quantile_rows = np.sort(order.rows[self._quantile_indices])
        self.features = [*chain(*thread_pool.map_items(self._fit_attribute, range(len(attributes))))]

        self.hyperparameters = resolve_hyperparameters(
            user_parameters, n_rows, len(self.features), loss.n_outputs, design_effect
        )
        preset = PRESETS[user_parameters.preset]
        self.has_additive_model = n_rows in preset.additive_row_counts
        self.has_networks = n_rows <= preset.max_network_rows
        self._has_several_components = (
            len(preset.boosters) > 1 or self.has_additive_model or self.has_networks
        )

    def _fit_attribute(self, column: int) -> list[BaseFeature]:
        values, categories = read_column(self._table, column), self._attributes[column].values
        if categories is None:
            return fit_numeric_features(column, np.sort(values[self._quantile_rows]))
        return fit_nominal_features(column, values[self._order.rows], categories, self._encoder)

    def build_training_set(self, validation: WeightedRows | None) -> TrainingSet:
        """Requires at least one base feature and two labels."""
        n_rows, n_folds = len(self._labels), len(self._validation_ranges)
        mapper = build_bin_mapper(self.features)
        binned = bin_table(
            self._table, self._order.rows, mapper, NO_CONSTRUCTED_ATTRIBUTES, self._thread_pool
        )
        _write_training_bins(self.features, binned)
        constructed, features = self._fit_constructions(self._select_constructions(mapper, binned))
        features = self.features + features
        features += self._fit_embeddings(features, binned)
        features, original_features, feature_folds = _copy_target_encodings(features, n_folds)
        if len(features) > len(binned):
            mapper = build_bin_mapper(features)

        targets, weights, ranges = self._targets, self._weights, self._validation_ranges
        if validation is not None:
            # Every fold validates on all these rows, which must count once in the sum over the folds.
            weights = np.concatenate([weights, validation.weights * (weights.mean() / n_folds)])
            targets = np.concatenate([targets, validation.targets])
            ranges = [(n_rows, len(targets))] * n_folds
        last_bins = get_last_bins(mapper, n_folds * self.hyperparameters.n_derived_features)
        all_binned = np.zeros((len(last_bins), pad_length(len(targets))), np.uint8)
        all_binned[: len(binned), :n_rows] = binned[:, :n_rows]
        del binned
        _write_training_bins(features, all_binned)
        if validation is not None:
            rows = np.arange(len(validation.targets))
            bins = bin_table(validation.values, rows, mapper, constructed, self._thread_pool)
            all_binned[: len(bins), n_rows + rows] = bins[:, rows]
        data = build_training_data(
            all_binned, last_bins, targets, self._labels, weights, self._rng, self._get_signs(features)
        )
        prior_weights = np.array([feature.prior_weight for feature in features])
        kinds = np.array([feature.kind for feature in features])

        def build_fold(fold: int) -> Fold:
            subsample = self._order.sample_indices(_MAX_SUBSAMPLE_ROWS, self._validation_ranges[fold])
            is_sampled = (kinds != FeatureKind.EMBEDDING) & ((feature_folds < 0) | (feature_folds == fold))
            fold_weights = compute_sampling_weights(
                data, subsample, prior_weights * is_sampled, self.n_labels
            )
            return Fold(*hold_out_rows(data, *ranges[fold]), subsample, fold_weights)

        return TrainingSet(
            data=data,
            folds=self._thread_pool.map_items(build_fold, range(n_folds)),
            is_cross_validated=validation is None,
            mapper=mapper,
            original_features=original_features,
            prior_weights=prior_weights,
            feature_kinds=kinds,
            n_attributes=len(self._attributes),
            constructed=constructed,
            loss=self._loss,
            baseline=self.baseline,
            n_labels=self.n_labels,
            has_several_components=self._has_several_components,
        )

    def _get_signs(self, features: Sequence[BaseFeature]) -> Array:
        """Return each feature's monotonic constraint. Constructed attributes have no constrained operand."""
        signs = np.zeros(len(features), np.int8)
        if self._constraints.any():
            for index, feature in enumerate(self.features):
                signs[index] = self._constraints[feature.column] * (feature.kind == FeatureKind.QUANTILES)
        return signs

    def _select_constructions(self, mapper: BinMapper, binned: Array) -> list[Construction]:
        indices = self._order.sample_indices(_MAX_PILOT_ROWS)
        if len(indices) < _MIN_PILOT_ROWS:
            return []
        data = self._build_pilot_data(mapper, binned, indices)
        subsample = np.arange(0, len(indices), -(-len(indices) // _MAX_SUBSAMPLE_ROWS))
        prior_weights = np.array([feature.prior_weight for feature in self.features])
        sampling_weights = compute_sampling_weights(data, subsample, prior_weights, self.n_labels)
        pilot = Pilot(data, sampling_weights, self._loss, self.baseline, self.hyperparameters, self._rng)
        # An attribute that the pilot did not use ranks last, but can still matter in a pair.
        importances = np.bincount(mapper.columns, pilot.feature_importances + 1e-9, len(self._attributes))
        importances[self._constraints != 0] = 0
        group_starts = indices if self._group_starts is None else self._group_starts[indices]
        return select_constructions(
            self._table,
            self._order.rows[indices],
            self._attributes,
            importances,
            pilot,
            np.searchsorted(indices, group_starts),
            self._rng,
            self._thread_pool,
        )

    def _build_pilot_data(self, mapper: BinMapper, binned: Array, indices: Array) -> TrainingData:
        if len(indices) < len(self._labels):
            binned = binned.take(np.resize(indices, pad_length(len(indices))), axis=1)
        targets, labels, weights = self._targets[indices], self._labels[indices], self._weights[indices]
        return build_training_data(binned, get_last_bins(mapper, 0), targets, labels, weights, self._rng)

    def _fit_constructions(
        self, constructions: Sequence[Construction]
    ) -> tuple[ConstructedAttributes, list[BaseFeature]]:
        def fit_features(index: int) -> tuple[Array, list[BaseFeature]]:
            column = len(self._attributes) + index
            keys, values = fit_construction(self._table, self._order.rows, constructions[index])
            if constructions[index].operation == Operation.CROSS:
                counts = np.bincount(values, minlength=len(keys) + 1)
                features = fit_statistic_features(column, values, counts, self._encoder)
                return keys, [feature._replace(kind=FeatureKind.CROSS_STATISTIC) for feature in features]
            features = fit_numeric_features(0, np.sort(values[self._quantile_indices]))
            mapper, rows = build_bin_mapper(features), np.arange(len(values))
            bins = bin_table(values.reshape(-1, 1), rows, mapper, NO_CONSTRUCTED_ATTRIBUTES, ThreadPool(1))
            return keys, [
                feature._replace(
                    column=column,
                    prior_weight=feature.prior_weight * _ARITHMETIC_PRIOR_WEIGHT,
                    training_bins=feature_bins[np.newaxis, : len(rows)],
                )
                for feature, feature_bins in zip(features, bins, strict=True)
            ]

        results = self._thread_pool.map_items(fit_features, range(len(constructions)))
        constructed = build_constructed_attributes(constructions, [keys for keys, _ in results])
        return constructed, [feature for _, features in results for feature in features]

    def _fit_embeddings(self, features: Sequence[BaseFeature], binned: Array) -> list[BaseFeature]:
        if not self.has_networks:
            return []
        signs, n_rows = self._get_signs(features), len(self._labels)
        embedded = [
            (feature, binned[index, :n_rows] if feature.training_bins is None else feature.training_bins[0])
            for index, feature in enumerate(features)
            if feature.kind == FeatureKind.QUANTILES and not signs[index]
        ]
        if len(embedded) > _MAX_EMBEDDED_FEATURES:
            return []
        return [*chain(*(fit_embeddings(feature, bins) for feature, bins in embedded))]


def _copy_target_encodings(
    features: list[BaseFeature], n_folds: int
) -> tuple[list[BaseFeature], Array, Array]:
    """Append a copy of each target encoding for every fold but the first, with that fold's training bins.

    Also returns the index of each feature's original, and its fold, which is -1 if all folds share it.
    """
    encodings = {
        index: feature.training_bins
        for index, feature in enumerate(features)
        if feature.training_bins is not None and len(feature.training_bins) > 1
    }
    copies = [
        features[index]._replace(training_bins=bins[fold:])
        for fold in range(1, n_folds)
        for index, bins in encodings.items()
    ]
    feature_folds = np.append(np.full(len(features), -1), np.arange(1, n_folds).repeat(len(encodings)))
    feature_folds[list(encodings)] = 0
    return (
        features + copies,
        np.array([*range(len(features)), *list(encodings) * (n_folds - 1)]),
        feature_folds,
    )


def _write_training_bins(features: Sequence[BaseFeature], binned: Array) -> None:
    for index, feature in enumerate(features):
        if feature.training_bins is not None:
            binned[index, : feature.training_bins.shape[1]] = feature.training_bins[0]
