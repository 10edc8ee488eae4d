"""``weka-ca plot spread``: an animation of SCA's diffusion."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from weka_ca.automata.sca import SCAClassifier
from weka_ca.data.task import Task
from weka_ca.errors import InputError
from weka_ca.schema import Array
from weka_ca.workflows.plot.attribute_selection import select_axis_attributes
from weka_ca.workflows.plot.canvas import create_figure
from weka_ca.workflows.plot.output import resolve_output_path, write_output
from weka_ca.workflows.plot.panels import add_class_legend, colour_regions, draw_regions, draw_temperatures
from weka_ca.workflows.plot.pixel_grid import PixelGrid
from weka_ca.workflows.plot.regions import is_sca, predict_regions

MIN_FRAMES = 3
MAX_FRAMES = 200
FRAME_MILLISECONDS = 120
LAST_FRAME_MILLISECONDS = 2500


class Snapshot(NamedTuple):
    """The data of one frame. The arrays have one element per pixel."""

    title: str
    temperatures: Array
    labels: Array


def plot_spread(
    task: Task, x_name: str | None, y_name: str | None, spec: str, max_frames: int, output_path: Path | None
) -> Path:
    """Animate the temperatures and labels of a fitted SCA, ending on its predictions. Return the path."""
    if not is_sca(spec):
        raise InputError(f"--classifier must be SCA for plot spread, not {spec!r}")
    if not MIN_FRAMES <= max_frames <= MAX_FRAMES:
        raise InputError(f"--frames must be from {MIN_FRAMES} to {MAX_FRAMES}, not {max_frames}")
    output_path = resolve_output_path(output_path, "spread", (".gif",))
    grid = PixelGrid(select_axis_attributes(task, x_name, y_name))
    ((_, predicted_labels, model),) = predict_regions(grid, [spec])
    assert model is not None
    snapshots = _record_snapshots(grid, model, predicted_labels, max_frames)
    return write_output(output_path, _encode_gif(_render_frames(grid, snapshots, model.threshold)))


def _record_snapshots(
    grid: PixelGrid, model: SCAClassifier, predicted_labels: Array, max_frames: int
) -> list[Snapshot]:
    """Sample the model's run, and append its predictions with the final temperatures."""
    # A diffusion front advances with the square root of time, so the steps are spaced quadratically.
    pending_steps = [model.n_steps_ * (index / (max_frames - 2)) ** 2 for index in range(max_frames - 1)]
    snapshots = []
    for lattice in model.replay_diffusion(step_interval=max(model.n_steps_ // (4 * max_frames**2), 1)):
        if pending_steps and lattice.step_count >= pending_steps[0]:
            pending_steps = [step for step in pending_steps if step > lattice.step_count]
            temperatures, labels = grid.rasterize_lattice(model.binning_, lattice)
            snapshots.append(Snapshot(f"Step {lattice.step_count:,}", temperatures, labels))
    temperatures, _ = grid.rasterize_lattice(model.binning_, lattice)
    return [*snapshots, Snapshot("Predictions", temperatures, predicted_labels)]


def _render_frames(grid: PixelGrid, snapshots: Sequence[Snapshot], threshold: float) -> list[Image.Image]:
    frames, last = [], snapshots[-1]
    with create_figure(7.4, 3.4) as figure:
        canvas, (heat_axes, region_axes) = FigureCanvasAgg(figure), figure.subplots(1, 2)
        heat_image = draw_temperatures(heat_axes, grid, last.temperatures, "Heat", threshold)
        region_image = draw_regions(region_axes, grid, last.labels, last.title)
        add_class_legend(figure, grid.task)
        for title, temperatures, labels in snapshots:
            heat_image.set_data(temperatures.reshape(grid.shape))
            region_image.set_data(colour_regions(grid, labels))
            region_axes.set_title(title)
            canvas.draw()  # type: ignore[no-untyped-call]
            figure.set_layout_engine("none")  # Freezes the first frame's layout, so that no panel moves.
            frame = Image.frombytes("RGBA", canvas.get_width_height(), canvas.buffer_rgba())  # type: ignore[no-untyped-call]
            frames.append(frame.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE))
    return frames


def _encode_gif(frames: Sequence[Image.Image]) -> bytes:
    stream = io.BytesIO()
    durations = [FRAME_MILLISECONDS] * (len(frames) - 1) + [LAST_FRAME_MILLISECONDS]
    frames[0].save(stream, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return stream.getvalue()
