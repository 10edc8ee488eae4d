"""The SCA paper's Tables 1, 2 and 4: feature selection and accuracy on eight UCI data sets."""

from collections.abc import Mapping

import numpy as np

from weka_ca.replication.claims import Claim, build_claims_table
from weka_ca.replication.lookup import format_citation_note, get_published_rows, parse_published_mean
from weka_ca.replication.sca_common import DEFAULT_SPEC, find_paper_spec
from weka_ca.report import Section, Table
from weka_ca.workflows.study.results import (
    StudyResults,
    build_accuracy_table,
    format_mean_and_std,
    get_accuracies,
)

# In percentage points of accuracy.
MAX_MEAN_DIFFERENCE_FROM_PAPER = 2.5
NAIVE_BAYES_MARGIN = 5

type MeanAccuracies = Mapping[str, float]
"""One classifier's mean accuracy in percent, by data set."""


def evaluate_claims(results: StudyResults) -> list[Claim]:
    scores = results.scores
    means = {
        spec: {dataset: get_accuracies(scores, dataset, spec).mean() for dataset in scores.metadata.datasets}
        for spec in scores.metadata.classifiers
    }
    sca = means[find_paper_spec(scores)]
    iris_baselines = [means[spec]["iris"] for spec in ("DecisionTable", "ZeroR")]
    win_count = sum(sca[dataset] >= max(other[dataset] for other in means.values()) for dataset in sca)
    return [
        _evaluate_feature_selection(results),
        _evaluate_published_accuracies(sca, get_published_rows(results.study, "2")),
        _evaluate_naive_bayes_margin(sca, means["NaiveBayes"]),
        Claim(
            "On iris SCA outperforms Decision Table and ZeroR",
            f"{sca['iris']:.1f} against {iris_baselines[0]:.1f} and {iris_baselines[1]:.1f}",
            holds=sca["iris"] > max(iris_baselines),
        ),
        Claim(
            "On australian SCA is slightly above a decision tree",
            f"{sca['australian']:.1f} against J48's {means['J48']['australian']:.1f}",
            holds=sca["australian"] > means["J48"]["australian"],
        ),
        Claim(
            "SCA does not outperform the other methods",
            f"It is best on {win_count} of {len(sca)} data sets",
            holds=win_count <= len(sca) / 2,
        ),
    ]


def _evaluate_feature_selection(results: StudyResults) -> Claim:
    matches = [published == selected for published, selected in _list_selected_attributes(results)]
    return Claim(
        "CFS selects the attributes that the text names",
        f"On {sum(matches)} of {len(matches)} data sets",
        holds=all(matches),
    )


def _evaluate_published_accuracies(sca: MeanAccuracies, published_rows: list[list[str]]) -> Claim:
    published_means = [parse_published_mean(cell) for _, cell, _ in published_rows]
    differences = np.abs(np.subtract(list(sca.values()), published_means))
    return Claim(
        "SCA reaches the accuracies of Table 2 "
        f"(criterion: within {MAX_MEAN_DIFFERENCE_FROM_PAPER} points on average)",
        f"Mean absolute difference {differences.mean():.2f} "
        f"(at most {differences.max():.1f}, on {list(sca)[differences.argmax()]}), "
        "with a cell rule that was fitted to that table",
        holds=differences.mean() <= MAX_MEAN_DIFFERENCE_FROM_PAPER,
    )


def _evaluate_naive_bayes_margin(sca: MeanAccuracies, naive_bayes: MeanAccuracies) -> Claim:
    datasets = [dataset for dataset in sca if dataset != "haberman"]
    violations = [name for name in datasets if abs(sca[name] - naive_bayes[name]) >= NAIVE_BAYES_MARGIN]
    return Claim(
        f"SCA is within {NAIVE_BAYES_MARGIN} points of Naive Bayes, except on haberman",
        "; ".join(f"{name}: {sca[name]:.1f} against {naive_bayes[name]:.1f}" for name in violations)
        or f"On all {len(datasets)} data sets",
        holds=not violations,
    )


def _list_selected_attributes(results: StudyResults) -> list[tuple[str, str]]:
    """Return the paper's and our one-based attribute numbers for each data set, in the paper's notation."""
    selections = [
        ", ".join(str(loaded_task.attributes.index(attribute) + 1) for attribute in task.attributes)
        for loaded_task, task in zip(results.loaded_tasks, results.tasks, strict=True)
    ]
    published = [numbers for _, numbers in get_published_rows(results.study, "attributes")]
    return list(zip(published, selections, strict=True))


def build_sections(results: StudyResults) -> list[Section]:
    other_methods = [
        results.study.published.tables["4"],
        build_accuracy_table(
            results.scores, "Ours, %: all on the same splits, with CFS on all rows as in the paper"
        ),
        build_accuracy_table(
            results.variant_scores["cfs-in-folds"], "Ours, %: with CFS inside each training set"
        ),
    ]
    return [
        Section("Claims", tables=[build_claims_table(evaluate_claims(results), results)]),
        Section("Tables 1 and 2: SCA", tables=[_build_selection_table(results), _build_sca_table(results)]),
        Section("Table 4: other methods", tables=other_methods),
    ]


def _build_selection_table(results: StudyResults) -> Table:
    rows = [
        [*published_row, *selections, str(len(np.unique(task.labels))), str(len(task))]
        for published_row, selections, task in zip(
            get_published_rows(results.study, "1"),
            _list_selected_attributes(results),
            results.tasks,
            strict=True,
        )
    ]
    header = ["Data", "Paper: attributes", "Paper: classes", "Paper: rows", "Paper: named in the text"]
    header += ["Ours: selected by CFS", "Ours: classes with rows", "Ours: rows"]
    return Table("Table 1: the data after CFS on all rows", header, rows, format_citation_note(results.study))


def _build_sca_table(results: StudyResults) -> Table:
    study, scores = results.study, results.scores
    paper_spec, rows = find_paper_spec(scores), []
    for dataset, published_row in zip(scores.metadata.datasets, get_published_rows(study, "2"), strict=True):
        row = list(published_row)
        for spec in (paper_spec, DEFAULT_SPEC):
            accuracies = get_accuracies(scores, dataset, spec)
            row += [format_mean_and_std(accuracies), f"{accuracies.max():.2f}"]
        rows.append(row)
    header = ["Data", "Paper", "Paper: best", "Fitted rule", "Fitted rule: best"]
    header += ["Default SCA", "Default: best"]
    note = (
        f"The paper's figures are over 10 runs, and ours over {study.main_part.resampling.repeats}; "
        f"the best of more runs is higher. The fitted rule is {paper_spec}. {format_citation_note(study)}"
    )
    return Table("Table 2: SCA's accuracy, %", header, rows, note)
