"""Definitions shared by the analyses of the SCA paper's tables."""

import numpy as np

from weka_ca.evaluation.metrics import TIME_METRICS
from weka_ca.evaluation.scores import ScoreTable
from weka_ca.workflows.study.results import get_fold_values

DEFAULT_SPEC = "SCA"
GENERATED_DATA_NOTE = (
    "The data is from our own generator, so our figures are NOT COMPARABLE with the paper's."
)
TIMING_NOTE = "Seconds are the median of fit plus predict; the paper's are from another program and machine."


def find_paper_spec(scores: ScoreTable) -> str:
    """Return the SPEC that follows the paper's procedure, which never trains on the validation rows."""
    return next(spec for spec in scores.metadata.classifiers if "-discard-validation" in spec)


def compute_median_seconds(scores: ScoreTable, dataset: str, spec: str) -> float:
    """Return the time to fit and predict. The median over folds excludes the JVM's warm-up."""
    seconds = np.sum([get_fold_values(scores, dataset, spec, metric) for metric in TIME_METRICS], axis=0)
    return float(np.median(seconds))


def format_milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:.0f} ms"
