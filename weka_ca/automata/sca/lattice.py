"""SCA's sparse lattice: it allocates the kernels' buffers and exposes their state."""

import math

import numpy as np

from weka_ca.automata.binning.mapping import Binning
from weka_ca.automata.sca.kernels import (
    CELL_COUNT,
    COUNTERS,
    COVERED_ROW_COUNT,
    IS_FULL,
    LABELLED_COUNT,
    LatticeBuffers,
    initialize_lattice,
    simulate_steps,
)
from weka_ca.schema import Array

MAX_LATTICE_BYTES = 400_000_000
"""A lattice with many axes reaches this limit before ``max_cells``."""
FIXED_BYTES_PER_CELL = 80
"""An estimate for the hash table and all other buffers except ``coordinates`` and ``neighbours``."""


class HeatLattice:
    """A lattice that starts with its sources at 100° and their neighbours at 0°, and grows on demand.

    ``source_cells`` must be unique. ``validation_cells`` holds the cell of each validation row.
    """

    def __init__(
        self,
        binning: Binning,
        source_cells: Array,
        source_labels: Array,
        validation_cells: Array,
        max_cells: int,
    ):
        bin_counts, axis_count = binning.bin_counts, len(binning.bin_counts)
        self.max_degree = int(np.where(binning.is_nominal, bin_counts - 1, bin_counts.clip(max=3) - 1).sum())
        self.volume = math.prod(bin_counts.tolist())
        self.source_count = len(source_cells)
        self.validation_row_count = len(validation_cells)
        self.step_count = 0

        bytes_per_cell = axis_count + 4 * self.max_degree + FIXED_BYTES_PER_CELL
        max_cell_count = min(self.volume, max_cells, MAX_LATTICE_BYTES // bytes_per_cell)
        capacity = max(max_cell_count, self.source_count)
        slot_count = 1 << (2 * min(capacity + self.validation_row_count, self.volume)).bit_length()
        self._buffers = LatticeBuffers(
            bin_counts=bin_counts,
            is_nominal=binning.is_nominal,
            key_strides=np.random.default_rng(0).integers(2**63, size=axis_count) * 2 + 1,
            slot_keys=np.empty(slot_count, np.int64),
            slot_values=np.zeros(slot_count, np.int32),
            coordinates=np.empty((capacity, axis_count), np.uint8),
            keys=np.empty(capacity, np.int64),
            temperatures=np.empty(capacity),
            labels=np.empty(capacity, np.int32),
            validation_row_counts=np.empty(capacity, np.int32),
            degrees=np.empty(capacity, np.int32),
            neighbours=np.empty((max_cell_count, self.max_degree), np.uint32),
            stack=np.empty(capacity, np.int64),
            counters=np.zeros(len(COUNTERS), np.int64),
        )
        initialize_lattice(self._buffers, source_cells, source_labels, validation_cells)

    def run_steps(self, uniforms: Array, threshold: float) -> None:
        """Run one step per row of ``uniforms``: two numbers in [0, 1) that select the transfers' cells."""
        self.step_count += simulate_steps(self._buffers, uniforms, float(threshold))

    @property
    def cell_count(self) -> int:
        """The number of cells created so far."""
        return int(self._buffers.counters[CELL_COUNT])

    @property
    def is_full(self) -> bool:
        """Whether a new cell would have exceeded the cell budget. A full lattice runs no more steps."""
        return bool(self._buffers.counters[IS_FULL])

    @property
    def is_fully_labelled(self) -> bool:
        """Whether every possible cell has a label, so that further steps cannot change a prediction."""
        return int(self._buffers.counters[LABELLED_COUNT]) == self.volume

    @property
    def coverage(self) -> float:
        """The fraction of the validation rows that lie in labelled cells, or 1 if there are none."""
        if self.validation_row_count == 0:
            return 1.0
        return int(self._buffers.counters[COVERED_ROW_COUNT]) / self.validation_row_count

    @property
    def coordinates(self) -> Array:
        return self._buffers.coordinates[: self.cell_count]

    @property
    def temperatures(self) -> Array:
        return self._buffers.temperatures[: self.cell_count]

    @property
    def labels(self) -> Array:
        """The label of each created cell, or UNLABELLED."""
        return self._buffers.labels[: self.cell_count]
