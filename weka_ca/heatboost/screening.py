"""Feature screening for wide tables: the weights by which base features are sampled as split candidates."""

import numpy as np

from weka_ca.heatboost.jit import compile_kernel
from weka_ca.heatboost.training_data import TrainingData
from weka_ca.schema import Array

MIN_WIDE_COLUMNS = 100
"""Screening needs this many base features, and a refit also this many attributes."""
_N_COARSE_BINS = 8
# The feature of this rank estimates the importance that an uninformative feature collects.
_NOISE_FEATURE_RANK = 20


def compute_sampling_weights(data: TrainingData, rows: Array, prior_weights: Array, n_labels: int) -> Array:
    """Return ``prior_weights``, each raised by its feature's association with the label on ``rows``."""
    n_features = len(prior_weights)
    if np.count_nonzero(prior_weights) < MIN_WIDE_COLUMNS:
        return prior_weights
    z_scores = compute_association_z_scores(data, rows, n_features, n_labels)
    # A mixture: most of the weight covers all features, and the rest goes to those whose z-score exceeds the
    # expected maximum under independence.
    positive_z_scores = np.maximum(z_scores, 0)
    dense = prior_weights * (positive_z_scores + 0.5 * positive_z_scores.mean() + 1e-9)
    sparse = prior_weights * np.sqrt(np.maximum(z_scores - np.sqrt(2 * np.log(n_features)), 0))
    weights: Array = dense / dense.sum() + 0.3 * sparse / (sparse.sum() + 1)
    return weights


def compute_refit_weights(feature_importances: Array) -> Array | None:
    """Return sampling weights that are 0 except for the few features that dominate a first fit's importance.

    A feature dominates with over three times the importance of a noise feature. Returns None unless the
    excess is over a quarter of the total. The cube root flattens the weights of those features.
    """
    if len(feature_importances) < MIN_WIDE_COLUMNS:
        return None
    excess_importances = np.maximum(
        feature_importances - 3 * np.sort(feature_importances)[-_NOISE_FEATURE_RANK], 0
    )
    return np.cbrt(excess_importances) if excess_importances.sum() > feature_importances.sum() / 4 else None


def compute_association_z_scores(data: TrainingData, rows: Array, n_features: int, n_labels: int) -> Array:
    """Return each feature's z-score in Pearson's chi-square test of its coarsened bins against the label."""
    label_counts = np.bincount(data.labels[rows], minlength=n_labels).astype(np.float64)
    contingency_table, z_scores = np.empty((_N_COARSE_BINS, n_labels)), np.empty(n_features)
    _run_chi_square_tests(
        data, rows, label_counts, int(np.count_nonzero(label_counts)), contingency_table, z_scores
    )
    return z_scores


@compile_kernel
def _run_chi_square_tests(
    data: TrainingData,
    rows: Array,
    label_counts: Array,
    n_observed_labels: int,
    contingency_table: Array,
    z_scores: Array,
) -> None:
    n_labels = len(label_counts)
    for feature in range(len(z_scores)):
        for coarse_bin in range(_N_COARSE_BINS):
            for label in range(n_labels):
                contingency_table[coarse_bin, label] = 0
        # The ratio of coarse bins to bins, in fixed point with 8 fractional bits.
        bins, bin_ratio = data.binned[feature], _N_COARSE_BINS * 256 // (data.last_bins[feature] + 1)
        for row in rows:
            contingency_table[np.uint64(bins[row] * bin_ratio >> 8), data.labels[row]] += 1
        chi_square, n_observed_bins = 0.0, 0
        for coarse_bin in range(_N_COARSE_BINS):
            bin_count = 0.0
            for label in range(n_labels):
                bin_count += contingency_table[coarse_bin, label]
            if bin_count:
                n_observed_bins += 1
                for label in range(n_labels):
                    expected = bin_count * label_counts[label] / len(rows)
                    residual = contingency_table[coarse_bin, label] - expected
                    chi_square += residual * residual / (expected + 1e-9)
        # Wilson-Hilferty transformation: the cube root of a chi-square variable is nearly normal.
        degrees_of_freedom = max(1, (n_observed_bins - 1) * (n_observed_labels - 1))
        variance = 2 / (9 * degrees_of_freedom)
        z_scores[feature] = ((chi_square / degrees_of_freedom) ** (1 / 3) - 1 + variance) / np.sqrt(variance)
