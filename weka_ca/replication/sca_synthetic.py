"""The SCA paper's Table 3: accuracy and time against the numbers of classes and attributes."""

import numpy as np

from weka_ca.replication.claims import Claim, build_claims_table
from weka_ca.replication.lookup import format_citation_note, get_published_rows
from weka_ca.replication.sca_common import (
    DEFAULT_SPEC,
    GENERATED_DATA_NOTE,
    TIMING_NOTE,
    compute_median_seconds,
    find_paper_spec,
    format_milliseconds,
)
from weka_ca.report import Section, Table
from weka_ca.workflows.study.results import StudyResults, format_mean_and_std, get_accuracies

CLASS_SWEEP_ENDPOINTS = ("2d-5c", "2d-30c")
ATTRIBUTE_SWEEP = tuple(f"{attribute_count}d-5c" for attribute_count in range(2, 8))
# In percentage points.
MIN_ACCURACY_DROP = 1
MAX_ACCURACY_RANGE = 2
MAX_TIME_RATIO = 3


def evaluate_claims(results: StudyResults) -> list[Claim]:
    scores, spec = results.scores, find_paper_spec(results.scores)
    first_mean, last_mean = (get_accuracies(scores, name, spec).mean() for name in CLASS_SWEEP_ENDPOINTS)
    first_time, last_time = (compute_median_seconds(scores, name, spec) for name in CLASS_SWEEP_ENDPOINTS)
    sweep_means = np.array([get_accuracies(scores, name, spec).mean() for name in ATTRIBUTE_SWEEP])
    sweep_times = np.array([compute_median_seconds(scores, name, spec) for name in ATTRIBUTE_SWEEP])
    return [
        Claim(
            "Accuracy falls as classes are added",
            f"From {first_mean:.1f}% with 5 classes to {last_mean:.1f}% with 30",
            holds=last_mean < first_mean - MIN_ACCURACY_DROP,
        ),
        Claim(
            "Time grows with the number of classes, and so of rows",
            f"From {format_milliseconds(first_time)} to {format_milliseconds(last_time)}",
            holds=last_time > first_time,
        ),
        Claim(
            "The number of attributes hardly affects accuracy "
            f"(criterion: by under {MAX_ACCURACY_RANGE} points)",
            f"Between {sweep_means.min():.1f}% and {sweep_means.max():.1f}% over 2 to 7 attributes",
            holds=np.ptp(sweep_means) < MAX_ACCURACY_RANGE,
        ),
        Claim(
            "The number of attributes hardly affects time "
            f"(criterion: by a factor under {MAX_TIME_RATIO}; the paper's own table shows 159)",
            f"Between {format_milliseconds(sweep_times.min())} and {format_milliseconds(sweep_times.max())}",
            holds=sweep_times.max() < MAX_TIME_RATIO * sweep_times.min(),
        ),
    ]


def build_sections(results: StudyResults) -> list[Section]:
    claims_table = build_claims_table(evaluate_claims(results), results)
    return [Section("Classes and attributes", tables=[claims_table, _build_sweep_table(results)])]


def _build_sweep_table(results: StudyResults) -> Table:
    study, scores, rows = results.study, results.scores, []
    for dataset, published_row in zip(scores.metadata.datasets, get_published_rows(study, "3"), strict=True):
        row = list(published_row)
        for spec in (find_paper_spec(scores), DEFAULT_SPEC):
            row.append(format_mean_and_std(get_accuracies(scores, dataset, spec)))
            row.append(f"{compute_median_seconds(scores, dataset, spec):.4f}")
        rows.append(row)
    header = ["Attributes", "Classes", "Paper, %", "Paper, s"]
    header += ["Fitted rule, %", "Fitted rule, s", "Default SCA, %", "Default SCA, s"]
    return Table(
        "Table 3", header, rows, f"{GENERATED_DATA_NOTE} {TIMING_NOTE} {format_citation_note(study)}"
    )
