"""The SCA paper's Figures 2 to 5. Figures 2 to 4 use generated rows, because their data is unpublished."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weka_ca.automata.base import LatticeClassifier
from weka_ca.automata.sca import SCAClassifier
from weka_ca.automata.sca.kernels import UNLABELLED
from weka_ca.automata.voting import VotingCAClassifier
from weka_ca.data.task import TableTask, Task
from weka_ca.replication.claims import Claim, build_claims_table
from weka_ca.report import Figure, Section, Table
from weka_ca.schema import Array, Attribute
from weka_ca.workflows.plot.canvas import create_figure, render_figure
from weka_ca.workflows.plot.panels import add_class_legend, draw_regions, draw_temperatures
from weka_ca.workflows.plot.pixel_grid import PixelGrid
from weka_ca.workflows.plot.regions import DecisionRegions, render_regions
from weka_ca.workflows.study.results import StudyResults

DENSE_LABEL, SPARSE_LABEL = 0, 1
DENSE_ROW_COUNT, SPARSE_ROW_COUNT = 400, 6
GROWTH_STEPS = 10_000
MIN_LINEAR_R_SQUARED = 0.95


class GrowthCurve(NamedTuple):
    """The number of created cells during one SCA run."""

    task: Task
    cells: str
    """SCA's parameter."""
    volume: float
    step_counts: Array
    cell_counts: Array

    @property
    def r_squared(self) -> float:
        """Of a linear fit, or NaN if the lattice did not grow."""
        if np.ptp(self.cell_counts) == 0:
            return np.nan
        return float(np.corrcoef(self.step_counts, self.cell_counts)[0, 1] ** 2)


def build_sections(results: StudyResults) -> list[Section]:
    grid = PixelGrid(generate_discs(seed=0))
    heat_figure, heat_claim = analyse_temperatures(grid)
    region_figure, region_claim = analyse_regions(grid, results.study.main_part.resampling.repeats)
    fitted_curves, fine_curves = (
        [measure_growth(task, cells) for task in results.tasks] for cells in ("fitted", "100")
    )
    claims = [heat_claim, region_claim, evaluate_growth_claim(fitted_curves, fine_curves)]
    return [
        Section("Claims", tables=[build_claims_table(claims, results)]),
        Section("Figures 2 to 4: mapping, heat and bias", figures=[heat_figure, region_figure]),
        Section(
            "Figure 5: the lattice's growth",
            tables=[_build_growth_table([*fitted_curves, *fine_curves])],
            figures=[_draw_growth_curves([fitted_curves, fine_curves])],
        ),
    ]


def generate_discs(seed: int) -> Task:
    """Generate two mirrored discs: the dense class fills the left, and the sparse one outlines the right."""
    rng, interior_count = np.random.default_rng(seed), DENSE_ROW_COUNT - SPARSE_ROW_COUNT
    angles = np.r_[np.arange(SPARSE_ROW_COUNT) / SPARSE_ROW_COUNT, rng.random(interior_count)] * 2 * np.pi
    radii = 0.12 * np.r_[np.ones(SPARSE_ROW_COUNT), np.sqrt(rng.random(interior_count))]
    dense_rows = np.c_[0.2 + radii * np.cos(angles), 0.5 + radii * np.sin(angles)]
    values = np.r_[dense_rows, dense_rows[:SPARSE_ROW_COUNT] * [-1, 1] + [1, 0]]
    labels = np.repeat(np.array([DENSE_LABEL, SPARSE_LABEL], np.int32), [DENSE_ROW_COUNT, SPARSE_ROW_COUNT])
    attributes, target = (Attribute("x"), Attribute("y")), Attribute("class", ("dense", "sparse"))
    return TableTask("discs", "discs", attributes, values, target, labels, np.arange(len(labels)))


def _fit_model[Model: LatticeClassifier](model: Model, task: Task) -> Model:
    return model.fit_encoded(task.values, task.labels, task.attributes, np.array(task.classes))


def analyse_temperatures(grid: PixelGrid) -> tuple[Figure, Claim]:
    """Figures 2 and 3: compare the mean temperature of the non-source cells around the two discs."""
    model = _fit_model(SCAClassifier((60, 20), min_steps=4000, max_steps=4000, random_state=0), grid.task)
    replay = model.replay_diffusion()
    _, source_labels = grid.rasterize_lattice(model.binning_, next(replay))
    *_, lattice = replay
    temperatures, _ = grid.rasterize_lattice(model.binning_, lattice)
    with create_figure(10.6, 2.6) as figure:
        row_axes, source_axes, heat_axes = figure.subplots(1, 3)
        draw_regions(row_axes, grid, np.full_like(source_labels, UNLABELLED), "Rows")
        draw_regions(source_axes, grid, source_labels, "Their cells, by Equation 1")
        heat_title = f"Heat after {lattice.step_count:,} steps"
        draw_temperatures(heat_axes, grid, temperatures, heat_title, model.threshold)
        add_class_legend(figure, grid.task)
        content = render_figure(figure)
    is_dense_side, is_empty = grid.points[:, 0] < 0.5, source_labels == UNLABELLED
    dense_mean, sparse_mean = (
        np.nan_to_num(temperatures)[is_side & is_empty].mean() for is_side in (is_dense_side, ~is_dense_side)
    )
    claim = Claim(
        "Denser areas are heated more (Figure 3)",
        f"Empty cells average {dense_mean:.0f}° on the dense side and {sparse_mean:.0f}° on the sparse side",
        holds=dense_mean > sparse_mean,
    )
    return Figure("Figures 2 and 3: rows become sources, and the sources heat the lattice.", content), claim


