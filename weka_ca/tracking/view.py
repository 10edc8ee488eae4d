"""The leaderboard in the MLflow UI. Only this module depends on MLflow's internal saved-view format."""

import json
import time

from weka_ca.errors import InputError
from weka_ca.evaluation.metrics import METRICS
from weka_ca.evaluation.scores import ComparisonMetadata
from weka_ca.tracking.run_data import RANKING_METRIC_TAG, RANKING_SCORE
from weka_ca.tracking.store import Store, strip_credentials

COMPARISON_TAG = "weka_ca.comparison"  # Stored in released runs; it is not a module path.
PARENT_TAG = "mlflow.parentRunId"
_KIND_TAG = "mlflow.experimentKind"


def save_leaderboard_view(
    store: Store,
    experiment_id: str,
    run_id: str,
    comparison_id: str,
    title: str,
    metadata: ComparisonMetadata,
) -> None:
    """Without a view the UI hides the metrics, collapses the child runs and plots ten runs at most."""
    ranking_metric, *other_metrics = metadata.ranking_metrics
    # A view has one sort key. With several metrics, the order within each data set is still its ranking.
    sort_key = RANKING_SCORE if other_metrics else ranking_metric.name
    metric_keys = dict.fromkeys([sort_key, *(metric.name for metric in METRICS)])
    tag_columns = [f"tags.`{RANKING_METRIC_TAG}`"] if other_metrics else []
    state = {
        "searchFilter": f"tags.`{COMPARISON_TAG}` = '{comparison_id}'",
        "selectedColumns": ["params.`dataset`", *tag_columns, *(f"metrics.`{key}`" for key in metric_keys)],
        "orderByKey": f"metrics.`{sort_key}`",
        "orderByAsc": not ranking_metric.greater_is_better,
        "runsExpanded": {run_id: True},
        "runsHiddenMode": "SHOW_ALL",
        # The UI fills these sections itself, but would put the folds before the means.
        "compareRunCharts": [],
        "compareRunSections": [
            {"uuid": name, "name": name, "display": True, "isReordered": False}
            for name in ("Model metrics", "fold")
        ],
        "isAccordionReordered": True,
    }
    now_milliseconds = round(time.time() * 1000)
    view = {
        "name": title[:100],
        "createdAt": now_milliseconds,
        "updatedAt": now_milliseconds,
        "state": json.dumps(state),
    }
    store.client.set_experiment_tag(experiment_id, f"mlflow.sharedViewState.{run_id}", json.dumps(view))
    if _KIND_TAG not in store.client.get_experiment(experiment_id).tags:
        # An experiment without this tag opens on MLflow's empty GenAI page.
        store.client.set_experiment_tag(experiment_id, _KIND_TAG, "custom_model_development")


def build_leaderboard_url(server_url: str, experiment_id: str, run_id: str) -> str:
    page = f"experiments/{experiment_id}/runs?workflowType=machine_learning&viewStateShareKey={run_id}"
    return f"{strip_credentials(server_url).rstrip('/')}/#/{page}"


def find_latest_comparison(store: Store) -> tuple[str, str]:
    """Return the experiment ID and parent run ID of the comparison that last logged a child run."""
    query, order = f"tags.`{COMPARISON_TAG}` != ''", ["attributes.start_time DESC"]
    for run in store.client.search_runs(store.list_experiment_ids(), query, max_results=1, order_by=order):
        return run.info.experiment_id, run.data.tags.get(PARENT_TAG, run.info.run_id)
    raise InputError(f"there is no comparison in {strip_credentials(store.uri)}; run weka-ca compare first")
