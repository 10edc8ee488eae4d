"""The search behind ``cells="auto"``: refine the lattice greedily, then select one lattice from the path.

A lattice's *volume* is the product of its bin counts. It is bounded on both sides: a small lattice has no
empty cells for the diffusion to label, and a large one is not covered within the step budget.
"""

import numpy as np

from weka_ca.automata.binning.leave_group_out import compute_grouped_accuracies
from weka_ca.automata.binning.leave_one_out import (
    BinnedSample,
    compute_accuracies,
    compute_log_losses,
    index_groups,
)
from weka_ca.automata.binning.mapping import MAX_BIN_COUNT
from weka_ca.automata.binning.refinement import compute_refinement_path
from weka_ca.automata.binning.statistics import AttributeStatistics
from weka_ca.schema import Array

BIN_COUNT_GRID = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
"""The candidate bin counts of a numeric attribute."""
MAX_SAMPLE_ROWS = 16_000
MAX_CANDIDATE_ATTRIBUTES = 24
"""MAX_VOLUME admits fewer axes than this, so wider tables are screened first."""
SCREENING_BIN_COUNT = 8

MIN_VOLUME = 128
MAX_VOLUME = 2**19
MAX_CELLS_PER_ROW = 32
TARGET_2D_VOLUME = 64 * 64
"""Fine enough for class density to affect the diffusion, and small enough for it to label every cell."""
HIGH_DIMENSIONAL_ERROR = 0.3
"""The extra error rate in empty cells on three or more axes. They cross the threshold almost
simultaneously, so one state transfer can label most of them with a single class."""


def search_bin_counts(
    statistics: AttributeStatistics,
    values: Array,
    labels: Array,
    weights: Array,
    rng: np.random.Generator,
    groups: Array | None = None,
) -> Array:
    """Return the bin count of each attribute, which is 1 for those that the lattice does not use."""
    row_count, attribute_count = values.shape
    max_volume = min(max(MAX_CELLS_PER_ROW * row_count, TARGET_2D_VOLUME), MAX_VOLUME)
    rows = np.arange(row_count)
    if row_count > MAX_SAMPLE_ROWS:
        rows = rng.choice(row_count, MAX_SAMPLE_ROWS, replace=False)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    class_offsets = np.r_[0, np.bincount(labels[rows]).cumsum()]
    sample = BinnedSample(np.empty(0), np.empty(0), class_offsets, weights[rows])
    if groups is not None:
        sample = sample._replace(groups=index_groups(groups[rows], labels[rows]))
    attribute_indices, sample = _bin_sample(statistics, values.take(rows, axis=0), sample)

    candidates = _generate_candidates(sample, max_volume)
    candidate_bin_counts = sample.bin_counts[np.arange(len(attribute_indices)), candidates]
    if groups is None:
        accuracies, singleton_fractions = compute_accuracies(sample, candidates, max_volume)
    else:
        accuracies, singleton_fractions = compute_grouped_accuracies(sample, candidates)
    best = _select_candidate(candidate_bin_counts, accuracies, singleton_fractions, row_count)
    bin_counts = np.ones(attribute_count, np.int64)
    bin_counts[attribute_indices] = candidate_bin_counts[best]
    return bin_counts


def _bin_sample(
    statistics: AttributeStatistics, values: Array, sample: BinnedSample
) -> tuple[Array, BinnedSample]:
    """Return the candidate attributes, and ``sample`` with their bins at every count of BIN_COUNT_GRID."""
    is_candidate = _screen_attributes(statistics, values, sample)
    binnings = [statistics.build_binning(np.where(is_candidate, count, 1)) for count in BIN_COUNT_GRID[1:]]
    attribute_indices = binnings[0].attribute_indices
    bin_counts = np.ones((len(attribute_indices), len(BIN_COUNT_GRID)), np.int64)
    bin_indices = np.zeros((*bin_counts.shape, len(values)), np.uint8)
    for grid_index, binning in enumerate(binnings, 1):
        bin_counts[:, grid_index] = binning.bin_counts
        bin_indices[:, grid_index] = binning.bin_rows(values).T
    return attribute_indices, sample._replace(bin_indices=bin_indices, bin_counts=bin_counts)


def _screen_attributes(statistics: AttributeStatistics, values: Array, sample: BinnedSample) -> Array:
    """Return a mask of the MAX_CANDIDATE_ATTRIBUTES attributes with the lowest univariate log-loss."""
    is_candidate = np.ones(values.shape[1], np.bool_)
    if len(is_candidate) <= MAX_CANDIDATE_ATTRIBUTES:
        return is_candidate
    binning = statistics.build_binning(np.full(len(is_candidate), SCREENING_BIN_COUNT))
    bin_indices = np.ascontiguousarray(binning.bin_rows(values).T[:, np.newaxis])
    single_candidate, workspace = np.zeros((1, 1), np.int64), np.zeros((2, MAX_BIN_COUNT))
    losses = []
    for axis, bin_count in enumerate(binning.bin_counts):
        sample = sample._replace(bin_indices=bin_indices[axis : axis + 1], bin_counts=np.array([[bin_count]]))
        losses.append(compute_log_losses(sample, single_candidate, workspace)[0])
    rejected_axes = np.argsort(losses, kind="stable")[MAX_CANDIDATE_ATTRIBUTES:]
    is_candidate[binning.attribute_indices[rejected_axes]] = False
    return is_candidate


def _generate_candidates(sample: BinnedSample, max_volume: int) -> Array:
    """Return the refinement path, preceded by that of its first two axes if it goes on to use more.

    Diffusion separates classes best in two dimensions, so fine 2D lattices must be among the candidates.
    """
    path = compute_refinement_path(sample, max_volume)
    axis_counts = np.count_nonzero(path, axis=1)
    if axis_counts[-1] <= 2:
        return path
    is_leading_axis = path[axis_counts <= 2][-1] > 0
    sample_2d = sample._replace(bin_counts=np.where(is_leading_axis[:, np.newaxis], sample.bin_counts, 1))
    return np.concatenate([compute_refinement_path(sample_2d, max_volume), path])


def _select_candidate(
    bin_counts: Array, accuracies: Array, singleton_fractions: Array, row_count: int
) -> int:
    """Return the index of the best candidate. One with at most two axes wins if it scores about as well."""
    volumes, sample_size = bin_counts.prod(axis=1), min(row_count, MAX_SAMPLE_ROWS)
    is_2d = (bin_counts > 1).sum(axis=1) <= 2
    min_volume = min(max(2 * row_count, 256), 1024) if is_2d.all() else MIN_VOLUME
    # Singletons estimate the test rows in empty cells, where diffusion is assumed to double the error rate.
    extra_errors = 1 - accuracies + np.where(is_2d, 0, HIGH_DIMENSIONAL_ERROR)
    is_large_enough = volumes >= min(min_volume, volumes[-1])
    scores = np.where(is_large_enough, accuracies - singleton_fractions * extra_errors, -np.inf)

    best_score = scores.max()
    standard_error = np.sqrt(max(best_score * (1 - best_score), 0) / sample_size)
    is_near_best = scores >= best_score - standard_error / 2 - 2 / sample_size
    near_best_2d = np.flatnonzero(is_near_best & is_2d)
    if len(near_best_2d):
        return int(near_best_2d[np.abs(np.log(volumes[near_best_2d] / TARGET_2D_VOLUME)).argmin()])
    # The full training set supports a finer lattice than the sample does.
    return int(np.flatnonzero(volumes <= volumes[scores.argmax()] * np.sqrt(row_count / sample_size))[-1])
