"""The tags by which ``--resume`` and ``weka-ca ui`` find the runs that released versions logged."""

import weka_ca
from tests.harness import get_all_runs
from weka_ca.tracking.store import open_store
from weka_ca.tracking.view import find_latest_comparison

# The value that version 0.1.0 logged for J48 on iris.
CHILD_KEY = "28ea2e6e5243acfb"


def test_runs_have_the_tags_of_version_0_1_0(store):
    weka_ca.compare("iris", "J48", folds=2)
    (parent,), (child,) = get_all_runs(store)
    assert child.data.tags["weka_ca.comparison"] == parent.data.tags["weka_ca.comparison"]
    assert child.data.tags["weka_ca.child"] == CHILD_KEY


def test_ui_finds_a_comparison_with_the_tags_of_version_0_1_0(store):
    parent_id = store.create_run("0", tags={"weka_ca.comparison": "abc"}).info.run_id
    tags = {"weka_ca.comparison": "abc", "weka_ca.child": CHILD_KEY, "mlflow.parentRunId": parent_id}
    store.create_run("0", tags=tags)
    assert find_latest_comparison(open_store()) == ("0", parent_id)
