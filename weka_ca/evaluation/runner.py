"""Scheduling: the cheapest learner on every split, then the next. Learners share a split's preprocessing."""

import heapq
import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import count
from typing import Any, NamedTuple

from weka_ca.data.task import Task
from weka_ca.evaluation.fold import Failure, create_record, format_exception, preprocess_fold, run_fold
from weka_ca.evaluation.pools import Pool
from weka_ca.evaluation.progress import NO_PROGRESS, ProgressCallbacks
from weka_ca.evaluation.records import FoldRecord
from weka_ca.evaluation.resampling import Split
from weka_ca.formatting import format_truncated_list
from weka_ca.learners.cost import IMAGE_FEATURE_COUNT, DataShape, estimate_fold_cost
from weka_ca.learners.learner import Learner
from weka_ca.learners.preprocessing import FoldPreprocessing
from weka_ca.learners.spec import find_automata
from weka_ca.schema import InputKind

MAX_RETAINED_FEATURE_BYTES = 512 * 2**20
"""A split's image features stay in memory until its last learner has run."""
# Cheap WEKA classifiers run while the automata's workers start.
_WORKER_STARTUP_SECONDS = 3
_MAX_JOBS_IN_STATUS = 4
_SIGNAL_POLL_SECONDS = 0.1
_logger = logging.getLogger("weka_ca")


class Job(NamedTuple):
    """Learners on one split.

    Without ``preprocessing`` the job fits it. With it, the job has one learner and runs its fold.
    """

    task: Task
    split: Split
    learners: tuple[Learner, ...]
    preprocessing: FoldPreprocessing | None = None


def run_folds(
    jobs: Iterable[Job], pool: Pool, progress: ProgressCallbacks = NO_PROGRESS
) -> Iterator[FoldRecord]:
    """Yield a record for each learner of each job, in order of completion."""
    parts = [part for job in jobs for part in _divide_job(job)]
    queue = _JobQueue(parts)
    for batch in _batch_jobs(parts):
        out_of_memory_jobs: list[Job] = []
        queue.push_jobs(batch)
        yield from _run_queue(queue, pool, progress, out_of_memory_jobs)
        if out_of_memory_jobs:
            # Concurrent folds share a heap, so such a job may succeed alone.
            _logger.warning("Folds that ran out of memory now run again, one at a time.")
            queue.push_jobs(out_of_memory_jobs)
            yield from _run_queue(queue, pool, progress, retry_jobs=None)


