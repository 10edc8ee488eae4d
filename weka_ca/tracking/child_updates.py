"""The metrics and artifacts that a child run lacks, so that resuming writes nothing twice."""

import math
import time
from collections.abc import Mapping, Sequence

from mlflow.entities import Metric, Run
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from weka_ca.tracking.run_data import FOLD_PREFIX, MetricPoint
from weka_ca.tracking.store import Store


def find_unlogged_metrics(store: Store, run: Run, points: Sequence[MetricPoint]) -> list[Metric]:
    """Return the points that ``run`` lacks or has with another value.

    MLflow cannot delete a point, and shows the newest one of a step.
    """
    complete_keys = _find_complete_keys(run, points)
    points = [point for point in points if point.key not in complete_keys]
    stored_keys = {point.key for point in points} & run.data.metrics.keys()
    history = [
        point for key in stored_keys for point in store.client.get_metric_history(run.info.run_id, key)
    ]
    history.sort(key=lambda point: (point.timestamp, point.value))
    stored_values = {(point.key, point.step): point.value for point in history}
    timestamp = round(time.time() * 1000)
    if history:  # Another machine's clock may be ahead.
        timestamp = max(timestamp, history[-1].timestamp + 1)
    return [
        Metric(key, value, timestamp, step)
        for key, value, step in points
        if not math.isclose(value, stored_values.get((key, step), math.nan))
    ]


def _find_complete_keys(run: Run, points: Sequence[MetricPoint]) -> set[str]:
    """Return the metrics whose history need not be read, from the last values that a search result has."""
    if run.info.status != "FINISHED":
        return set()
    last_values = {key: value for key, value, _ in sorted(points, key=lambda point: point.step)}
    equal_keys = {
        key for key, value in last_values.items() if math.isclose(value, run.data.metrics.get(key, math.nan))
    }
    # A change in an earlier fold shows in the mean.
    return {key for key in equal_keys if key.removeprefix(FOLD_PREFIX) in equal_keys}


def find_unlogged_artifacts(store: Store, run: Run, artifacts: Mapping[str, str]) -> dict[str, str]:
    """Return the ``artifacts`` that ``run`` lacks or has with another size."""
    files = get_artifact_repository(run.info.artifact_uri, store.uri).list_artifacts() if artifacts else []
    sizes = {file.path: file.file_size for file in files}
    return {name: text for name, text in artifacts.items() if sizes.get(name) != len(text.encode())}
