"""What a ``TrainingSet`` holds, and which rows each part of it may depend on."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.heatboost import reference
from tests.heatboost.planted_tables import ATTRIBUTES, build_training_set, generate_planted_table
from weka_ca.heatboost import preparation
from weka_ca.heatboost.binning import FeatureKind
from weka_ca.heatboost.constructed_attributes import Operation
from weka_ca.heatboost.row_order import RowOrder

N_ROWS = 2400
VALUES, LABELS = generate_planted_table(N_ROWS)


@pytest.fixture
def unshuffled_rows(monkeypatch):
    monkeypatch.setattr(preparation, "draw_row_order", lambda labels, *_: RowOrder(np.arange(len(labels))))


def compute_prediction_bins(training_set, values):
    return reference.bin_rows(training_set.mapper, reference.extend_table(training_set.constructed, values))


def test_bins_in_training_equal_those_at_prediction_except_for_category_statistics(unshuffled_rows):
    validation = generate_planted_table(100, seed=1)
    training_set, _ = build_training_set(VALUES, LABELS, validation)
    assert Operation.CROSS in training_set.constructed.operations
    assert (training_set.constructed.operations != Operation.CROSS).any()
    kinds, binned = training_set.feature_kinds, training_set.data.binned
    is_compared = ~np.isin(kinds, [FeatureKind.CATEGORY_STATISTIC, FeatureKind.CROSS_STATISTIC])
    assert_array_equal(
        binned[: len(kinds), :N_ROWS][is_compared], compute_prediction_bins(training_set, VALUES)[is_compared]
    )
    assert_array_equal(
        binned[: len(kinds), N_ROWS : N_ROWS + 100], compute_prediction_bins(training_set, validation[0])
    )
    assert (binned.max(axis=1) <= training_set.data.last_bins).all()


def test_validation_labels_of_a_fold_reach_none_of_its_training_bins(unshuffled_rows, monkeypatch, rng):
    cross = preparation.Construction(Operation.CROSS, [3, 4])
    monkeypatch.setattr(preparation, "select_constructions", lambda *_: [cross])
    training_set, _ = build_training_set(VALUES, LABELS)
    for fold in training_set.folds:
        is_trained, labels = fold.row_weights[:N_ROWS] > 0, LABELS.copy()
        labels[~is_trained] = rng.permutation(labels[~is_trained])
        features = np.flatnonzero(fold.sampling_weights)
        is_equal = build_training_set(VALUES, labels)[0].data.binned == training_set.data.binned
        assert is_equal[features, :N_ROWS][:, is_trained].all()
        assert not is_equal[features].all()


def test_each_fold_samples_exactly_one_copy_of_each_feature():
    training_set, _ = build_training_set(VALUES, LABELS)
    originals = training_set.original_features
    expected = np.unique(originals[training_set.feature_kinds != FeatureKind.EMBEDDING])
    assert len(np.unique(originals)) < len(originals)
    for fold in training_set.folds:
        assert_array_equal(np.sort(originals[fold.sampling_weights > 0]), expected)


def test_user_validation_rows_reach_no_bin_encoding_or_construction():
    values, labels = generate_planted_table(500, seed=1)
    first, _ = build_training_set(VALUES, LABELS, (values, labels))
    second, _ = build_training_set(VALUES, LABELS, (values[:90] * [7, -1, 3, 0, 1], 1 - labels[:90]))
    np.testing.assert_equal(second.mapper, first.mapper)
    np.testing.assert_equal(second.constructed, first.constructed)
    assert_array_equal(second.baseline, first.baseline)
    assert_array_equal(second.data.binned[:, :N_ROWS], first.data.binned[:, :N_ROWS])
    for fold in first.folds:
        assert fold.subsample.max() < N_ROWS
        assert_array_equal(np.flatnonzero(fold.row_weights), np.arange(N_ROWS))
    assert first.validation.weights.sum() == pytest.approx(500)


def test_constrained_attribute_is_no_operand_and_has_no_embedding():
    training_set, _ = build_training_set(VALUES, LABELS, constraints=np.array([1, 0, -1, 0, 0], np.int8))
    columns, kinds = training_set.mapper.columns, training_set.feature_kinds
    assert len(training_set.constructed.operands)
    assert not np.isin(training_set.constructed.operands, [0, 2]).any()
    assert set(columns[(kinds == FeatureKind.EMBEDDING) & (columns < len(ATTRIBUTES))]) == {1}
