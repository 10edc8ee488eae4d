import numpy as np
import pytest
from sklearn import datasets

from weka_ca.data.built_in import BUILT_IN_DATASETS
from weka_ca.data.sources import load_task


@pytest.mark.parametrize("name", BUILT_IN_DATASETS)
def test_built_in_dataset_equals_scikit_learn(name):
    task, expected = load_task(name), getattr(datasets, f"load_{name}")()
    assert [attribute.name for attribute in task.attributes] == list(expected.feature_names)
    assert task.classes == tuple(expected.target_names)
    np.testing.assert_array_equal(task.values, expected.data)
    np.testing.assert_array_equal(task.labels, expected.target)
