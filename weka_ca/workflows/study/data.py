"""Loading a study's data sets, verifying them against their definitions, and partitioning them."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from weka_ca.data.breakhis import parse_file_name
from weka_ca.data.built_in import BUILT_IN_DATASETS
from weka_ca.data.group_pattern import reject_group_pattern
from weka_ca.data.images import read_image_folder
from weka_ca.data.readers import is_table_file, strip_gz_suffix
from weka_ca.data.sources import load_tasks
from weka_ca.data.task import ImageTask, Task
from weka_ca.errors import InputError
from weka_ca.formatting import format_count
from weka_ca.workflows.study.clusters import generate_gaussian_clusters
from weka_ca.workflows.study.dataset_definition import DatasetDefinition
from weka_ca.workflows.study.definition import Part, Study

MIN_PARTITION_CLASS_SIZE = 10
"""With fewer rows of a class, a test set would contain only one or two."""
SCALED_MEAN_TOLERANCE = 0.005


class PartData(NamedTuple):
    tasks: list[Task]
    skip_messages: list[str]
    """One sentence for each data set that is skipped."""


def load_study_tasks(study: Study, part: Part, data_directory: Path | None) -> PartData:
    """Load the tasks of one part. ``data_directory`` is the option ``--data``."""
    if data_directory is not None and not data_directory.is_dir():
        raise InputError(f"--data must be a directory, but {data_directory} is not")
    tasks = [
        _apply_definition(task, dataset)
        for dataset in study.datasets
        for task in _load_dataset(dataset, study, part, data_directory)
    ]
    skip_messages: list[str] = []
    if facet := part.partition_facet:
        tasks = [subset for task in tasks for subset in _partition_by_facet(task, facet, len(tasks) > 1)]
    if included := part.included_datasets:
        names = {task.name for task in tasks}
        skip_messages += [
            f"{name} was skipped: it is not in the data." for name in included if name not in names
        ]
        tasks = [task for task in tasks if task.name in included]
    if facet:
        skip_messages += filter(None, map(_describe_small_class, tasks))
        tasks = [task for task in tasks if not _describe_small_class(task)]
    return PartData(load_tasks(tasks) if tasks else [], skip_messages)  # load_tasks deduplicates the names.


def _load_dataset(
    dataset: DatasetDefinition, study: Study, part: Part, data_directory: Path | None
) -> list[Task]:
    options = dataset.read_options
    if part.group is not None or part.group_pattern is not None:
        options = replace(options, group=part.group, group_pattern=part.group_pattern)
    if dataset.clusters is not None:
        reject_group_pattern(options.group_pattern, dataset.name or "clusters")
        return [generate_gaussian_clusters(dataset.name or "clusters", **dataset.clusters)]
    if dataset.source is not None:
        stems = (dataset.name or dataset.source, *dataset.aliases)
        return load_tasks([_resolve_source(dataset.source, stems, study, data_directory)], options)
    if data_directory is None:
        raise InputError(
            f"{study.name} requires --data, a directory of images. {dataset.download_instructions}"
        )
    task = read_image_folder(data_directory, options.target, options.group, options.group_pattern)
    return [_drop_duplicate_images(task)]


def _resolve_source(
    source: str, stems: tuple[str, ...], study: Study, data_directory: Path | None
) -> str | Path:
    """A table in ``data_directory`` with one of ``stems`` replaces a built-in or OpenML source."""
    if source not in BUILT_IN_DATASETS and not source.lower().startswith("openml:"):
        return (data_directory or study.path.parent) / Path(source).expanduser()
    if data_directory is None:
        return source
    table_paths = [
        path for path in sorted(data_directory.iterdir()) if path.is_file() and is_table_file(path)
    ]
    for stem in stems:
        for path in table_paths:
            if strip_gz_suffix(path).stem.lower() == stem.lower():
                return path
    if source in BUILT_IN_DATASETS:
        return source
    raise InputError(f"{data_directory} contains no table named {' or '.join(stems)}")


def _apply_definition(task: Task, dataset: DatasetDefinition) -> Task:
    """Verify ``task``, then select its columns and rename it."""
    name = dataset.name or task.name
    _verify_task(task, dataset, name)
    if dataset.columns is not None:
        task = task.select_attributes([_parse_attribute_index(task, number) for number in dataset.columns])
    return replace(task, name=name)


def _verify_task(task: Task, dataset: DatasetDefinition, name: str) -> None:
    if dataset.expected_shape is not None and dataset.expected_shape != task.values.shape:
        row_count, attribute_count = dataset.expected_shape
        raise InputError(
            f"{task.source} has {len(task)} rows and {len(task.attributes)} attributes, "
            f"but {name} should have {row_count} and {attribute_count}"
        )
    for number, expected_mean in dataset.expected_scaled_means.items():
        column = task.values[:, _parse_attribute_index(task, number)]
        minimum, maximum = np.nanmin(column), np.nanmax(column)
        scaled_mean = (np.nanmean(column) - minimum) / (maximum - minimum or 1)
        if not abs(scaled_mean - expected_mean) < SCALED_MEAN_TOLERANCE:
            raise InputError(
                f"{task.source} does not match {name}: the min-max scaled mean of attribute {number} is "
                f"{scaled_mean:.3f}, not {expected_mean:.3f}; check for missing decimal points"
            )


def _parse_attribute_index(task: Task, number: int | str) -> int:
    """Convert a one-based attribute number, which is a string where it is a TOML key."""
    if not str(number).isdecimal() or not 1 <= int(number) <= len(task.attributes):
        raise InputError(
            f"an attribute number of {task.source} must be from 1 to {len(task.attributes)}, not {number}"
        )
    return int(number) - 1


def _drop_duplicate_images(task: ImageTask) -> Task:
    """Keep the first file of each BreaKHis image, so that no image is in both a training and a test set."""
    image_ids = [
        parsed.image if (parsed := parse_file_name(path.name)) else str(path) for path in task.images
    ]
    first_indices = np.sort(np.unique(image_ids, return_index=True)[1])
    if len(first_indices) == len(task):
        return task
    duplicates = format_count(len(task) - len(first_indices), "file")
    return task.select_rows(first_indices).add_notes(
        f"Excluded {duplicates} with the name of an earlier image."
    )


def _partition_by_facet(task: Task, facet: str, prefix_names: bool) -> list[Task]:
    if facet not in task.facets:
        raise InputError(f"cannot partition {task.source} by {facet}: its file names contain no {facet}")
    # Shorter strings first, so that 40X precedes 100X.
    facet_values = sorted(set(task.facets[facet].tolist()), key=lambda value: (len(value), value))
    return [
        replace(
            task.select_rows(np.flatnonzero(task.facets[facet] == value)),
            name=f"{task.name} {value}" if prefix_names else value,
            facets={},
            notes=tuple(f"In all of {task.name}: {note}" for note in task.notes),
        )
        for value in facet_values
    ]


def _describe_small_class(task: Task) -> str | None:
    """Return the skip message for the first class below ``MIN_PARTITION_CLASS_SIZE``, if there is one."""
    for label, class_name in enumerate(task.classes):
        class_size = np.count_nonzero(task.labels == label)
        if class_size < MIN_PARTITION_CLASS_SIZE:
            rows = format_count(class_size, f"{class_name} {task.row_noun}")
            return f"{task.name} was skipped: it has {rows}, and the minimum is {MIN_PARTITION_CLASS_SIZE}."
    return None
