"""CFS's work budget and time limit."""

import numpy as np
import pytest

from tests.harness import make_task
from tests.learners.selection_tasks import build_task, draw_values, make_additive_task
from weka_ca.bridge.jvm import load_java_class
from weka_ca.bridge.threads import JavaThread
from weka_ca.learners.learner import Learner
from weka_ca.learners.selection import DEFAULT_WORK_BUDGET, WorkBudget, WorkBudgetError, select_by_cfs
from weka_ca.learners.selection_notes import describe_selection
from weka_ca.learners.subset_rejection import SubsetRejection


def make_shifted_task(row_count, shifts):
    """Attribute i has the mean ``shifts[i]`` in the second class, and 0 in the first."""
    labels = np.arange(row_count) % 2
    return build_task(draw_values(row_count, len(shifts)) + np.outer(labels, shifts), labels)


def measure_work(task):
    budget = WorkBudget()
    select_by_cfs(task, budget)
    return DEFAULT_WORK_BUDGET - budget.remaining


@pytest.mark.parametrize("task", [make_task(), make_additive_task(), make_shifted_task(200, [0.7] * 40)])
def test_the_metered_search_equals_wekas_attribute_selection(task):
    reference = load_java_class("weka.attributeSelection.AttributeSelection")()
    reference.setSearch(load_java_class("weka.attributeSelection.BestFirst")())
    reference.setEvaluator(load_java_class("weka.attributeSelection.CfsSubsetEval")())
    reference.SelectAttributes(task.to_instances())
    assert select_by_cfs(task, WorkBudget()) == tuple(reference.selectedAttributes())[:-1]


def test_many_relevant_attributes_exhaust_a_budget_that_suffices_for_the_shape():
    few_relevant, many_relevant = (make_shifted_task(100, [1] * n + [0] * (200 - n)) for n in (2, 200))
    work = measure_work(few_relevant)
    assert measure_work(few_relevant) == work
    assert select_by_cfs(few_relevant, WorkBudget(2 * work)) == select_by_cfs(few_relevant)
    with pytest.raises(WorkBudgetError):
        select_by_cfs(many_relevant, WorkBudget(2 * work))


def test_the_budget_covers_the_locally_predictive_attributes():
    # The first attribute ends the search at once. Adding the others afterwards correlates their pairs.
    task = make_shifted_task(1000, [20] + [0.5] * 199)
    with pytest.raises(WorkBudgetError):
        select_by_cfs(task, WorkBudget(0.6 * measure_work(task)))


@pytest.mark.parametrize(
    ("shape", "value_count"),
    [((20, 20_000), 0), ((1_000_000, 8), 0), ((100, 2), 20_000)],
    ids=["attributes", "rows", "nominal values"],
)
def test_auto_uses_all_attributes_where_cfs_is_over_budget(shape, value_count):
    task = build_task(np.broadcast_to(0.0, shape), np.arange(shape[0]) % 2, value_count=value_count)
    preprocessing = Learner("ZeroR", "auto").fit_preprocessing(task)
    assert preprocessing.subset_rejection is SubsetRejection.OVER_BUDGET
    assert preprocessing.selected_indices is None
    assert preprocessing.transform(task).attributes == task.attributes


def test_the_note_of_an_over_budget_model_names_the_option_that_runs_cfs():
    task = build_task(np.zeros((10, 2)), np.arange(10) % 2, value_count=20_000)
    (note,) = describe_selection(Learner("ZeroR", "auto").fit(task), task)
    assert "all 2 attributes" in note and "work budget (--select cfs" in note


def test_the_time_limit_stops_explicit_cfs():
    with pytest.raises(TimeoutError, match=r"CFS exceeded the time limit of 0\.05 s"):
        Learner("ZeroR", "cfs", time_limit=0.05).fit(make_shifted_task(60, [1] * 4000))


def test_the_time_limit_does_not_change_the_decision_of_auto():
    preprocessing = Learner("ZeroR", "auto", time_limit=1e-9).fit_preprocessing(make_additive_task())
    assert (preprocessing.selected_indices, preprocessing.subset_rejection) == ((0, 1), None)


def test_an_interrupt_ends_cfs():
    """From Java 20 a thread cannot be stopped by force, so it would keep a core busy."""
    task, interrupted_class = make_additive_task(), load_java_class("java.lang.InterruptedException")

    def select_while_interrupted():
        load_java_class("java.lang.Thread").currentThread().interrupt()
        return select_by_cfs(task)

    def search_while_interrupted():  # select_by_cfs detects a pending interrupt before the search starts.
        instances, evaluator = task.to_instances(), load_java_class("wekaca.MeteredCfs")(np.inf, 0, 0)
        evaluator.buildEvaluator(instances)
        load_java_class("java.lang.Thread").currentThread().interrupt()
        return load_java_class("weka.attributeSelection.BestFirst")().search(evaluator, instances)

    assert isinstance(JavaThread(select_while_interrupted).exception(), interrupted_class)
    assert isinstance(JavaThread(search_while_interrupted).exception(), interrupted_class)
