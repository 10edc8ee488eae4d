"""Importing a results file of WEKA's Experimenter as a comparison: its report and its MLflow runs."""

import hashlib
import shlex
from dataclasses import replace
from pathlib import Path

from weka_ca.errors import InputError
from weka_ca.evaluation.analysis import analyse_scores
from weka_ca.evaluation.metric_choice import AUTO, check_metric_name
from weka_ca.evaluation.output_directory import check_output_directory, prepare_output_directory
from weka_ca.report import write_report
from weka_ca.report.experimenter_results import read_experimenter_results
from weka_ca.tracking.async_tracker import AsyncTracker
from weka_ca.tracking.store import open_store
from weka_ca.workflows.comparison import Comparison


def log_results(
    path: Path, out: Path | None = None, experiment: str | None = None, metric: str = AUTO
) -> Comparison:
    """Write the report to ``out`` and log it. Logging the same file again updates its runs."""
    check_metric_name(metric)
    check_output_directory(out, resume=False)
    scores = read_experimenter_results(path, metric)
    arguments = ["weka-ca", "log-results", str(path), *([] if metric == AUTO else ["--metric", metric])]
    metadata = replace(scores.metadata, command=shlex.join(arguments))
    analysis = analyse_scores(replace(scores, metadata=metadata))
    comparison_id = hashlib.sha256(path.read_bytes() + (experiment or "").encode()).hexdigest()[:32]
    open_store()  # An unreachable store fails before any file is written.
    directory = prepare_output_directory(out, resume=False)
    files = [path, *write_report(analysis, directory)]
    with AsyncTracker(metadata, comparison_id, path.name, experiment) as tracker:
        tracker.wait_until_open()
        for result in scores.results:
            tracker.log_result(result)
        comparison = Comparison(analysis, directory, *tracker.finish_run(analysis, files))
    if comparison.tracking_error:
        raise InputError(comparison.tracking_error)
    return comparison
