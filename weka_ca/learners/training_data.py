"""What a classifier is fitted to: the training rows with their weights and their groups."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from weka_ca.bridge.instances import assign_groups, resample_by_weight
from weka_ca.bridge.jvm import load_java_class
from weka_ca.data.task import Task
from weka_ca.estimators.class_weights import compute_balancing_factors
from weka_ca.estimators.groups import encode_groups
from weka_ca.learners.spec import find_automata
from weka_ca.schema import Array, Attribute, InputKind

# The largest class's relative excess weight. Otherwise rounding errors would decide what ZeroR predicts.
_TIE_BREAKING_MARGIN = 1e-8


def apply_class_weight(task: Task, train_rows: Array | None, class_weight: str | None) -> Task:
    """Return ``task`` with weights under which each class has the same total among ``train_rows``."""
    if class_weight is None:
        return task
    rows = slice(None) if train_rows is None else train_rows
    totals = np.bincount(task.labels[rows], task.row_weights[rows], len(task.classes))
    if len(np.unique(totals[totals > 0])) <= 1:
        return task
    factors = compute_balancing_factors(totals)
    factors[totals.argmax()] *= 1 + _TIE_BREAKING_MARGIN
    return replace(task, weights=task.row_weights * factors[task.labels])


def build_training_instances(classifier: Any, task: Task) -> Any:
    """Build the ``weka.core.Instances`` to fit ``classifier`` to, and pass the groups to the automata in it.

    A classifier that rejects weights gets a weighted resample, as it does in WEKA's meta-classifiers.
    """
    is_table = task.input_kind is InputKind.TABLE
    handles_weights = isinstance(classifier, load_java_class("weka.core.WeightedInstancesHandler"))
    needs_resampling = not handles_weights and np.ptp(task.row_weights) > 0
    instances = (task if handles_weights or needs_resampling else replace(task, weights=None)).to_instances()
    if task.groups is not None and isinstance(classifier, load_java_class("wekaca.Automaton")):
        classifier.setGroup("" if is_table else "group")  # Overrides a -group in the SPEC.
    if is_table and (task.groups is not None or needs_resampling) and _contains_automaton(classifier):
        # Without groups, the row index keeps the copies of a resampled row together.
        groups = encode_groups(task.groups, np.ones(len(task), np.bool_))
        assign_groups(instances, np.arange(len(task)) if groups is None else groups)
    return resample_by_weight(instances) if needs_resampling else instances


def remove_unused_constraints(
    classifier: Any, attributes: Sequence[Attribute], selected_attributes: Sequence[Attribute]
) -> None:
    """Remove the monotonic constraints on the attributes that were not selected, which hold trivially.

    HeatBoost, which may be inside meta-classifiers, would reject their names as misspelled.
    """
    if isinstance(classifier, load_java_class("weka.classifiers.ca.HeatBoost")):
        names = {name for name, _ in attributes} - {name for name, _ in selected_attributes}
        classifier.removeConstraints(load_java_class("java.util.HashSet")(list(names)))
    elif isinstance(classifier, load_java_class("weka.classifiers.SingleClassifierEnhancer")):
        remove_unused_constraints(classifier.getClassifier(), attributes, selected_attributes)
    elif isinstance(classifier, load_java_class("weka.classifiers.MultipleClassifiersCombiner")):
        for member in classifier.getClassifiers():
            remove_unused_constraints(member, attributes, selected_attributes)


def _contains_automaton(classifier: Any) -> bool:
    return bool(find_automata([load_java_class("weka.core.Utils").toCommandLine(classifier)]))
