"""``weka-ca plot waterfall``: the contributions that lead from the baseline to one row's prediction."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit, softmax

from weka_ca.errors import InputError
from weka_ca.formatting import format_count
from weka_ca.report.formatting import quote_class, truncate_middle, truncate_text
from weka_ca.workflows.plot.canvas import create_figure, format_probability, render_figure
from weka_ca.workflows.plot.explained_table import NEGATIVE_COLOUR, POSITIVE_COLOUR, ExplainedTable
from weka_ca.workflows.plot.output import get_file_format, write_output
from weka_ca.workflows.plot.value_labels import format_encoded_value

MAX_BAR_COUNT = 50
_TOTAL_COLOUR = "#444444"


class Waterfall(NamedTuple):
    title: str
    axis_label: str
    baseline: float
    bars: list[tuple[str, float]]
    """A label and a contribution each, the largest first."""


def plot_waterfall(
    table: ExplainedTable, row: int, class_name: str | None, bar_count: int, output_path: Path
) -> Path:
    """Plot the contributions to ``class_name``, by default the predicted class. Return the file's path."""
    waterfall = compute_waterfall(table, row, class_name, bar_count)
    with create_figure(8, 1.5 + 0.32 * (len(waterfall.bars) + 2)) as figure:
        _draw_waterfall(figure.add_subplot(), waterfall)
        figure.suptitle(waterfall.title, fontsize=11, fontweight="bold")
        return write_output(output_path, render_figure(figure, get_file_format(output_path)))


def compute_waterfall(table: ExplainedTable, row: int, class_name: str | None, bar_count: int) -> Waterfall:
    if not 1 <= bar_count <= MAX_BAR_COUNT:
        raise InputError(f"--top must be from 1 to {MAX_BAR_COUNT}, not {bar_count}")
    if not 0 <= row <= table.rows.max():
        raise InputError(f"--row must be from 0 to {table.rows.max()}, not {row}")
    if row not in table.rows:
        raise InputError(f"row {row} has no class, so it was not fitted; use --model to explain it")
    index = np.flatnonzero(table.rows == row)[:1]
    (contributions,), (values,) = table.compute_class_contributions(index), table.values[index]
    scores = contributions.sum(axis=1)
    probabilities = expit(scores) if len(table.classes) == 2 else softmax(scores)
    predicted = int(probabilities.argmax())
    shown = predicted if class_name is None else table.find_class(class_name)
    *shares, baseline = contributions[shown].tolist()
    if not np.isfinite(baseline):
        raise InputError(
            f"class {table.classes[shown]!r} always has probability {probabilities[shown]:.0f}, because a "
            "class had no training rows"
        )

    order = np.argsort(-np.abs(shares), kind="stable").tolist()
    # A bar for one remaining attribute might as well name it.
    n_named = len(order) if len(order) <= bar_count + 1 else bar_count
    bars = []
    for column in order[:n_named]:
        attribute = table.attributes[column]
        value = format_encoded_value(values[column], attribute, table.formats[column])
        bars.append((f"{truncate_middle(attribute.name, 32)} = {truncate_text(value, 20)}", shares[column]))
    if remaining := order[n_named:]:
        bars.append(
            (format_count(len(remaining), "other attribute"), sum(shares[column] for column in remaining))
        )

    def format_class(class_index: int) -> str:
        name, probability = table.classes[class_index], probabilities[class_index]
        return f"{quote_class(name, 24)} ({format_probability(probability)})"

    title = f"Row {row}: predicted {format_class(predicted)}" + (
        "" if shown == predicted else f", not {format_class(shown)}"
    )
    return Waterfall(
        title, f"{table.score_noun.capitalize()} of {quote_class(table.classes[shown], 40)}", baseline, bars
    )


def _draw_waterfall(axes: Axes, waterfall: Waterfall) -> None:
    labels, shares = [label for label, _ in waterfall.bars], np.array([share for _, share in waterfall.bars])
    totals, positions = waterfall.baseline + np.append(0, np.cumsum(shares)), np.arange(len(shares) + 2)
    colours = [POSITIVE_COLOUR if share > 0 else NEGATIVE_COLOUR for share in shares]
    axes.barh(positions[1:-1], shares, 0.7, totals[:-1], color=colours)
    axes.vlines(totals, positions[:-1], positions[1:], color=_TOTAL_COLOUR, linewidth=0.7, zorder=0.9)
    axes.plot(totals[[0, -1]], positions[[0, -1]], "D", color=_TOTAL_COLOUR)
    texts = [f"{totals[0]:z.2f}", *(f"{share:+z.2f}" for share in shares), f"{totals[-1]:z.2f}"]
    right_ends = [totals[0], *np.maximum(totals[:-1], totals[1:]), totals[-1]]
    for text, right_end, position in zip(texts, right_ends, positions, strict=True):
        axes.annotate(
            text.replace("-", "\N{MINUS SIGN}"),
            (right_end, position),
            (6, 0),
            textcoords="offset points",
            va="center",
        )
    margin = max(np.ptp(totals), 0.1)
    axes.set(
        xlim=(totals.min() - 0.05 * margin, totals.max() + 0.15 * margin), ylim=(len(positions) - 0.4, -0.6)
    )
    axes.set_xlabel(waterfall.axis_label)
    axes.set_yticks(positions, ["Baseline", *labels, "Prediction"])
    for index in (0, -1):
        axes.get_yticklabels()[index].set_fontweight("bold")
    axes.tick_params(axis="y", length=0)
    axes.set_axisbelow(True)
    axes.grid(axis="y", color="#eeeeee")
    axes.spines[["top", "right", "left"]].set_visible(False)
