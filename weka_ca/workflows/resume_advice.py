"""Finding the options under which data is read as a stored comparison read it, before leak detection."""

import re
from ast import literal_eval
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, combinations, islice, product
from typing import Any

from weka_ca.data.leakage.column_names import is_identifier_name
from weka_ca.data.options import ReadOptions
from weka_ca.data.task import Task
from weka_ca.errors import InputError

_MAX_COLUMN_SUBSETS = 16
_COLUMN_IN_NOTE = re.compile(r"""[Cc]olumn ('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


def find_restoring_arguments(
    tasks: Sequence[Task],
    options: ReadOptions,
    stored_digests: Mapping[str, str],
    load_tasks: Callable[[ReadOptions], Sequence[Task]],
) -> list[str]:
    """Return the arguments under which the data has ``stored_digests``, or an empty list."""
    changed_tasks = [task for task in tasks if task.digest != stored_digests[task.name]]
    groups = [options.group]
    if options.group is None and options.group_pattern is None:
        # Without groups now, ignoring a column can still turn rows into copies.
        groups = ["none"] if any(task.groups is not None for task in changed_tasks) else [None, "none"]
    for (option, columns), group in product(_list_column_options(changed_tasks), groups):
        changes: dict[str, Any] = {"group": group, option: (*getattr(options, option), *columns)}
        candidate = replace(options, **changes)
        with suppress(InputError):
            if candidate != options and _get_digests(load_tasks(candidate)) == stored_digests:
                group_arguments = [] if group == options.group else ["--group", "none"]
                return group_arguments + [f"--{option}={name}" for name in columns]
    return []


def _get_digests(tasks: Sequence[Task]) -> dict[str, str]:
    return {task.name: task.digest for task in tasks}


def _list_column_options(tasks: Sequence[Task]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield no change, then columns to keep that notes name, then attributes to ignore as identifiers."""
    yield "keep", ()
    matches = (_COLUMN_IN_NOTE.search(note) for task in tasks for note in task.notes)
    noted_names = dict.fromkeys(literal_eval(match[1]) for match in matches if match)
    attribute_names = (attribute.name for task in tasks for attribute in task.attributes)
    identifier_names = dict.fromkeys(filter(is_identifier_name, attribute_names))
    for option, names in (("keep", noted_names), ("ignore", identifier_names)):
        subsets = chain.from_iterable(combinations(names, size) for size in range(len(names), 0, -1))
        yield from ((option, subset) for subset in islice(subsets, _MAX_COLUMN_SUBSETS))
