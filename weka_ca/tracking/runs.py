"""A comparison in MLflow: a parent run, with a child run for each data set and classifier.

Logging is idempotent, so a resumed comparison logs in the same way as a new one and updates its runs.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self

from mlflow.entities import Dataset, DatasetInput, Param, Run, RunTag
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from weka_ca.errors import InputError
from weka_ca.evaluation.scores import ComparisonMetadata
from weka_ca.result_names import FAILURES, HTML_REPORT
from weka_ca.tracking.child_updates import find_unlogged_artifacts, find_unlogged_metrics
from weka_ca.tracking.run_data import ChildRunData, build_parent_tags
from weka_ca.tracking.store import MAX_NAME_LENGTH, MAX_VALUE_LENGTH, Store
from weka_ca.tracking.view import COMPARISON_TAG, PARENT_TAG, build_leaderboard_url, save_leaderboard_view

_CHILD_TAG = "weka_ca.child"
_DESCRIPTION_TAG = "mlflow.note.content"


class ComparisonRun:
    """The parent run. ``open_parent`` creates it, and ``finish_parent`` or ``abort_runs`` ends it."""

    def __init__(self, store: Store, parent: Run, comparison_id: str, children: Iterable[Run]) -> None:
        self.store = store
        self.run_id: str = parent.info.run_id
        self.experiment_id: str = parent.info.experiment_id
        self._client, self._parent, self._comparison_id = store.client, parent, comparison_id
        self._existing_children = {child.data.tags[_CHILD_TAG]: child for child in children}

    @classmethod
    def open_parent(
        cls,
        store: Store,
        comparison_id: str,
        title: str,
        metadata: ComparisonMetadata,
        experiment: str | None = None,
    ) -> Self:
        """Create or reopen the parent run of ``comparison_id``, a hexadecimal string."""
        client, existing = store.client, _search_runs(store, comparison_id)
        experiment_id = (
            existing[0].info.experiment_id if existing else store.resolve_experiment_id(experiment)
        )
        if experiment and (name := client.get_experiment(experiment_id).name) != experiment:
            raise InputError(f"this comparison is in the MLflow experiment {name!r}, not {experiment!r}")
        children = [run for run in existing if _CHILD_TAG in run.data.tags]
        parents = [run for run in existing if _CHILD_TAG not in run.data.tags]
        parent = _find_project_run(store, experiment_id) or next(iter(parents), None)
        parent = parent or client.create_run(experiment_id, tags={COMPARISON_TAG: comparison_id})
        run = cls(store, parent, comparison_id, children)
        client.update_run(run.run_id, "RUNNING", title[:MAX_NAME_LENGTH])
        new_params = {key: value for key, value in metadata.settings.items() if key not in parent.data.params}
        tags = build_parent_tags(metadata) | {COMPARISON_TAG: comparison_id}
        client.log_batch(
            run.run_id, params=_make_entities(Param, new_params), tags=_make_entities(RunTag, tags)
        )
        run._replace_parents(parents)
        save_leaderboard_view(store, experiment_id, run.run_id, comparison_id, title, metadata)
        return run

    @property
    def leaderboard_url(self) -> str | None:
        """None unless the store is a server."""
        if not self.store.is_server:
            return None
        return build_leaderboard_url(self.store.uri, self.experiment_id, self.run_id)

    def log_child(self, child: ChildRunData) -> None:
        """Create the child run, or give the existing one whatever it lacks."""
        key = hashlib.sha256(json.dumps([child.dataset, child.classifier]).encode()).hexdigest()[:16]
        tags = dict(child.tags)
        if child.error:
            tags |= {"error": child.error, _DESCRIPTION_TAG: f"Failed:\n\n    {child.error}"}
        if (run := self._existing_children.get(key)) is None:
            tags |= {PARENT_TAG: self.run_id, COMPARISON_TAG: self._comparison_id, _CHILD_TAG: key}
            run_name = child.run_name[:MAX_NAME_LENGTH]
            run = self._client.create_run(self.experiment_id, tags=_truncate_values(tags), run_name=run_name)
        run_id, was_finished = run.info.run_id, run.info.status == "FINISHED"
        if "error" in run.data.tags and not child.error:
            for stale_tag in (_DESCRIPTION_TAG, "error"):
                if stale_tag in run.data.tags:
                    self._client.delete_tag(run_id, stale_tag)
        if child.data_digest and not (run.inputs and run.inputs.dataset_inputs):
            dataset = Dataset(child.dataset[:MAX_NAME_LENGTH], child.data_digest[:32], "code", "{}")
            self._client.log_inputs(run_id, [DatasetInput(dataset)])

        metrics = find_unlogged_metrics(self.store, run, child.metrics)
        params = {name: value for name, value in child.params.items() if name not in run.data.params}
        tags = {
            name: value for name, value in _truncate_values(tags).items() if run.data.tags.get(name) != value
        }
        if was_finished and metrics:  # Only a run whose metrics are complete may be FINISHED.
            self._client.update_run(run_id, "RUNNING")
        if metrics or params or tags:
            self._client.log_batch(
                run_id, metrics, _make_entities(Param, params), _make_entities(RunTag, tags)
            )
        for file_name, text in find_unlogged_artifacts(self.store, run, child.artifacts).items():
            self._client.log_text(run_id, text, file_name)
        if metrics or child.error or not was_finished:
            end_time = run.info.end_time if was_finished else None
            self._client.set_terminated(run_id, "FAILED" if child.error else "FINISHED", end_time)

    def finish_parent(self, files: Iterable[Path], summary: str, status: str) -> None:
        """Attach the files and a Markdown summary, and end the run."""
        if self._existing_children and FAILURES in {
            file.path for file in self._client.list_artifacts(self.run_id)
        }:
            get_artifact_repository(self._parent.info.artifact_uri, self.store.uri).delete_artifacts(FAILURES)
        for path in files:
            self._client.log_artifact(self.run_id, str(path))
        if len(summary) > MAX_VALUE_LENGTH:
            summary = (
                summary[: MAX_VALUE_LENGTH - 50].rpartition("\n")[0] + f"\n\nThe rest is in {HTML_REPORT}."
            )
        self._client.set_tag(self.run_id, _DESCRIPTION_TAG, summary)
        self._client.set_terminated(self.run_id, status)

    def abort_runs(self, status: str) -> None:
        """End the run, and any child run that was being logged."""
        for run in _search_runs(self.store, self._comparison_id):
            if run.info.status == "RUNNING":
                self._client.set_terminated(run.info.run_id, status)

    def _replace_parents(self, previous_parents: Iterable[Run]) -> None:
        """``mlflow run`` creates a new parent each time, which takes the children of the interrupted one."""
        for child in self._existing_children.values():
            if child.data.tags[PARENT_TAG] != self.run_id:
                self._client.set_tag(child.info.run_id, PARENT_TAG, self.run_id)
            if child.info.status == "RUNNING":
                self._client.set_terminated(child.info.run_id, "KILLED")
        for parent in previous_parents:
            if parent.info.run_id != self.run_id:
                self._client.set_terminated(parent.info.run_id, "KILLED")
                self._client.delete_run(parent.info.run_id)


def _search_runs(store: Store, comparison_id: str) -> list[Run]:
    query = f"tags.`{COMPARISON_TAG}` = '{comparison_id}'"
    fetch_page = partial(store.client.search_runs, store.list_experiment_ids(), query)
    runs = list(page := fetch_page())
    while page.token:
        runs += (page := fetch_page(page_token=page.token))
    return runs


def _find_project_run(store: Store, experiment_id: str) -> Run | None:
    """Return the run that ``mlflow run`` created for this process, unless another comparison uses it."""
    if not (run_id := os.environ.get("MLFLOW_RUN_ID")):
        return None
    run = store.client.get_run(run_id)
    return run if run.info.experiment_id == experiment_id and COMPARISON_TAG not in run.data.tags else None


def _truncate_values(values: Mapping[str, str]) -> dict[str, str]:
    return {key: value[:MAX_VALUE_LENGTH] for key, value in values.items()}


def _make_entities(entity_class: Any, values: Mapping[str, str]) -> list[Any]:
    return [entity_class(key, value) for key, value in _truncate_values(values).items()]
