"""``weka-ca plot effect``: one attribute's contribution against its value, over the rows of a table."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from weka_ca.errors import InputError
from weka_ca.estimators.encoding.formats import ColumnFormat
from weka_ca.formatting import format_quoted_list
from weka_ca.report.formatting import quote_class
from weka_ca.schema import Array, Attribute
from weka_ca.workflows.explanation import MAX_BATCH_VALUES
from weka_ca.workflows.plot.effect_figure import render_effect_figure
from weka_ca.workflows.plot.explained_table import ExplainedTable
from weka_ca.workflows.plot.output import get_file_format, write_output

DEFAULT_CLASS_COUNT = 6
MAX_CLASS_COUNT = 12
MAX_ROWS = 2000
_MIN_ROWS = 200


class Effect(NamedTuple):
    attribute: Attribute
    column_format: ColumnFormat
    values: Array
    """Shape (n_rows,)."""
    contributions: dict[str, Array]
    """From the name of each class that is shown to an array of shape (n_rows,)."""


def plot_effect(
    table: ExplainedTable, attribute_name: str | None, class_names: Sequence[str], output_path: Path
) -> Path:
    """Plot the effect of an attribute, by default the one with the largest. Return the file's path."""
    attribute, column_format, values, contributions = compute_effect(table, attribute_name, class_names)
    notes = []
    if len(values) < len(table.values):
        notes.append(f"{len(values):,} of {len(table.values):,} rows are shown.")
    if len(contributions) < len(table.classes) != 2:
        notes.append(
            f"{len(contributions)} of {len(table.classes)} classes are shown; --class selects others."
        )
    panels = [
        (f"{table.score_noun.capitalize()} of {quote_class(name, 24)}", shares)
        for name, shares in contributions.items()
    ]
    content = render_effect_figure(
        attribute, column_format, values, panels, notes, get_file_format(output_path)
    )
    return write_output(output_path, content)


def compute_effect(table: ExplainedTable, attribute_name: str | None, class_names: Sequence[str]) -> Effect:
    """Explain a sample of the rows. The default classes are the second of two, or the most affected ones."""
    column = _find_attribute(table, attribute_name)
    shown = list(map(table.find_class, dict.fromkeys(class_names)))
    if len(shown) > MAX_CLASS_COUNT:
        raise InputError(f"--class may name at most {MAX_CLASS_COUNT} classes, not {len(shown)}")
    max_rows = MAX_BATCH_VALUES // (len(table.classes) * (len(table.attributes) + 1))
    rows = np.random.default_rng(0).permutation(len(table.values))[: np.clip(max_rows, _MIN_ROWS, MAX_ROWS)]
    contributions = table.compute_class_contributions(rows)[..., :-1]
    magnitudes = np.abs(contributions).mean(axis=0)
    if column is None:
        column = int(magnitudes[shown or slice(None)].sum(axis=0).argmax())
    if not shown:
        most_affected = np.argsort(-magnitudes[:, column], kind="stable")[:DEFAULT_CLASS_COUNT]
        shown = [1] if len(table.classes) == 2 else sorted(most_affected.tolist())
    by_class = {table.classes[index]: contributions[:, index, column] for index in shown}
    return Effect(table.attributes[column], table.formats[column], table.values[rows, column], by_class)


def _find_attribute(table: ExplainedTable, name: str | None) -> int | None:
    names = [attribute.name for attribute in table.attributes]
    if name in table.dropped_names:
        raise InputError(f"--attribute {name!r} has no effect, because feature selection removed it")
    if not names:
        raise InputError("no attribute has an effect, because feature selection removed all of them")
    if name is not None and name not in names:
        raise InputError(f"--attribute must be one of {format_quoted_list(names, 50)}, not {name!r}")
    return None if name is None else names.index(name)
