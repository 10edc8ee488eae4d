import numpy as np
import pytest

from tests.automata.builders import convert_to_tuples, make_random_cells, make_unit_binning
from tests.automata.reference import ReferenceSCA
from weka_ca.automata.sca.kernels import UNLABELLED
from weka_ca.automata.sca.lattice import HeatLattice


@pytest.mark.parametrize(
    ("bin_counts", "nominal_axes", "threshold"),
    [
        ((40,), (), 30),
        ((14, 9), (), 30),
        ((14, 9), (), 70),
        ((6, 5, 7), (), 10),
        ((9, 4, 2, 3), (1, 3), 30),
        ((3,) * 45, (), 5),
    ],
)
def test_kernels_match_the_reference_implementation(bin_counts, nominal_axes, threshold):
    rng, is_high_dimensional = np.random.default_rng(len(bin_counts)), len(bin_counts) > 10
    source_cells = np.unique(make_random_cells(rng, bin_counts, 5), axis=0)
    source_labels = np.arange(len(source_cells), dtype=np.int32) % 3
    validation_cells = np.r_[make_random_cells(rng, bin_counts, 30), source_cells[:2]]
    binning = make_unit_binning(bin_counts, nominal_axes)
    lattice = HeatLattice(binning, source_cells, source_labels, validation_cells, max_cells=10**5)
    labels_by_cell = dict(zip(convert_to_tuples(source_cells), source_labels.tolist(), strict=True))
    reference = ReferenceSCA(labels_by_cell, bin_counts, threshold, nominal_axes)

    for _ in range(6):
        uniforms = rng.random((20 if is_high_dimensional else 300, 2))
        lattice.run_steps(uniforms, threshold)
        for heat_uniform, state_uniform in uniforms:
            reference.run_step(heat_uniform, state_uniform)
        cells = reference.selection_set
        labels = [None if label == UNLABELLED else label for label in lattice.labels.tolist()]
        assert convert_to_tuples(lattice.coordinates) == cells
        assert lattice.temperatures.tolist() == [reference.temperatures[cell] for cell in cells]
        assert labels == [reference.labels[cell] for cell in cells]
        assert lattice.coverage == reference.compute_coverage(convert_to_tuples(validation_cells))
    assert lattice.temperatures[len(source_cells) :].max() > 0
    assert is_high_dimensional or (lattice.labels != UNLABELLED).sum() > len(source_cells)


@pytest.mark.parametrize("max_cells", [1, 3, 4, 20, 200])
def test_lattice_stops_at_max_cells(max_cells):
    source_cells, source_labels = np.array([[5, 5], [20, 20], [9, 30]], np.uint8), np.zeros(3, np.int32)
    lattice = HeatLattice(
        make_unit_binning((40, 40)), source_cells, source_labels, source_cells[:0], max_cells
    )
    lattice.run_steps(np.random.default_rng(0).random((5000, 2)), 30)
    assert lattice.is_full
    assert lattice.cell_count == max(max_cells, len(source_cells))
    assert lattice.step_count < 5000
