"""The columns of a results file of WEKA's Experimenter."""

from typing import NamedTuple

from weka_ca.evaluation.metrics import METRICS, Metric, Unit

DATASET, RUN, FOLD = "Key_Dataset", "Key_Run", "Key_Fold"
SCHEME, OPTIONS, VERSION = "Key_Scheme", "Key_Scheme_options", "Key_Scheme_version_ID"
KEY_COLUMNS = (DATASET, RUN, FOLD, SCHEME, OPTIONS, VERSION)


class ResultColumn(NamedTuple):
    name: str
    scale: float = 1
    """The factor from a value in ``folds.csv`` to the value in this column."""


def _make_result_column(metric: Metric) -> ResultColumn:
    if metric.experimenter_column is None:
        # Not "Balanced_percent_correct": the Analyse tab preselects the last name containing that suffix.
        return ResultColumn(metric.name.capitalize())
    return ResultColumn(metric.experimenter_column, 100 if metric.unit is Unit.PERCENT else 1)


RESULT_COLUMNS = {
    "n_train": ResultColumn("Number_of_training_instances"),
    "n_test": ResultColumn("Number_of_testing_instances"),
} | {
    metric.name: _make_result_column(metric)
    for metric in sorted(METRICS, key=lambda metric: metric.experimenter_column is None)
}
"""By column of ``folds.csv``. The metrics that the Experimenter lacks come last."""
