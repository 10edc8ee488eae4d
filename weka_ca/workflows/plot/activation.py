"""``weka-ca plot activation``: the evidence for each class in each region of one image."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logsumexp

from weka_ca.bridge.jvm import start_weka
from weka_ca.data.task import ImageTask, Task
from weka_ca.deepca.estimators import DeepCAClassifier
from weka_ca.deepca.image_io import read_downscaled_planes
from weka_ca.errors import InputError
from weka_ca.files import escape_file_name
from weka_ca.formatting import format_quoted_list
from weka_ca.learners.learner import Learner
from weka_ca.schema import Array
from weka_ca.workflows.plot.activation_figure import ClassMap, render_activation_figure
from weka_ca.workflows.plot.held_out_image import hold_out_image
from weka_ca.workflows.plot.image_inputs import load_model_source
from weka_ca.workflows.plot.output import STATIC_SUFFIXES, get_file_format, resolve_output_path, write_output

DEFAULT_CLASS_COUNT = 5
MAX_CLASS_COUNT = 11
# The maps have 4 bytes per pixel and class. This area is several times that of DeepCA's input.
_MAX_IMAGE_SIZE = (1024, 1024)
_logger = logging.getLogger("weka_ca")


def plot_activation(
    image_path: Path,
    model_source: Path | Task,
    output_path: Path | None,
    class_names: Sequence[str] = (),
    class_weight: str | None = None,
    **parameters: Any,
) -> Path:
    """Plot an image's class activation maps, and return the file's path.

    ``model_source`` is a saved DeepCA classifier, or a task to which DeepCA is fitted with ``class_weight``
    and ``parameters``, without the image's group. ``class_names`` defaults to the most probable classes.
    """
    output_path = resolve_output_path(output_path, "activation", STATIC_SUFFIXES)
    source = load_model_source(model_source, image_path, output_path)
    notes = []
    if isinstance(source, ImageTask):
        _check_class_names(class_names, source.classes)
        training_task, description = hold_out_image(source, image_path)
        _logger.warning("%s", description)
        notes.append(description)
        model = _fit_classifier(training_task, class_weight, parameters)
    elif isinstance(source, DeepCAClassifier):
        model = source
        _check_class_names(class_names, model.get_output_names())
    else:
        raise InputError(
            f"--model {model_source} is a DeepCAFeatures model, which predicts no classes; "
            "use a DeepCA classifier, or plot layers"
        )

    pixels, prediction, class_maps = compute_class_maps(model, image_path, class_names)
    if len(class_maps) < len(model.classes_):
        notes.append(f"{len(class_maps)} of {len(model.classes_)} classes are shown; --class selects others.")
    content = render_activation_figure(
        escape_file_name(image_path.name), pixels, prediction, class_maps, notes, get_file_format(output_path)
    )
    return write_output(output_path, content)


def compute_class_maps(
    model: DeepCAClassifier, image_path: Path, class_names: Sequence[str] = ()
) -> tuple[Array, tuple[str, float], list[ClassMap]]:
    """Return the RGB pixels, the predicted class with its probability, and the maps by probability."""
    planes = read_downscaled_planes(image_path, _MAX_IMAGE_SIZE, model.preprocessor_.intensity_scale)
    pixels = planes.transpose(1, 2, 0)
    (probabilities,), (logits,) = model.predict_proba([image_path]), model.predict_activation_maps([pixels])
    names, order = model.get_output_names(), np.argsort(-probabilities, kind="stable").tolist()
    shown = [index for index in order if names[index] in class_names] or order[:DEFAULT_CLASS_COUNT]
    class_maps = [
        ClassMap(names[index], probabilities[index], _compute_log_odds(logits, index)) for index in shown
    ]
    return pixels, (names[order[0]], probabilities[order[0]]), class_maps


def _compute_log_odds(logits: Array, class_index: int) -> Array:
    """Return log-odds that are 0 where the class's local probability is ``1 / n_classes``.

    Relative to even odds instead, almost every region would speak against each of many classes.
    """
    other_logits = np.delete(logits, class_index, axis=0)
    return np.asarray(logits[class_index] - logsumexp(other_logits, axis=0) + math.log(len(other_logits)))


def _check_class_names(requested_names: Sequence[str], known_names: Sequence[str]) -> None:
    if len(known_names) < 2:
        raise InputError(f"activation maps need two or more classes, not {format_quoted_list(known_names)}")
    if unknown_names := [name for name in requested_names if name not in known_names]:
        raise InputError(
            f"--class must be one of {format_quoted_list(known_names, 50)}, not {unknown_names[0]!r}"
        )
    if (class_count := len(set(requested_names))) > MAX_CLASS_COUNT:
        raise InputError(f"--class may name at most {MAX_CLASS_COUNT} classes, not {class_count}")


def _fit_classifier(
    task: ImageTask, class_weight: str | None, parameters: dict[str, Any]
) -> DeepCAClassifier:
    DeepCAClassifier(**parameters).check_parameters()
    start_weka()
    options = "".join(f" -{name} {value}" for name, value in parameters.items())
    fitted = Learner(f"DeepCA -num-slots 0{options}", class_weight=class_weight).fit(task)
    model: DeepCAClassifier = fitted.export_estimator()
    return model
