"""``weka-ca plot regions``: the decision regions of classifiers over two attributes."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from weka_ca.automata.sca import SCAClassifier
from weka_ca.bridge.jvm import start_weka, warm_up_workers
from weka_ca.data.task import Task
from weka_ca.errors import InputError
from weka_ca.evaluation.records import compute_predicted_classes
from weka_ca.learners.learner import Learner
from weka_ca.learners.spec import SHORT_NAMES, check_spec, find_automata, resolve_class_name
from weka_ca.schema import Array
from weka_ca.workflows.plot.attribute_selection import select_axis_attributes
from weka_ca.workflows.plot.canvas import MAX_PANEL_COLUMNS, create_figure, render_figure
from weka_ca.workflows.plot.output import STATIC_SUFFIXES, get_file_format, resolve_output_path, write_output
from weka_ca.workflows.plot.panels import add_class_legend, draw_regions, draw_temperatures
from weka_ca.workflows.plot.pixel_grid import PixelGrid

MAX_CLASSIFIERS = 12


class DecisionRegions(NamedTuple):
    """One classifier's predictions on a pixel grid."""

    title: str
    labels: Array
    """The predicted label of each pixel, or -1 if it is unclassified."""
    sca_model: SCAClassifier | None = None
    """If given, its final temperatures get a panel too."""


def plot_regions(
    task: Task, x_name: str | None, y_name: str | None, specs: Sequence[str], output_path: Path | None
) -> Path:
    """Plot each classifier's decision regions, and each SCA's temperatures. Return the file's path."""
    if len(specs) > MAX_CLASSIFIERS:
        raise InputError(f"--classifier may be given at most {MAX_CLASSIFIERS} times, not {len(specs)}")
    output_path = resolve_output_path(output_path, "regions", STATIC_SUFFIXES)
    grid = PixelGrid(select_axis_attributes(task, x_name, y_name))
    content = render_regions(grid, predict_regions(grid, specs), get_file_format(output_path))
    return write_output(output_path, content)


def is_sca(spec: str) -> bool:
    return resolve_class_name(spec) == SHORT_NAMES["SCA"]


def predict_regions(grid: PixelGrid, specs: Sequence[str]) -> list[DecisionRegions]:
    """Fit each classifier to the grid's task, and predict every pixel."""
    start_weka()
    warm_up_workers(find_automata(specs), 1)
    for spec in specs:
        check_spec(spec)
        if not Learner(spec).supports_task(grid.task):
            raise InputError(f"classifier {spec!r} needs images; use weka-ca plot layers or plot activation")
    pixel_task, all_regions = grid.to_task(), []
    for spec in specs:
        fitted = Learner(spec).fit(grid.task)
        labels = compute_predicted_classes(fitted.predict_probabilities(pixel_task).probabilities)
        sca_model = fitted.export_estimator() if is_sca(spec) else None
        all_regions.append(DecisionRegions(spec, labels, sca_model))
    return all_regions


def render_regions(
    grid: PixelGrid, all_regions: Sequence[DecisionRegions], file_format: str = "png"
) -> bytes:
    panel_count = len(all_regions) + sum(regions.sca_model is not None for regions in all_regions)
    column_count = 2 if panel_count == 4 else min(panel_count, MAX_PANEL_COLUMNS)
    row_count = math.ceil(panel_count / column_count)
    with create_figure(3.4 * column_count + 0.4, 3 * row_count + 0.4) as figure:
        panels = (figure.add_subplot(row_count, column_count, index + 1) for index in range(panel_count))
        for title, labels, sca_model in all_regions:
            if sca_model is not None:
                *_, lattice = sca_model.replay_diffusion()
                temperatures, _ = grid.rasterize_lattice(sca_model.binning_, lattice)
                heat_title = f"Heat after {lattice.step_count:,} steps"
                draw_temperatures(next(panels), grid, temperatures, heat_title, sca_model.threshold)
            draw_regions(next(panels), grid, labels, title)
        add_class_legend(figure, grid.task)
        return render_figure(figure, file_format)
