"""The paper's heat transfer (Algorithm 1) and state transfer (Algorithm 2) on a sparse lattice.

Cells are indexed in order of creation, sources first. The cells created so far are the paper's selection
set, and a cell's label is the paper's state. An open-addressing hash table finds a cell by a 64-bit key.
The key is a random linear function of the coordinates, so a neighbour's key costs one addition for any
number of axes.

The kernels share one file because numba's cache does not track callees in other files.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from weka_ca.schema import Array

SOURCE_TEMPERATURE = 100.0
UNLABELLED = -1
UNEXPANDED = -1
"""The degree of a cell whose neighbours have not all been created and listed."""

# Indices into ``LatticeBuffers.counters``.
COUNTERS = CELL_COUNT, SOURCE_COUNT, LABELLED_COUNT, COVERED_ROW_COUNT, IS_FULL = range(5)


class LatticeBuffers(NamedTuple):
    """The preallocated arrays of a lattice."""

    # One element per axis.
    bin_counts: Array
    is_nominal: Array
    key_strides: Array
    """The key's increment for one bin along the axis."""

    # The hash table, whose size is a power of two.
    slot_keys: Array
    slot_values: Array
    """0 if empty, a cell's index plus 1, or the negated validation row count of a cell not yet created."""

    # One element per cell.
    coordinates: Array
    keys: Array
    temperatures: Array
    labels: Array
    validation_row_counts: Array
    degrees: Array
    """The length of the cell's row of ``neighbours``, or UNEXPANDED."""
    neighbours: Array
    """Cell indices, of shape (max_cell_count, max_degree). Its length limits the lattice's growth."""

    stack: Array
    """Workspace of the state transfer's flood fill."""
    counters: Array


@njit(cache=True, nogil=True, inline="always")
def _find_slot(slot_keys: Array, slot_values: Array, key: int) -> int:
    """Probe linearly for the slot that holds ``key``, or else for the first empty slot."""
    mask = len(slot_keys) - 1
    slot = (key >> 32) & mask
    while slot_values[slot] != 0 and slot_keys[slot] != key:
        slot = (slot + 1) & mask
    return slot


@njit(cache=True, nogil=True, inline="always")
def _compute_key(cells: Array, row: int, key_strides: Array) -> int:
    key = 0
    for axis in range(len(key_strides)):
        key += cells[row, axis] * key_strides[axis]
    return key


@njit(cache=True, nogil=True)
def initialize_lattice(
    lattice: LatticeBuffers, source_cells: Array, source_labels: Array, validation_cells: Array
) -> None:
    """Count the validation rows by cell, then create the sources and their neighbours."""
    slot_keys, slot_values, counters = lattice.slot_keys, lattice.slot_values, lattice.counters
    for row in range(len(validation_cells)):
        key = _compute_key(validation_cells, row, lattice.key_strides)
        slot = _find_slot(slot_keys, slot_values, key)
        slot_keys[slot] = key
        slot_values[slot] -= 1
    for cell in range(len(source_cells)):
        key = _compute_key(source_cells, cell, lattice.key_strides)
        slot = _find_slot(slot_keys, slot_values, key)
        counters[COVERED_ROW_COUNT] += max(-slot_values[slot], 0)
        slot_keys[slot], slot_values[slot] = key, cell + 1
        for axis in range(source_cells.shape[1]):
            lattice.coordinates[cell, axis] = source_cells[cell, axis]
        lattice.keys[cell] = key
        lattice.temperatures[cell] = SOURCE_TEMPERATURE
        lattice.labels[cell] = source_labels[cell]
        lattice.degrees[cell] = UNEXPANDED
    counters[CELL_COUNT] = counters[SOURCE_COUNT] = counters[LABELLED_COUNT] = len(source_cells)
    counters[IS_FULL] = len(source_cells) > len(lattice.neighbours)
    for cell in range(len(source_cells)):
        if not counters[IS_FULL]:
            _list_neighbours(lattice, cell, np.bool_(True))


