"""Prediction of new rows or images with a model file."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from weka_ca.data.image_paths import load_image_paths
from weka_ca.data.options import DEFAULT_OPTIONS, ReadOptions
from weka_ca.data.prediction_columns import IMAGE_COLUMN, PREDICTED_COLUMN, format_probability_column
from weka_ca.data.raw_table import GENERATED_NAME, RawTable, deduplicate_column_names
from weka_ca.data.sources import Source, add_expected_columns, open_table, resolve_single_source
from weka_ca.data.spreadsheet import build_text_column, escape_formula
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.cells import factorize_cells, is_number_type
from weka_ca.estimators.encoding.frames import match_column_names
from weka_ca.evaluation.records import compute_predicted_classes
from weka_ca.persistence.metadata import TrainingMetadata
from weka_ca.schema import InputKind, make_numbered_attributes
from weka_ca.workflows.explanation import compute_contribution_columns, get_explain_function
from weka_ca.workflows.predictor import Predictor, load_predictor

_NAME_END = r'(?:[^"]|"")*+"'
_CSV_HEADER = re.compile(
    (
        rf'"row"(,"{_NAME_END})?,"{PREDICTED_COLUMN}"(,"p_{_NAME_END})++'
        rf'(,"{IMAGE_COLUMN}"|((,"contribution_{_NAME_END})*+,"baseline{_NAME_END})++)?\r?\n'
    ).encode()
)
_MAX_HEADER_BYTES = 2**24


class Predictions(NamedTuple):
    table: pa.Table
    """The columns ``row``, any identifier, ``predicted``, ``p_LABEL``, and ``image`` or any contributions."""
    notes: list[str]


def predict(
    model_path: Path,
    source: Source,
    options: ReadOptions = DEFAULT_OPTIONS,
    id_column: str | None = None,
    explain: bool = False,
) -> Predictions:
    """Predict every row. Columns are matched by name, and only those that the model reads are required.

    ``id_column`` names a column of ``source`` to copy, and ``explain`` adds the attributes' contributions.
    """
    predictor = load_predictor(model_path)
    explain_function = get_explain_function(predictor, model_path) if explain else None
    identifiers, last_columns = None, []
    if predictor.input_kind is InputKind.IMAGES:
        if id_column is not None:
            raise InputError(
                f"--id-column applies only to tables; the column {IMAGE_COLUMN!r} names each image"
            )
        paths, notes = load_image_paths(source, predictor.merge_read_options(options))
        probabilities = predictor.predict_encoded(paths)
        last_columns = [(IMAGE_COLUMN, build_text_column(list(map(str, paths)), np.arange(len(paths))))]
    else:
        table = read_input_table(predictor, source, options, id_column)
        if id_column is not None:
            identifiers = escape_formula(id_column), _copy_column(table, id_column)
        values, notes = predictor.encode_table(table), table.notes
        probabilities = predictor.predict_encoded(values)
        if explain_function:
            last_columns = compute_contribution_columns(predictor, explain_function, values)
            if len(predictor.classes) == 2:
                notes.append(f"The contributions add up to the log-odds of class {predictor.classes[1]!r}.")
    columns = [
        ("row", np.arange(len(probabilities))),
        (PREDICTED_COLUMN, build_text_column(predictor.classes, compute_predicted_classes(probabilities))),
        *zip(map(format_probability_column, predictor.classes), probabilities.T, strict=True),
        *last_columns,
        *(
            [identifiers] if identifiers else []
        ),  # It comes last, so that a duplicate name changes only its own.
    ]
    names = deduplicate_column_names([name for name, _ in columns], notes)
    output = pa.table([cells for _, cells in columns], names)
    return Predictions(
        output.select([0, len(names) - 1, *range(1, len(names) - 1)]) if identifiers else output, notes
    )


def _copy_column(table: RawTable, name: str) -> pa.Array:
    """Return a column's numbers, or its cells as text that a spreadsheet does not evaluate."""
    matched_names = match_column_names(list(table.columns), [name])
    table = _rename_columns(table, matched_names)
    table.require_columns([name], "for --id-column")
    cells = table.columns[name]
    if is_number_type(cells):
        return cells
    texts, indices = factorize_cells(cells)
    return build_text_column([text or "" for text in texts], indices)


def is_prediction_file(path: Path) -> bool:
    """Return whether ``path`` has exactly the columns that ``predict`` writes."""
    with path.open("rb") as stream:
        return bool(_CSV_HEADER.match(stream.read(_MAX_HEADER_BYTES)))


def read_input_table(
    predictor: Predictor, source: Source, options: ReadOptions, id_column: str | None = None
) -> RawTable:
    """Read ``source``, and give its columns the names that they had in training."""
    names = [attribute.name for attribute in predictor.attributes]
    metadata = predictor.metadata
    # If CFS selected no attributes, the names before selection show whether to expect a header.
    expected_names = metadata.offered if metadata and not names else names
    options = add_expected_columns(expected_names, predictor.merge_read_options(options))
    table = _match_array_columns(open_table(resolve_single_source(source), options).table, names, id_column)
    return table if metadata is None else _match_headerless_columns(table, metadata)


def _match_array_columns(table: RawTable, attribute_names: list[str], id_column: str | None) -> RawTable:
    """Match columns by index if the model was fitted on an array, which has no column names."""
    numbered_names = [attribute.name for attribute in make_numbered_attributes(len(attribute_names))]
    value_names = [name for name in table.columns if name != id_column]
    if len(value_names) != len(attribute_names):
        value_names = list(table.columns)  # The identifier is also an attribute.
    has_same_width = len(value_names) == len(attribute_names)
    if attribute_names != numbered_names or not has_same_width or table.columns.keys() & attribute_names:
        return table
    table.notes.append("The model has no column names, so the columns are matched in order.")
    renamed = dict(zip(attribute_names, map(table.columns.get, value_names), strict=True))
    return replace(table, columns=table.columns | renamed)


def _match_headerless_columns(table: RawTable, metadata: TrainingMetadata) -> RawTable:
    """Renumber the generated names ``column1``, ``column2``, ... of a file that omits the class column."""
    training_names = [*metadata.offered, metadata.target]
    if not all(map(GENERATED_NAME.fullmatch, [*training_names, *table.columns])):
        return table
    training_width = max(int(name.removeprefix("column")) for name in training_names)
    generated_names = [f"column{number}" for number in range(1, training_width + 1)]
    width = len(table.columns)
    if width >= training_width or list(table.columns) != generated_names[:width]:
        return table
    if width != training_width - 1:
        raise table.build_error(
            f"without a header the model needs {training_width} columns, or {training_width - 1} without "
            f"the class, but there are {width}"
        )
    return _rename_columns(table, [name for name in generated_names if name != metadata.target])


def _rename_columns(table: RawTable, names: list[str]) -> RawTable:
    return replace(table, columns=dict(zip(names, table.columns.values(), strict=True)))
