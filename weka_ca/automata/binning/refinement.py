"""Greedy refinement: a path of ever finer lattices, each with more bins on one axis than the last."""

import numpy as np

from weka_ca.automata.binning.leave_one_out import BinnedSample, compute_log_losses
from weka_ca.schema import Array

GRID_INCREMENTS = (1, 3, 7, 11)
"""How many grid entries one move may advance. A skewed attribute has no gain until it has many bins."""
MIN_GAIN = 0.002
"""In log-loss per unit of log volume. If no move exceeds it, the penalties below apply."""
BIN_COUNT_PENALTY = 0.03
"""Per unit of log bin count, so that the coarsest axes are refined first."""
NEW_AXIS_FACTOR = 4
"""Multiplies the penalized bin count of a third or later axis, which would mostly add noise."""


def compute_refinement_path(sample: BinnedSample, max_volume: int) -> Array:
    """Refine from a single cell until no move fits ``max_volume``, taking the highest gain at each step.

    Returns the grid index of each axis in each lattice, of shape (n_lattices, n_axes).
    """
    bin_counts = sample.bin_counts
    axis_count, grid_size = bin_counts.shape
    # There is one move for each pair of axis and increment.
    axes = np.repeat(np.arange(axis_count), len(GRID_INCREMENTS))
    increments = np.tile(GRID_INCREMENTS, axis_count)
    occupied_counts = _count_occupied_bins(sample.bin_indices)
    workspace = np.zeros((2, max_volume))

    path, volume = [np.zeros(axis_count, np.int64)], 1
    loss = compute_log_losses(sample, path[0][np.newaxis], workspace)[0]
    has_improved = False
    while True:
        old_indices = path[-1][axes]
        new_indices = np.where(old_indices + increments < grid_size, old_indices + increments, old_indices)
        old_counts, new_counts = bin_counts[axes, old_indices], bin_counts[axes, new_indices]
        new_volumes = volume // old_counts * new_counts
        is_finer = (new_indices > old_indices) & (new_counts > bin_counts[axes, new_indices - 1])
        # Bins beyond an attribute's distinct values leave the loss unchanged, but lengthen distances.
        # They are allowed only up to the bin count of the finest axis.
        is_saturated = occupied_counts[axes, new_indices - 1] >= occupied_counts[axes, -1]
        is_oversized = is_saturated & (new_counts > old_counts.max(initial=1))
        moves = np.flatnonzero(is_finer & ~is_oversized & (new_volumes <= max_volume))
        if len(moves) == 0:
            return np.array(path)

        candidates = np.tile(path[-1], (len(moves), 1))
        candidates[np.arange(len(moves)), axes[moves]] = new_indices[moves]
        losses = compute_log_losses(sample, candidates, workspace)
        gains = (loss - losses) / np.log(new_volumes[moves] / volume)
        if gains.max() > MIN_GAIN:
            has_improved = True
        else:
            is_extra_axis = (old_indices == 0) & has_improved & (np.count_nonzero(path[-1]) > 1)
            penalized_counts = new_counts * np.where(is_extra_axis, NEW_AXIS_FACTOR, 1)
            gains -= BIN_COUNT_PENALTY * np.log(penalized_counts)[moves]
        best = gains.argmax()
        path.append(candidates[best])
        volume, loss = new_volumes[moves[best]], losses[best]


def _count_occupied_bins(bin_indices: Array) -> Array:
    """Return the number of bins that contain a row, of shape (n_axes, grid_size)."""
    counts = [np.count_nonzero(np.bincount(row_bins)) for axis_bins in bin_indices for row_bins in axis_bins]
    return np.reshape(counts, bin_indices.shape[:2])
