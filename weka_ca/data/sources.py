"""The package's entry points: load paths, built-in names, OpenML IDs and DataFrames as tasks."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from weka_ca.data.built_in import BUILT_IN_DATASETS, read_built_in_dataset
from weka_ca.data.discovery import find_dataset_paths
from weka_ca.data.format_inference import infer_training_format
from weka_ca.data.group_pattern import apply_group_pattern, reject_group_pattern
from weka_ca.data.images import read_image_folder
from weka_ca.data.leakage.detected_groups import add_detected_groups
from weka_ca.data.leakage.screening import NO_GROUPS
from weka_ca.data.options import DEFAULT_OPTIONS, ReadOptions
from weka_ca.data.raw_table import GENERATED_NAME, RawTable
from weka_ca.data.readers import read_file, strip_gz_suffix
from weka_ca.data.readers.frames import read_frame
from weka_ca.data.supplied_test_set import (
    add_shared_identifiers,
    append_test_task,
    build_test_task,
    check_test_task,
)
from weka_ca.data.task import ImageTask, TableTask, Task
from weka_ca.data.task_builder import build_task
from weka_ca.data.task_names import deduplicate_task_names
from weka_ca.data.training_format import TrainingFormat
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.frames import is_dataframe

type Source = Any
"""A file, a directory of tables or images, a built-in name, ``openml:ID``, a DataFrame or a Task."""

_DATAFRAME_NAME = "dataframe"


class OpenedTable(NamedTuple):
    table: RawTable
    name: str
    source: str
    image_directory: Path | None = None
    """The base of relative image paths in the table. None if the source cannot refer to local files."""


def load_tasks(sources: Iterable[Source], options: ReadOptions = DEFAULT_OPTIONS) -> list[Task]:
    """Load one task per data set, each with a unique name."""
    loaded, _ = _load_sources(sources, options)
    return deduplicate_task_names([_detect_groups(task, source, options) for source, task in loaded])


def load_task(source: Source, options: ReadOptions = DEFAULT_OPTIONS) -> Task:
    """Load a source that contains exactly one data set.

    >>> task = load_task("iris")
    >>> task.values.shape, task.classes
    ((150, 4), ('setosa', 'versicolor', 'virginica'))
    """
    return load_tasks([resolve_single_source(source)], options)[0]


def load_training_task(source: Source, options: ReadOptions) -> tuple[Task, TrainingFormat]:
    """Load a task, and the format that is needed to read further rows consistently with it."""
    task, training_format, _ = _load_without_detected_groups(source, options)
    return _detect_groups(task, source, options), training_format


def load_with_test_set(
    source: Source, test_source: Source, options: ReadOptions = DEFAULT_OPTIONS
) -> tuple[Task, int]:
    """Return one task with the test rows after the training rows, and the training row count.

    The training rows alone determine the attributes, their types and their categories.
    """
    training, training_format, training_table = _load_without_detected_groups(
        source, options, has_test_set=True
    )
    test_source = resolve_single_source(test_source)
    options = replace(options, training=training_format)
    test: Task
    test_table: RawTable | None = None
    if isinstance(training, TableTask) and not isinstance(test_source, Task):
        names = [attribute.name for attribute in (*training.attributes, training.target)]
        test_table = open_table(test_source, add_expected_columns(names, options)).table
        test = build_test_task(test_table, training)
    else:
        test, _, _ = _load_without_detected_groups(test_source, options, has_test_set=True)
    check_test_task(training, test)
    task = append_test_task(_detect_groups(training, source, options, has_test_set=True), test)
    if training_table is not None and test_table is not None:
        task = add_shared_identifiers(task, len(training), training_table, test_table)
    return task, len(training)


def resolve_single_source(source: Source) -> Source:
    """Return the only data set in ``source``, with a file or a directory as a ``Path``."""
    first, *others = _expand_sources([source])
    if others:
        raise InputError(f"{source} contains {len(others) + 1} tables, but exactly one is required")
    return first


def open_table(source: Source, options: ReadOptions) -> OpenedTable:
    """Read a result of ``resolve_single_source``, without type inference."""
    if is_dataframe(source):
        table = read_frame(source, "the DataFrame", options)
        return OpenedTable(table, _DATAFRAME_NAME, _DATAFRAME_NAME, Path())
    if isinstance(source, Path):
        if source.is_dir():
            raise InputError(f"{source} is a directory of images, but a table is required")
        argument = f"./{source}" if str(source) in BUILT_IN_DATASETS else str(source)
        return OpenedTable(read_file(source, options), strip_gz_suffix(source).stem, argument, source.parent)
    if source in BUILT_IN_DATASETS:
        return OpenedTable(read_built_in_dataset(source, options), source, source)
    from weka_ca.data.openml import read_openml_dataset

    name, table = read_openml_dataset(source, options)
    return OpenedTable(table, name, source)


def add_expected_columns(names: Sequence[str], options: ReadOptions) -> ReadOptions:
    """Return options for a file with the columns ``names``. It has a header unless all were generated."""
    header = not all(map(GENERATED_NAME.fullmatch, names)) if options.header is None else options.header
    return replace(options, header=header, training=options.training._replace(columns=names))


def _detect_groups(task: Task, source: Source, options: ReadOptions, has_test_set: bool = False) -> Task:
    """A source that is already a Task keeps its groups. A column named ``none`` has given ``task`` groups."""
    is_disabled = options.group == NO_GROUPS and task.groups is None
    if is_disabled or isinstance(source, Task):
        return task
    return add_detected_groups(task, options.keep, has_test_set)


def _load_without_detected_groups(
    source: Source, options: ReadOptions, has_test_set: bool = False
) -> tuple[Task, TrainingFormat, RawTable | None]:
    ((_, task),), table = _load_sources([resolve_single_source(source)], options, has_test_set)
    return task, TrainingFormat() if table is None else infer_training_format(task, table), table


def _load_sources(
    sources: Iterable[Source], options: ReadOptions, has_test_set: bool = False
) -> tuple[list[tuple[Source, Task]], RawTable | None]:
    """Return each data set's source and task, and the last table that was read."""
    tasks, column_names, last_table = list[tuple[Source, Task]](), set[str](), None
    for source in _expand_sources(sources):
        if isinstance(source, Task):
            tasks.append((source, _regroup_task(source, options.group_pattern, has_test_set)))
        elif isinstance(source, Path) and source.is_dir():
            task = read_image_folder(
                source, options.target, options.group, options.group_pattern, has_test_set=has_test_set
            )
            tasks.append((source, task))
        else:
            opened = open_table(source, options)
            last_table = opened.table
            column_names.update(last_table.columns)
            tasks.append((source, build_task(*opened, has_test_set)))
    if last_table is not None:
        # These options apply to each table that has the column, so a name is an error only if none has it.
        for option in ("ignore", "keep", "nominal"):
            unknown_names = [name for name in getattr(options, option) if name not in column_names]
            last_table.require_columns(unknown_names, f"for --{option}")
    return tasks, last_table


def _regroup_task(task: Task, pattern: str | None, has_test_set: bool) -> Task:
    if pattern is not None and isinstance(task, ImageTask):
        return apply_group_pattern(task, pattern, has_test_set)
    reject_group_pattern(pattern, task.source)
    return task


def _expand_sources(sources: Iterable[Source]) -> Iterator[Source]:
    """Yield each data set once, with files and image directories as ``Path``."""
    seen = set()
    for source in sources:
        if isinstance(source, Task) or is_dataframe(source):
            yield source
            continue
        if not isinstance(source, str | os.PathLike):
            raise InputError(
                f"data must be a path, a built-in name or a DataFrame, not {type(source).__name__}"
            )
        is_dataset_name = isinstance(source, str) and (
            source in BUILT_IN_DATASETS or source.lower().startswith("openml:")
        )
        for dataset in [source] if is_dataset_name else find_dataset_paths(source):
            key = dataset.resolve() if isinstance(dataset, Path) else dataset
            if key not in seen:
                seen.add(key)
                yield dataset
