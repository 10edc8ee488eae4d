"""Conclusions about the classifiers that a ranking excludes."""

from collections import Counter
from collections.abc import Iterator

from weka_ca.evaluation.analysis import Analysis
from weka_ca.evaluation.omissions import SKIPPED_PREFIX, Omissions
from weka_ca.report.formatting import format_list, truncate_text

MAX_ERROR_LENGTH = 200
MAX_DETAILED_FAILURES = 5


def describe_unranked_classifiers(analysis: Analysis, labels: dict[str, str]) -> Iterator[str]:
    rankings = analysis.by_dataset.values()
    errors_by_spec: dict[str, dict[str, str]] = {}
    for result in (result for ranking in rankings for result in ranking.failed):
        errors = errors_by_spec.setdefault(result.classifier, {})
        errors[result.dataset] = result.error or "no fold has a score"
    for spec, errors in list(errors_by_spec.items())[:MAX_DETAILED_FAILURES]:
        first_error = truncate_text(next(iter(errors.values())), MAX_ERROR_LENGTH).rstrip(".")
        yield f"{labels[spec]} failed on {format_list(list(errors), 3)}, so it is not ranked: {first_error}."
    if remaining_specs := list(errors_by_spec)[MAX_DETAILED_FAILURES:]:
        yield f"{format_list([labels[spec] for spec in remaining_specs])} also failed."
    yield from describe_skipped_classifiers(analysis.scores.omitted)
    yield from _describe_unfinished_classifiers(analysis, labels)
    dataset_counts = Counter(result.classifier for ranking in rankings for result in ranking.ranked)
    incomplete_labels = [
        label
        for spec, label in labels.items()
        if 0 < dataset_counts[spec] < len(analysis.overall.datasets) and spec not in errors_by_spec
    ]
    if incomplete_labels:
        yield (
            f"The ranking excludes {format_list(incomplete_labels)}, which did not run on every data set. "
            "The report has the scores on the other data sets."
        )


def describe_skipped_classifiers(omitted: Omissions) -> Iterator[str]:
    """Yield, for each skipped SPEC, where and why it is skipped and how to run it."""
    causes_by_spec: dict[str, dict[str, str]] = {}
    for dataset, reasons in omitted.items():
        for label, reason in reasons.items():
            if reason.startswith(SKIPPED_PREFIX):
                spec = label.split()[0]  # A default SPEC is one word, to which --select both adds a suffix.
                causes_by_spec.setdefault(spec, {})[dataset] = reason.removeprefix(SKIPPED_PREFIX)
    for spec, causes in causes_by_spec.items():
        dataset, cause = next(iter(causes.items()))
        scope = f"on {dataset}, for example, " if len(causes) > 1 else ""
        yield (
            f"{spec} is skipped on {format_list(list(causes), 5)}: {scope}{cause}. To run it, name it: "
            f"--classifier {spec} (in a study, under classifiers), with --resume to add it to these results."
        )


def _describe_unfinished_classifiers(analysis: Analysis, labels: dict[str, str]) -> Iterator[str]:
    scores = analysis.scores
    unfinished_by_dataset = {
        dataset: [spec for spec, reason in reasons.items() if not reason.startswith(SKIPPED_PREFIX)]
        for dataset, reasons in scores.omitted.items()
    }
    unfinished = set().union(*unfinished_by_dataset.values())
    if scores.is_interrupted:
        names = format_list([label for spec, label in labels.items() if spec in unfinished])
        omission = (
            f"{names} had not finished all folds, and partial results are not ranked. " if names else ""
        )
        yield f"This comparison was interrupted, and is incomplete. {omission}--resume completes it."
    if unscored := [
        name for name, specs in unfinished_by_dataset.items() if specs and name not in scores.by_dataset
    ]:
        yield f"No classifier had finished on {format_list(unscored, 5)}, so the ranking excludes it."
