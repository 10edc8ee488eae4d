"""The verdicts on the SCA paper's Figures 2 to 5."""

import numpy as np
import pytest

from weka_ca.replication.sca_figures import (
    GrowthCurve,
    analyse_regions,
    analyse_temperatures,
    evaluate_growth_claim,
    generate_discs,
)
from weka_ca.workflows.plot.pixel_grid import PixelGrid

STEP_COUNTS = np.arange(0, 1000, 50)


@pytest.fixture
def grid():
    return PixelGrid(generate_discs(seed=0))


def test_dense_class_heats_its_surroundings_more(grid):
    _, claim = analyse_temperatures(grid)
    assert claim.holds


def test_dense_class_gets_a_larger_region_under_sca_in_every_repeat(grid):
    _, claim = analyse_regions(grid, repeat_count=2)
    assert claim.holds
    assert "2 of 2" in claim.evidence


@pytest.mark.parametrize(
    ("cell_counts", "expected"),
    [(10 + 3 * STEP_COUNTS, True), (STEP_COUNTS.clip(max=200), False), (np.full_like(STEP_COUNTS, 7), False)],
    ids=["linear", "saturating", "constant"],
)
def test_growth_claim_holds_only_if_every_curve_is_linear(cell_counts, expected):
    linear_curve = GrowthCurve(generate_discs(seed=0), "100", 1e4, STEP_COUNTS, 2 * STEP_COUNTS)
    curves = [linear_curve, linear_curve._replace(cell_counts=cell_counts)]
    assert evaluate_growth_claim([linear_curve], curves).holds == expected