def analyse_regions(grid: PixelGrid, repeat_count: int) -> tuple[Figure, Claim]:
    """Figure 4: compare the area of the dense class under SCA and VotingCA, with new rows in each repeat."""
    all_regions, dense_fractions = [], []
    for seed in range(repeat_count):
        for name, estimator_class in {"SCA": SCAClassifier, "VotingCA": VotingCAClassifier}.items():
            model = _fit_model(estimator_class(random_state=seed), generate_discs(seed))
            labels = model.predict_encoded(grid.points).argmax(axis=1)
            dense_fractions.append(np.mean(labels == DENSE_LABEL))
            all_regions.append(
                DecisionRegions(f"{name}: {dense_fractions[-1]:.0%} to the dense class", labels)
            )
    sca_percents, voting_percents = 100 * np.reshape(dense_fractions, (-1, 2)).T
    is_sca_larger = sca_percents > voting_percents
    claim = Claim(
        "A dense class claims more space under heat than under voting (Figure 4)",
        f"By default SCA gives it {sca_percents.mean():.1f}% of the plane and VotingCA "
        f"{voting_percents.mean():.1f}%; SCA gives more in {is_sca_larger.sum()} of {repeat_count} draws",
        holds=is_sca_larger.all(),
    )
    caption = "Figure 4: class regions under heat transfer and under Fawcett's vote."
    return Figure(caption, render_regions(grid, all_regions[:2])), claim


def measure_growth(task: Task, cells: str) -> GrowthCurve:
    model = SCAClassifier(
        cells, discard_validation=True, min_steps=GROWTH_STEPS, max_steps=GROWTH_STEPS, random_state=0
    )
    replay = _fit_model(model, task).replay_diffusion(step_interval=50)
    step_counts, cell_counts = np.array([(lattice.step_count, lattice.cell_count) for lattice in replay]).T
    volume = float(np.prod(model.binning_.bin_counts, dtype=np.float64))
    return GrowthCurve(task, cells, volume, step_counts, cell_counts)


def evaluate_growth_claim(fitted_curves: Sequence[GrowthCurve], fine_curves: Sequence[GrowthCurve]) -> Claim:
    """Only ``fine_curves`` decide the claim, because the fitted rule's lattices saturate."""
    fine_r_squared = np.array([curve.r_squared for curve in fine_curves])
    min_fitted_r_squared = np.nanmin([*(curve.r_squared for curve in fitted_curves), 1])
    return Claim(
        "The cells grow almost linearly on all three sets "
        f"(Figure 5; criterion: R² above {MIN_LINEAR_R_SQUARED})",
        f"With 100 cells for each attribute, R² is {', '.join(f'{value:.3f}' for value in fine_r_squared)}. "
        f"The fitted rule's small lattices fill up (minimum R² {min_fitted_r_squared:.2f})",
        holds=fine_r_squared.min() > MIN_LINEAR_R_SQUARED,
    )


def _build_growth_table(curves: Sequence[GrowthCurve]) -> Table:
    header = ["Data", "Attributes", "Cells for each", "Possible cells", "At the start", "At the end", "Steps"]
    rows: list[list[str | float]] = [
        [
            curve.task.name,
            str(len(curve.task.attributes)),
            curve.cells,
            f"{curve.volume:.3g}",
            f"{curve.cell_counts[0]:,}",
            f"{curve.cell_counts[-1]:,}",
            f"{curve.step_counts[-1]:,}",
            round(curve.r_squared, 3),
        ]
        for curve in curves
    ]
    return Table(
        "Cells allocated", [*header, "R² of a line"], rows, "A run ends early once every cell has a class."
    )


def _draw_growth_curves(curve_rows: Sequence[Sequence[GrowthCurve]]) -> Figure:
    row_count, column_count = len(curve_rows), len(curve_rows[0])
    with create_figure(3.4 * column_count, 2.4 * row_count) as figure:
        for curves, axes_row in zip(curve_rows, figure.subplots(row_count, column_count), strict=True):
            for curve, axes in zip(curves, axes_row, strict=True):
                axes.plot(curve.step_counts, 100 * curve.cell_counts / curve.volume)
                axes.set(
                    title=f"{curve.task.name}, cells {curve.cells}",
                    xlabel="Steps",
                    ylabel="Cells allocated, %",
                )
        return Figure(
            "Figure 5: the percentage of all possible cells that is allocated.", render_figure(figure)
        )
