"""The input of the plots of contributions: a table's rows, and a HeatBoost model that explains them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from weka_ca.data.options import ReadOptions
from weka_ca.data.sources import Source, load_training_task
from weka_ca.errors import InputError
from weka_ca.estimators.encoding.formats import ColumnFormat
from weka_ca.formatting import format_quoted_list
from weka_ca.schema import Array, Attribute, InputKind
from weka_ca.workflows.explanation import Explain, get_explain_function
from weka_ca.workflows.predict import read_input_table
from weka_ca.workflows.predictor import load_predictor

# Blue and orange stay distinct under every common colour-vision deficiency.
POSITIVE_COLOUR, NEGATIVE_COLOUR = "#e8820c", "#3d8bd4"


class ExplainedTable(NamedTuple):
    attributes: tuple[Attribute, ...]
    """The attributes that the model reads."""
    formats: tuple[ColumnFormat, ...]
    dropped_names: list[str]
    """The attributes that feature selection removed."""
    classes: tuple[str, ...]
    values: Array
    rows: Array
    """Each row's zero-based index in its file."""
    explain: Explain
    notes: Sequence[str]

    def compute_class_contributions(self, indices: Array) -> Array:
        """Return the shape (n_rows, n_classes, n_attributes + 1). Two classes get opposite log-odds."""
        contributions = self.explain(self.values[indices])
        return np.stack([-contributions, contributions], axis=1) if len(self.classes) == 2 else contributions

    def find_class(self, name: str) -> int:
        if name not in self.classes:
            raise InputError(f"--class must be one of {format_quoted_list(self.classes, 50)}, not {name!r}")
        return self.classes.index(name)

    @property
    def score_noun(self) -> str:
        return "log-odds" if len(self.classes) == 2 else "logit"


def load_explained_table(
    source: Source, model: Path | str, options: ReadOptions, output_path: Path
) -> ExplainedTable:
    """``model`` is a model file, or the SPEC of a HeatBoost to fit to ``source``."""
    for description, path in (("the model file", model), ("the data", source)):
        if (
            isinstance(path, str | Path)
            and Path(path).exists()
            and output_path.exists()
            and output_path.samefile(path)
        ):
            raise InputError(f"--out {output_path} would overwrite {description}")
    table = (
        _load_model(source, model, options) if isinstance(model, Path) else _fit_model(source, model, options)
    )
    if len(table.values) == 0:
        raise InputError(f"{source} has no rows to explain")
    return table


def _load_model(source: Source, model_path: Path, options: ReadOptions) -> ExplainedTable:
    predictor = load_predictor(model_path)
    explain, table = get_explain_function(predictor, model_path), read_input_table(predictor, source, options)
    offered, names = predictor.metadata.offered if predictor.metadata else (), set(predictor.encoder.names)
    return ExplainedTable(
        predictor.attributes,
        tuple(predictor.encoder.formats),
        [name for name in offered if name not in names],
        predictor.classes,
        predictor.encode_table(table),
        np.arange(len(table)),
        explain,
        table.notes,
    )


def _fit_model(source: Source, spec: str, options: ReadOptions) -> ExplainedTable:
    # Deferred, because a model file needs no Java.
    from weka_ca.bridge.jvm import start_weka
    from weka_ca.learners.learner import Learner
    from weka_ca.learners.spec import SHORT_NAMES, check_spec, resolve_class_name

    if resolve_class_name(spec) != SHORT_NAMES["HeatBoost"]:
        raise InputError(f"--classifier must be HeatBoost for a plot of contributions, not {spec!r}")
    task, training_format = load_training_task(source, options)
    if task.input_kind is InputKind.IMAGES:
        raise InputError(f"{task.source} contains images; use weka-ca plot activation")
    start_weka()
    check_spec(spec)
    explain = Learner(spec).fit(task).export_estimator().explain_encoded
    formats = tuple((training_format.column_formats or {})[attribute.name] for attribute in task.attributes)
    return ExplainedTable(
        task.attributes, formats, [], task.classes, task.values, task.rows, explain, task.notes
    )
