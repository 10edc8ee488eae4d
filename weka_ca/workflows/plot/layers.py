"""``weka-ca plot layers``: the feature maps of one image in each DeepCA layer."""

from pathlib import Path
from typing import Any

from weka_ca.data.task import ImageTask, Task
from weka_ca.deepca.automata.texture import TextureAutomaton
from weka_ca.deepca.estimators import DeepCAFeatures
from weka_ca.workflows.plot.canvas import render_figure
from weka_ca.workflows.plot.image_grid import create_image_grid
from weka_ca.workflows.plot.image_inputs import load_model_source
from weka_ca.workflows.plot.output import STATIC_SUFFIXES, get_file_format, resolve_output_path, write_output

_TEXTURE_CAPTION = (
    "False colours: red is a layer's spot channel, green its gradient channel and blue its ridge channel. "
    "Each is scaled from its 1st to its 99th percentile."
)
_RGB_CAPTION = "Each layer transforms the red, green and blue planes of the previous one."


def plot_layers(
    image_path: Path, model_source: Path | Task, output_path: Path | None, **parameters: Any
) -> Path:
    """Plot an image's layer maps, and return the file's path.

    ``model_source`` is a saved DeepCA model, or a task to which ``DeepCAFeatures(**parameters)`` is fitted.
    """
    output_path = resolve_output_path(output_path, "layers", STATIC_SUFFIXES)
    source = load_model_source(model_source, image_path, output_path)
    if isinstance(source, ImageTask):
        source = DeepCAFeatures(n_jobs=-1, **parameters).fit(
            source.images, source.labels, groups=source.groups, sample_weight=source.weights
        )
    caption = _TEXTURE_CAPTION if isinstance(source.automaton_, TextureAutomaton) else _RGB_CAPTION
    with create_image_grid(source.compute_layer_maps(image_path), caption) as (figure, _):
        return write_output(output_path, render_figure(figure, get_file_format(output_path)))
