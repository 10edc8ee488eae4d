"""The DeepCA paper's Tables 3 to 5: three networks on BreaKHis, split by case and by image."""

from collections.abc import Iterable

import numpy as np

from weka_ca.evaluation.scores import ScoreTable
from weka_ca.replication.breakhis_coverage import (
    Coverage,
    build_coverage_table,
    compute_coverage,
    convert_magnification,
)
from weka_ca.replication.claims import Claim, build_claims_table
from weka_ca.replication.lookup import (
    format_citation_note,
    get_option_value,
    get_published_rows,
    parse_published_mean,
)
from weka_ca.report import Section, Table
from weka_ca.workflows.study.results import (
    StudyResults,
    build_accuracy_table,
    find_successful_result,
    format_mean_and_std,
    get_accuracies,
)

METHOD_BY_HIDDEN_LAYERS = {
    "64": "Proposed method 1",
    "64,64": "Proposed method 2",
    "64,64,32": "Proposed method 3",
}
MAGNIFICATIONS = ("40X", "100X", "200X", "400X")
ACCURACY_TOLERANCE = 2
"""In percentage points."""


def evaluate_claims(results: StudyResults) -> list[Claim]:
    is_complete = compute_coverage(results, MAGNIFICATIONS).is_complete
    datasets, specs = results.scores.metadata.datasets, _index_specs_by_method(results.scores)
    # Each network's mean over the magnifications, from the shallowest to the deepest.
    by_case, by_image = (
        [np.mean([get_accuracies(scores, name, spec).mean() for name in datasets]) for spec in specs.values()]
        for scores in _get_scores_by_case_and_image(results)
    )
    published_means = {
        row[0]: parse_published_mean(row[-1]) for row in get_published_rows(results.study, "3")
    }
    claimed_mean = published_means["Proposed method 3"]
    best_earlier_mean = max(mean for method, mean in published_means.items() if method not in specs)
    evidence = f"{by_case[-1]:.1f}% by case and {by_image[-1]:.1f}% by image, over {', '.join(datasets)}"
    claims = [
        Claim(
            f"Network 3 averages {claimed_mean}% (criterion: within {ACCURACY_TOLERANCE} points)",
            evidence,
            holds=max(by_case[-1], by_image[-1]) >= claimed_mean - ACCURACY_TOLERANCE,
        ),
        Claim(
            f"It outperforms all earlier methods in Table 3, whose best averages {best_earlier_mean}%",
            evidence,
            holds=by_case[-1] > best_earlier_mean,
        ),
        Claim(
            "Each additional hidden layer improves accuracy (89.20, 95.03, 96.65)",
            f"{_format_means(by_case)} by case; {_format_means(by_image)} by image",
            holds=(np.diff(by_case) > 0).all(),
        ),
    ]
    return claims if is_complete else [claim._replace(holds=None) for claim in claims]


def _index_specs_by_method(scores: ScoreTable) -> dict[str, str]:
    return {
        METHOD_BY_HIDDEN_LAYERS[get_option_value(spec, "hidden")]: spec
        for spec in scores.metadata.classifiers
    }


def _get_scores_by_case_and_image(results: StudyResults) -> tuple[ScoreTable, ScoreTable]:
    return results.scores, results.variant_scores["by-image"]


def _format_means(means: Iterable[float]) -> str:
    return ", ".join(f"{mean:.1f}" for mean in means)


def build_sections(results: StudyResults) -> list[Section]:
    coverage = compute_coverage(results, MAGNIFICATIONS)
    tables = [build_coverage_table(coverage), *_build_network_tables(results, coverage)]
    if paper_preset_scores := results.variant_scores.get("paper-preset"):
        caption = coverage.append_warning("The paper's own settings, split by case, %.")
        tables.append(build_accuracy_table(paper_preset_scores, caption))
    return [
        Section("Claims", tables=[build_claims_table(evaluate_claims(results), results)]),
        Section("Tables 3 to 5", tables=tables),
        Section("The methods that the paper compares with", tables=[results.study.published.tables["3"]]),
    ]


def _build_network_tables(results: StudyResults, coverage: Coverage) -> list[Table]:
    study, score_tables = results.study, _get_scores_by_case_and_image(results)
    published_accuracies = {method: cells for method, *cells, _ in get_published_rows(study, "4")}
    published_class_scores = {
        (method, convert_magnification(label)): " / ".join(cells)
        for method, label, *cells in get_published_rows(study, "5")
    }
    accuracy_rows, class_score_rows = [], []
    for method, spec in _index_specs_by_method(results.scores).items():
        for dataset, published in zip(MAGNIFICATIONS, published_accuracies[method], strict=True):
            accuracies = [
                format_mean_and_std(get_accuracies(scores, dataset, spec), 1) for scores in score_tables
            ]
            accuracy_rows.append([method, dataset, published, *accuracies])
            class_scores = [_format_malignant_scores(scores, dataset, spec) for scores in score_tables]
            class_score_rows.append([method, dataset, published_class_scores[method, dataset], *class_scores])
    header = ["Network", "Magnification", "Paper", "Ours, by case", "Ours, by image"]
    note = coverage.append_warning(format_citation_note(study))
    return [
        Table("Tables 3 and 4: accuracy by image, %", header, accuracy_rows, note),
        Table(
            "Table 5: precision / recall / F-score of the malignant class, %", header, class_score_rows, note
        ),
    ]


def _format_malignant_scores(scores: ScoreTable, dataset: str, spec: str) -> str | None:
    """Format precision, recall and F-score over the pooled test sets. Malignant is the last class."""
    result = find_successful_result(scores, dataset, spec)
    if result is None or result.predictions is None:
        return None
    matrix = result.predictions.confusion_matrix
    true_positives, predicted, actual = matrix[-1, -1], matrix[:, -1].sum(), matrix[-1].sum()
    precision, recall = true_positives / max(predicted, 1), true_positives / max(actual, 1)
    f_score = 2 * true_positives / max(predicted + actual, 1)
    return " / ".join(f"{100 * fraction:.1f}" for fraction in (precision, recall, f_score))
