"""Unoptimized reference implementations of the lattice kernels. A cell is a tuple of bin indices."""

import itertools
import math
from collections import Counter


def compute_paper_bin(value, lower_bound, upper_bound, bin_count):
    """The paper's Equation 1, clipped to the range from 1 to ``bin_count``."""
    width = (upper_bound - lower_bound) / bin_count
    return min(max(math.ceil((value - lower_bound) / width), 1), bin_count)


def list_neighbours(cell, bin_counts, nominal_axes=()):
    return [
        (*cell[:axis], bin_index, *cell[axis + 1 :])
        for axis, bin_count in enumerate(bin_counts)
        for bin_index in range(bin_count)
        if bin_index != cell[axis] and (axis in nominal_axes or abs(bin_index - cell[axis]) == 1)
    ]


def compute_distance(first_cell, second_cell, nominal_axes=()):
    pairs = enumerate(zip(first_cell, second_cell, strict=True))
    return sum(int(a != b) if axis in nominal_axes else abs(int(a) - int(b)) for axis, (a, b) in pairs)


def find_nearest_labels(cell, labels_by_cell, nominal_axes=()):
    """Return the set of labels at the minimum distance from ``cell``. None means unlabelled."""
    distances = {
        other: compute_distance(cell, other, nominal_axes)
        for other, label in labels_by_cell.items()
        if label is not None
    }
    min_distance = min(distances.values())
    return {labels_by_cell[other] for other, distance in distances.items() if distance == min_distance}


class ReferenceSCA:
    """The paper's Algorithms 1 to 3 as printed, with the label None for its state 0."""

    def __init__(self, source_labels, bin_counts, threshold, nominal_axes=()):
        self.sources = set(source_labels)
        self.bin_counts, self.threshold, self.nominal_axes = bin_counts, threshold, nominal_axes
        self.selection_set = list(source_labels)
        self.temperatures = dict.fromkeys(source_labels, 100.0)
        self.labels = dict(source_labels)
        for cell in source_labels:
            self.create_neighbours(cell)

    def create_neighbours(self, cell):
        neighbours = list_neighbours(cell, self.bin_counts, self.nominal_axes)
        for neighbour in neighbours:
            if neighbour not in self.labels:
                self.selection_set.append(neighbour)
                self.temperatures[neighbour], self.labels[neighbour] = 0.0, None
        return neighbours

    def transfer_heat(self, cell):
        neighbourhood = [cell, *self.create_neighbours(cell)]
        temperature_sum = 0.0  # The built-in sum compensates rounding errors, and the kernel does not.
        for member in neighbourhood:
            temperature_sum += self.temperatures[member]
        for member in neighbourhood:
            if member not in self.sources:
                self.temperatures[member] = temperature_sum / len(neighbourhood)

    def transfer_state(self, cell):
        if self.labels[cell] is None or self.temperatures[cell] <= self.threshold:
            return
        for neighbour in list_neighbours(cell, self.bin_counts, self.nominal_axes):
            if self.labels.get(neighbour) is None and self.temperatures.get(neighbour, 0) > self.threshold:
                self.labels[neighbour] = self.labels[cell]
                self.transfer_state(neighbour)

    def run_step(self, heat_uniform, state_uniform):
        self.transfer_heat(self.selection_set[int(heat_uniform * len(self.selection_set))])
        self.transfer_state(self.selection_set[int(state_uniform * len(self.selection_set))])

    def compute_coverage(self, validation_cells):
        return sum(self.labels.get(cell) is not None for cell in validation_cells) / len(validation_cells)

    def run_until_covered(self, validation_cells, rng):
        step_count = 0
        while step_count % 1000 or self.compute_coverage(validation_cells) < 0.95:
            self.run_step(*rng.random(2))
            step_count += 1
        return step_count


def run_majority_vote(source_labels, bin_counts):
    """Apply Fawcett's rule in synchronous steps until every cell has a label."""
    labels = dict(source_labels)
    all_cells = list(itertools.product(*map(range, bin_counts)))
    while empty_cells := [cell for cell in all_cells if cell not in labels]:
        votes_by_cell = {
            cell: Counter(labels[other] for other in list_neighbours(cell, bin_counts) if other in labels)
            for cell in empty_cells
        }
        labels |= {cell: votes.most_common(1)[0][0] for cell, votes in votes_by_cell.items() if votes}
    return labels
