"""The DeepCA paper's Figure 14: accuracy against the number of layers and the hidden layer's width."""

import numpy as np

from weka_ca.evaluation.scores import ScoreTable
from weka_ca.replication.breakhis_coverage import build_coverage_table, compute_coverage
from weka_ca.replication.claims import Claim, build_claims_table
from weka_ca.replication.lookup import get_option_value
from weka_ca.report import Figure, Section, Table
from weka_ca.schema import Array
from weka_ca.workflows.plot.canvas import create_figure, render_figure
from weka_ca.workflows.study.results import StudyResults, format_mean_and_std, get_accuracies

CLAIMED_LAYER_COUNT = 5
CLAIMED_WIDTH = 64

type Sweep = dict[int, Array]
"""The accuracy of each trial in percent, by ascending parameter value."""


def evaluate_claims(results: StudyResults) -> list[Claim]:
    is_complete = compute_coverage(results, results.scores.metadata.datasets).is_complete
    layer_sweep, width_sweep = _extract_sweeps(results.scores)
    claims = [
        _evaluate_optimum("Five layers give the highest accuracy", layer_sweep, CLAIMED_LAYER_COUNT),
        _evaluate_optimum("A width of 64 gives the highest accuracy", width_sweep, CLAIMED_WIDTH),
    ]
    return claims if is_complete else [claim._replace(holds=None) for claim in claims]


def _extract_sweeps(scores: ScoreTable) -> tuple[Sweep, Sweep]:
    """Return the sweep over layers at the claimed width, and that over widths at the claimed layer count."""
    (dataset,) = scores.metadata.datasets
    grid = sorted(
        (int(get_option_value(spec, "layers")), int(get_option_value(spec, "hidden")), spec)
        for spec in scores.metadata.classifiers
    )
    accuracies = {spec: get_accuracies(scores, dataset, spec) for spec in scores.metadata.classifiers}
    return (
        {layer_count: accuracies[spec] for layer_count, width, spec in grid if width == CLAIMED_WIDTH},
        {width: accuracies[spec] for layer_count, width, spec in grid if layer_count == CLAIMED_LAYER_COUNT},
    )


def _evaluate_optimum(statement: str, sweep: Sweep, claimed_value: int) -> Claim:
    means = {value: accuracies.mean() for value, accuracies in sweep.items()}
    best_value = max(means, key=means.__getitem__)
    evidence = (
        f"{claimed_value} gives {format_mean_and_std(sweep[claimed_value], 1)}%; the means range from "
        f"{min(means.values()):.1f}% to {means[best_value]:.1f}%, highest at {best_value}"
    )
    return Claim(statement, evidence, holds=best_value == claimed_value)


def build_sections(results: StudyResults) -> list[Section]:
    datasets = results.scores.metadata.datasets
    coverage = compute_coverage(results, datasets)
    titles = f"Layers, at width {CLAIMED_WIDTH}", f"Width, at {CLAIMED_LAYER_COUNT} layers"
    sweeps = dict(zip(titles, _extract_sweeps(results.scores), strict=True))
    tables = [
        build_claims_table(evaluate_claims(results), results),
        build_coverage_table(coverage),
        *(_build_sweep_table(title, sweep) for title, sweep in sweeps.items()),
    ]
    caption = f"Figure 14, at {datasets[0]} and split by case: each trial, and their mean."
    figure = Figure(coverage.append_warning(caption), _plot_sweeps(sweeps))
    return [Section("Figure 14", tables=tables, figures=[figure])]


def _build_sweep_table(title: str, sweep: Sweep) -> Table:
    row = [format_mean_and_std(accuracies, 1) for accuracies in sweep.values()]
    return Table(f"{title}: accuracy, %", list(map(str, sweep)), [row])


def _plot_sweeps(sweeps: dict[str, Sweep]) -> bytes:
    with create_figure(7.4, 2.8) as figure:
        for axes, (title, sweep) in zip(figure.subplots(1, 2, sharey=True), sweeps.items(), strict=True):
            # A failed classifier has a single NaN, which is broadcast to all trials.
            tick_labels, accuracies = list(map(str, sweep)), np.array(np.broadcast_arrays(*sweep.values()))
            axes.plot(tick_labels, accuracies, color="0.8", linewidth=0.8)
            axes.plot(tick_labels, accuracies.mean(axis=1), marker="o")
            axes.set(xlabel=title, ylabel="Accuracy, %")
        return render_figure(figure)
