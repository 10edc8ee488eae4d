"""The summary statistics that ``weka-ca inspect`` prints."""

from typing import Any

import numpy as np

from weka_ca.data.task import Task
from weka_ca.schema import Array, Attribute


def summarise_task(task: Task) -> dict[str, Any]:
    """Return a JSON-serializable summary. The mean is None if all values of a column are missing."""
    class_counts = np.bincount(task.labels, minlength=len(task.classes)).tolist()
    return {
        "rows": len(task),
        "target": task.target.name,
        "classes": dict(zip(task.classes, class_counts, strict=True)),
        **_summarise_groups(task),
        "attributes": list(map(_summarise_attribute, task.attributes, task.values.T, strict=True)),
    }


def _summarise_groups(task: Task) -> dict[str, Any]:
    if task.groups is None:
        return {}
    origin = task.group_origin.name.lower()
    return {
        "groups": {"count": len(np.unique(task.groups)), "origin": origin, "columns": list(task.subjects)}
    }


def _summarise_attribute(attribute: Attribute, values: Array) -> dict[str, Any]:
    present_values = values[~np.isnan(values)]
    summary: dict[str, Any] = {
        "name": attribute.name,
        "type": "nominal" if attribute.is_nominal else "numeric",
        "missing": len(values) - len(present_values),
    }
    if not attribute.is_nominal:
        summary["mean"] = _compute_mean(present_values)
    return summary


def _compute_mean(values: Array) -> float | None:
    if not len(values):
        return None
    scale = 2.0**-32  # Prevents overflow of the sum. A power of two adds no rounding error.
    return float((values * scale).mean() / scale)
