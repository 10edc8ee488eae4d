"""The grid of points at which a plot evaluates a model."""

import numpy as np

from weka_ca.automata.binning.mapping import MAX_BIN_COUNT, Binning
from weka_ca.automata.sca.kernels import UNLABELLED
from weka_ca.automata.sca.lattice import HeatLattice
from weka_ca.data.task import TableTask, Task
from weka_ca.errors import InputError
from weka_ca.schema import Array, Attribute

PIXELS_PER_AXIS = 320
MARGIN_FRACTION = 0.03


class PixelGrid:
    """Pixels that cover the rows of a task with two attributes. A nominal axis has one per category.

    Attributes
    ----------
    x_edges, y_edges : ndarray
        The pixel boundaries along each axis.
    shape : tuple of int
        The height and the width in pixels.
    points : ndarray of shape (n_pixels, 2)
        The encoded attribute values at each pixel's centre, in row-major order.
    """

    def __init__(self, task: Task):
        self.task = task
        self.x_edges, self.y_edges = map(_compute_edges, task.attributes, task.values.T, strict=True)
        x_centres, y_centres = ((edges[1:] + edges[:-1]) / 2 for edges in (self.x_edges, self.y_edges))
        self.shape = len(y_centres), len(x_centres)
        self.points = np.stack(np.meshgrid(x_centres, y_centres), axis=-1).reshape(-1, 2)

    def to_task(self) -> TableTask:
        """Return one row per pixel, with placeholder labels, as the input of a prediction."""
        task, labels = self.task, np.zeros(len(self.points), np.int32)
        rows = np.arange(len(self.points))
        return TableTask(task.name, task.source, task.attributes, self.points, task.target, labels, rows)

    def rasterize_lattice(self, binning: Binning, lattice: HeatLattice) -> tuple[Array, Array]:
        """Return each pixel's temperature and label: NaN and UNLABELLED where no cell has been created."""
        strides = MAX_BIN_COUNT ** np.arange(len(binning.bin_counts))
        temperatures, labels = np.full(MAX_BIN_COUNT**2, np.nan), np.full(MAX_BIN_COUNT**2, UNLABELLED)
        cell_indices = lattice.coordinates @ strides
        temperatures[cell_indices], labels[cell_indices] = lattice.temperatures, lattice.labels
        pixel_cell_indices = binning.bin_rows(self.points) @ strides
        return temperatures[pixel_cell_indices], labels[pixel_cell_indices]


def _compute_edges(attribute: Attribute, values: Array) -> Array:
    finite = values[np.isfinite(values)]
    if len(finite) == 0:
        raise InputError(f"attribute {attribute.name!r} has no finite values to plot")
    if attribute.values:
        if (category_count := len(attribute.values)) > PIXELS_PER_AXIS:
            raise InputError(
                f"attribute {attribute.name!r} has {category_count:,} categories, "
                f"but an axis can show at most {PIXELS_PER_AXIS}"
            )
        return np.arange(category_count + 1) - 0.5
    margin = MARGIN_FRACTION * np.ptp(finite) or 0.5
    return np.linspace(finite.min() - margin, finite.max() + margin, PIXELS_PER_AXIS + 1)
