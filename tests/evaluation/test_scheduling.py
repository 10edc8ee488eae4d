"""The order of the folds, and the preprocessing that learners share."""

import gc
import signal
import threading
import time
import weakref
from itertools import groupby

import pytest

from tests.harness import make_task, wait_until
from tests.synthetic_images import generate_textures, save_image
from weka_ca.data.sources import load_task
from weka_ca.evaluation.pools import ThreadPool
from weka_ca.evaluation.progress import ProgressCallbacks
from weka_ca.evaluation.resampling import ResamplingConfig, make_splits
from weka_ca.evaluation.runner import Job, run_folds
from weka_ca.learners.cost import IMAGE_FEATURE_COUNT
from weka_ca.learners.learner import Learner, create_learners


def make_jobs(tasks, learners, fold_count):
    resampling = ResamplingConfig(folds=fold_count)
    return [Job(task, split, tuple(learners)) for task in tasks for split in make_splits(task, resampling)]


def test_cheap_learners_finish_first_on_all_datasets_and_cfs_runs_once_per_split():
    tasks = [make_task(name="large"), make_task((20, 20), name="small")]
    learners = [learner for spec in ("MLP", "J48", "ZeroR") for learner in create_learners(spec, "both")]
    statuses = []
    records = run_folds(
        make_jobs(tasks, learners, 2), ThreadPool(1), ProgressCallbacks(None, statuses.append)
    )
    order = [key for key, _ in groupby((record.classifier, record.dataset) for record in records)]
    labels = [spec + suffix for spec in ("ZeroR", "J48", "MLP") for suffix in ("", " + CFS")]
    assert order == [(label, dataset) for label in labels for dataset in ("small", "large")]
    assert [status for status in statuses if status.startswith("Running CFS")] == [
        f"Running CFS ({dataset}, fold {fold})" for dataset in ("small", "large") for fold in (1, 2)
    ]
    assert statuses[-1] == "Running MLP + CFS (large, fold 2)"


def test_a_signal_that_another_thread_receives_interrupts_a_running_fold():
    is_interrupted, was_fold_running = threading.Event(), []

    class SignallingLearner(Learner):
        def fit_preprocessing(self, task, rows=None):
            time.sleep(0.1)  # Until the main thread waits.
            signal.pthread_kill(threading.get_ident(), signal.SIGINT)
            was_fold_running.append(is_interrupted.wait(20))

    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            list(run_folds(make_jobs([make_task()], [SignallingLearner("ZeroR")], 2), ThreadPool(1)))
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    is_interrupted.set()
    wait_until(lambda: was_fold_running)
    assert was_fold_running == [True]


def test_image_features_are_extracted_once_per_split_within_the_memory_limit(tmp_path, monkeypatch):
    for index, (image, label) in enumerate(zip(*generate_textures(4), strict=True)):
        save_image(tmp_path / label / f"{index}.png", image)
    task, references, live_counts = load_task(tmp_path), [], []

    class RecordingLearner(Learner):
        def fit_preprocessing(self, task, rows=None):
            preprocessing = super().fit_preprocessing(task, rows)
            assert preprocessing.image_features.values.shape == (len(task), IMAGE_FEATURE_COUNT)
            references.append(weakref.ref(preprocessing.image_features.values))
            gc.collect()
            live_counts.append(sum(reference() is not None for reference in references))
            return preprocessing

    two_splits_bytes = 2 * 8 * IMAGE_FEATURE_COUNT * len(task)
    monkeypatch.setattr("weka_ca.evaluation.runner.MAX_RETAINED_FEATURE_BYTES", two_splits_bytes)
    learners = [RecordingLearner("J48"), RecordingLearner("ZeroR")]
    records = list(run_folds(make_jobs([task], learners, 4), ThreadPool(1)))
    assert [record.error for record in records] == [None] * 8
    assert live_counts == [1, 2, 1, 2]
