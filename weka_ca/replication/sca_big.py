"""The SCA paper's Tables 6 to 8: accuracy and time on two large data sets."""

from weka_ca.data.task import Task
from weka_ca.evaluation.scores import ScoreTable
from weka_ca.replication.claims import Claim, build_claims_table
from weka_ca.replication.lookup import format_citation_note, get_published_rows
from weka_ca.replication.sca_common import (
    GENERATED_DATA_NOTE,
    TIMING_NOTE,
    compute_median_seconds,
    find_paper_spec,
)
from weka_ca.report import Section, Table
from weka_ca.workflows.study.results import StudyResults, format_mean_and_std, get_accuracies

TABLE_KEY_BY_DATASET = {"separable": "7", "overlapping": "8"}
PEER_SPEC_BY_METHOD = {
    "Naive Bayes": "NaiveBayes",
    "MLP": "MLP",
    "Decision Table": "DecisionTable",
    "Random Forest": "RandomForest",
}
"""The paper's other methods, except the baseline ZeroR."""
ACCURACY_TOLERANCE = 1
"""In percentage points."""
MIN_TIME_RATIO = 2


def evaluate_claims(results: StudyResults) -> list[Claim]:
    return [
        evaluate(results.scores, dataset)
        for dataset in results.scores.metadata.datasets
        for evaluate in (_evaluate_accuracy, _evaluate_time)
    ]


def _evaluate_accuracy(scores: ScoreTable, dataset: str) -> Claim:
    sca_mean = get_accuracies(scores, dataset, find_paper_spec(scores)).mean()
    peer_means = [get_accuracies(scores, dataset, spec).mean() for spec in PEER_SPEC_BY_METHOD.values()]
    return Claim(
        f"On the {dataset} data SCA is as accurate as the other methods "
        f"(criterion: at most {ACCURACY_TOLERANCE} point below the worst)",
        f"{sca_mean:.1f}%, against {min(peer_means):.1f}% to {max(peer_means):.1f}%",
        holds=sca_mean >= min(peer_means) - ACCURACY_TOLERANCE,
    )


def _evaluate_time(scores: ScoreTable, dataset: str) -> Claim:
    sca_seconds = compute_median_seconds(scores, dataset, find_paper_spec(scores))
    time_ratio = sca_seconds / compute_median_seconds(scores, dataset, "NaiveBayes")
    return Claim(
        f"On the {dataset} data SCA is much slower than Naive Bayes",
        f"This implementation takes {time_ratio:.2f} times as long",
        holds=time_ratio > MIN_TIME_RATIO,
    )


def build_sections(results: StudyResults) -> list[Section]:
    tables = [
        build_claims_table(evaluate_claims(results), results),
        results.study.published.tables["6"],
        *(_build_dataset_table(results, task) for task in results.tasks),
    ]
    return [Section("Big data", tables=tables)]


def _build_dataset_table(results: StudyResults, task: Task) -> Table:
    study, scores, table_key = results.study, results.scores, TABLE_KEY_BY_DATASET[task.name]
    spec_by_method = PEER_SPEC_BY_METHOD | {"ZeroR": "ZeroR", "SCA-classification": find_paper_spec(scores)}
    published_cells = {
        spec_by_method[method]: cells for method, *cells in get_published_rows(study, table_key)
    }
    rows = [
        [
            spec,
            *published_cells.get(spec, (None, None)),
            format_mean_and_std(get_accuracies(scores, task.name, spec)),
            f"{compute_median_seconds(scores, task.name, spec):.3f}",
        ]
        for spec in scores.metadata.classifiers
    ]
    return Table(
        f"Table {table_key}: {task.name}, {len(task):,} × {len(task.attributes)}",
        ["Classifier", "Paper, %", "Paper, s", "Ours, %", "Ours, s"],
        rows,
        f"{GENERATED_DATA_NOTE} {TIMING_NOTE} {format_citation_note(study)}",
    )
