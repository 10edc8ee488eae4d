import pytest

from weka_ca.report.canvas import compute_ticks


@pytest.mark.parametrize(
    ("low", "high"), [(0, 1), (1, 1), (0, 0), (0.5, 0.5), (0.9333, 0.9667), (0.33, 0.96)]
)
def test_percent_ticks_enclose_values_and_stay_between_0_and_100(low, high):
    ticks = list(compute_ticks(low, high, label_factor=100))
    assert 2 <= len(ticks) <= 7
    assert 0 <= ticks[0] <= low + 1e-9 and high - 1e-9 <= ticks[-1] <= 1 + 1e-9


@pytest.mark.parametrize(("low", "high"), [(-0.4, -0.39), (-0.2, 0.9), (0.02, 6.9), (130, 48_000)])
def test_ticks_enclose_negative_and_large_values(low, high):
    ticks = list(compute_ticks(low, high))
    assert 2 <= len(ticks) <= 7
    assert ticks[0] <= low + 1e-9 and high - 1e-9 <= ticks[-1]
