"""Feature selection: WEKA's CFS, configured as AttributeSelectedClassifier's default, within a work budget.

Work is counted and not timed, so whether CFS completes depends only on the data. A unit is one iteration of
CfsSubsetEval's loops over attributes. The other operations are weighted by their measured cost in that unit.
"""

import math
from dataclasses import dataclass

import numpy as np

from weka_ca.bridge.instances import resample_by_weight
from weka_ca.bridge.jvm import load_java_class
from weka_ca.bridge.threads import call_with_timeout
from weka_ca.data.task import Task

DEFAULT_WORK_BUDGET = 2.5e9
"""About ten seconds of one core."""

# A correlation fills a contingency table from all rows, and then takes its entropies.
_WORK_PER_ROW, _WORK_PER_TABLE_CELL = 5, 6
# Discretisation sorts each numeric attribute, and takes class entropies at each candidate threshold.
_WORK_PER_COMPARISON, _WORK_PER_CLASS = 20, 4
# A search takes a step for each attribute that it selects, and five more. The estimate assumes this many.
_ESTIMATED_STEP_COUNT = 10
# A contingency table and its copy take 16 bytes per cell.
_MAX_TABLE_CELLS = 50_000_000


class WorkBudgetError(Exception):
    """CFS needs more work than its budget has left."""


@dataclass
class WorkBudget:
    """The work that one or more runs of CFS may still do."""

    remaining: float = DEFAULT_WORK_BUDGET


def select_by_cfs(
    task: Task, budget: WorkBudget | None = None, time_limit: float | None = None
) -> tuple[int, ...]:
    """Return the indices of the attributes that CfsSubsetEval with BestFirst selects from all rows.

    The work is deducted from ``budget``. Raise WorkBudgetError if the estimated or counted work exceeds it,
    and TimeoutError after ``time_limit`` seconds.
    """
    budget = budget or WorkBudget(math.inf)
    cost = _CfsCost(task)
    if cost.estimate_total_work() > budget.remaining:
        raise WorkBudgetError
    budget.remaining -= cost.discretisation_work
    instances = task.to_instances()
    if not instances.allInstanceWeightsIdentical():
        instances = resample_by_weight(instances)  # CFS ignores weights.
    evaluator_class = load_java_class("wekaca.MeteredCfs")
    evaluator = evaluator_class(budget.remaining, cost.work_per_subset, cost.work_per_correlation)
    try:
        subset = call_with_timeout(evaluator.selectSubset, instances, seconds=time_limit, step="CFS")
        return tuple(map(int, subset))
    except evaluator_class.WorkLimitException:
        raise WorkBudgetError from None
    finally:
        budget.remaining -= evaluator.getWork()


class _CfsCost:
    """The work of CFS's operations on one task, from its shape."""

    def __init__(self, task: Task) -> None:
        row_count, self._attribute_count = task.values.shape
        numeric_count = sum(not attribute.is_nominal for attribute in task.attributes)
        work_per_value = _WORK_PER_COMPARISON * math.log2(row_count + 1) + _WORK_PER_CLASS * len(task.classes)
        self.discretisation_work = numeric_count * row_count * work_per_value
        self.work_per_subset = 2.0 * self._attribute_count

        # A table has a row for each value and one for missing values. Discretisation yields few values.
        columns = (*task.attributes, task.target)
        sizes = np.sort([len(column.values) + 1.0 if column.values else 4.0 for column in columns])
        self._pair_count = math.comb(len(sizes), 2)
        self._max_table_cells = sizes[-2:].prod()
        mean_table_cells = (sizes.sum() ** 2 - sizes @ sizes) / 2 / max(self._pair_count, 1)
        self.work_per_correlation = float(_WORK_PER_ROW * row_count + _WORK_PER_TABLE_CELL * mean_table_cells)

    def estimate_total_work(self) -> float:
        """Return the work of a short search, or infinity if a contingency table needs too much memory."""
        if self._max_table_cells > _MAX_TABLE_CELLS:
            return math.inf
        subset_count = _ESTIMATED_STEP_COUNT * self._attribute_count
        # On average a subset has half as many members as there are steps, each at the middle index.
        member_work = _ESTIMATED_STEP_COUNT / 2 * self._attribute_count / 2
        return float(
            self.discretisation_work
            + subset_count * (self.work_per_subset + member_work)
            + min(subset_count, self._pair_count) * self.work_per_correlation
        )
