import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weka_ca.heatboost.early_stopping import LOGIT_SCALES, EarlyStopping, list_checkpoints

CHECKPOINTS = list_checkpoints(1000)


def record_history(metrics, best_scale=1.0):
    """Record one checkpoint per metric, with a sharp minimum at ``best_scale``."""
    early_stopping = EarlyStopping()
    for checkpoint, metric in zip(CHECKPOINTS, metrics, strict=False):
        scores = metric + 1000 * np.log(LOGIT_SCALES / best_scale) ** 2
        early_stopping.record_checkpoint(checkpoint, np.tile(scores, (2, 1)))
    return early_stopping


@given(st.integers(1, 10_000))
def test_checkpoints_increase_geometrically_up_to_max_iterations(max_iterations):
    checkpoints = np.array(list_checkpoints(max_iterations))
    assert checkpoints[0] <= 2
    assert checkpoints[-1] == max_iterations
    assert (np.diff(checkpoints) > 0).all()
    assert (checkpoints[1:] <= 2 * checkpoints[:-1]).all()
    assert (checkpoints[3:-1] == 2 * checkpoints[1:-3]).all()


def test_training_continues_through_an_initial_plateau():
    assert not record_history([900, 900, 900]).should_stop()


def test_training_continues_while_the_metric_improves():
    assert not record_history([900, 800, 700, 600, 500, 450, 400]).should_stop()


def test_training_stops_when_the_improvement_is_negligible():
    assert record_history([900, 800, 700, 600, 500, 499.99, 499.98]).should_stop()


@pytest.mark.parametrize("best_checkpoint", [0, 2, 5])
def test_iterations_are_kept_up_to_one_checkpoint_after_the_best(best_checkpoint):
    weights = record_history(
        700 + 100 * np.abs(np.arange(8) - best_checkpoint)
    ).compute_iteration_multipliers()
    assert weights == pytest.approx([weights[0]] * CHECKPOINTS[best_checkpoint + 1])


def test_iteration_multipliers_are_proportional_to_the_best_scale_and_slightly_larger():
    weights = np.array(
        [record_history([900, 700, 900], scale).compute_iteration_multipliers()[0] for scale in LOGIT_SCALES]
    )
    assert weights / weights[0] == pytest.approx(LOGIT_SCALES / LOGIT_SCALES[0])
    assert (weights > LOGIT_SCALES).all()
    assert (weights[:-1] < LOGIT_SCALES[1:]).all()


def test_equally_good_checkpoints_give_the_mean_of_their_models():
    short, long, tied = (
        record_history(metrics).compute_iteration_multipliers()
        for metrics in ([700, 900, 900, 900, 900], [900, 900, 700, 900, 900], [700, 900, 700, 900, 900])
    )
    assert tied == pytest.approx((np.pad(short, (0, len(long) - len(short))) + long) / 2)
