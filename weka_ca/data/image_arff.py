"""Writing the ARFF file that lists images for WEKA."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from weka_ca.data.arff_quoting import quote_arff_value
from weka_ca.data.task import ImageTask
from weka_ca.errors import InputError
from weka_ca.files import write_atomically


def write_image_arff(task: ImageTask, image_directory: Path, output_path: Path) -> str:
    """Write each image's path, group (if any) and class. Return the WEKA options that DeepCA needs for it.

    If the file is directly in ``image_directory``, its paths are relative, so that both can be moved
    together. Otherwise they are absolute.
    """
    root = image_directory.resolve()
    if not output_path.parent.is_dir():
        raise InputError(f"cannot write {output_path}: {output_path.parent} is not a directory")
    is_relative = output_path.parent.resolve() == root
    columns = [[(image.relative_to(root) if is_relative else image).as_posix() for image in task.images]]
    header = [f"@relation {quote_arff_value(task.name)}", "", "@attribute filename string"]
    weka_options = ["-folder", str(root)] if is_relative else []
    if task.groups is not None:
        groups = task.groups.tolist()
        columns.append(groups)
        header.append(f"@attribute group {{{_join_values(sorted(set(groups)))}}}")
        weka_options += ["-group", "group"]
    columns.append([task.classes[label] for label in task.labels])
    header += [f"@attribute {task.target.name} {{{_join_values(task.classes)}}}", "", "@data"]
    lines = [*header, *map(_join_values, zip(*columns, strict=True)), ""]
    write_atomically(output_path, "\n".join(lines).encode(errors="surrogateescape"))
    return shlex.join(weka_options)


def _join_values(values: Iterable[str]) -> str:
    return ",".join(map(quote_arff_value, values))
