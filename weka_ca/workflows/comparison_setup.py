"""Opening a comparison of loaded tasks: validation, the choice of learners, and what an exception leaves."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

from weka_ca.bridge.jvm import start_weka, warm_up_workers
from weka_ca.data.task import ImageTask, Task
from weka_ca.errors import InputError, RepeatedInterrupt
from weka_ca.evaluation.analysis import analyse_scores
from weka_ca.evaluation.checkpoint import Checkpoint
from weka_ca.evaluation.interrupts import debounce_interrupts
from weka_ca.evaluation.metric_choice import resolve_metric_choice
from weka_ca.evaluation.omissions import find_skipped_learners
from weka_ca.evaluation.output_directory import check_output_directory
from weka_ca.evaluation.pools import open_pool
from weka_ca.evaluation.progress import NO_PROGRESS, ProgressCallbacks
from weka_ca.evaluation.resampling import describe_splits, make_splits
from weka_ca.evaluation.scores import ComparisonMetadata
from weka_ca.evaluation.versions import get_versions
from weka_ca.formatting import format_truncated_list
from weka_ca.learners.choices import DEFAULT_PRESET, DEFAULT_SELECTION_METHOD
from weka_ca.learners.learner import Learner, create_learners, get_default_specs
from weka_ca.learners.spec import check_spec
from weka_ca.learners.subset_validation import find_required_automata
from weka_ca.report.group_warning import describe_ungrouped_images
from weka_ca.report.unranked import describe_skipped_classifiers
from weka_ca.schema import InputKind
from weka_ca.tracking.async_tracker import AsyncTracker, is_local_store
from weka_ca.workflows.comparison import Comparison, ComparisonInterrupted, ComparisonSession
from weka_ca.workflows.config import ComparisonConfig

type CommandFormatter = Callable[[ComparisonConfig], str]
"""Returns the command line that reproduces a comparison, given its options as resuming has completed them."""

_MAX_DATASETS_IN_TITLE = 3
_DEFAULT_SETTINGS = {"select": DEFAULT_SELECTION_METHOD}
_logger = logging.getLogger("weka_ca")


def run_comparison(
    tasks: Sequence[Task],
    config: ComparisonConfig,
    format_command: CommandFormatter,
    title: str | None = None,
    progress: ProgressCallbacks = NO_PROGRESS,
) -> Comparison:
    """Run, analyse and export a comparison."""
    with open_comparison(tasks, config, format_command, title, progress) as session:
        return session.export_results(analyse_scores(session.run_folds()))


@contextmanager
def open_comparison(
    tasks: Sequence[Task],
    config: ComparisonConfig,
    format_command: CommandFormatter,
    title: str | None = None,
    progress: ProgressCallbacks = NO_PROGRESS,
) -> Iterator[ComparisonSession]:
    """Validate a comparison, and open its checkpoint, its pool and its MLflow run."""
    check_output_directory(config.out, config.resume)
    progress.report_status("Starting Java")
    start_weka(config.heap)
    default_specs = get_default_specs(tasks)
    if config.scheduler is None:
        automata = find_required_automata(config.classifiers or default_specs, config.select)
        warm_up_workers(automata, config.thread_count)
    _check_classifiers(config.classifiers, tasks)
    metric_choice = resolve_metric_choice(
        tasks, config.metric, config.positive_class, config.resampling.n_train
    )
    progress.report_status("Splitting the data")
    splits = {task.name: make_splits(task, config.resampling) for task in tasks}
    notes = {
        task.name: (*task.notes, *describe_splits(task, config.resampling, splits[task.name]))
        for task in tasks
    }
    for dataset, dataset_notes in notes.items():
        for note in dataset_notes:
            _logger.warning("%s: %s", dataset, note)
    has_test_set = config.resampling.n_train is not None
    if group_warning := describe_ungrouped_images(tasks, has_test_set):
        _logger.warning("%s", group_warning)
    settings = _describe_settings(config, tasks)
    if config.scheduler:
        progress.report_status("Sending the data to the Dask workers")
    with (
        closing(open_pool(config.thread_count, config.scheduler, tasks, config.heap)) as pool,
        closing(
            Checkpoint(config.out, config.resume, tasks, splits, settings, _DEFAULT_SETTINGS)
        ) as checkpoint,
    ):
        specs, unnamed_specs = checkpoint.merge_classifiers(config.classifiers, default_specs)
        select = checkpoint.settings["select"]
        learners = [
            replace(learner, default_preset=checkpoint.default_preset)
            for spec in specs
            for learner in create_learners(spec, select, config.time_limit, config.class_weight)
        ]
        for task in tasks:
            if preset_note := _describe_former_preset(task, learners):
                _logger.warning("%s: %s", task.name, preset_note)
                notes[task.name] += (preset_note,)
        stored_records = checkpoint.read_records()
        unnamed_learners = [learner for learner in learners if learner.spec in unnamed_specs]
        skipped = find_skipped_learners(unnamed_learners, tasks, splits, stored_records)
        for sentence in describe_skipped_classifiers(skipped):
            _logger.warning("%s", sentence)
        resolved_config = replace(config, classifiers=specs, select=select)
        metadata = ComparisonMetadata(
            tuple(splits),
            tuple(learner.label for learner in learners),
            checkpoint.settings,
            _format_commands(format_command, resolved_config, unnamed_specs if skipped else ()),
            checkpoint.merge_versions(get_versions()),
            notes,
            metric_choice,
            has_test_set,
        )
        checkpoint.write_metadata(specs, unnamed_specs, metadata.versions)
        tracker = AsyncTracker(
            metadata,
            checkpoint.comparison_id,
            title or format_truncated_list(metadata.datasets, _MAX_DATASETS_IN_TITLE),
            config.experiment,
        )
        tracker.add_open_error_callback(pool.close)
        session = ComparisonSession(
            tasks, splits, learners, skipped, stored_records, metadata, checkpoint, pool, tracker, progress
        )
        try:
            # After an exception the folds stop first, because ending the MLflow run can take seconds.
            with debounce_interrupts(), tracker, _export_on_interrupt(session), closing(pool):
                if not _can_open_tracker_concurrently(tasks, config):
                    progress.report_status("Opening the MLflow store")
                    tracker.wait_until_open()
                yield session
        except BaseException as error:
            cause = tracker.open_error or error  # The pool's exception only says that it was closed.
            if tracker.open_error and not checkpoint.has_new_records:
                checkpoint.roll_back()
            else:
                advice = "repeat the command" if config.resume else "add --resume"
                cause.add_note(f"The completed folds are in {checkpoint.directory}; {advice} to continue.")
            raise cause from cause.__cause__


@contextmanager
def _export_on_interrupt(session: ComparisonSession) -> Iterator[None]:
    try:
        yield
    except RepeatedInterrupt:
        raise
    except KeyboardInterrupt:
        try:
            comparison = session.export_finished_results()
        except (InputError, OSError) as error:
            _logger.warning("The finished classifiers could not be reported: %s", error)
            comparison = None
        if comparison is None:
            raise
        raise ComparisonInterrupted(comparison) from None


def _format_commands(
    format_command: CommandFormatter, config: ComparisonConfig, unnamed_specs: Sequence[str]
) -> str:
    """Naming ``unnamed_specs`` would run the skipped ones, so any other SPEC is added by resuming."""
    if not unnamed_specs:
        return format_command(config)
    command = format_command(replace(config, classifiers=()))
    if named_specs := tuple(spec for spec in config.classifiers if spec not in unnamed_specs):
        command += f" && {format_command(replace(config, classifiers=named_specs))} --resume"
    return command


def _check_classifiers(specs: Sequence[str], tasks: Sequence[Task]) -> None:
    for learner in map(Learner, specs):
        check_spec(learner.spec)
        if not any(map(learner.supports_task, tasks)):
            raise InputError(f"{learner.spec} classifies {learner.input_kind}, but no data set has any")


def _describe_former_preset(task: Task, learners: Sequence[Learner]) -> str | None:
    if task.input_kind is InputKind.IMAGES:
        for learner in learners:
            if learner.default_preset != DEFAULT_PRESET and learner.uses_default_preset:
                return (
                    f"This comparison started when DeepCA's default preset was {learner.default_preset!r}, "
                    "so DeepCA and the image features use that preset in all its folds. "
                    "For the current default, run it in a new --out directory, without --resume."
                )
    return None


def _describe_settings(config: ComparisonConfig, tasks: Sequence[Task]) -> dict[str, str]:
    """The checkpoint stores these strings and compares them on resume."""
    resampling = config.resampling
    is_grouped = not resampling.is_predefined and any(task.groups is not None for task in tasks)
    splits = f"{resampling} by group" if is_grouped else str(resampling)
    options = {
        "select": config.select,
        "class_weight": config.class_weight,
        "group_pattern": _describe_group_patterns(tasks),
    }
    given_options = {name: value for name, value in options.items() if value is not None}
    return {"splits": splits, "seed": str(resampling.seed), **given_options}


def _describe_group_patterns(tasks: Sequence[Task]) -> str | None:
    """Return the pattern that all tasks have, or else each data set's own, which a study can define."""
    patterns = {task.name: task.group_pattern if isinstance(task, ImageTask) else None for task in tasks}
    if len(distinct_patterns := set(patterns.values())) == 1:
        return distinct_patterns.pop()
    return "; ".join(f"{name}: {pattern}" for name, pattern in sorted(patterns.items()) if pattern)


def _can_open_tracker_concurrently(tasks: Sequence[Task], config: ComparisonConfig) -> bool:
    """A server may be down. Image features and Dask import lazily, which is unsafe during MLflow's import."""
    has_only_tables = all(task.input_kind is InputKind.TABLE for task in tasks)
    return is_local_store() and has_only_tables and not config.scheduler
