"""The inputs of the plots of one image: the image, and a DeepCA model file or a task to fit to."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from weka_ca.data.task import ImageTask, Task
from weka_ca.deepca.base import ImageEstimator
from weka_ca.deepca.image_io import check_image
from weka_ca.errors import InputError
from weka_ca.persistence.container import read_container
from weka_ca.persistence.errors import prefix_errors
from weka_ca.persistence.estimator_codec import decode_estimator
from weka_ca.persistence.weka_codec import is_weka_model
from weka_ca.schema import InputKind


def load_model_source(
    model_source: Path | Task, image_path: Path, output_path: Path
) -> ImageEstimator | ImageTask:
    """Validate the inputs, and return the model of ``--model`` or the task of ``--data``."""
    check_image(image_path)
    if isinstance(model_source, Task):
        task = _require_image_task(model_source)
        _check_output_is_not_input(output_path, [image_path, *task.images], "one of the input images")
        return task
    model = _load_image_model(model_source)
    _check_output_is_not_input(output_path, [image_path], "one of the input images")
    _check_output_is_not_input(output_path, [model_source], "the model file")
    return model


def _load_image_model(path: Path) -> ImageEstimator:
    with prefix_errors(path):
        container = read_container(path)
        model = None if is_weka_model(container) else decode_estimator(container)
    if not isinstance(model, ImageEstimator):
        kind = container.description["kind"]
        raise InputError(f"--model {path} is not a DeepCA model, but a {kind} classifier, which has no maps")
    return model


def _require_image_task(task: Task) -> ImageTask:
    if task.input_kind is not InputKind.IMAGES:
        raise InputError(f"--data must contain images, but {task.source} is a {task.input_kind}")
    return cast(ImageTask, task)


def _check_output_is_not_input(output_path: Path, input_paths: Sequence[Path], description: str) -> None:
    if output_path.exists() and any(map(output_path.samefile, input_paths)):
        raise InputError(f"--out {output_path} would overwrite {description}")
