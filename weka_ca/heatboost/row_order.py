"""The random order of the training rows, in which validation sets and groups are contiguous ranges."""

from typing import NamedTuple

import numpy as np

from weka_ca.schema import Array

# Per fold. With four folds, half of the rows are in no validation set.
_VALIDATION_FRACTION = 1 / 8


class RowOrder(NamedTuple):
    rows: Array
    """A permutation of the table's rows. Every other index in this class is an index into it."""
    group_offsets: Array | None = None
    """Group g is the range ``group_offsets[g]:group_offsets[g + 1]``. None without groups."""

    def compute_group_starts(self) -> Array | None:
        """Return, for each row, the first index of its group."""
        offsets = self.group_offsets
        return None if offsets is None else np.repeat(offsets[:-1], np.diff(offsets))

    def get_validation_range(self, fold: int, n_folds: int) -> tuple[int, int]:
        """Return the start and the stop of a fold's validation rows. With groups, it has at least one."""
        offsets, fraction = self.group_offsets, fold / n_folds
        n_groups = len(self.rows) if offsets is None else len(offsets) - 1
        start, stop = int(n_groups * fraction), int(n_groups * (fraction + _VALIDATION_FRACTION))
        return (start, stop) if offsets is None else (int(offsets[start]), int(offsets[max(stop, start + 1)]))

    def sample_indices(self, max_size: int, excluded_range: tuple[int, int] = (0, 0)) -> Array:
        """Return a random sample of the indices outside ``excluded_range``."""
        start, stop = excluded_range
        n_eligible = len(self.rows) - (stop - start)
        indices = np.arange(min(n_eligible, max_size))
        if self.group_offsets is not None:  # A contiguous range could lie within one group.
            indices = indices * n_eligible // len(indices)
        return (stop + indices) % len(self.rows)


def draw_row_order(labels: Array, groups: Array | None, rng: np.random.Generator) -> RowOrder:
    """Shuffle the rows, or their groups, which are stratified by their rarest label."""
    if groups is None:
        return RowOrder(draw_stratified_order(labels, rng))
    rarity_ranks = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    group_labels = np.full(groups.max() + 1, len(rarity_ranks))
    np.minimum.at(group_labels, groups, rarity_ranks[labels])
    group_ranks = np.argsort(draw_stratified_order(group_labels, rng))[groups]
    permutation = rng.permutation(len(labels))
    rows = permutation[np.argsort(group_ranks[permutation], kind="stable")]
    return RowOrder(rows, np.r_[0, np.bincount(group_ranks).cumsum()])


def draw_stratified_order(labels: Array, rng: np.random.Generator) -> Array:
    """Return a random permutation of the rows in which every contiguous range is stratified by label."""
    permutation = rng.permutation(len(labels))
    sorted_rows = permutation[np.argsort(labels[permutation], kind="stable")]
    counts = np.bincount(labels)
    ranks_in_class = np.arange(len(labels)) - np.repeat(np.cumsum(counts) - counts, counts)
    quantiles_in_class = (ranks_in_class + rng.random(len(labels))) / np.repeat(counts, counts)
    return sorted_rows[np.argsort(quantiles_in_class)]
