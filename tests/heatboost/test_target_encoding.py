import numpy as np
import pytest

from weka_ca.heatboost import target_encoding
from weka_ca.heatboost.nominal_features import fit_statistic_features
from weka_ca.heatboost.target_encoding import N_ENCODING_BINS, TargetEncoder

N_ROWS = 120
GROUP_OFFSETS = np.array([0, 7, 8, 30, 41, 60, 100, N_ROWS])
GROUP_STARTS = np.repeat(GROUP_OFFSETS[:-1], np.diff(GROUP_OFFSETS))
FIRST_ROWS = np.array([8, 60, 0])

with_and_without_groups = pytest.mark.parametrize(
    "group_starts", [None, GROUP_STARTS], ids=["rows", "groups"]
)


def compute_expected_bin(is_in_class, weights, is_counted):
    prior, smoothing = np.average(is_in_class, weights=weights), target_encoding._SMOOTHING
    frequency = (weights @ (is_counted & is_in_class) + smoothing * prior) / (
        weights @ is_counted + smoothing
    )
    odds_ratio = frequency / (1 - frequency) * (1 - prior) / prior
    return int((N_ENCODING_BINS - 1) * odds_ratio / (1 + odds_ratio))


@with_and_without_groups
@pytest.mark.parametrize(("class_counts", "encoded_labels"), [([30, 90], [1]), ([40, 20, 60], [2, 0, 1])])
def test_encoding_counts_only_the_preceding_groups_of_each_rotation(
    rng, group_starts, class_counts, encoded_labels
):
    labels = rng.permutation(np.repeat(np.arange(len(class_counts), dtype=np.uint16), class_counts))
    codes, weights = rng.integers(9, size=N_ROWS), 0.2 + rng.random(N_ROWS)
    encodings = TargetEncoder(labels, weights, group_starts, FIRST_ROWS).encode_categories(codes, 10)
    starts = np.arange(N_ROWS) if group_starts is None else group_starts
    for label, (code_bins, fold_bins) in zip(encoded_labels, encodings, strict=True):
        is_in_class = labels == label
        assert code_bins.tolist() == [
            compute_expected_bin(is_in_class, weights, codes == code) for code in range(10)
        ]
        for first_row, row_bins in zip(FIRST_ROWS, fold_bins, strict=True):
            ranks = (starts - first_row) % N_ROWS
            assert row_bins.tolist() == [
                compute_expected_bin(is_in_class, weights, (codes == code) & (ranks < rank))
                for code, rank in zip(codes, ranks, strict=True)
            ]


@with_and_without_groups
def test_count_excludes_the_rows_own_group(rng, group_starts):
    codes, labels = rng.integers(9, size=N_ROWS), rng.integers(2, size=N_ROWS, dtype=np.uint16)
    encoder = TargetEncoder(labels, np.ones(N_ROWS), group_starts, FIRST_ROWS)
    groups = np.arange(N_ROWS) if group_starts is None else group_starts
    expected = ((codes == codes[:, np.newaxis]) & (groups != groups[:, np.newaxis])).sum(axis=1)
    np.testing.assert_array_equal(encoder.count_other_rows(codes, np.bincount(codes, minlength=10)), expected)


@with_and_without_groups
def test_identifier_has_the_bins_of_an_unseen_category_in_training(rng, group_starts):
    codes = np.arange(N_ROWS) if group_starts is None else group_starts
    labels = rng.integers(3, size=N_ROWS, dtype=np.uint16)[codes]
    encoder = TargetEncoder(labels, np.ones(N_ROWS), group_starts, FIRST_ROWS)
    features = fit_statistic_features(0, codes, np.bincount(codes, minlength=N_ROWS + 1), encoder)
    assert len(features) == encoder.n_encodings + 1
    for feature in features:
        assert (feature.training_bins == feature.missing_bin).all()
        assert feature.category_bins.max() < len(feature.bin_z_scores)
