"""Running a study: compare the classifiers in every part, analyse the scores, and export the findings."""

import logging
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from weka_ca.bridge.jvm import start_weka
from weka_ca.data.task import Task
from weka_ca.errors import InputError
from weka_ca.evaluation.analysis import analyse_scores
from weka_ca.evaluation.metric_choice import resolve_metric_choice
from weka_ca.evaluation.output_directory import check_output_directory, prepare_output_directory
from weka_ca.evaluation.progress import FoldCallback, ProgressCallbacks, StatusCallback
from weka_ca.evaluation.resampling import make_splits
from weka_ca.learners.selection import select_by_cfs
from weka_ca.learners.spec import check_spec
from weka_ca.schema import InputKind
from weka_ca.workflows.comparison import Comparison
from weka_ca.workflows.comparison_setup import open_comparison, run_comparison
from weka_ca.workflows.config import ComparisonConfig
from weka_ca.workflows.study.data import load_study_tasks
from weka_ca.workflows.study.definition import (
    CFS_ON_ALL_ROWS,
    FINDINGS_DIRECTORY,
    Part,
    Study,
    find_built_in_studies,
    read_study,
)
from weka_ca.workflows.study.findings import StudyAnalysis, build_findings, write_findings
from weka_ca.workflows.study.results import StudyResults

_logger = logging.getLogger("weka_ca")


class StudyComparisons(NamedTuple):
    main: Comparison
    variants: dict[str, Comparison]
    """By name. Each is in a subdirectory of the main comparison's output directory."""


def run_study(
    name_or_path: str,
    config: ComparisonConfig,
    analyses: Mapping[str, StudyAnalysis],
    *,
    data_directory: Path | None = None,
    repeats: int | None = None,
    quick: bool = False,
    on_fold: FoldCallback | None = None,
    on_status: StatusCallback | None = None,
) -> StudyComparisons:
    """Run a built-in study or a TOML file.

    Only the execution options of ``config`` are used. ``analyses`` resolves a study's ``analysis`` key.
    """
    study = read_study(name_or_path, repeats, quick)
    analysis = _resolve_analysis(study, analyses)
    check_output_directory(config.out, config.resume)
    progress = ProgressCallbacks(on_fold, on_status)
    progress.report_status("Starting Java")
    start_weka(config.heap)
    progress.report_status(f"Reading the data of {study.name}")
    loaded_tasks, skip_messages = _load_and_validate_parts(study, data_directory)
    tasks = {
        part: _preselect_features(part_tasks, part, progress) for part, part_tasks in loaded_tasks.items()
    }
    output_directory = prepare_output_directory(config.out, config.resume)
    configs = {part: _configure_part(config, part, output_directory) for part in tasks}
    command = _format_command(name_or_path, data_directory, repeats, quick)

    # The main part stays open while the variants run, because its report includes their scores.
    main = study.main_part
    with open_comparison(tasks[main], configs[main], lambda _: command, study.name, progress) as session:
        scores = session.run_folds()
        variants = {
            part.name: run_comparison(
                tasks[part],
                configs[part],
                lambda _: command,
                f"{study.name} {part.name}",
                progress.add_status_prefix(f"Variant {part.name}: "),
            )
            for part in study.variants
            if tasks[part]
        }
        progress.report_status("Evaluating the findings")
        variant_scores = {name: variant.scores for name, variant in variants.items()}
        results = StudyResults(study, loaded_tasks[main], tasks[main], scores, variant_scores)
        sections = build_findings(results, skip_messages, analysis)
        write_findings(sections, output_directory / FINDINGS_DIRECTORY, study.name)
        return StudyComparisons(session.export_results(analyse_scores(scores), sections), variants)


def _resolve_analysis(study: Study, analyses: Mapping[str, StudyAnalysis]) -> StudyAnalysis | None:
    if study.analysis is None:
        return None
    # An analysis depends on the exact data sets, classifiers and variants of its study.
    if study.path != find_built_in_studies().get(study.analysis):
        raise InputError(
            f"{study.path}: analysis = {study.analysis!r} is valid only in the built-in study of that name; "
            "remove the key"
        )
    return analyses[study.analysis]


def _load_and_validate_parts(
    study: Study, data_directory: Path | None
) -> tuple[dict[Part, list[Task]], list[str]]:
    """Return each part's tasks and the skip messages. An error in any part is raised before a fold runs."""
    tasks: dict[Part, list[Task]] = {}
    skip_messages: list[str] = []
    for part in study.parts:
        for spec in part.classifiers:
            check_spec(spec)
        tasks[part], part_messages = load_study_tasks(study, part, data_directory)
        skip_messages += [message for message in part_messages if message not in skip_messages]
        if not tasks[study.main_part]:
            raise InputError(f"{study.name} has no data set to run. {' '.join(skip_messages)}")
        if tasks[part]:
            resolve_metric_choice(tasks[part], part.metric, part.positive_class)
        for task in tasks[part]:
            make_splits(task, replace(part.resampling, repeats=1))
    for message in skip_messages:
        _logger.warning("%s", message)
    return tasks, skip_messages


def _preselect_features(tasks: Sequence[Task], part: Part, progress: ProgressCallbacks) -> Sequence[Task]:
    """Apply ``cfs-all-rows``, which deliberately leaks the test rows into CFS as the SCA paper does."""
    if part.select != CFS_ON_ALL_ROWS:
        return tasks
    for task in tasks:
        if task.input_kind is not InputKind.TABLE:
            raise InputError(
                f"select = {part.select!r} requires a table, but {task.name} has {task.input_kind}"
            )
    progress.report_status("Running CFS on all rows")
    note = "CFS selected the attributes on all rows, test rows included, so the scores are optimistic."
    return [task.select_attributes(select_by_cfs(task)).add_notes(note) for task in tasks]


def _configure_part(config: ComparisonConfig, part: Part, output_directory: Path) -> ComparisonConfig:
    return replace(
        config,
        classifiers=part.classifiers,
        resampling=part.resampling,
        select="none" if part.select == CFS_ON_ALL_ROWS else part.select,
        class_weight=part.class_weight,
        metric=part.metric,
        positive_class=part.positive_class,
        out=output_directory / part.name,
    )


def _format_command(name_or_path: str, data_directory: Path | None, repeats: int | None, quick: bool) -> str:
    arguments = ["weka-ca", "study", name_or_path]
    if data_directory:
        arguments += ["--data", str(data_directory)]
    if repeats:
        arguments += ["--repeats", str(repeats)]
    if quick:
        arguments.append("--quick")
    return shlex.join(arguments)
