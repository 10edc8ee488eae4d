"""Which classifiers of the default set are too expensive for a shape of data."""

import numpy as np
import pytest

from weka_ca.data.task import TableTask
from weka_ca.learners.cost import IMAGE_FEATURE_COUNT, DataShape, estimate_fold_cost
from weka_ca.learners.cost_limits import describe_excessive_cost
from weka_ca.learners.spec import SHORT_NAMES
from weka_ca.schema import Attribute


def make_shape(row_count, numeric_count, cardinalities=(), class_count=2):
    """The shape of one of ten folds."""
    attributes = [Attribute("numeric")] * numeric_count
    attributes += [Attribute("nominal", ("",) * cardinality) for cardinality in cardinalities]
    no_rows = np.empty(0)
    target = Attribute("class", ("",) * class_count)
    task = TableTask("table", "table", tuple(attributes), no_rows, target, no_rows, no_rows)
    return DataShape.from_task(task, row_count - row_count // 10, row_count // 10)


@pytest.mark.parametrize(
    ("shape", "expected_skipped"),
    [
        pytest.param(make_shape(150, 4, class_count=3), set(), id="iris"),
        pytest.param(make_shape(4601, 57), set(), id="spambase"),
        pytest.param(make_shape(9857, 17, (2, 35, 50, 3, 12)), {"MLP"}, id="lending_club"),
        pytest.param(make_shape(20_000, 16, class_count=26), {"MLP"}, id="letter"),
        pytest.param(make_shape(400, IMAGE_FEATURE_COUNT, class_count=8), set(), id="few images"),
        pytest.param(make_shape(8000, IMAGE_FEATURE_COUNT), {"MLP"}, id="many images"),
        pytest.param(make_shape(48_842, 6, (8, 16, 7, 14, 6, 5, 2, 41)), {"MLP"}, id="adult"),
        pytest.param(make_shape(2000, 5, (400,)), {"MLP"}, id="postcodes"),
        pytest.param(
            make_shape(32_769, 0, (7518, 4243, 128, 177, 449, 343, 2358, 67, 343)),
            {"MLP", "RandomForest"},
            id="Amazon_employee_access",
        ),
        pytest.param(make_shape(200, 20_000), {"MLP", "DecisionTable"}, id="wide"),
        pytest.param(
            make_shape(100_000, 5, (20_000,)), {"MLP", "RandomForest", "J48", "DecisionTable"}, id="codes"
        ),
        pytest.param(make_shape(10**6, 10), {"MLP", "RandomForest", "J48", "DecisionTable"}, id="long"),
        pytest.param(make_shape(10**8, 100), {"MLP", "RandomForest", "J48", "DecisionTable"}, id="huge"),
    ],
)
def test_only_disproportionate_classifiers_are_too_expensive(shape, expected_skipped):
    assert {spec for spec in SHORT_NAMES if describe_excessive_cost(spec, shape, 10)} == expected_skipped


def test_the_fold_count_matters_for_time_but_not_for_memory():
    shape = make_shape(40_000, 0, (3000, 3000))
    assert "GB of memory" in describe_excessive_cost("RandomForest", shape._replace(n_train=5000), 1)
    shape = make_shape(400_000, 10)
    assert describe_excessive_cost("RandomForest", shape, 1) is None
    assert "of CPU time for 10 folds of 360,000 training rows" in describe_excessive_cost(
        "RandomForest", shape, 10
    )


def test_the_estimate_follows_the_class_and_the_iteration_count_of_a_spec():
    shape = make_shape(1000, 10)
    seconds = estimate_fold_cost("MLP", shape).seconds
    assert estimate_fold_cost(f"{SHORT_NAMES['MLP']} -N 5000", shape).seconds == pytest.approx(10 * seconds)
    assert estimate_fold_cost("IBk -K 3", shape) == estimate_fold_cost("RandomForest", shape)
