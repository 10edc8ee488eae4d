import os
from threading import Event

import numpy as np
import pytest

from tests.heatboost.builders import make_booster_run, make_training_data
from weka_ca.heatboost import scheduler
from weka_ca.heatboost.loss import LogLoss
from weka_ca.heatboost.stages import assist_booster
from weka_ca.heatboost.threads import ThreadPool

OVERRIDES = [{}, {"n_splits": 3, "sample_size": 100}, {"n_candidate_features": 32, "max_iterations": 9}]


@pytest.fixture(autouse=True)
def allow_assistants_on_any_machine(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)


def make_problem(n_classes):
    rng = np.random.default_rng(0)
    binned = rng.integers(64, size=(6, 33_008))
    labels = (binned[0] // 3 + binned[1] // 32 + (rng.random(33_008) < 0.2)) % n_classes
    return make_training_data(binned, 64, labels), LogLoss(n_classes)


def train_boosters(data, loss, indices, n_threads, stops=(4, 20)):
    """Return each booster's lattice count, validation losses, raw predictions and splits."""
    runs = [make_booster_run(data, loss, index, **OVERRIDES[index]) for index in indices]
    with ThreadPool(n_threads) as pool:
        booster_scheduler = scheduler.BoosterScheduler(data, loss, np.zeros(loss.n_outputs, np.float32), pool)
        for stop in stops:
            losses = booster_scheduler.advance_boosters(runs, stop)
    return [
        (run.n_lattices, run_losses, run.booster.raw_predictions, run.booster.lattices.splits)
        for run, run_losses in zip(runs, losses, strict=True)
    ]


@pytest.mark.parametrize("n_classes", [2, 5])
def test_results_are_independent_of_thread_count_checkpoints_and_other_boosters(n_classes):
    data, loss = make_problem(n_classes)
    expected = [train_boosters(data, loss, [index], 1, stops=[20])[0] for index in range(3)]
    assert [result[0] for result in expected] == [20, 20, 9]
    for n_threads in 1, 2, 6, 16:
        np.testing.assert_equal(train_boosters(data, loss, range(3), n_threads), expected)


def test_assistants_run_tasks_without_changing_the_result(monkeypatch):
    (data, loss), task_counts = make_problem(2), []

    def count_tasks(*arguments):
        task_counts.append(assist_booster(*arguments))
        return task_counts[-1]

    monkeypatch.setattr(scheduler, "assist_booster", count_tasks)
    expected = train_boosters(data, loss, [0], 1)
    for _ in range(200):  # On a busy machine, the owner may finish before an assistant gets a core.
        np.testing.assert_equal(train_boosters(data, loss, [0], 3), expected)
        if sum(task_counts) > 50:
            break
    assert sum(task_counts) > 50


@pytest.mark.parametrize("error_type", [KeyboardInterrupt, MemoryError])
def test_exception_in_an_owner_releases_its_assistants(monkeypatch, error_type):
    has_assistant = Event()

    def signal_and_assist(*arguments):
        has_assistant.set()
        return assist_booster(*arguments)

    def raise_once_assisted(*_):
        assert has_assistant.wait(timeout=60)
        raise error_type

    monkeypatch.setattr(scheduler, "assist_booster", signal_and_assist)
    monkeypatch.setattr(scheduler, "run_iterations", raise_once_assisted)
    with pytest.raises(error_type):
        train_boosters(*make_problem(2), [0], 3)
