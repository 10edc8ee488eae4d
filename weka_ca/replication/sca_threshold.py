"""The SCA paper's Table 5: accuracy and time against the temperature threshold."""

from typing import NamedTuple

import numpy as np

from weka_ca.evaluation.scores import ScoreTable
from weka_ca.replication.claims import Claim, build_claims_table
from weka_ca.replication.lookup import format_citation_note, get_option_value, get_published_rows
from weka_ca.replication.sca_common import TIMING_NOTE, compute_median_seconds, format_milliseconds
from weka_ca.report import Section, Table
from weka_ca.schema import Array
from weka_ca.workflows.study.results import StudyResults, format_mean_and_std, get_accuracies

MIN_TIME_RATIO = 2


class ThresholdResult(NamedTuple):
    accuracies: Array
    median_seconds: float


def evaluate_claims(results: StudyResults) -> list[Claim]:
    by_threshold = _index_by_threshold(results.scores)
    lowest, highest = by_threshold["10"], by_threshold["80"]
    paired_changes = highest.accuracies - lowest.accuracies
    margin = 2 * paired_changes.std() / np.sqrt(max(len(paired_changes) - 1, 1))
    return [
        Claim(
            "A higher threshold takes more time",
            f"From {format_milliseconds(lowest.median_seconds)} at 10 "
            f"to {format_milliseconds(highest.median_seconds)} at 80",
            holds=highest.median_seconds > MIN_TIME_RATIO * lowest.median_seconds,
        ),
        Claim(
            "Accuracy falls at higher thresholds (by 5.67 points from 10 to 80)",
            f"It changes by {paired_changes.mean():+.2f} ± {margin:.2f} points (two standard errors)",
            holds=paired_changes.mean() < -margin,
        ),
    ]


def _index_by_threshold(scores: ScoreTable) -> dict[str, ThresholdResult]:
    (dataset,) = scores.metadata.datasets
    return {
        get_option_value(spec, "threshold"): ThresholdResult(
            get_accuracies(scores, dataset, spec), compute_median_seconds(scores, dataset, spec)
        )
        for spec in scores.metadata.classifiers
    }


def build_sections(results: StudyResults) -> list[Section]:
    claims_table = build_claims_table(evaluate_claims(results), results)
    return [Section("The threshold", tables=[claims_table, _build_sweep_table(results)])]


def _build_sweep_table(results: StudyResults) -> Table:
    by_threshold, rows = _index_by_threshold(results.scores), []
    for threshold, *published_cells in get_published_rows(results.study, "5"):
        accuracies, seconds = by_threshold[threshold]
        measured_cells = [format_mean_and_std(accuracies), f"{accuracies.max():.2f}", f"{seconds:.4f}"]
        rows.append([threshold, *published_cells, *measured_cells])
    header = ["Threshold", "Paper, %", "Paper: best", "Paper, s", "Ours, %", "Ours: best", "Ours, s"]
    return Table("Table 5", header, rows, f"{TIMING_NOTE} {format_citation_note(results.study)}")
