"""An open comparison: run its folds, then export the files and the MLflow runs."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from weka_ca.data.task import Task
from weka_ca.evaluation.analysis import Analysis, analyse_scores
from weka_ca.evaluation.checkpoint import Checkpoint
from weka_ca.evaluation.omissions import Omissions, describe_unfinished_result
from weka_ca.evaluation.pools import Pool
from weka_ca.evaluation.progress import ProgressCallbacks
from weka_ca.evaluation.records import FoldRecord
from weka_ca.evaluation.resampling import Split
from weka_ca.evaluation.runner import Job, run_folds
from weka_ca.evaluation.scores import ComparisonMetadata, ScoreTable
from weka_ca.evaluation.scoring import ScoreTableBuilder
from weka_ca.learners.learner import Learner
from weka_ca.report import Section, write_report
from weka_ca.report.result_files import append_fold_scores, write_fold_scores, write_result_files
from weka_ca.tracking.async_tracker import AsyncTracker

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Comparison:
    """The results of a comparison."""

    analysis: Analysis
    folder: Path
    """The output directory."""
    run_id: str
    """The ID of MLflow's parent run. It is empty if an interrupt came before that run was created."""
    leaderboard_url: str | None
    """None unless the MLflow store is a server."""
    tracking_error: str | None
    """Why MLflow's runs are incomplete. The files are complete regardless."""

    @property
    def scores(self) -> ScoreTable:
        return self.analysis.scores

    @property
    def failed(self) -> bool:
        return self.scores.has_failures

    @cached_property
    def folds(self) -> pd.DataFrame:
        """The content of ``folds.csv``."""
        return self.scores.to_dataframe()


class ComparisonInterrupted(KeyboardInterrupt):
    """An interrupt after which the learners that had finished were reported, as ``comparison``."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__()
        self.comparison = comparison


@dataclass
class ComparisonSession:
    """Call ``run_folds``, then ``export_results``."""

    tasks: Sequence[Task]
    splits: Mapping[str, list[Split]]
    learners: Sequence[Learner]
    skipped: Omissions
    stored_records: Sequence[FoldRecord]
    """The checkpoint's records when it was opened."""
    metadata: ComparisonMetadata
    checkpoint: Checkpoint
    pool: Pool
    tracker: AsyncTracker
    progress: ProgressCallbacks
    _failed_records: list[FoldRecord] = field(default_factory=list, init=False)
    _result_files: list[Path] = field(default_factory=list, init=False)

    def run_folds(self) -> ScoreTable:
        """Run the folds that the checkpoint lacks. Each is stored, and each result logged, on completion."""
        stored_records, directory = (
            _exclude_records(self.stored_records, self.skipped),
            self.checkpoint.directory,
        )
        builder = ScoreTableBuilder(self.metadata, self.tasks, stored_records)
        stored_scores = builder.build_table()
        write_fold_scores(stored_scores, directory)

        def log_if_complete(dataset: str, classifier: str) -> None:
            if builder.count_records(dataset, classifier) == len(self.splits[dataset]):
                self.tracker.log_result(builder.build_result(dataset, classifier))

        for result in stored_scores.results:
            log_if_complete(result.dataset, result.classifier)
        jobs = list(self._list_pending_jobs({record.key for record in stored_records}))
        total_count = len(stored_records) + sum(len(job.learners) for job in jobs)
        if stored_records:
            self.progress.report_folds(len(stored_records), total_count)
        records = run_folds(jobs, self.pool, self.progress)
        for completed_count, record in enumerate(records, len(stored_records) + 1):
            self.checkpoint.write_record(record)
            if record.error:
                self._failed_records.append(record)
            if fold_scores := builder.add_record(record):
                append_fold_scores(record.dataset, record.classifier, fold_scores, directory)
            log_if_complete(record.dataset, record.classifier)
            self.progress.report_folds(completed_count, total_count)
        self.progress.report_status("Opening the MLflow store")
        self.tracker.wait_until_open()
        self.progress.report_status("Writing the results")
        scores = replace(builder.build_table(), omitted=self.skipped)
        self.checkpoint.write_failed_learners(scores, self.learners)
        # Written before the analysis, so that an error in a later step does not lose them.
        self._result_files = write_result_files(scores, directory)
        return scores

    def export_results(self, analysis: Analysis, sections: Sequence[Section] = ()) -> Comparison:
        """Write the report with any further ``sections``, attach all files to the MLflow run, and end it."""
        directory = self.checkpoint.directory
        self.progress.report_status("Writing the report")
        files = self._result_files + write_report(analysis, directory, sections)
        self.progress.report_status("Logging to MLflow")
        return Comparison(analysis, directory, *self.tracker.finish_run(analysis, files))

    def export_finished_results(self) -> Comparison | None:
        """After an interrupt, export the results that have all their folds, unless there is none."""
        self.progress.report_status("Interrupted. Reporting the finished classifiers; Ctrl-C exits now")
        # The interrupt may have left the builder of run_folds half updated, whereas the journal is atomic.
        records = [*self.checkpoint.read_records(), *self._failed_records]
        omitted = self._find_omitted_results(records)
        records = _exclude_records(records, omitted)
        if all(record.error for record in records):
            return None
        self.tracker.wait_until_imported()
        scores = ScoreTableBuilder(self.metadata, self.tasks, records).build_table()
        scores = replace(scores, omitted=omitted, is_interrupted=True)
        self._result_files = write_result_files(scores, self.checkpoint.directory)
        return self.export_results(analyse_scores(scores))

    def _find_omitted_results(self, records: Iterable[FoldRecord]) -> Omissions:
        fold_counts = Counter((record.dataset, record.classifier) for record in records)
        omitted = {dataset: dict(reasons) for dataset, reasons in self.skipped.items()}
        for task in self.tasks:
            total_count = len(self.splits[task.name])
            for learner in self._list_learners(task):
                if (fold_count := fold_counts[task.name, learner.label]) < total_count:
                    reason = describe_unfinished_result(fold_count, total_count)
                    omitted.setdefault(task.name, {})[learner.label] = reason
        return omitted

    def _list_learners(self, task: Task) -> list[Learner]:
        skipped = self.skipped.get(task.name, {})
        return [
            learner
            for learner in self.learners
            if learner.supports_task(task) and learner.label not in skipped
        ]

    def _list_pending_jobs(self, stored_keys: Collection[tuple[str, str, int, int]]) -> Iterator[Job]:
        for task in self.tasks:
            learners = self._list_learners(task)
            for split in self.splits[task.name]:
                pending = (
                    learner
                    for learner in learners
                    if (task.name, learner.label, split.repeat, split.fold) not in stored_keys
                )
                yield Job(task, split, tuple(pending))


def _exclude_records(records: Iterable[FoldRecord], omitted: Omissions) -> list[FoldRecord]:
    return [record for record in records if record.classifier not in omitted.get(record.dataset, ())]