class _JobQueue:
    """A priority queue, by the learner's estimated time on all data sets, then by data set and split."""

    def __init__(self, all_jobs: Sequence[Job]) -> None:
        splits_by_task: dict[Task, dict[Learner, list[Split]]] = defaultdict(lambda: defaultdict(list))
        for job in all_jobs:
            for learner in job.learners:
                splits_by_task[job.task][learner].append(job.split)
        seconds: dict[Learner, float] = {}
        for task, splits_by_learner in splits_by_task.items():
            for learner, splits in splits_by_learner.items():
                seconds.setdefault(learner, _WORKER_STARTUP_SECONDS * bool(find_automata([learner.spec])))
                shape = DataShape.from_task(task, len(splits[0].train), len(splits[0].test))
                seconds[learner] += len(splits) * estimate_fold_cost(learner.spec, shape).seconds
        self._learner_ranks = {
            learner: rank for rank, learner in enumerate(sorted(seconds, key=seconds.__getitem__))
        }
        self._task_ranks = {task: rank for rank, task in enumerate(sorted(splits_by_task, key=len))}
        self._heap: list[tuple[tuple[int, ...], Job]] = []
        self._tie_breaker = count()

    def __len__(self) -> int:
        return len(self._heap)

    def push_jobs(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            learner_rank = min(self._learner_ranks[learner] for learner in job.learners)
            priority = (learner_rank, self._task_ranks[job.task], job.split.repeat, job.split.fold)
            heapq.heappush(self._heap, ((*priority, next(self._tie_breaker)), job))

    def pop_job(self) -> Job:
        return heapq.heappop(self._heap)[1]


def _run_queue(
    queue: _JobQueue, pool: Pool, progress: ProgressCallbacks, retry_jobs: list[Job] | None
) -> Iterator[FoldRecord]:
    """Jobs that run out of memory go to ``retry_jobs``. If that is None, jobs run serially and fail."""
    running: dict[Future[Any], Job] = {}
    while queue or running:
        concurrency = 1 if retry_jobs is None else pool.size
        while queue and len(running) < concurrency:
            job = queue.pop_job()
            running[_submit_job(pool, job)] = job
        progress.report_status(_describe_jobs(running.values()))
        for future in _wait_for_any(running):
            job = running.pop(future)
            match _get_result(future):
                # The substring matches Python's MemoryError and Java's OutOfMemoryError.
                case Failure(message) if retry_jobs is not None and "MemoryError" in message:
                    retry_jobs.append(job)
                case Failure(message):
                    yield from (
                        create_record(job.task, job.split, learner, message) for learner in job.learners
                    )
                case FoldPreprocessing() as preprocessing:
                    queue.push_jobs(
                        Job(job.task, job.split, (learner,), preprocessing) for learner in job.learners
                    )
                case record:
                    yield record


def _wait_for_any(futures: Collection[Future[Any]]) -> set[Future[Any]]:
    """Poll, because a signal that another thread receives does not wake this one to run the handler."""
    while not (done := wait(futures, _SIGNAL_POLL_SECONDS, FIRST_COMPLETED).done):
        pass
    return done


def _divide_job(job: Job) -> Iterator[Job]:
    """Group the learners that share a preprocessing, and separate those that have none."""
    table_learners = [learner for learner in job.learners if learner.uses_preprocessing]
    for select in dict.fromkeys(learner.select for learner in table_learners):
        yield job._replace(learners=tuple(learner for learner in table_learners if learner.select == select))
    for learner in job.learners:
        if not learner.uses_preprocessing:
            yield job._replace(learners=(learner,), preprocessing=FoldPreprocessing())


def _batch_jobs(jobs: Sequence[Job]) -> list[list[Job]]:
    """Partition the jobs so that each batch's image features fit in ``MAX_RETAINED_FEATURE_BYTES``."""
    batches: list[list[Job]] = [[]]
    retained_bytes = 0
    for job in jobs:
        if not _extracts_image_features(job):
            batches[0].append(job)
            continue
        feature_bytes = 8 * IMAGE_FEATURE_COUNT * len(job.task)
        if retained_bytes and retained_bytes + feature_bytes > MAX_RETAINED_FEATURE_BYTES:
            batches.append([])
            retained_bytes = 0
        batches[-1].append(job)
        retained_bytes += feature_bytes
    return batches


def _extracts_image_features(job: Job) -> bool:
    return job.preprocessing is None and job.task.input_kind is InputKind.IMAGES


def _describe_jobs(jobs: Collection[Job]) -> str:
    descriptions = []
    for job in jobs:
        step = job.learners[0].label
        if job.preprocessing is None:
            steps = ["image features"] * _extracts_image_features(job)
            steps += ["CFS"] * (job.learners[0].select != "none")
            step = " and ".join(steps) or "preprocessing"
        repeat = f"repeat {job.split.repeat}, " if job.split.repeat > 1 else ""
        descriptions.append(f"{step} ({job.task.name}, {repeat}fold {job.split.fold})")
    return f"Running {format_truncated_list(descriptions, _MAX_JOBS_IN_STATUS)}"


def _submit_job(pool: Pool, job: Job) -> Future[Any]:
    if job.preprocessing is None:
        return pool.submit(preprocess_fold, job.task, job.split, job.learners[0])
    return pool.submit(run_fold, job.task, job.split, job.learners[0], job.preprocessing)


def _get_result(future: Future[Any]) -> FoldPreprocessing | FoldRecord | Failure:
    try:
        result: FoldPreprocessing | FoldRecord | Failure = future.result()
    except Exception as error:  # The pool lost the job, as when a fold repeatedly kills Dask workers.
        return Failure(format_exception(error))
    return result
