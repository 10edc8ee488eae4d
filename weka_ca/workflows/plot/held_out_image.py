"""Excluding a plotted image and its group from the training data."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from weka_ca.data.leakage.image_hashes import hash_images
from weka_ca.data.task import ImageTask
from weka_ca.errors import InputError
from weka_ca.formatting import format_count, format_quoted_list


class HeldOutSplit(NamedTuple):
    training_task: ImageTask
    description: str
    """What the model is fitted to, in sentences."""


def hold_out_image(task: ImageTask, image_path: Path) -> HeldOutSplit:
    """Remove the image, its copies and their groups from ``task``."""
    hashes = hash_images([image_path, *task.images])
    is_copy = hashes[1:] == hashes[0]
    if not is_copy.any():
        count = format_count(len(task), "image")
        return HeldOutSplit(task, f"The image is not in the data, so the model is fitted to all {count}.")
    is_held_out = is_copy if task.groups is None else np.isin(task.groups, task.groups[is_copy])
    held_out = "the image"
    if task.has_named_groups and task.groups is not None:
        group_names = format_quoted_list(np.unique(task.groups[is_copy]).astype(str).tolist())
        held_out += f" and its {task.group_noun} {group_names} ({format_count(is_held_out.sum(), 'image')})"
    elif copy_count := is_held_out.sum() - 1:
        held_out += f" and {format_count(copy_count, 'copy', 'copies')}"

    training_task = task.select_rows(np.flatnonzero(~is_held_out))
    trained_labels = np.unique(training_task.labels[training_task.row_weights > 0])
    if len(trained_labels) < 2:
        raise InputError(
            f"{task.source}: without {held_out}, fewer than two classes have training images; "
            "plot another image, or use --model"
        )
    sentences = [
        f"The image is labelled {_format_classes(task, np.unique(task.labels[is_copy]).tolist())}.",
        f"Training excludes {held_out}, and uses the other {format_count(len(training_task), 'image')}.",
    ]
    if absent_labels := np.setdiff1d(task.labels[is_held_out], trained_labels).tolist():
        sentences.append(f"No training image of {_format_classes(task, absent_labels)} remains.")
    if not task.has_named_groups:
        sentences.append("Without --group or --group-pattern, training may include its patient or slide.")
    return HeldOutSplit(training_task, " ".join(sentences))


def _format_classes(task: ImageTask, labels: list[int]) -> str:
    return format_quoted_list([task.classes[label] for label in labels])
