"""Running the boosters of one fit on a thread pool.

Each thread first takes whole boosters, which needs no synchronization. Once none is left, it assists a
booster that is still running, by taking tasks from its ``task_queue``.
"""

import os
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Event, Lock

import numpy as np

from weka_ca.heatboost.booster import Booster, run_iterations
from weka_ca.heatboost.early_stopping import LOGIT_SCALES, compute_validation_losses
from weka_ca.heatboost.hyperparameters import Hyperparameters
from weka_ca.heatboost.jit import IS_JIT_ENABLED, get_unchecked_entry_point
from weka_ca.heatboost.loss import Loss
from weka_ca.heatboost.stages import assist_booster
from weka_ca.heatboost.task_queue import allocate_task_queue, close_queue, get_assistant_position
from weka_ca.heatboost.threads import ThreadPool
from weka_ca.heatboost.training_data import TrainingData, ValidationSet
from weka_ca.heatboost.workspace import Workspace, allocate_workspace, count_row_blocks
from weka_ca.schema import Array

# An assistant that gets no task sleeps this long, because the owner is then compiling or has no core.
_IDLE_SLEEP_SECONDS = 0.005


@dataclass
class BoosterRun:
    """A booster and its progress."""

    booster: Booster
    hyperparameters: Hyperparameters
    """May be replaced between calls, within the capacities that ``create_booster`` allocated."""
    validation: ValidationSet
    n_lattices: int = 0


@dataclass(eq=False)
class _Job:
    """One call of ``run_iterations``. The queue is never reused, so a late assistant finds it closed."""

    run: BoosterRun
    workspace: Workspace
    queue: Array = field(default_factory=allocate_task_queue)
    n_assistants: int = 0


class BoosterScheduler:
    """Advances boosters that share ``data``. The results do not depend on the pool's thread count."""

    def __init__(self, data: TrainingData, loss: Loss, baseline: Array, thread_pool: ThreadPool) -> None:
        self._data, self._loss, self._baseline, self._thread_pool = data, loss, baseline, thread_pool
        self._max_assistants = count_row_blocks(len(data.targets)) - 1 if IS_JIT_ENABLED else 0
        self._idle_workspaces: list[Workspace] = []
        self._workspace_capacity: Hyperparameters | None = None
        self._type_checked_boosters: dict[int, Booster] = {}
        self._lock = Lock()

    def advance_boosters(self, runs: Sequence[BoosterRun], stop: int) -> Array:
        """Run each booster to iteration ``stop``, or to its ``max_iterations`` or ``max_model_bytes``.

        Updates each run's ``n_lattices``. Returns ``compute_validation_losses`` of each run, with shape
        (n_runs, 2, n_scales).
        """
        capacity, losses = self._reserve_capacity(runs), np.empty((len(runs), 2, len(LOGIT_SCALES)))
        pending_runs, jobs, is_cancelled = deque(zip(runs, losses, strict=True)), list[_Job](), Event()

        def run_worker(_: int) -> None:
            try:
                while not is_cancelled.is_set():
                    with self._lock:
                        if not pending_runs:
                            break
                        run, run_losses = pending_runs.popleft()
                        jobs.append(job := _Job(run, self._take_workspace(capacity)))
                    self._run_job(job, stop)
                    with self._lock:
                        close_queue(job.queue)
                        jobs.remove(job)
                        self._idle_workspaces.append(job.workspace)
                    raw_predictions = run.booster.raw_predictions
                    compute_validation_losses(
                        self._loss, run.validation, raw_predictions, self._baseline, run_losses
                    )
                self._assist_jobs(jobs, is_cancelled)
            except BaseException:
                is_cancelled.set()
                raise

        n_workers = min(self._thread_pool.n_threads, len(runs) * (1 + self._max_assistants))
        self._thread_pool.map_items(run_worker, range(n_workers))
        return losses

    def _reserve_capacity(self, runs: Sequence[BoosterRun]) -> Hyperparameters:
        """Return the field-wise maximum of all hyperparameters so far, and discard smaller workspaces."""
        previous = self._workspace_capacity or runs[0].hyperparameters
        maxima = map(max, previous, *(run.hyperparameters for run in runs), strict=True)
        capacity = Hyperparameters(*maxima)._replace(max_model_bytes=0)
        if capacity != self._workspace_capacity:
            self._workspace_capacity, self._idle_workspaces = capacity, []
        return capacity

    def _take_workspace(self, capacity: Hyperparameters) -> Workspace:
        if self._idle_workspaces:
            return self._idle_workspaces.pop()
        return allocate_workspace(len(self._data.targets), self._loss.n_outputs, capacity)

    def _run_job(self, job: _Job, stop: int) -> None:
        run, booster = job.run, job.run.booster
        # On a small table, checking the types of some 70 arrays takes as long as an iteration.
        is_checked = id(booster) in self._type_checked_boosters
        kernel = get_unchecked_entry_point(run_iterations) if is_checked else run_iterations
        stop = max(run.n_lattices, min(stop, run.hyperparameters.max_iterations))
        run.n_lattices = kernel(
            booster,
            self._data,
            self._loss,
            run.hyperparameters,
            job.workspace,
            job.queue,
            run.n_lattices,
            stop,
        )
        self._type_checked_boosters[id(booster)] = booster

    def _assist_jobs(self, jobs: list[_Job], is_cancelled: Event) -> None:
        """Assist the job that has the fewest assistants, until no job can use another."""
        while jobs and not is_cancelled.is_set():
            with self._lock:
                job = min(jobs, key=lambda job: job.n_assistants, default=None)
                # Assistants poll, so more of them than cores would only delay the owners.
                has_idle_core = sum(1 + job.n_assistants for job in jobs) < (os.process_cpu_count() or 1)
                if job is None or job.n_assistants >= self._max_assistants or not has_idle_core:
                    return
                job.n_assistants += 1
                position = get_assistant_position(job.n_assistants)
            booster = job.run.booster
            n_tasks = assist_booster(
                job.queue,
                position,
                self._data,
                self._loss,
                booster.row_weights,
                booster.raw_predictions,
                booster.lattices.splits,
                job.workspace,
            )
            with self._lock:
                job.n_assistants -= 1
            if n_tasks == 0 and job in jobs:
                is_cancelled.wait(_IDLE_SLEEP_SECONDS)
