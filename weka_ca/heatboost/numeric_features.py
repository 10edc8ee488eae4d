"""The base features of a numeric attribute: quantile bins, and an indicator of missing values."""

import numpy as np

from weka_ca.heatboost.binning import (
    MAX_BINS,
    MAX_THRESHOLD,
    BaseFeature,
    FeatureKind,
    standardize_bin_indices,
    standardize_bin_values,
)
from weka_ca.heatboost.jit import compile_kernel
from weka_ca.schema import Array

_MISSING_INDICATOR_PRIOR_WEIGHT = 0.3
_N_EMBEDDINGS = 3


def fit_numeric_features(column: int, sorted_values: Array) -> list[BaseFeature]:
    """Return the quantile feature, which imputes the median, and the missing-value indicator."""
    thresholds, z_scores, counts = np.empty((3, MAX_BINS))
    n_bins, median_bin, n_missing = _find_quantile_bins(sorted_values, thresholds, z_scores, counts)
    features = []
    if n_bins > 1:
        features.append(BaseFeature(column, 1, median_bin, thresholds[:n_bins], z_scores[:n_bins]))
    if 0 < n_missing < len(sorted_values):
        z_scores = standardize_bin_indices(np.array([len(sorted_values) - n_missing, n_missing]))
        features.append(
            BaseFeature(
                column,
                _MISSING_INDICATOR_PRIOR_WEIGHT,
                1,
                np.full(2, MAX_THRESHOLD),
                z_scores,
                kind=FeatureKind.MISSING_INDICATOR,
            )
        )
    return features


@compile_kernel
def _find_quantile_bins(
    sorted_values: Array, thresholds: Array, z_scores: Array, counts: Array
) -> tuple[int, int, int]:
    """Divide ``sorted_values`` (NaN last) into equal-frequency bins, and fill the other three arrays.

    Equal values share a bin. Returns the number of bins, the median's bin and the number of NaNs.
    """
    n_known = len(sorted_values)
    while n_known and np.isnan(sorted_values[n_known - 1]):
        n_known -= 1
    n_boundaries_left = 0
    for row in range(n_known):
        sorted_values[row] = min(max(sorted_values[row], -MAX_THRESHOLD), MAX_THRESHOLD)
        n_boundaries_left += row > 0 and sorted_values[row] != sorted_values[row - 1]
    n_bins = median_bin = start = 0
    for stop in range(1, n_known + 1):
        if stop < n_known:
            lower, upper = sorted_values[stop - 1], sorted_values[stop]
            if lower == upper:
                continue
            n_boundaries_left -= 1
            n_bins_left = MAX_BINS - n_bins
            # Extend an underfull bin, unless there are enough bins left for one per distinct value.
            if n_boundaries_left >= n_bins_left - 1 and (stop - start) * n_bins_left < n_known - start:
                continue
            midpoint = lower / 2 + upper / 2
            thresholds[n_bins] = midpoint if midpoint < upper else lower
        else:
            thresholds[n_bins] = MAX_THRESHOLD
        z_scores[n_bins] = sorted_values[(start + stop) // 2]  # The bin's median, standardized below.
        counts[n_bins] = stop - start
        if start <= n_known // 2:
            median_bin = n_bins
        n_bins, start = n_bins + 1, stop
    if n_bins > 1:
        # Winsorize, so that outliers such as a sentinel of 999999 do not dominate the variance.
        low, high = sorted_values[n_known // 100], sorted_values[n_known - 1 - n_known // 100]
        if low < high:
            margin = 2 * (high - low)
            for bin_index in range(n_bins):
                z_scores[bin_index] = min(max(z_scores[bin_index], low - margin), high + margin)
        standardize_bin_values(z_scores[:n_bins], counts[:n_bins])
    return n_bins, median_bin, len(sorted_values) - n_known


def fit_embeddings(feature: BaseFeature, bins: Array) -> list[BaseFeature]:
    """Return copies of a quantile feature whose z-scores are its quantile, then cosines of rising frequency.

    A network with these inputs learns a smooth transformation of each attribute. ``bins`` are by row.
    """
    n_bins = len(feature.bin_thresholds)
    fractions = np.bincount(bins, minlength=n_bins) / len(bins)
    quantiles, embeddings = np.cumsum(fractions) - fractions / 2, []
    for order in range(1, min(_N_EMBEDDINGS + 1, n_bins) if n_bins > 2 else 0):
        z_scores = (quantiles - 0.5) * 12**0.5 if order == 1 else np.cos(np.pi * order * quantiles) * 2**0.5
        embeddings.append(
            feature._replace(
                prior_weight=1 / order**2,
                bin_z_scores=z_scores - (z_scores * fractions).sum(),
                training_bins=bins[np.newaxis],
                kind=FeatureKind.EMBEDDING,
            )
        )
    return embeddings
