"""Giving the tasks of one comparison unique names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from weka_ca.data.task import Task


def deduplicate_task_names(tasks: Sequence[Task]) -> list[Task]:
    """Append a qualifier to each name that several tasks have, as in ``data (north)``."""
    renamed_tasks = list(tasks)
    counts = Counter(task.name for task in tasks)
    for name in [name for name, count in counts.items() if count > 1]:
        indices = [index for index, task in enumerate(tasks) if task.name == name]
        qualifiers = _select_qualifiers(name, [Path(tasks[index].source).absolute() for index in indices])
        for index, qualifier in zip(indices, qualifiers, strict=True):
            unique_name = f"{name} ({qualifier})"
            while unique_name in counts:
                unique_name += "'"
            note = f"Renamed to {unique_name!r}, because another data set is also named {name!r}."
            renamed_tasks[index] = replace(tasks[index], name=unique_name).add_notes(note)
    return renamed_tasks


def _select_qualifiers(name: str, paths: Sequence[Path]) -> list[str]:
    """Return the parent directories if they are distinct, or else the suffixes, or else serial numbers."""
    directories = [path.parent.name if path.exists() else "built-in" for path in paths]
    suffixes = [path.name.removeprefix(name).lstrip(".") for path in paths]
    for qualifiers in (directories, suffixes):
        if all(qualifiers) and len(set(qualifiers)) == len(paths):
            return qualifiers
    return [str(number) for number in range(1, len(paths) + 1)]
