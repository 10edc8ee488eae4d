"""The base features of a nominal attribute or a cross.

- With up to 256 categories: an ordinal encoding.
- One-hot indicators of the most frequent categories.
- With many categories, and for a cross: target encodings, and the category's row count.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from weka_ca.heatboost.binning import (
    MAX_BINS,
    MAX_THRESHOLD,
    BaseFeature,
    FeatureKind,
    standardize_bin_indices,
)
from weka_ca.heatboost.target_encoding import N_ENCODING_BINS, TargetEncoder
from weka_ca.schema import Array

_MAX_ONE_HOT_CATEGORIES = 16
_COUNT_BINS_PER_DOUBLING = 2
_COUNT_PRIOR_WEIGHT = 0.7
_UNUSED_THRESHOLDS = np.full(MAX_BINS, MAX_THRESHOLD)


def fit_nominal_features(
    column: int, values: Array, categories: Sequence[str], encoder: TargetEncoder
) -> list[BaseFeature]:
    """Return the features of a column of category codes, in the row order of ``encoder``."""
    missing_code, n_codes = len(categories), len(categories) + 1
    codes = np.where((values >= 0) & (values < missing_code), values, missing_code).astype(np.intp)
    counts = np.bincount(codes, minlength=n_codes)
    observed_codes = counts.nonzero()[0]
    n_observed = len(observed_codes)
    if n_observed < 2:
        return []
    features = []
    if n_observed <= MAX_BINS:
        observed_codes = np.array(
            sorted(observed_codes.tolist(), key=lambda code: _make_sort_key(code, categories))
        )
        # A code that no training row has goes to the bin of the most frequent one.
        code_bins = np.full(n_codes, counts[observed_codes].argmax(), np.uint8)
        code_bins[observed_codes] = np.arange(n_observed)
        features.append(
            _make_feature(
                column,
                1 if n_observed == 2 else 0.5,
                code_bins,
                counts[observed_codes],
                kind=FeatureKind.ORDINAL_ENCODING,
            )
        )
    if n_observed <= _MAX_ONE_HOT_CATEGORIES:
        # With two categories, the ordinal feature already is an indicator.
        one_hot_codes = observed_codes if n_observed > 2 else observed_codes[:0]
    else:
        one_hot_codes = np.argsort(-counts, kind="stable")[:_MAX_ONE_HOT_CATEGORIES]
        # An indicator needs 0.5% of the rows, and at least two.
        one_hot_codes = one_hot_codes[counts[one_hot_codes] >= max(2, len(codes) / 200)]
        features += fit_statistic_features(column, codes, counts, encoder)
    for code in one_hot_codes.tolist():
        code_bins = np.zeros(n_codes, np.uint8)
        code_bins[code] = 1
        # The prior weight falls with the category count, so that one attribute does not dominate the draws.
        bin_counts = np.array([len(codes) - counts[code], counts[code]], np.float64)
        features.append(
            _make_feature(
                column, n_observed**-0.5, code_bins, bin_counts, kind=FeatureKind.CATEGORY_INDICATOR
            )
        )
    return features


def fit_statistic_features(
    column: int, codes: Array, counts: Array, encoder: TargetEncoder
) -> list[BaseFeature]:
    """Return the target encodings and the count feature. The last of ``counts`` is that of missing values."""
    features, prior_weight = [], 2 / max(encoder.n_encodings, 2) ** 0.5
    for code_bins, fold_bins in encoder.encode_categories(codes, len(counts)):
        bin_counts = np.bincount(fold_bins[0], minlength=N_ENCODING_BINS)
        features.append(_make_feature(column, prior_weight, code_bins, bin_counts, fold_bins))
    # A training row's bin must count only the other rows, as a new row's does.
    code_bins, row_bins = _bin_counts(counts), _bin_counts(encoder.count_other_rows(codes, counts))
    bin_counts = np.bincount(row_bins, minlength=max(code_bins.max() + 1, 2))
    features.append(_make_feature(column, _COUNT_PRIOR_WEIGHT, code_bins, bin_counts, row_bins[np.newaxis]))
    return features


def _bin_counts(counts: Array) -> Array:
    return np.asarray(np.log2(counts + 1, dtype=np.float32) * _COUNT_BINS_PER_DOUBLING, np.uint8)


def _make_feature(
    column: int,
    prior_weight: float,
    code_bins: Array,
    bin_counts: Array,
    training_bins: Array | None = None,
    kind: FeatureKind = FeatureKind.CATEGORY_STATISTIC,
) -> BaseFeature:
    thresholds, z_scores = _UNUSED_THRESHOLDS[: len(bin_counts)], standardize_bin_indices(bin_counts)
    return BaseFeature(
        column, prior_weight, code_bins[-1], thresholds, z_scores, code_bins[:-1], training_bins, kind
    )


def _make_sort_key(code: int, categories: Sequence[str]) -> tuple[Any, ...]:
    """Sort names that contain a number in natural order, then other names, then the missing code."""
    # The code is no key: readers assign codes in order of first appearance, which can leak the class.
    if code == len(categories):
        return (2,)
    name = categories[code]
    number = re.search(r"-?\d+(\.\d+)?", name)
    return (0, name[: number.start()], float(number[0]), name) if number else (1, name)
