"""Results of the built-in studies with prescribed scores, generated without running a classifier."""

from dataclasses import replace

from tests.evaluation.synthetic import make_noisy_values
from weka_ca.evaluation.scores import ComparisonMetadata, ResampleResult, ScoreTable
from weka_ca.replication.claims import build_claims_table
from weka_ca.workflows.study.definition import read_study
from weka_ca.workflows.study.results import StudyResults

HELD, DID_NOT_HOLD, CANNOT_TELL = "Held", "Did not hold", "Cannot tell"
PAPER_SPEC = "SCA -cells fitted -discard-validation -min-steps 0"


def make_results(study_name, tasks, get_accuracy, get_seconds=lambda dataset, spec: 1.0):
    """Results whose mean accuracy in percent and whose time are functions of (data set, SPEC).

    Each variant gets the main part's scores.
    """
    study = read_study(study_name)
    datasets, specs = tuple(task.name for task in tasks), study.main_part.classifiers
    results = []
    for dataset in datasets:
        for seed, spec in enumerate(specs):
            half_seconds = get_seconds(dataset, spec) / 2
            fold_scores = [
                {"accuracy": accuracy, "fit_seconds": half_seconds, "predict_seconds": half_seconds}
                for accuracy in make_noisy_values(get_accuracy(dataset, spec) / 100, seed)
            ]
            results.append(ResampleResult(dataset, spec, fold_scores))
    scores = ScoreTable(ComparisonMetadata(datasets, specs), tuple(results))
    return StudyResults(study, tasks, tasks, scores, {variant.name: scores for variant in study.variants})


def mark_as_quick(results):
    return replace(results, study=replace(results.study, is_quick=True))


def mark_first_result_as_failed(results):
    first, *others = results.scores.results
    return replace(
        results, scores=replace(results.scores, results=(replace(first, error="timeout"), *others))
    )


def list_verdicts(module, results):
    """Return the verdict column of the claims table that the report shows."""
    return [verdict for *_, verdict in build_claims_table(module.evaluate_claims(results), results).cells]


def expect_failures(claim_count, *failing_indices):
    return [DID_NOT_HOLD if index in failing_indices else HELD for index in range(claim_count)]