# Callers wrap ``should_expand`` in np.bool_, because numba would compile one version for each literal.
@njit(cache=True, nogil=True)
def _list_neighbours(lattice: LatticeBuffers, cell: int, should_expand: bool) -> int:
    """Write the cell's row of ``neighbours`` and return its length, or UNEXPANDED if the lattice is full.

    Neighbours that do not exist are created if ``should_expand``, which makes the row final, or else skipped.
    """
    slot_keys, slot_values, counters = lattice.slot_keys, lattice.slot_values, lattice.counters
    coordinates, bin_counts = lattice.coordinates, lattice.bin_counts
    degree = 0
    for axis in range(len(bin_counts)):
        cell_bin = np.int64(coordinates[cell, axis])
        radius = bin_counts[axis] if lattice.is_nominal[axis] else 1
        for neighbour_bin in range(max(cell_bin - radius, 0), min(cell_bin + radius + 1, bin_counts[axis])):
            if neighbour_bin == cell_bin:
                continue
            key = lattice.keys[cell] + (neighbour_bin - cell_bin) * lattice.key_strides[axis]
            slot = _find_slot(slot_keys, slot_values, key)
            if slot_values[slot] <= 0:
                if not should_expand:
                    continue
                new_cell = counters[CELL_COUNT]
                if new_cell == len(lattice.neighbours):
                    counters[IS_FULL] = True
                    return UNEXPANDED
                counters[CELL_COUNT] += 1
                for copied_axis in range(len(bin_counts)):
                    coordinates[new_cell, copied_axis] = coordinates[cell, copied_axis]
                coordinates[new_cell, axis] = neighbour_bin
                lattice.keys[new_cell] = key
                lattice.temperatures[new_cell] = 0
                lattice.labels[new_cell] = UNLABELLED
                lattice.validation_row_counts[new_cell] = -slot_values[slot]
                lattice.degrees[new_cell] = UNEXPANDED
                slot_keys[slot], slot_values[slot] = key, new_cell + 1
            lattice.neighbours[cell, degree] = slot_values[slot] - 1
            degree += 1
    if should_expand:
        lattice.degrees[cell] = degree
    return degree


@njit(cache=True, nogil=True)
def simulate_steps(lattice: LatticeBuffers, uniforms: Array, threshold: float) -> int:
    """Run one step per row of ``uniforms``. Return the number completed, which is lower once it is full."""
    temperatures, labels, stack = lattice.temperatures, lattice.labels, lattice.stack
    neighbours, degrees, counters = lattice.neighbours, lattice.degrees, lattice.counters
    source_count = counters[SOURCE_COUNT]
    if counters[IS_FULL]:
        return 0
    for step in range(len(uniforms)):
        # Heat transfer: a random cell and its neighbours take their mean temperature. Sources stay fixed.
        cell = int(uniforms[step, 0] * counters[CELL_COUNT])
        if degrees[cell] == UNEXPANDED and _list_neighbours(lattice, cell, np.bool_(True)) == UNEXPANDED:
            return step
        temperature_sum = temperatures[cell]
        for index in range(degrees[cell]):
            temperature_sum += temperatures[neighbours[cell, index]]
        mean_temperature = temperature_sum / (degrees[cell] + 1)
        temperatures[cell] = SOURCE_TEMPERATURE if cell < source_count else mean_temperature
        for index in range(degrees[cell]):
            neighbour = neighbours[cell, index]
            temperatures[neighbour] = SOURCE_TEMPERATURE if neighbour < source_count else mean_temperature

        # State transfer: flood-fill a random cell's label through the unlabelled cells above the threshold.
        cell = int(uniforms[step, 1] * counters[CELL_COUNT])
        label = labels[cell]
        if label == UNLABELLED or temperatures[cell] <= threshold:
            continue
        stack[0] = cell
        depth = 1
        while depth:
            depth -= 1
            cell = stack[depth]
            degree = degrees[cell]
            if degree == UNEXPANDED:
                degree = _list_neighbours(lattice, cell, np.bool_(False))
            for index in range(degree):
                neighbour = neighbours[cell, index]
                if labels[neighbour] == UNLABELLED and temperatures[neighbour] > threshold:
                    labels[neighbour] = label
                    counters[LABELLED_COUNT] += 1
                    counters[COVERED_ROW_COUNT] += lattice.validation_row_counts[neighbour]
                    stack[depth] = neighbour
                    depth += 1
    return len(uniforms)
